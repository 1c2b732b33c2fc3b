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
use method_area::{LoaderRef, globals};
use thread::exception::UNSATISFIED_LINK;
use thread::{Thread, Throws, args, strings, throw};

use crate::link::{Function, symbol_names};
use crate::{env, invocation, settings, shim};

/// A handle from `dlopen`, or one more than an index into [`DEFERRED`].
#[derive(Clone, Copy)]
pub struct Library(pub usize);

struct Deferred {
    file: &'static str,
    /// How the names of the functions that may be taken from it start.
    prefixes: &'static [&'static str],
    /// The natives with which it looks up the fields that it uses. The VM stood in for them, so they run on opening.
    initializers: &'static [(&'static str, &'static str)],
}

const LIBJAVA: Library = Library(1);
const DEFERRED: [Deferred; 6] = [
    Deferred {
        file: "libjava.so",
        prefixes: &[""],
        initializers: &[
            ("java/io/FileDescriptor", "initIDs"),
            ("java/io/FileInputStream", "initIDs"),
            ("java/io/FileOutputStream", "initIDs"),
            ("java/io/RandomAccessFile", "initIDs"),
            ("java/io/UnixFileSystem", "initIDs"),
        ],
    },
    Deferred {
        file: "libnio.so",
        prefixes: &["Java_sun_nio_", "Java_java_nio_"],
        initializers: &[("sun/nio/fs/UnixNativeDispatcher", "init")],
    },
    Deferred { file: "libzip.so", prefixes: &["Java_java_util_zip_"], initializers: &[] },
    // The rest only forward to HotSpot, so they are never opened.
    Deferred { file: "libjimage.so", prefixes: &[], initializers: &[] },
    Deferred { file: "libmanagement.so", prefixes: &[], initializers: &[] },
    Deferred { file: "libmanagement_ext.so", prefixes: &[], initializers: &[] },
];

/// The handles of the deferred libraries that are ready for use.
static READY: [AtomicUsize; DEFERRED.len()] = [const { AtomicUsize::new(0) }; DEFERRED.len()];

thread_local! {
    /// The handles of those that this thread is making ready, which runs Java code that may need them.
    static OPENING: [Cell<usize>; DEFERRED.len()] = const { [const { Cell::new(0) }; DEFERRED.len()] };
}

/// Whether C code has run, and so may have state that a saved image would lack.
pub fn has_opened_libraries() -> bool {
    shim::is_loaded()
}

pub fn libjava(thread: &Thread) -> Throws<Library> {
    LIBJAVA.opened(thread)
}

impl Library {
    /// One of the JDK's libraries that is opened only when needed, by the name of its file.
    pub fn deferred(path: &Path) -> Option<Library> {
        DEFERRED.iter().position(|library| path.ends_with(library.file)).map(|index| Library(index + 1))
    }

    /// Opens a library, without calling its `JNI_OnLoad`. The inner error is the dynamic linker's.
    pub fn open(thread: &Thread, path: &Path) -> Throws<Result<Library, String>> {
        // Any library may depend on libjava and libjvm, and must get the ones that are already there.
        libjava(thread)?;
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
        let opened = match self.0 == LIBJAVA.0 {
            true => thread.blocking(|| shim::load(&path).and_then(|()| dlopen(&path, libc::RTLD_LAZY))),
            false => Self::open(thread, &path)?,
        };
        let library = opened.or_else(|reason| throw(UNSATISFIED_LINK, reason))?;
        OPENING.with(|opening| opening[index].set(library.0));
        let prepared = library.prepare(thread, deferred, self.0 == LIBJAVA.0);
        OPENING.with(|opening| opening[index].set(0));
        prepared.map(|()| READY[index].store(library.0, Release)).and(Ok(library))
    }

    fn prepare(self, thread: &Thread, deferred: &Deferred, is_libjava: bool) -> Throws<()> {
        let (_scope, boot) = (thread.scope(), Some(globals().boot_loader()));
        for (class, name) in deferred.initializers {
            let method = boot_class(thread, class)?.methods().find(|method| method.name() == name.as_bytes());
            if let Some(method) = method {
                let address = self.required(&symbol_names(method)[0])?;
                Function::new(method, address).call(thread, method, std::iter::empty())?;
            }
        }
        if is_libjava {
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
        if self.as_deferred().is_some_and(|(_, it)| !it.prefixes.iter().any(|prefix| name.starts_with(prefix))) {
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
