//! The one hash table of the method area: open addressing in an arena, read without a lock.
//!
//! Growing abandons the old slots in the arena, so a reader that still has them merely misses what is newer.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use heap::{Arena, LazySlice, Plain, Ptr};
use parking_lot::ReentrantMutex;

/// Serialises the writers of all tables; each holds it for a few instructions.
static WRITERS: ReentrantMutex<()> = ReentrantMutex::new(());

/// A hash that is the same in every run of this binary.
#[inline]
pub fn hash(value: impl std::hash::Hash) -> u32 {
    foldhash::fast::FixedState::default().hash_one(value) as u32
}

/// Maps 32-bit keys to records. A key is either a hash, with a predicate to tell records apart, or an identity.
#[repr(C)]
pub struct Table<T> {
    /// The key in the high half and the record in the low half, or 0. Never more than half full.
    slots: LazySlice<AtomicU64>,
    count: AtomicU32,
    record: PhantomData<fn() -> T>,
}

// SAFETY: its fields are plain.
unsafe impl<T: 'static> Plain for Table<T> {}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { slots: LazySlice::default(), count: AtomicU32::new(0), record: PhantomData }
    }
}

#[inline(always)]
fn home(key: u32) -> usize {
    (u64::from(key).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

fn place(slots: &[AtomicU64], entry: u64) {
    let probes = (home((entry >> 32) as u32)..).map(|index| &slots[index & (slots.len() - 1)]);
    probes.into_iter().find(|slot| slot.load(Relaxed) == 0).unwrap().store(entry, Release);
}

impl<T: 'static> Table<T> {
    #[inline(always)]
    fn record(entry: u64) -> Option<Ptr<T>> {
        // SAFETY: only pointers to `T` are stored.
        unsafe { Ptr::from_offset(entry as u32) }
    }

    #[inline(always)]
    pub fn find(&self, key: u32, is_wanted: impl Fn(Ptr<T>) -> bool) -> Option<Ptr<T>> {
        let slots = self.slots.get();
        let mut index = home(key);
        loop {
            let entry = slots.get(index & slots.len().wrapping_sub(1))?.load(Acquire);
            let record = Self::record(entry)?;
            if (entry >> 32) as u32 == key && is_wanted(record) {
                return Some(record);
            }
            index += 1;
        }
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> Option<Ptr<T>> {
        self.find(key, |_| true)
    }

    /// Returns the record that is there, or else adds the one that `make` gives.
    pub fn find_or_add(
        &self,
        arena: &Arena,
        key: u32,
        is_wanted: impl Fn(Ptr<T>) -> bool,
        make: impl FnOnce() -> Ptr<T>,
    ) -> Ptr<T> {
        self.find(key, &is_wanted).unwrap_or_else(|| {
            let _writer = WRITERS.lock();
            self.find(key, is_wanted).unwrap_or_else(|| {
                let record = make();
                self.reserve(arena, self.count.fetch_add(1, Relaxed) as usize + 1);
                place(self.slots.get(), u64::from(key) << 32 | u64::from(record.offset()));
                record
            })
        })
    }

    /// Adds `record` under an identity key, unless the key is there.
    pub fn add(&self, arena: &Arena, key: u32, record: Ptr<T>) -> Ptr<T> {
        self.find_or_add(arena, key, |_| true, || record)
    }

    /// Makes room for `count` records in all.
    pub fn reserve(&self, arena: &Arena, count: usize) {
        let _writer = WRITERS.lock();
        let old = self.slots.get();
        if count * 2 > old.len() {
            let new = arena.collect((0..(count * 2).next_power_of_two().max(4)).map(|_| AtomicU64::new(0)));
            old.iter().map(|slot| slot.load(Relaxed)).filter(|&entry| entry != 0).for_each(|entry| place(&new, entry));
            self.slots.set(new);
        }
    }

    /// Removes a record. The world must be stopped, since readers could miss other records meanwhile.
    pub fn remove(&self, key: u32, record: Ptr<T>) {
        let slots = self.slots.get();
        let cluster = (home(key)..).map(|index| &slots[index & (slots.len() - 1)]);
        let taken: Vec<u64> = cluster.map(|slot| slot.swap(0, Relaxed)).take_while(|&entry| entry != 0).collect();
        taken.into_iter().filter(|&entry| Self::record(entry) != Some(record)).for_each(|entry| place(slots, entry));
        self.count.fetch_sub(1, Relaxed);
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, Ptr<T>)> + use<T> {
        let entries = self.slots.get().iter().map(|slot| slot.load(Acquire));
        entries.filter_map(|entry| Some(((entry >> 32) as u32, Self::record(entry)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.count.load(Relaxed) == 0
    }
}
