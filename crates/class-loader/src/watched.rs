//! The one way in which threads wait for each other here. Under test it runs on a model checker's locks.

#[cfg(not(test))]
use std::sync::{Condvar, Mutex};
use std::time::Duration;

#[cfg(test)]
use shuttle::sync::{Condvar, Mutex};
use thread::Thread;

/// What the protocols need of a thread.
pub trait Participant {
    fn id(&self) -> u32;
    fn block_until<R>(&self, attempt: impl FnMut(Duration) -> Option<R>) -> R;
}

impl Participant for Thread {
    fn id(&self) -> u32 {
        self.id
    }

    fn block_until<R>(&self, attempt: impl FnMut(Duration) -> Option<R>) -> R {
        Thread::block_until(self, attempt)
    }
}

/// State under a lock that is only ever held for a moment.
pub struct Watched<T> {
    /// With the number of waiting threads, since waking none would still be a system call.
    state: Mutex<(T, usize)>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub const fn new(state: T) -> Self {
        Self { state: Mutex::new((state, 0)), changed: Condvar::new() }
    }

    /// Tries `step` now and after each change, until it has a result. It must not touch objects.
    pub fn when<R>(&self, thread: &impl Participant, mut step: impl FnMut(&mut T) -> Option<R>) -> R {
        if let Some(result) = step(&mut self.state.lock().unwrap().0) {
            return result;
        }
        thread.block_until(|patience| {
            let (mut state, mut result) = (self.state.lock().unwrap(), None);
            let goes_on = |state: &mut (T, usize)| {
                result = step(&mut state.0);
                result.is_none()
            };
            state.1 += 1;
            self.changed.wait_timeout_while(state, patience, goes_on).unwrap().0.1 -= 1;
            result
        })
    }

    pub fn change(&self, change: impl FnOnce(&mut T)) {
        let mut state = self.state.lock().unwrap();
        change(&mut state.0);
        if state.1 > 0 {
            self.changed.notify_all();
        }
    }
}
