//! The Java Native Interface.

use std::path::PathBuf;
use std::sync::OnceLock;

use interpreter::Arguments;
use thread::{Attachment, Thread, Throws};

pub struct Settings {
    pub java_home: PathBuf,
    /// Makes the calling OS thread a running Java thread, with a `java.lang.Thread`.
    pub attach_thread: fn(name: Option<&str>, daemon: bool) -> Option<Attachment>,
    /// Ends the calling thread's life as a Java thread. It is running.
    pub detach_thread: fn(Attachment),
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn start(settings: Settings) {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
}

/// Runs a native method that a shared library implements, linking it first if need be.
pub fn call_native(_thread: &Thread, _arguments: Arguments) -> Throws<Option<u64>> {
    unimplemented!()
}
