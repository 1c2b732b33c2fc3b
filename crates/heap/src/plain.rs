//! Plain data, and the offsets that link it.
//!
//! A [`Ptr`] or [`Slice`] is valid while its arena lives. Arenas die only with an unreachable loader, so code that has
//! a class from a live object, a live frame or a live loader may follow every pointer in it.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::space::{BASE, METHOD_AREA, address};

/// Data that means the same in another process: no address, no destructor. Declare it with [`plain!`](crate::plain).
///
/// # Safety
/// Every field must be `Plain`.
pub unsafe trait Plain: Sync + 'static {}

/// Declares `repr(C)` structs that may live in an arena, and checks that each field may.
#[macro_export]
macro_rules! plain {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),* $(,)?
    })*) => {$(
        $(#[$meta])*
        #[repr(C)]
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $type),* }
        // SAFETY: the bounds say that every field is plain.
        unsafe impl $crate::Plain for $name where $($type: $crate::Plain),* {}
    )*};
}

macro_rules! plain_types {
    ($([$($bounds:tt)*] $type:ty),*) => {$(
        // SAFETY: numbers and offsets, or collections of them.
        unsafe impl<$($bounds)*> Plain for $type {}
    )*};
}
plain_types!([] bool, [] u8, [] u16, [] u32, [] i32, [] u64, [] crate::Shape);
plain_types!([] AtomicBool, [] AtomicU8, [] AtomicU16, [] AtomicU32, [] AtomicU64);
plain_types!([T: Plain] Option<T>, [T: Plain, const N: usize] [T; N]);
plain_types!([T: 'static] Ptr<T>, [T: 'static] Link<T>, [T: 'static] Slice<T>, [T: 'static] LazySlice<T>);
plain_types!([T: 'static] PhantomData<fn() -> T>);

/// A record in the method area.
#[repr(transparent)]
pub struct Ptr<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    /// The pointer to a record that is in the method area.
    #[inline]
    pub fn of(record: &T) -> Self {
        let offset = (std::ptr::from_ref(record) as usize).wrapping_sub(BASE);
        assert!(METHOD_AREA.contains(&offset), "the record is not in the method area");
        Self(NonZeroU32::new(offset as u32).unwrap(), PhantomData)
    }

    /// # Safety
    /// `offset` is 0, or came from [`Ptr::offset`] on a `T` that is still alive.
    #[inline(always)]
    pub unsafe fn from_offset(offset: u32) -> Option<Self> {
        NonZeroU32::new(offset).map(|offset| Self(offset, PhantomData))
    }

    #[inline(always)]
    pub fn offset(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub fn get(self) -> &'static T {
        // SAFETY: see the module's invariant.
        unsafe { &*address(self.0.get() as usize).cast() }
    }
}

impl<T: 'static> Deref for Ptr<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Copy for Ptr<T> {}
impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Ptr<T> {}
impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Ptr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: std::fmt::Display + 'static> std::fmt::Display for Ptr<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.get().fmt(formatter)
    }
}

/// An optional [`Ptr`] that threads may change. Setting it publishes the record.
#[repr(transparent)]
pub struct Link<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }
}

impl<T> Link<T> {
    #[inline(always)]
    pub fn get(&self) -> Option<Ptr<T>> {
        // SAFETY: only `Ptr<T>`s are ever stored.
        unsafe { Ptr::from_offset(self.0.load(Acquire)) }
    }

    #[inline]
    pub fn set(&self, value: impl Into<Option<Ptr<T>>>) {
        self.0.store(value.into().map_or(0, Ptr::offset), Release);
    }

    /// Sets an empty link. Returns what the link holds afterwards, which another thread may have put there first.
    pub fn set_once(&self, value: Ptr<T>) -> Ptr<T> {
        let _ = self.0.compare_exchange(0, value.offset(), AcqRel, Acquire);
        self.get().unwrap_or(value)
    }

    /// Puts `node` at the head of the list that starts here and continues through `next`, which is the node's.
    pub fn push(&self, node: Ptr<T>, next: &Link<T>) {
        let _ = self.0.fetch_update(AcqRel, Acquire, |head| {
            next.0.store(head, Release);
            Some(node.offset())
        });
    }
}

/// A run of records in the method area, or of bytes in the JDK image.
#[repr(C)]
pub struct Slice<T> {
    offset: u32,
    length: u32,
    element: PhantomData<fn() -> T>,
}

impl<T: 'static> Slice<T> {
    pub(crate) const fn from_parts(offset: u32, length: u32) -> Self {
        Self { offset, length, element: PhantomData }
    }

    #[inline(always)]
    pub fn get(self) -> &'static [T] {
        // SAFETY: see the module's invariant.
        unsafe { std::slice::from_raw_parts(address(self.offset as usize).cast(), self.length as usize) }
    }

    #[inline]
    pub fn range(self, range: Range<usize>) -> Self {
        self.part(&self.get()[range])
    }

    /// The slice for `part`, which was borrowed from this one.
    #[inline]
    pub fn part(self, part: &[T]) -> Self {
        let (whole, inner) = (self.get().as_ptr_range(), part.as_ptr_range());
        assert!(whole.start <= inner.start && inner.end <= whole.end, "not a part of this slice");
        Self::from_parts((inner.start as usize - BASE) as u32, part.len() as u32)
    }

    #[inline(always)]
    pub fn offset(self) -> u32 {
        self.offset
    }
}

impl<T: 'static> Slice<T> {
    /// A pointer to each element.
    pub fn pointers(self) -> impl ExactSizeIterator<Item = Ptr<T>> + DoubleEndedIterator + Clone {
        self.get().iter().map(Ptr::of)
    }
}

impl<T: 'static> Deref for Slice<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.get()
    }
}

impl<T: 'static> Default for Slice<T> {
    fn default() -> Self {
        Self::from_parts(0, 0)
    }
}

impl<T> Copy for Slice<T> {}
impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A [`Slice`] that is empty at first and that threads may replace.
#[repr(transparent)]
pub struct LazySlice<T>(AtomicU64, PhantomData<fn() -> T>);

impl<T> Default for LazySlice<T> {
    fn default() -> Self {
        Self(AtomicU64::new(0), PhantomData)
    }
}

impl<T: 'static> LazySlice<T> {
    #[inline(always)]
    pub fn get(&self) -> &'static [T] {
        let packed = self.0.load(Acquire);
        Slice::from_parts(packed as u32, (packed >> 32) as u32).get()
    }

    pub fn set(&self, slice: Slice<T>) {
        self.0.store(Self::pack(slice), Release);
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> Slice<T>) -> &'static [T] {
        if self.0.load(Acquire) == 0 {
            let _ = self.0.compare_exchange(0, Self::pack(make()), AcqRel, Acquire);
        }
        self.get()
    }

    fn pack(slice: Slice<T>) -> u64 {
        u64::from(slice.length) << 32 | u64::from(slice.offset)
    }
}
