//! The `JavaVM`: what C code can do without a `JNIEnv`, above all to attach its own threads.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use parser::mutf8;
use thread::{Attachment, Thread};

use crate::env::{self, Visit};
use crate::functions::Table;
use crate::references::Reference;
use crate::settings;

const OK: i32 = 0;
const FAILED: i32 = -1;
const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

/// The `JNI_VERSION_` constants. From 9 on, each is named after the release that brought it.
pub const VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 9 << 16, 10 << 16, 19 << 16, 20 << 16, 21 << 16, 24 << 16];

pub fn supports(version: i32) -> bool {
    VERSIONS.contains(&version) && version >> 16 <= class_loader::settings().jdk_feature.into()
}

static FUNCTIONS: Table<8> = Table([
    std::ptr::null(),
    std::ptr::null(),
    std::ptr::null(),
    destroy as _,
    attach::<false> as _,
    detach as _,
    get_env as _,
    attach::<true> as _,
]);
static JAVA_VM: &Table<8> = &FUNCTIONS;

/// The `JavaVM *`.
pub fn java_vm() -> *const c_void {
    (&raw const JAVA_VM).cast()
}

type Attached = (Attachment, Box<Visit>);

thread_local! {
    /// Never dropped by the thread's end, which comes before C code's last chance to detach.
    static ATTACHED: ManuallyDrop<Cell<Option<Attached>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    /// A global reference, or null.
    group: u64,
}

/// The VM belongs to the launcher or to the Rust program that embeds it, not to a library.
extern "C" fn destroy(_vm: usize) -> i32 {
    FAILED
}

extern "C" fn attach<const DAEMON: bool>(_vm: usize, env: &mut u64, arguments: Option<&AttachArguments>) -> i32 {
    if Thread::current().is_none() {
        let arguments = arguments.filter(|arguments| supports(arguments.version));
        let group = arguments.and_then(|arguments| Reference(arguments.group).root());
        let named = arguments.filter(|arguments| !arguments.name.is_null());
        // SAFETY: the name is a C string.
        let name = named.map(|arguments| mutf8::to_string(unsafe { CStr::from_ptr(arguments.name) }.to_bytes()));
        let Some(thread) = (settings().attach_thread)(group, name.as_deref(), DAEMON) else { return FAILED };
        let visit = Box::<Visit>::default();
        // SAFETY: the box is kept until the thread detaches.
        unsafe { visit.begin(&thread) };
        thread.mutator.become_safe();
        ATTACHED.with(|attached| attached.set(Some((thread, visit))));
    }
    *env = env::pointer();
    OK
}

extern "C" fn detach(_vm: usize) -> i32 {
    match ATTACHED.with(|attached| attached.take()) {
        Some((thread, visit)) if std::ptr::eq(&*visit, Visit::innermost()) => {
            thread.mutator.become_running();
            // SAFETY: null is always allowed.
            unsafe { Visit::make_innermost(std::ptr::null()) };
            (settings().detach_thread)(thread);
            OK
        }
        // A thread cannot leave while it has Java frames.
        in_use => {
            ATTACHED.with(|attached| attached.set(in_use));
            if Thread::current().is_some() { FAILED } else { OK }
        }
    }
}

/// Attaches the calling thread as a daemon, if it is not attached, until it ends.
pub fn attach_for_life() {
    extern "C" fn at_end(_: *mut c_void) {
        detach(0);
    }
    static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: it writes only to `key`.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(at_end)) }, 0, "no thread-local key is left");
        key
    });
    if Thread::current().is_none() {
        assert_eq!(attach::<true>(0, &mut 0, None), OK, "cannot attach a thread that calls into Java");
        // SAFETY: the key is valid. Any value but null has its destructor run.
        unsafe { libc::pthread_setspecific(*KEY, java_vm()) };
    }
}

extern "C" fn get_env(_vm: usize, env: &mut u64, version: i32) -> i32 {
    let status = match Thread::current() {
        None => DETACHED,
        Some(_) if supports(version) => OK,
        Some(_) => BAD_VERSION,
    };
    *env = if status == OK { env::pointer() } else { 0 };
    status
}

/// `JNI_GetCreatedJavaVMs`.
pub extern "C" fn created_vms(first: Option<&mut *const c_void>, room: i32, count: Option<&mut i32>) -> i32 {
    first.filter(|_| room > 0).into_iter().for_each(|first| *first = java_vm());
    count.into_iter().for_each(|count| *count = 1);
    OK
}
