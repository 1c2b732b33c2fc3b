//! The Java Native Interface: calling C from Java, and Java from C.
//!
//! A native method that the VM does not serve itself goes to [`call_native`], which finds its C function in a
//! [`Library`] and calls it with a `JNIEnv`. While C code runs, its thread does not hold up the collector.
//!
//! No address of a C function or library is kept in the heap or the method area unless Java code has asked for it, so
//! a process that starts from a saved image links its natives afresh.

mod abi;
mod call;
mod env;
pub mod foreign;
mod functions;
mod invocation;
mod library;
mod link;
mod references;
mod shim;

use std::path::PathBuf;
use std::sync::OnceLock;

use interpreter::Arguments;
pub use library::{Library, is_opening_deferred_library};
pub use link::symbol_names;
use thread::{Attachment, Thread, Throws};

pub struct Settings {
    pub java_home: PathBuf,
    /// Makes the calling OS thread a running Java thread, with a `java.lang.Thread`.
    pub attach_thread: fn(group: Option<&heap::Root>, name: Option<&str>, daemon: bool) -> Option<Attachment>,
    /// Ends the calling thread's life as a Java thread. It is running.
    pub detach_thread: fn(Attachment),
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn start(settings: Settings) {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
}

fn settings() -> &'static Settings {
    SETTINGS.get().expect("JNI is started")
}

/// Runs a native method that a shared library implements, linking it first if need be. The caller has a scope.
pub fn call_native(thread: &Thread, arguments: Arguments) -> Throws<Option<u64>> {
    let function = link::function_of(thread, arguments.method)?;
    // SAFETY: they are the arguments of the function's method.
    unsafe { function.call(thread, arguments.method, arguments.register(0)) }.map(Some)
}
