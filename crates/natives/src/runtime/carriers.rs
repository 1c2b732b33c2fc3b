//! The OS threads of virtual threads that have ended wait a while for another, as making one costs far more.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use heap::Ref;
use parking_lot::Mutex;
use thread::Thread;

const PATIENCE: Duration = Duration::from_secs(1);

pub struct Carrier {
    pub thread: Arc<Thread>,
    wake: SyncSender<()>,
}

/// Those that have waited longest come first.
static IDLE: Mutex<VecDeque<Carrier>> = Mutex::new(VecDeque::new());

impl Carrier {
    pub fn take_idle() -> Option<Carrier> {
        IDLE.lock().pop_back()
    }

    /// Lets it run the `java.lang.Thread` that it has been given.
    pub fn resume(self) {
        self.wake.send(()).expect("it waits until it is resumed");
    }
}

/// Returns whether the calling thread has been given another virtual thread to run.
pub fn await_work(thread: &Arc<Thread>) -> bool {
    for root in [&thread.object, &thread.carrier, &thread.scoped_value_cache] {
        root.set(Ref::NULL);
    }
    let (wake, woken) = sync_channel(1);
    thread.blocking(|| {
        IDLE.lock().push_back(Carrier { thread: thread.clone(), wake });
        woken.recv_timeout(PATIENCE).is_ok() || {
            let mut idle = IDLE.lock();
            idle.iter().position(|it| it.thread.id == thread.id).map(|index| idle.remove(index));
            drop(idle);
            // That has dropped the sender, unless another thread has just taken it.
            woken.recv().is_ok()
        }
    })
}
