//! Shared libraries: opening them, finding functions in them, and their `JNI_OnLoad` and `JNI_OnUnload`.
//!
//! Nearly every program "loads" a few of the JDK's libraries, but the VM serves their commonest natives itself. So
//! those are *deferred*: opened only when a function of theirs is needed, in whichever process that is.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use class_loader::{boot_class, call_static};
use method_area::{LoaderRef, MethodRef, globals};
use thread::exception::UNSATISFIED_LINK;
use thread::{Thread, Throws, args, strings, throw};

use crate::call::Function;
use crate::link::symbol_names;
use crate::{env, invocation, settings, shim};

/// A handle from `dlopen`, or one more than an index into [`DEFERRED`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Library(pub usize);

struct Deferred {
    file: &'static str,
    /// How the names of the natives start that it is opened for.
    prefixes: &'static [&'static str],
    /// The classes whose initialising native the VM stands in for. C needs the fields that those look up.
    stood_in_for: &'static [&'static str],
}

const LIBJAVA: Library = Library(1);
const LIBNET: Library = Library(2);
const DEFERRED: [Deferred; 7] = [
    Deferred {
        file: "libjava.so",
        prefixes: &["Java_"],
        stood_in_for: &[
            "java/io/FileDescriptor",
            "java/io/FileInputStream",
            "java/io/FileOutputStream",
            "java/io/RandomAccessFile",
            "java/io/UnixFileSystem",
        ],
    },
    // `Net` is in libnio, but relies on what libnet finds out about IPv6 when it is opened.
    Deferred {
        file: "libnet.so",
        prefixes: &["Java_java_net_", "Java_sun_net_", "Java_sun_nio_ch_Net_"],
        stood_in_for: &[],
    },
    Deferred {
        file: "libnio.so",
        prefixes: &["Java_sun_nio_", "Java_java_nio_"],
        stood_in_for: &["sun/nio/fs/UnixNativeDispatcher"],
    },
    Deferred { file: "libzip.so", prefixes: &["Java_java_util_zip_"], stood_in_for: &[] },
    Deferred {
        file: "libmanagement_ext.so",
        prefixes: &["Java_com_sun_management_internal_OperatingSystemImpl_"],
        stood_in_for: &[],
    },
    // The VM serves all that these do, so they are never opened.
    Deferred { file: "libjimage.so", prefixes: &[], stood_in_for: &[] },
    Deferred { file: "libmanagement.so", prefixes: &[], stood_in_for: &[] },
];

/// The handles of the deferred libraries that are ready for use.
static READY: [AtomicUsize; DEFERRED.len()] = [const { AtomicUsize::new(0) }; DEFERRED.len()];

thread_local! {
    /// The handles of those that this thread is making ready, which runs Java code that may need them.
    static OPENING: [Cell<usize>; DEFERRED.len()] = const { [const { Cell::new(0) }; DEFERRED.len()] };
}

pub fn is_opening_deferred_library() -> bool {
    OPENING.with(|opening| opening.iter().any(|handle| handle.get() != 0))
}

/// The address of the C function with this name in the deferred libraries, or 0.
pub fn find_deferred(thread: &Thread, name: &str) -> Throws<usize> {
    let mut addresses = (1..=DEFERRED.len()).map(|number| Library(number).find(thread, name));
    addresses.find(|address| !matches!(address, Ok(0))).unwrap_or(Ok(0))
}

/// Whether this is a native with which one of the JDK's classes sets up the static variables of its C code.
fn is_initializer(method: &MethodRef) -> bool {
    let is_named =
        matches!(method.name(), b"initIDs" | b"init" | b"init0" | b"initNative" | b"initProto" | b"registerNatives");
    is_named && method.is_native() && method.is_static() && method.descriptor().starts_with(b"()")
}

/// Notes that a native of a deferred library is about to run, in case another process has to run it again.
pub fn note_use(method: MethodRef) {
    if is_initializer(&method) {
        globals().native_initializers.add(globals().boot_arena(), method.offset(), method);
    }
}

