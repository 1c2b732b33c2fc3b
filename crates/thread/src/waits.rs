//! How often, and for how long, a thread has waited: the figures of a `ThreadInfo`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Whether waits are timed as well as counted.
pub static TIMES_WAITS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Waits {
    pub count: AtomicU64,
    /// The sum of those that have ended, and the start of any that goes on.
    time: Mutex<(Duration, Option<Instant>)>,
}

impl Waits {
    pub(crate) fn record<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.count.fetch_add(1, Relaxed);
        if !TIMES_WAITS.load(Relaxed) {
            return wait();
        }
        self.time.lock().1 = Some(Instant::now());
        let result = wait();
        *self.time.lock() = (self.time(), None);
        result
    }

    pub fn time(&self) -> Duration {
        let (ended, start) = *self.time.lock();
        ended + start.map_or(Duration::ZERO, |start| start.elapsed())
    }

    pub fn reset_time(&self) {
        *self.time.lock() = Default::default();
    }
}
