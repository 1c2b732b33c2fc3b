//! Typed handles to arrays.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::{ARRAY_BASE, ARRAY_LENGTH, Mutator, Object, Scalar, Shape, Stored};

/// A handle to an array whose elements have the size of `T`. Indices are checked: a bad one is a bug in the VM.
#[derive(Clone, Copy)]
pub struct Array<T>(Object, PhantomData<T>);

/// Proof that objects stay where they are: reaching a safepoint while it lives is a panic.
pub struct NoCollection(PhantomData<*const ()>);

impl NoCollection {
    #[inline]
    pub fn begin() -> Self {
        Mutator::pin(1);
        Self(PhantomData)
    }
}

impl Drop for NoCollection {
    #[inline]
    fn drop(&mut self) {
        Mutator::pin(-1);
    }
}

impl<T> Deref for Array<T> {
    type Target = Object;

    #[inline(always)]
    fn deref(&self) -> &Object {
        &self.0
    }
}

impl<T: Stored> Array<T> {
    /// `None` unless the object is such an array.
    #[inline]
    pub fn cast(object: Object) -> Option<Self> {
        let layout = object.layout();
        let shape = if T::IS_REFERENCE { Shape::ReferenceArray } else { Shape::PrimitiveArray };
        (layout.shape == shape && 1 << layout.element_shift == T::SIZE).then_some(Self(object, PhantomData))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        // SAFETY: it is an array.
        unsafe { self.0.raw().constant(ARRAY_LENGTH) as usize }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> T {
        // SAFETY: `place` checks the bounds.
        unsafe { T::load(self.place(index, 1)) }
    }

    /// Stores an element. For references, the caller has checked that the array may hold the object.
    #[inline]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: `place` checks the bounds.
        unsafe { value.store(self.place(index, 1)) }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// Copies elements as `System.arraycopy` does, without checking their classes.
    #[inline]
    pub fn copy_to(self, start: usize, target: Self, target_start: usize, count: usize) {
        // SAFETY: `place` checks the bounds. `memmove` does not tear aligned elements on the supported platform.
        unsafe { std::ptr::copy(self.place(start, count), target.place(target_start, count), count * T::SIZE) };
        if T::IS_REFERENCE {
            let first = ARRAY_BASE as usize + target_start * T::SIZE;
            target.raw().remember(first..first + count * T::SIZE);
        }
    }

    #[inline(always)]
    fn place(self, start: usize, count: usize) -> *mut u8 {
        assert!(start <= self.len() && count <= self.len() - start, "array index out of bounds");
        self.0.raw().address(ARRAY_BASE as usize + start * T::SIZE)
    }
}

impl<T: Scalar> Array<T> {
    /// The elements in place. A racing Java thread can change the values read, but not the bounds.
    #[inline]
    pub fn elements(self, _: &NoCollection) -> &[T] {
        // SAFETY: the array stays in place while the token lives, and any bits are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.place(0, 0).cast(), self.len()) }
    }

    /// The elements in place, to be written. The token is exclusive, so two slices of it cannot alias.
    #[inline]
    pub fn elements_mut(self, _: &mut NoCollection) -> &mut [T] {
        // SAFETY: as for `elements`.
        unsafe { std::slice::from_raw_parts_mut(self.place(0, 0).cast(), self.len()) }
    }

    pub fn to_vec(self) -> Vec<T> {
        self.elements(&NoCollection::begin()).to_vec()
    }

    #[inline]
    pub fn write(self, start: usize, values: &[T]) {
        // SAFETY: `place` checks the bounds.
        unsafe { std::ptr::copy(values.as_ptr(), self.place(start, values.len()).cast(), values.len()) };
    }
}
