//! Inflates and checks a jar's classes on another core, once a program has shown that it wants many of them.

use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use crate::{Error, Jar};

/// How many classes are read between attempts to get ahead, and so before the first. More for a larger jar.
const FEWEST_READS: usize = 24;
const SHARE_OF_ENTRIES: usize = 64;
/// Limits the bytes, over all jars, that have been read and not asked for.
const MOST_WAITING: usize = 24 << 20;

static WAITING: AtomicUsize = AtomicUsize::new(0);
static IS_READING: AtomicBool = AtomicBool::new(false);

/// What is learnt from checking a class file, if it is well formed.
pub type Check<T> = fn(&[u8]) -> Option<T>;

pub struct ClassBytes<T> {
    pub bytes: Vec<u8>,
    /// The result of the [`Check`], if that has been run.
    pub checked: Option<T>,
}

enum Slot<T> {
    Unread,
    Ready(Box<(ClassBytes<T>, Waiting)>),
    Taken,
}

/// Counted in [`WAITING`] for as long as it lives.
struct Waiting(usize);

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.fetch_sub(self.0, Relaxed);
    }
}

pub struct ReadAhead<T> {
    pub jar: Jar,
    reads: AtomicUsize,
    /// One for each entry, from the time that reading ahead starts.
    slots: OnceLock<Box<[Mutex<Slot<T>>]>>,
    /// How many entries the other core has been through.
    progress: AtomicUsize,
}

impl<T: Send + 'static> ReadAhead<T> {
    pub fn new(jar: Jar) -> Arc<Self> {
        Arc::new(Self { jar, reads: AtomicUsize::new(0), slots: OnceLock::new(), progress: AtomicUsize::new(0) })
    }

    /// The entry at `index`. Without a `check`, nothing is read ahead.
    pub fn read(self: &Arc<Self>, index: usize, check: Option<Check<T>>) -> Result<ClassBytes<T>, Error> {
        let interval = FEWEST_READS.max(self.jar.entry_count() / SHARE_OF_ENTRIES);
        let is_due = (self.reads.fetch_add(1, Relaxed) + 1).is_multiple_of(interval);
        if let Some(check) = check.filter(|_| is_due && self.has_work() && !IS_READING.swap(true, AcqRel)) {
            let this = self.clone();
            let reader = std::thread::Builder::new().name("Read-ahead".into()).spawn(move || this.get_ahead(check));
            reader.is_err().then(|| IS_READING.store(false, Release));
        }
        match self.slots.get().map(|slots| std::mem::replace(&mut *slots[index].lock().unwrap(), Slot::Taken)) {
            Some(Slot::Ready(ready)) => Ok(ready.0),
            _ => self.jar.read_at(index).map(|bytes| ClassBytes { bytes, checked: None }),
        }
    }

    fn has_work(&self) -> bool {
        self.progress.load(Relaxed) < self.jar.entry_count() && WAITING.load(Relaxed) < MOST_WAITING
    }

    fn get_ahead(self: Arc<Self>, check: Check<T>) {
        let slots = self.slots.get_or_init(|| self.jar.names().map(|_| Mutex::new(Slot::Unread)).collect());
        let is_unread = |slot: &Slot<T>| matches!(slot, Slot::Unread);
        let entries = self.jar.names().zip(slots).enumerate().skip(self.progress.load(Relaxed));
        // With no other reference left, the loader has been closed or unloaded.
        for (index, (name, slot)) in entries.take_while(|_| self.has_work() && Arc::strong_count(&self) > 1) {
            self.progress.store(index + 1, Relaxed);
            if name.ends_with(b".class")
                && is_unread(&slot.lock().unwrap())
                && let Ok(bytes) = self.jar.read_at(index)
                && let checked @ Some(_) = check(&bytes)
                && let mut slot = slot.lock().unwrap()
                && is_unread(&slot)
            {
                let size = bytes.capacity();
                WAITING.fetch_add(size, Relaxed);
                *slot = Slot::Ready(Box::new((ClassBytes { bytes, checked }, Waiting(size))));
            }
        }
        IS_READING.store(false, Release);
    }
}
