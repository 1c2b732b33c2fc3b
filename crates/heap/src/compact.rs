//! The full collection: marks what is live, then slides all of it, young objects last, to the start of the old space.
//!
//! The mark bitmap has a bit for every 8 bytes of every live object. An object's new place is thus the number of bits
//! before it, which a table gives for each word of the bitmap, so one pass both updates and moves.

use std::cell::Cell;
use std::ops::Range;

use crate::generations::{Generations, roots, visit_strong_roots};
use crate::handle::WEAKS;
use crate::references::{self, Tracer};
use crate::space::{self, FORWARDING, MARK_BITS, OLD, SURVIVORS, address, prefetch};
use crate::{Mutator, Ref, Root, Shape, Strength, cards, reference};

const QUEUE_LENGTH: usize = 16;
/// The most that is updated before it is moved, so that it is still in the cache.
const LONGEST_RUN: u32 = 16 * 1024 / 8;

/// The bitmap word for the 64 references from `64 * block`.
#[inline(always)]
fn bits(block: u32) -> &'static Cell<u64> {
    // SAFETY: the bitmap covers every reference, and only the collecting thread uses it.
    unsafe { &*address(MARK_BITS + block as usize * 8).cast() }
}

/// Where the first live bytes of a block go.
#[inline(always)]
fn destination(block: u32) -> &'static Cell<u32> {
    // SAFETY: as for `bits`.
    unsafe { &*address(FORWARDING + block as usize * 4).cast() }
}

fn blocks(space: &Range<usize>) -> Range<u32> {
    (space.start / 512) as u32..space.end.div_ceil(512) as u32
}

/// The parts of the bitmap and of the table of destinations that describe `space`.
fn tables(space: &Range<usize>) -> [Range<usize>; 2] {
    let Range { start, end } = blocks(space);
    [(MARK_BITS, 8), (FORWARDING, 4)].map(|(table, size)| table + start as usize * size..table + end as usize * size)
}

#[inline(always)]
fn is_marked(object: Ref) -> bool {
    bits(object.0 / 64).get() >> (object.0 % 64) & 1 != 0
}

#[inline(always)]
fn mark_range(object: Ref, size: usize) {
    let (mut first, mut count) = (object.0, (size / 8) as u32);
    while count > 0 {
        let here = count.min(64 - first % 64);
        bits(first / 64).update(|word| word | u64::MAX >> (64 - here) << (first % 64));
        (first, count) = (first + here, count - here);
    }
}

#[inline(always)]
fn forwarded(object: Ref) -> Ref {
    let before = bits(object.0 / 64).get() & ((1 << (object.0 % 64)) - 1);
    Ref(destination(object.0 / 64).get() + before.count_ones())
}

struct Marker {
    /// Objects of which only the first bit is marked.
    unscanned: Vec<Ref>,
    discovered: Vec<(Ref, Strength)>,
    clears_soft: bool,
}

impl Marker {
    #[inline(always)]
    fn scan(&mut self, object: Ref) {
        // SAFETY: the object was reached from a root, and nothing has moved yet.
        unsafe {
            let contents = object.contents();
            mark_range(object, contents.size);
            contents.for_each_strong(|slot| self.keep(slot));
            if contents.layout.unloadable {
                self.keep(&contents.layout.mirror);
            }
            if let Shape::Reference(strength) = contents.layout.shape {
                if references::is_active(object, strength, self.clears_soft) {
                    self.discovered.push((object, strength));
                } else {
                    self.keep(object.slot(reference::REFERENT));
                }
            }
        }
    }
}

impl Tracer for Marker {
    fn is_live(&self, object: Ref) -> bool {
        is_marked(object)
    }

    #[inline(always)]
    fn keep(&mut self, slot: &Root) {
        let object = slot.get();
        if !object.is_null() && !is_marked(object) {
            mark_range(object, 8);
            self.unscanned.push(object);
        }
    }

