//! Crossing between the embedder's code and the VM's.
//!
//! A thread is attached on its first call and detached when it ends. In the embedder's code it is always safe for the
//! collector, so that code may block as it likes.

use std::cell::{Cell, OnceCell};

use class_loader::call_static;
use natives::runtime::{check_not_halted, thread_life};
use thread::{Attachment, Thread, Throws};

use super::{EMBEDDING, Error, Result};

thread_local! {
    static ATTACHED: OnceCell<Attached> = const { OnceCell::new() };
    static IS_IN_EMBEDDER: Cell<bool> = const { Cell::new(false) };
}

struct Attached(Option<Attachment>);

impl Drop for Attached {
    fn drop(&mut self) {
        match self.0.take() {
            Some(thread) if IS_IN_EMBEDDER.replace(false) => {
                thread.mutator.become_running();
                thread_life::detach(thread);
            }
            // The VM itself is ending the process, perhaps with locks held.
            thread => std::mem::forget(thread),
        }
    }
}

pub fn is_in_vm() -> bool {
    !IS_IN_EMBEDDER.get()
}

/// Runs `action` inside the VM. Its result must hold no local handle.
#[inline]
pub fn enter<T>(action: impl FnOnce(&Thread) -> Throws<T>) -> Result<T> {
    let thread = Thread::current().map_or_else(attach, Ok)?;
    thread.mutator.become_running();
    IS_IN_EMBEDDER.set(false);
    let result = {
        let _scope = thread.scope();
        check_not_halted().and_then(|()| action(thread)).map_err(|exception| Error::caught(thread, exception))
    };
    IS_IN_EMBEDDER.set(true);
    thread.mutator.become_safe();
    result
}

/// Runs the embedder's `action` from inside the VM.
#[inline]
pub fn leave<T>(thread: &Thread, action: impl FnOnce() -> T) -> T {
    IS_IN_EMBEDDER.set(true);
    let result = thread.blocking(action);
    IS_IN_EMBEDDER.set(false);
    result
}

/// Keeps the calling thread, which is running, attached until it ends.
pub fn keep(thread: Attachment) {
    IS_IN_EMBEDDER.set(true);
    thread.mutator.become_safe();
    ATTACHED.with(|attached| _ = attached.set(Attached(Some(thread))));
}

#[cold]
fn attach() -> Result<&'static Thread> {
    let failure = |why: &dyn std::fmt::Display| Error::Start(format!("cannot attach this thread to the VM: {why}"));
    ATTACHED.try_with(|_| ()).map_err(|_| failure(&"it is ending"))?;
    let thread = thread_life::attach_bare().map_err(|error| failure(&error))?;
    thread_life::adopt(&thread, std::thread::current().name(), false)
        .and_then(|()| call_static(&thread, EMBEDDING, "useSystemLoaderAsContext", "()V", &[]))
        .map_err(|exception| failure(&format_args!("{exception:?}")))?;
    keep(thread);
    Ok(Thread::current().expect("just attached"))
}
