//! The method area and the heap as bytes, to be saved by one process and mapped by another.
//!
//! After a full collection all objects lie side by side in the old space and every card is clean, so three ranges say
//! everything. Mapped privately, they are ordinary memory: the collector may move and free what is in them.

use std::fs::File;
use std::io;

use crate::generations::{self, Collection};
use crate::space::{self, CARD_SHIFT, HUGE_PAGE, METHOD_AREA, OBJECT_STARTS, OLD, PAGE, SMALL_PAGES, address};
use crate::{Layout, Mutator, Ref, arena};

const OLD_OBJECT_STARTS: usize = OBJECT_STARTS + (OLD.start >> CARD_SHIFT) * size_of::<Ref>();
/// Where each of [`Snapshot::parts`] lies.
const STARTS: [usize; 3] = [METHOD_AREA.start, OLD.start, OLD_OBJECT_STARTS];

/// A view of memory while the world is stopped.
pub struct Snapshot<'w> {
    /// The method area, the objects, and the table of where they start.
    pub parts: [&'w [u8]; 3],
}

impl Snapshot<'_> {
    /// Collects, and shows what is left to `save`.
    pub fn take<R>(mutator: &Mutator, save: impl FnOnce(&Snapshot) -> R) -> R {
        mutator.stop_the_world(|mutators| {
            generations::collect(mutators, Collection::Full, 0);
            let objects = generations::old_size();
            let sizes = [arena::extent(), objects, objects.div_ceil(1 << CARD_SHIFT) * size_of::<Ref>()];
            // SAFETY: the ranges are in the reservation, and nobody writes to them while the world is stopped.
            let part = |index: usize| unsafe { std::slice::from_raw_parts(address(STARTS[index]), sizes[index]) };
            save(&Snapshot { parts: std::array::from_fn(part) })
        })
    }

    /// The layout of each object.
    pub fn objects(&self) -> impl Iterator<Item = &'static Layout> {
        let (mut next, end) = (OLD.start, OLD.start + self.parts[1].len());
        std::iter::from_fn(move || {
            let object = Some(Ref::at(next)).filter(|_| next < end)?;
            // SAFETY: the collection left no gaps between objects.
            unsafe {
                next += object.size();
                Some(object.layout())
            }
        })
    }
}

/// Maps parts of these `sizes`, which follow each other in `file` from `position` on, each padded to whole pages.
///
/// # Safety
/// This very executable saved them, padded with zeroes. The address space is reserved and as yet unused.
pub unsafe fn map(file: &File, mut position: usize, sizes: [usize; 3]) -> io::Result<()> {
    for (start, size) in STARTS.into_iter().zip(sizes.map(|size| size.next_multiple_of(PAGE))) {
        space::map(start..start + size, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_FIXED, Some((file, position)))?;
        position += size;
    }
    generations::adopt_old(sizes[1]);
    // Fresh pages are cheaper than copies of the file's, and a program that loads much soon reaches huge ones.
    let huge = (METHOD_AREA.start + sizes[0] + SMALL_PAGES).next_multiple_of(HUGE_PAGE);
    arena::skip_to(huge - SMALL_PAGES);
    space::prefer_huge_pages(huge..METHOD_AREA.end);
    Ok(())
}
