//! The live platform threads, counted as they start and end, so that a question about one does not visit them all.

use std::collections::BTreeMap;

use heap::Object;
use parking_lot::Mutex;
use thread::Thread;

use super::thread_dump::ID;
use super::thread_life::{VM_THREAD, is_daemon};

pub(super) static CENSUS: Mutex<Census> =
    Mutex::new(Census { vm_ids: BTreeMap::new(), daemons: 0, peak: 0, started: 0 });

pub(super) struct Census {
    /// `Thread::id` by Java's `Thread.getId`.
    vm_ids: BTreeMap<i64, u32>,
    pub daemons: usize,
    pub peak: usize,
    pub started: usize,
}

impl Census {
    pub fn live(&self) -> usize {
        self.vm_ids.len()
    }

    pub fn reset_peak(&mut self) {
        self.peak = self.live();
    }
}

/// Counts a platform thread that is constructed and bound.
pub fn add(object: Object) {
    let mut census = CENSUS.lock();
    census.vm_ids.insert(ID.get(object), VM_THREAD.get(object) as u32);
    census.daemons += usize::from(is_daemon(object));
    census.peak = census.peak.max(census.live());
    census.started += 1;
}

pub(super) fn remove(object: Object) {
    let mut census = CENSUS.lock();
    if census.vm_ids.remove(&ID.get(object)).is_some() {
        census.daemons -= usize::from(is_daemon(object));
    }
}

/// The live platform thread with this `Thread.getId`.
pub(super) fn with_id(id: i64) -> Option<Object> {
    let census = CENSUS.lock();
    Thread::with_id(*census.vm_ids.get(&id)?)?.java_object()
}
