//! The card table: which parts of the old space may refer to young objects, and how to find the objects there.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use crate::space::{BASE, CARD_SHIFT, CARDS, OBJECT_STARTS, address};
use crate::{Ref, Root, Shape, reference};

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
fn offset_of(slot: &Root) -> usize {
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

/// Cleans each dirty card of `old`, and passes its bytes to `visit`. The world must be stopped.
pub fn clean(old: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    let mut start = old.start;
    while start < old.end {
        let count = (old.end - start).div_ceil(CARD_SIZE);
        // SAFETY: the cards exist, and nobody writes them during the search.
        let cards = unsafe { std::slice::from_raw_parts(card(start).as_ptr(), count) };
        let Some(index) = memchr::memchr(1, cards) else { return };
        start += index * CARD_SIZE;
        card(start).store(0, Relaxed);
        visit(start..old.end.min(start + CARD_SIZE));
        start += CARD_SIZE;
    }
}

/// Visits the references within one card's bytes, referents included.
///
/// # Safety
/// The world is stopped and the bytes are filled with objects.
#[inline(always)]
pub unsafe fn for_each_slot(bytes: Range<usize>, mut visit: impl FnMut(&'static Root)) {
    let mut object = Ref(object_start(bytes.start).load(Relaxed));
    while object.offset() < bytes.end {
        // SAFETY: objects lie side by side from the recorded start.
        unsafe {
            let layout = object.layout();
            let referent = matches!(layout.shape, Shape::Reference(_)).then_some(&reference::REFERENT);
            let fields = layout.references.iter().chain(referent).map(|&offset| object.slot(offset));
            fields.filter(|slot| bytes.contains(&offset_of(slot))).for_each(&mut visit);
            if let run @ [first, ..] = object.run() {
                let index = |offset: usize| (offset.saturating_sub(offset_of(first)) / 4).min(run.len());
                run[index(bytes.start)..index(bytes.end)].iter().for_each(&mut visit);
            }
            object = Ref::at(object.offset() + object.size());
        }
    }
}