    /// Objects wait in a short queue between the stack and their scan, while their headers reach the cache.
    fn drain(&mut self) {
        let (mut queue, mut first, mut end) = ([Ref::NULL; QUEUE_LENGTH], 0, 0);
        loop {
            while end - first < QUEUE_LENGTH
                && let Some(object) = self.unscanned.pop()
            {
                prefetch(object.offset());
                queue[end % QUEUE_LENGTH] = object;
                end += 1;
            }
            if first == end {
                return;
            }
            self.scan(queue[first % QUEUE_LENGTH]);
            first += 1;
        }
    }

    fn discovered(&mut self) -> &mut Vec<(Ref, Strength)> {
        &mut self.discovered
    }
}

pub fn collect(heap: &mut Generations, mutators: &[&Mutator], clears_soft: bool) {
    let spaces = heap.spaces();
    tables(&spaces[0]).into_iter().for_each(space::prefer_huge_pages);
    mark(mutators, clears_soft);
    roots().sweep(&is_marked);

    let mut top = Ref::at(OLD.start).0;
    for block in spaces.iter().flat_map(blocks) {
        destination(block).set(top);
        top += bits(block).get().count_ones();
    }
    // The oldest objects rarely die, and what lies before the first gap stays where it is.
    let first_gap = blocks(&spaces[0]).find(|&block| bits(block).get() != u64::MAX);
    let unmoved = Ref(first_gap.unwrap_or(blocks(&spaces[0]).end) * 64);
    let mut update = move |slot: &Root| {
        if slot.get() >= unmoved {
            slot.set(forwarded(slot.get()));
        }
    };
    visit_strong_roots(mutators, true, &mut update);
    roots().visit_weak(&mut update);
    WEAKS.lock().roots().for_each(update);
    spaces.iter().for_each(|space| slide(space, update));

    spaces.iter().flat_map(tables).for_each(space::release);
    heap.old_top = Ref(top).offset();
    heap.survivors = SURVIVORS[0]..SURVIVORS[0];
    cards::take_dirty(OLD.start..spaces[0].end);
}

fn mark(mutators: &[&Mutator], clears_soft: bool) {
    let mut marker = Marker { unscanned: Vec::new(), discovered: Vec::new(), clears_soft };
    let table = roots().weak_table();
    let mut weak_entries: &[Root] = &[];
    if !table.is_null() {
        // SAFETY: the table is a live array. Marking it here keeps the marker from tracing it.
        unsafe {
            mark_range(table, table.size());
            weak_entries = table.contents().run;
        }
    }
    visit_strong_roots(mutators, true, &mut |root| marker.keep(root));
    marker.drain();
    references::process(&mut marker);
    let dead = weak_entries.iter().filter(|entry| !entry.get().is_null() && !is_marked(entry.get()));
    dead.for_each(|entry| entry.set(table));
}

fn slide(space: &Range<usize>, update: impl Fn(&Root) + Copy) {
    let (mut next, end) = (Ref::at(space.start).0, Ref::at(space.end).0);
    while next < end {
        let ahead = bits(next / 64).get() >> (next % 64);
        if ahead == 0 {
            next = (next / 64 + 1) * 64;
            continue;
        }
        next += ahead.trailing_zeros();
        let (first, target) = (Ref(next), forwarded(Ref(next)));
        while next < end && next - first.0 < LONGEST_RUN && is_marked(Ref(next)) {
            // SAFETY: the first marked bit after a gap or an object starts another, which has not moved yet.
            let contents = unsafe { Ref(next).contents() };
            contents.for_each_strong(update);
            contents.referent().map(update);
            if target != first {
                cards::record_object(Ref(target.0 + (next - first.0)).offset(), contents.size);
            }
            next += (contents.size / 8) as u32;
        }
        if target != first {
            // SAFETY: the run moves only over itself and what has moved already.
            unsafe { target.address(0).copy_from(first.address(0), Ref(next).offset() - first.offset()) };
        }
    }
}
