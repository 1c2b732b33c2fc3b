//! The one way in which threads wait for each other here. Under test it runs on a model checker's locks.

#[cfg(not(test))]
use std::sync::{Condvar, Mutex};

#[cfg(test)]
use shuttle::sync::{Condvar, Mutex};
use thread::Thread;

/// What the protocols need of a thread.
pub trait Participant {
    fn id(&self) -> u32;
    fn blocking<R>(&self, action: impl FnOnce() -> R) -> R;
}

impl Participant for Thread {
    fn id(&self) -> u32 {
        self.id
    }

    fn blocking<R>(&self, action: impl FnOnce() -> R) -> R {
        Thread::blocking(self, action)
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
        thread.blocking(|| {
            let mut state = self.state.lock().unwrap();
            loop {
                if let Some(result) = step(&mut state.0) {
                    return result;
                }
                state.1 += 1;
                state = self.changed.wait(state).unwrap();
                state.1 -= 1;
            }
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
