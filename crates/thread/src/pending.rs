//! Asynchronous exceptions (JVMS 2.10): those that a thread throws at its next poll, wherever that is.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;

use heap::Object;

use crate::exception::INTERNAL;
use crate::thread::INTERRUPTED_FLAG;
use crate::{Exception, Thread, Throws, throw};

impl Thread {
    /// Stops here if another thread wants the world stopped, and throws what is pending.
    pub fn poll(&self) -> Throws<()> {
        self.mutator.poll();
        if !self.mutator.take_alert() {
            Ok(())
        } else if self.has_faulted.swap(false, Relaxed) {
            throw(INTERNAL, "a fault occurred in an unsafe memory access operation")
        } else {
            self.stopped_with.lock().take().map_or(Ok(()), Err)
        }
    }

    /// For the thread's own signal handler: an access to mapped memory has failed.
    pub fn note_fault(&self) {
        self.has_faulted.store(true, Relaxed);
        self.mutator.alert();
    }

    /// Whether an access has failed since the last poll.
    pub fn has_faulted(&self) -> bool {
        compiler_fence(SeqCst);
        self.has_faulted.load(Relaxed)
    }

    /// `Thread.stop`. The interrupt ends any wait.
    pub fn stop(&self, throwable: Object) {
        *self.stopped_with.lock() = Some(Exception::thrown(throwable));
        self.mutator.alert();
        self.java_object().inspect(|&object| INTERRUPTED_FLAG.set(object, true));
        self.interrupt();
    }
}
