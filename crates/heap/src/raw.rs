//! Raw references: what fields, frames and handles hold.
//!
//! A [`Ref`] goes stale at the next safepoint. Every unsafe method here requires a reference that is not null and
//! not stale, and offsets that lie inside the object.

use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::layout::{ARRAY_BASE, ARRAY_LENGTH, Layout, Shape, mirror, reference};
use crate::space::{EDEN, address};
use crate::{cards, plain};

/// An object's offset in the reservation, divided by 8.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
#[repr(transparent)]
pub struct Ref(pub u32);

plain! {
    /// A place that holds a reference and that the collector knows of.
    #[derive(Default)]
    pub struct Root {
        value: AtomicU32,
    }
}

impl Root {
    #[inline(always)]
    pub fn get(&self) -> Ref {
        Ref(self.value.load(Acquire))
    }

    #[inline(always)]
    pub fn set(&self, value: Ref) {
        self.value.store(value.0, Release);
    }
}

#[allow(clippy::missing_safety_doc, reason = "the module states the one condition")]
impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) fn at(offset: usize) -> Self {
        Self((offset >> 3) as u32)
    }

    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        (self.0 as usize) << 3
    }

    #[inline(always)]
    pub(crate) fn is_young(self) -> bool {
        self >= Self::at(EDEN)
    }

    #[inline(always)]
    pub fn address(self, offset: usize) -> *mut u8 {
        address(self.offset().wrapping_add(offset))
    }

    /// The write barrier: notes that references were stored in these bytes of the object.
    #[inline(always)]
    pub fn remember(self, bytes: Range<usize>) {
        cards::dirty(self.offset() + bytes.start..self.offset() + bytes.end);
    }

    #[inline(always)]
    pub unsafe fn word(self, offset: u32) -> &'static AtomicU32 {
        // SAFETY: the module's condition.
        unsafe { AtomicU32::from_ptr(self.address(offset as usize).cast()) }
    }

    #[inline(always)]
    pub(crate) unsafe fn slot(self, offset: u32) -> &'static Root {
        // SAFETY: the module's condition.
        unsafe { &*self.address(offset as usize).cast() }
    }

    /// Reads a word that does not change once the object exists.
    #[inline(always)]
    pub unsafe fn constant(self, offset: u32) -> u32 {
        // SAFETY: the module's condition.
        unsafe { *self.address(offset as usize).cast() }
    }

    #[inline(always)]
    pub unsafe fn layout(self) -> &'static Layout {
        // SAFETY: the class word is the offset of a live class, which starts with its layout.
        unsafe { &*address(self.constant(0) as usize).cast() }
    }

    #[inline(always)]
    pub unsafe fn size(self) -> usize {
        // SAFETY: the module's condition.
        unsafe { self.contents().size }
    }

    #[inline(always)]
    pub(crate) unsafe fn contents(self) -> Contents {
        // SAFETY: the module's condition; the shape says which words exist.
        unsafe {
            let layout = self.layout();
            let run = |start: u32, count: u32| from_raw_parts(self.address(start as usize).cast(), count as usize);
            // Comparisons are predicted better here than the jump table of a `match`.
            let (size, run): (usize, &[Root]) = if layout.is_array() {
                let length = self.constant(ARRAY_LENGTH);
                (
                    layout.array_size(length),
                    run(ARRAY_BASE, if layout.shape == Shape::ReferenceArray { length } else { 0 }),
                )
            } else if layout.shape == Shape::Mirror {
                std::hint::cold_path();
                (self.constant(mirror::SIZE) as usize, run(layout.size, self.constant(mirror::STATIC_REFERENCES)))
            } else {
                (layout.size as usize, &[])
            };
            Contents { object: self, layout, size, run }
        }
    }
}

/// What an object's header says of it. Valid until the object moves.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    object: Ref,
    pub layout: &'static Layout,
    pub size: usize,
    /// The references that lie side by side: an array's elements or a mirror's statics.
    pub run: &'static [Root],
}

impl Contents {
    /// The instance fields that hold references, without a `Reference`'s referent.
    #[inline(always)]
    pub fn fields(self) -> impl DoubleEndedIterator<Item = &'static Root> {
        // SAFETY: the layout lists the offsets.
        self.layout.references.get().iter().map(move |&offset| unsafe { self.object.slot(offset) })
    }

    #[inline(always)]
    pub fn referent(self) -> Option<&'static Root> {
        // SAFETY: every `Reference` has the field.
        matches!(self.layout.shape, Shape::Reference(_)).then(|| unsafe { self.object.slot(reference::REFERENT) })
    }

    /// Visits every reference but a referent, last first, so that a stack gives them back in order.
    #[inline(always)]
    pub fn for_each_strong(self, mut visit: impl FnMut(&'static Root)) {
        for slot in self.run.iter().rev() {
            visit(slot);
        }
        for slot in self.fields().rev() {
            visit(slot);
        }
    }
}
