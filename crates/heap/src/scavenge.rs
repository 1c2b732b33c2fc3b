//! The young collection: copies what the roots and the dirty cards reach, depth first.
//!
//! A copied object's class word becomes 0, and its lock word the copy's reference.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::generations::{Generations, visit_strong_roots};
use crate::raw::Contents;
use crate::references::{self, Tracer};
use crate::space::{OLD, SURVIVORS, address, prefetch};
use crate::{LOCK_WORD, Mutator, Ref, Root, Shape, Strength, cards, reference};

/// How many dirty cards are on their way into the cache while one is scanned.
const CARDS_AHEAD: usize = 4;
/// How many fields are gathered from cards before they are followed, so that their cache misses overlap.
const BATCH: usize = 32;

struct Scavenge {
    old_top: usize,
    /// The survivor space being filled.
    to_space: Range<usize>,
    to_top: usize,
    /// Fields of copies that still refer to originals.
    unscanned: Vec<&'static Root>,
    discovered: Vec<(Ref, Strength)>,
}

pub fn collect(heap: &mut Generations, mutators: &[&Mutator]) {
    let room = heap.survivor_size();
    let to = SURVIVORS[usize::from(heap.survivors.start == SURVIVORS[0])];
    let mut scavenge =
        Scavenge { old_top: heap.old_top, to_space: to..to + room, to_top: to, unscanned: vec![], discovered: vec![] };
    let dirty = cards::take_dirty(OLD.start..heap.old_top);
    for (index, &card) in dirty.iter().enumerate() {
        if let Some(&ahead) = dirty.get(index + CARDS_AHEAD) {
            cards::prefetch(ahead);
        }
        // SAFETY: the world is stopped, and the old space has no gaps.
        unsafe { cards::for_each_slot(card, heap.old_top, |slot| scavenge.push(slot, slot.get())) };
        if scavenge.unscanned.len() >= BATCH {
            scavenge.drain();
        }
    }
    visit_strong_roots(mutators, false, &mut |root| scavenge.keep(root));
    scavenge.drain();
    references::process(&mut scavenge);
    heap.old_top = scavenge.old_top;
    heap.survivors = to..scavenge.to_top;
}

impl Scavenge {
    #[inline(always)]
    fn is_condemned(&self, object: Ref) -> bool {
        object.is_young() && !self.to_space.contains(&object.offset())
    }

    #[inline(always)]
    fn push(&mut self, slot: &'static Root, object: Ref) {
        if object.is_young() {
            prefetch(object.offset());
            self.unscanned.push(slot);
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: Ref) -> Ref {
        // SAFETY: `object` is a young object or its forwarding stub, and the copy goes to memory that nothing uses.
        unsafe {
            if object.constant(0) == 0 {
                return Ref(object.constant(LOCK_WORD));
            }
            let contents @ Contents { size, layout, .. } = object.contents();
            let stays_young = object.offset() < SURVIVORS[0] && self.to_top + size <= self.to_space.end;
            let top = if stays_young { &mut self.to_top } else { &mut self.old_top };
            let target = std::mem::replace(top, *top + size);
            if !stays_young {
                cards::record_object(target, size);
            }
            if size <= 32 {
                // A fixed size needs no call; the excess lands on free memory. The old space's tail stays zero.
                address(target).copy_from_nonoverlapping(object.address(0), 32);
                address(target + size).write_bytes(0, 24);
            } else {
                address(target).copy_from_nonoverlapping(object.address(0), size);
            }
            let copy = Ref::at(target);
            object.word(0).store(0, Relaxed);
            object.word(LOCK_WORD).store(copy.0, Relaxed);
            // The original's fields can be read without waiting for the copy's to be written.
            let in_copy = |slot: &Root| &*copy.address(cards::offset_of(slot) - object.offset()).cast();
            contents.for_each_strong(|slot| self.push(in_copy(slot), slot.get()));
            if let Shape::Reference(strength) = layout.shape {
                if references::is_active(copy, strength, false) {
                    self.discovered.push((copy, strength));
                } else {
                    self.push(copy.slot(reference::REFERENT), object.slot(reference::REFERENT).get());
                }
            }
            copy
        }
    }
}

impl Tracer for Scavenge {
    fn is_live(&self, object: Ref) -> bool {
        // SAFETY: a condemned reference points to an object or its forwarding stub.
        !self.is_condemned(object) || unsafe { object.constant(0) == 0 }
    }

    #[inline(always)]
    fn keep(&mut self, slot: &Root) {
        if self.is_condemned(slot.get()) {
            slot.set(self.evacuate(slot.get()));
        }
    }

    fn drain(&mut self) {
        while let Some(slot) = self.unscanned.pop() {
            self.keep(slot);
            if slot.get().is_young() {
                cards::dirty_slot(slot);
            }
        }
    }

    fn discovered(&mut self) -> &mut Vec<(Ref, Strength)> {
        &mut self.discovered
    }
}
