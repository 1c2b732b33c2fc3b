//! Allocating objects and arrays from Rust.

use heap::{Array, Object, Scalar};
use method_area::{Class, ClassRef, globals};
use parking_lot::Mutex;

use crate::exception::{NEGATIVE_ARRAY_SIZE, OUT_OF_MEMORY};
use crate::{Exception, Thread, Throws, throw};

pub const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;

/// A Rust type that stands for the elements of a primitive array.
pub trait Element: Scalar {
    const DESCRIPTOR: u8;
}

macro_rules! elements {
    ($($type:ty: $descriptor:literal),*) => { $(impl Element for $type { const DESCRIPTOR: u8 = $descriptor; })* };
}
elements!(u8: b'B', i8: b'B', u16: b'C', i16: b'S', i32: b'I', u32: b'I', i64: b'J', f32: b'F', f64: b'D');

/// What to do the first time that the heap is full, before the error is thrown.
pub static WHEN_HEAP_IS_FULL: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

#[cold]
fn heap_is_full() -> Exception {
    let action = WHEN_HEAP_IS_FULL.lock().take();
    action.into_iter().for_each(|action| action());
    Exception::new(OUT_OF_MEMORY, "Java heap space")
}

impl Thread {
    /// A zeroed instance. The caller has checked that the class is initialised and not abstract.
    #[inline]
    pub fn allocate_instance(&self, class: ClassRef) -> Throws<Object> {
        self.allocate(class, 0)
    }

    /// A zeroed array of the array class `class`.
    #[inline]
    pub fn allocate_array(&self, class: ClassRef, length: i32) -> Throws<Object> {
        match length {
            ..0 => throw(NEGATIVE_ARRAY_SIZE, length.to_string()),
            0..=MAX_ARRAY_LENGTH => self.allocate(class, length as u32),
            _ => throw(OUT_OF_MEMORY, "Requested array size exceeds VM limit"),
        }
    }

    #[inline]
    fn allocate(&self, class: ClassRef, length: u32) -> Throws<Object> {
        // Reporting a full heap must not collect again for each object that it needs.
        let is_futile = self.is_using_reserve() && self.found_heap_full.get();
        let object = if is_futile { None } else { self.mutator.allocate(&class.layout, length) };
        self.found_heap_full.set(object.is_none());
        match object {
            Some(object) => Ok(object),
            None if self.is_using_reserve() => Ok(heap::allocate_old(&class.layout, length)),
            None => Err(heap_is_full()),
        }
    }

    /// Nested arrays, as `multianewarray` makes them.
    pub fn allocate_arrays(&self, class: ClassRef, lengths: &[i32]) -> Throws<Object> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return throw(NEGATIVE_ARRAY_SIZE, negative.to_string());
        }
        let array = self.allocate_array(class, lengths[0])?;
        if let (Some(component), inner @ [_, ..]) = (class.component, &lengths[1..]) {
            let rows = Array::<Option<Object>>::cast(array).unwrap();
            for index in 0..rows.len() {
                let _scope = self.scope();
                rows.set(index, Some(self.allocate_arrays(component, inner)?));
            }
        }
        Ok(array)
    }

    /// A shallow copy.
    pub fn duplicate(&self, object: Object) -> Throws<Object> {
        assert!(Some(Class::of(object)) != globals().class_class.get(), "a mirror cannot be copied");
        self.mutator.duplicate(object).ok_or_else(heap_is_full)
    }

    /// A zeroed primitive array.
    #[inline]
    pub fn new_array<T: Element>(&self, length: usize) -> Throws<Array<T>> {
        let class = globals().primitive(T::DESCRIPTOR).unwrap().array_class();
        Ok(Array::cast(self.allocate_array(class, length.try_into().unwrap_or(i32::MAX))?).unwrap())
    }

    /// A primitive array with a copy of `values`.
    #[inline]
    pub fn new_array_from<T: Element>(&self, values: &[T]) -> Throws<Array<T>> {
        self.new_array(values.len()).inspect(|array| array.write(0, values))
    }

    /// An array of `component`s, all null.
    pub fn new_object_array(&self, component: ClassRef, length: usize) -> Throws<Array<Option<Object>>> {
        let array = self.allocate_array(component.array_class(), length.try_into().unwrap_or(i32::MAX))?;
        Ok(Array::cast(array).unwrap())
    }

    /// An array of `component`s, made from `items` one by one.
    pub fn new_object_array_from<I, O: Into<Option<Object>>>(
        &self,
        component: ClassRef,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(I) -> Throws<O>,
    ) -> Throws<Array<Option<Object>>> {
        let items = items.into_iter();
        let array = self.new_object_array(component, items.len())?;
        for (index, item) in items.enumerate() {
            let _scope = self.scope();
            array.set(index, make(item)?.into());
        }
        Ok(array)
    }

    /// Collects if the VM's own allocations have filled the heap.
    pub fn make_room(&self) -> Throws<()> {
        if self.is_using_reserve() || self.mutator.collect_if_due() { Ok(()) } else { Err(heap_is_full()) }
    }
}
