//! Waits that could be part of a deadlock are broken off now and then, so that a watcher can look for one.

use std::sync::OnceLock;
use std::time::Duration;

use heap::{Object, Ref};

use crate::Thread;

const FIRST_LOOK: Duration = Duration::from_millis(200);
const LONGEST_INTERVAL: Duration = Duration::from_millis(3200);

/// Runs on a thread whose last attempt has lasted that long in vain. It says whether to be run again for this wait.
pub static LONG_WAIT_WATCHER: OnceLock<fn(&Thread, Duration) -> bool> = OnceLock::new();

impl Thread {
    /// Repeats `attempt`, which blocks for at most the given time and must not touch objects, until it has a result.
    pub fn block_until<R>(&self, mut attempt: impl FnMut(Duration) -> Option<R>) -> R {
        let watcher = LONG_WAIT_WATCHER.get();
        let mut patience = if watcher.is_some() { FIRST_LOOK } else { Duration::MAX };
        loop {
            if let Some(result) = self.blocking(|| attempt(patience)) {
                return result;
            }
            let looks_again = watcher.is_some_and(|watcher| watcher(self, patience));
            patience = if looks_again { patience.saturating_mul(2).min(LONGEST_INTERVAL) } else { Duration::MAX };
        }
    }

    #[inline]
    pub fn set_awaited(&self, object: Option<Object>) {
        self.awaited.set(object.map_or(Ref::NULL, Object::raw));
    }
}