impl Deferred {
    fn is_for(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

impl Library {
    /// One of the JDK's libraries that is opened only when needed, by the name of its file.
    pub fn deferred(path: &Path) -> Option<Library> {
        DEFERRED.iter().position(|library| path.ends_with(library.file)).map(|index| Library(index + 1))
    }

    /// Opens a library, without calling its `JNI_OnLoad`. The inner error is the dynamic linker's.
    pub fn open(thread: &Thread, path: &Path) -> Throws<Result<Library, String>> {
        // Any library may depend on libjava and libjvm, and must get the ones that are already there.
        LIBJAVA.opened(thread)?;
        env::in_c(thread, None, || dlopen(path, libc::RTLD_LAZY))
    }

    fn as_deferred(self) -> Option<(usize, &'static Deferred)> {
        let index = self.0.wrapping_sub(1);
        Some((index, DEFERRED.get(index)?))
    }

    /// Threads that get here at once each do all the work, which is harmless, so that none waits while Java code runs.
    fn opened(self, thread: &Thread) -> Throws<Library> {
        let Some((index, deferred)) = self.as_deferred() else { return Ok(self) };
        let handle = READY[index].load(Acquire).max(OPENING.with(|opening| opening[index].get()));
        if handle != 0 {
            return Ok(Library(handle));
        }
        let path = settings().java_home.join("lib").join(deferred.file);
        let opened = match self == LIBJAVA {
            true => thread.blocking(|| shim::load(&path).and_then(|()| dlopen(&path, libc::RTLD_LAZY))),
            false => Self::open(thread, &path)?,
        };
        let library = opened.or_else(|reason| throw(UNSATISFIED_LINK, reason))?;
        OPENING.with(|opening| opening[index].set(library.0));
        let prepared = library.prepare(thread, self, deferred);
        OPENING.with(|opening| opening[index].set(0));
        prepared.map(|()| READY[index].store(library.0, Release)).and(Ok(library))
    }

    /// Brings the static variables of a library that has just been opened to where Java code believes they are.
    fn prepare(self, thread: &Thread, stand_in: Library, deferred: &Deferred) -> Throws<()> {
        let (_scope, boot) = (thread.scope(), Some(globals().boot_loader()));
        if stand_in == LIBNET {
            self.call_hook(thread, boot, "JNI_OnLoad")?;
        }
        let mut initializers: Vec<MethodRef> = globals().native_initializers.iter().map(|(_, it)| it).collect();
        initializers.sort_by_key(|method| method.offset());
        for class in deferred.stood_in_for.iter().rev() {
            initializers.splice(..0, boot_class(thread, class)?.methods().filter(is_initializer));
        }
        for method in initializers {
            let [name, _] = symbol_names(method);
            if let Some(address) = deferred.is_for(&name).then(|| self.symbol(&name)).filter(|&address| address != 0) {
                // SAFETY: an initializer has no arguments.
                unsafe { Function::new(method, address).call(thread, method, std::ptr::null()) }?;
            }
        }
        if stand_in == LIBJAVA {
            let encoding = platform_encoding(thread)?;
            // SAFETY: this is its signature in every supported release.
            let initialize: extern "C" fn(u64, *const c_char) =
                unsafe { std::mem::transmute(self.required("InitializeEncoding")?) };
            env::in_c(thread, boot, || initialize(env::pointer(), encoding.as_ptr()))?;
        }
        Ok(())
    }

    /// The address of a symbol, or 0.
    pub fn find(self, thread: &Thread, name: &str) -> Throws<usize> {
        if self.as_deferred().is_some_and(|(_, it)| !it.is_for(name)) {
            return Ok(0);
        }
        let library = self.opened(thread)?;
        // Another thread may be running a library's constructors, with the dynamic linker locked.
        Ok(thread.blocking(|| library.symbol(name)))
    }

    fn symbol(self, name: &str) -> usize {
        // SAFETY: the library is open.
        CString::new(name).map_or(0, |name| unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) } as usize)
    }

    fn required(self, name: &str) -> Throws<usize> {
        match self.symbol(name) {
            0 => throw(UNSATISFIED_LINK, format!("the JDK's libraries have no {name}")),
            address => Ok(address),
        }
    }

    /// Calls the library's `JNI_OnLoad` on behalf of `loader`, and returns the version of JNI that it asks for.
    pub fn on_load(self, thread: &Thread, loader: LoaderRef, path: &str) -> Throws<i32> {
        match self.call_hook(thread, Some(loader), "JNI_OnLoad")?.unwrap_or(invocation::VERSIONS[0]) {
            version if invocation::supports(version) => Ok(version),
            version => throw(UNSATISFIED_LINK, format!("unsupported JNI version 0x{version:X} required by {path}")),
        }
    }

    pub fn on_unload(self, thread: &Thread) -> Throws<()> {
        self.call_hook(thread, None, "JNI_OnUnload").map(drop)
    }

    fn call_hook(self, thread: &Thread, loader: Option<LoaderRef>, name: &str) -> Throws<Option<i32>> {
        let _scope = thread.scope();
        // SAFETY: the JNI specification gives both hooks these parameters, and null is `None`.
        let hook: Option<extern "C" fn(*const c_void, usize) -> i32> =
            unsafe { std::mem::transmute(self.find(thread, name)?) };
        hook.map(|hook| env::in_c(thread, loader, || hook(invocation::java_vm(), 0))).transpose()
    }

    pub fn close(self, thread: &Thread) -> Throws<()> {
        if self.as_deferred().is_none() {
            // SAFETY: the library is open, and the class library forgets its handle.
            env::in_c(thread, None, || unsafe { libc::dlclose(self.0 as *mut c_void) })?;
        }
        Ok(())
    }
}

fn platform_encoding(thread: &Thread) -> Throws<CString> {
    let (descriptor, key) = ("(Ljava/lang/String;)Ljava/lang/String;", thread.new_string("native.encoding")?);
    let name = call_static(thread, "jdk/internal/misc/VM", "getSavedProperty", descriptor, args![key])?.object();
    Ok(CString::new(strings::to_mutf8(name.expect("always set"))).expect("modified UTF-8 has no zero"))
}

pub fn dlopen(path: &Path, flags: i32) -> Result<Library, String> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: loading native code is what the program asked for. After a failure `dlerror` has a message.
    unsafe {
        match libc::dlopen(path.as_ptr(), flags) as usize {
            0 => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            handle => Ok(Library(handle)),
        }
    }
}
