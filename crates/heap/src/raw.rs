//! Raw references: what fields, frames and handles hold.
//!
//! A [`Ref`] goes stale at the next safepoint. Every unsafe method here requires a reference that is not null and
//! not stale, and offsets that lie inside the object.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::layout::{ARRAY_BASE, ARRAY_LENGTH, Layout, Shape, mirror};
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
        // SAFETY: the module's condition; the shape says which words exist.
        unsafe {
            let layout = self.layout();
            match layout.shape {
                Shape::Instance | Shape::Reference(_) => layout.size as usize,
                Shape::Mirror => self.constant(mirror::SIZE) as usize,
                Shape::PrimitiveArray | Shape::ReferenceArray => layout.array_size(self.constant(ARRAY_LENGTH)),
            }
        }
    }

    /// The references that lie side by side: an array's elements or a mirror's statics.
    #[inline(always)]
    pub(crate) unsafe fn run(self) -> &'static [Root] {
        // SAFETY: the module's condition; the shape says which words exist.
        unsafe {
            let (start, count) = match self.layout().shape {
                Shape::ReferenceArray => (ARRAY_BASE, self.constant(ARRAY_LENGTH)),
                Shape::Mirror => (self.layout().size, self.constant(mirror::STATIC_REFERENCES)),
                _ => return &[],
            };
            std::slice::from_raw_parts(self.address(start as usize).cast(), count as usize)
        }
    }

    /// Visits every reference in the object but a `Reference`'s referent.
    #[inline(always)]
    pub(crate) unsafe fn for_each_slot(self, mut visit: impl FnMut(&'static Root)) {
        // SAFETY: the module's condition; the layout lists the offsets.
        unsafe {
            let run = self.run();
            self.layout().references.iter().for_each(|&offset| visit(self.slot(offset)));
            run.iter().for_each(visit);
        }
    }
}
