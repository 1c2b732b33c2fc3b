//! The card table: which parts of the old space may refer to young objects, and how to find the objects there.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use crate::space::{self, BASE, CARD_SHIFT, CARDS, OBJECT_STARTS, address};
use crate::{Ref, Root};

const CARD_SIZE: usize = 1 << CARD_SHIFT;

#[inline(always)]
fn card(offset: usize) -> &'static AtomicU8 {
    // SAFETY: the table has a byte for every offset of the reservation.
    unsafe { AtomicU8::from_ptr(address(CARDS + (offset >> CARD_SHIFT))) }
}

/// The object that covers the first byte of a card.
fn object_start(offset: usize) -> &'static AtomicU32 {
    // SAFETY: the table has a word for every card of the reservation.
    unsafe { AtomicU32::from_ptr(address(OBJECT_STARTS + (offset >> CARD_SHIFT) * 4).cast()) }
}

#[inline(always)]
pub fn dirty(range: Range<usize>) {
    (range.start & !(CARD_SIZE - 1)..range.end).step_by(CARD_SIZE).for_each(|offset| card(offset).store(1, Relaxed));
}

#[inline(always)]
pub fn dirty_slot(slot: &Root) {
    card(offset_of(slot)).store(1, Relaxed);
}

pub fn is_dirty(slot: &Root) -> bool {
    card(offset_of(slot)).load(Relaxed) != 0
}

#[inline(always)]
pub fn offset_of(slot: &Root) -> usize {
    std::ptr::from_ref(slot) as usize - BASE
}

/// Notes an object that now lies in the old space.
#[inline(always)]
pub fn record_object(offset: usize, size: usize) {
    let mut boundary = offset.next_multiple_of(CARD_SIZE);
    while boundary < offset + size {
        object_start(boundary).store(Ref::at(offset).0, Relaxed);
        boundary += CARD_SIZE;
    }
}

/// Cleans the dirty cards of `old`, and returns where each starts. The world must be stopped.
pub fn take_dirty(old: Range<usize>) -> Vec<Ref> {
    // SAFETY: the cards exist, and no other thread uses them.
    let cards = unsafe { std::slice::from_raw_parts(card(old.start).as_ptr(), old.len().div_ceil(CARD_SIZE)) };
    let dirty: Vec<Ref> = memchr::memchr_iter(1, cards).map(|index| Ref::at(old.start + index * CARD_SIZE)).collect();
    dirty.iter().for_each(|start| card(start.offset()).store(0, Relaxed));
    dirty
}

/// Readies the cache for [`for_each_slot`].
#[inline(always)]
pub fn prefetch(start: Ref) {
    space::prefetch(object_start(start.offset()).as_ptr() as usize - BASE);
    (start.offset() - 64..start.offset() + CARD_SIZE).step_by(64).for_each(space::prefetch);
}

/// Visits the references within the card at `start`, referents included.
///
/// # Safety
/// The world is stopped, and the old space is filled with objects up to `old_top`.
#[inline(always)]
pub unsafe fn for_each_slot(start: Ref, old_top: usize, mut visit: impl FnMut(&'static Root)) {
    let bytes = start.offset()..old_top.min(start.offset() + CARD_SIZE);
    let mut object = object_start(bytes.start).load(Relaxed) as usize * 8;
    while object < bytes.end {
        // SAFETY: objects lie side by side from the recorded start.
        let contents = unsafe { Ref::at(object).contents() };
        contents.fields().filter(|slot| bytes.contains(&offset_of(slot))).for_each(&mut visit);
        contents.referent().filter(|slot| bytes.contains(&offset_of(slot))).map(&mut visit);
        if let run @ [first, ..] = contents.run {
            let index = |offset: usize| (offset.saturating_sub(offset_of(first)) / 4).min(run.len());
            run[index(bytes.start)..index(bytes.end)].iter().for_each(&mut visit);
        }
        object += contents.size;
    }
}
