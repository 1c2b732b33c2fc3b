//! `java.util.Arrays`: copying, filling, comparing, hashing and sorting.

use bytemuck::Pod;
use heap::{Array, NoCollection, Object, Scalar};
use interpreter::Fast;
use method_area::Class;
use thread::{Thread, Throws, Value};

use super::regions::{or_decline, pinned, region, update};
use super::text::{mismatch, polynomial_hash};
use crate::memory::access::{Base, bytes_at};
use crate::memory::array_copy::array_copy;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/util/Arrays" {
        "copyOf" => |thread: &Thread, array: Object, length: i32| copy_of_range(thread, array, 0, length),
        "copyOfRange" => copy_of_range,
        "fill([BB)" => fill::<i8>, "fill([BIIB)" => fill_range::<i8>,
        "fill([CC)" => fill::<u16>, "fill([CIIC)" => fill_range::<u16>,
        "fill([SS)" => fill::<i16>, "fill([SIIS)" => fill_range::<i16>,
        "fill([II)" => fill::<i32>, "fill([IIII)" => fill_range::<i32>,
        "fill([JJ)" => fill::<i64>, "fill([JIIJ)" => fill_range::<i64>,
        "fill([FF)" => fill::<f32>, "fill([FIIF)" => fill_range::<f32>,
        "fill([DD)" => fill::<f64>, "fill([DIID)" => fill_range::<f64>,
        "fill([ZZ)" => |thread: &Thread, array: Array<i8>, value: bool| fill(thread, array, value.into()),
        "fill([Ljava/lang/Object;L" => |thread: &Thread, array: Array<Base>, value: Base| {
            fill_objects(thread, array, 0, array.len() as i32, value)
        },
        "fill([Ljava/lang/Object;II" => fill_objects,
        "equals([B[B)" => equals::<u8>, "equals([C[C)" => equals::<u16>,
        "equals([I[I)" => equals::<i32>, "equals([J[J)" => equals::<i64>,
        "hashCode([B)" => hash::<i8>, "hashCode([C)" => hash::<u16>,
        "hashCode([S)" => hash::<i16>, "hashCode([I)" => hash::<i32>,
        "sort([I)" => sort::<i32>, "sort([III)" => sort_range::<i32>,
        "sort([J)" => sort::<i64>, "sort([JII)" => sort_range::<i64>,
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch" => vectorized_mismatch,
        "vectorizedHashCode" => vectorized_hash,
    }
};

fn copy_of_range(thread: &Thread, array: Object, start: i32, end: i32) -> Fast<Throws<Object>> {
    let length = Value::array_length(array).unwrap_or(0) as i32;
    or_decline((0..=end.min(length)).contains(&start).then(|| {
        let copy = thread.allocate_array(Class::of(array), end - start)?;
        array_copy(thread, array, start, copy, 0, end.min(length) - start).map(|()| copy)
    }))
}

fn fill<T: Scalar + Pod>(thread: &Thread, array: Array<T>, value: T) -> Fast<()> {
    fill_range(thread, array, 0, array.len() as i32, value)
}

fn fill_range<T: Scalar + Pod>(_: &Thread, array: Array<T>, start: i32, end: i32, value: T) -> Fast<()> {
    or_decline(update(array, start, end.saturating_sub(start), |elements| elements.fill(value)))
}

fn fill_objects(_: &Thread, array: Array<Base>, start: i32, end: i32, value: Base) -> Fast<()> {
    let can_hold = |value| Class::of(*array).component.is_some_and(|it| Class::of(value).is_subtype_of(it));
    let is_usual = (0..=end).contains(&start) && end as usize <= array.len() && value.is_none_or(can_hold);
    or_decline(is_usual.then(|| (start..end).for_each(|index| array.set(index as usize, value))))
}

fn equals<T: Scalar + Eq>(_: &Thread, ours: Array<T>, theirs: Array<T>) -> Fast<bool> {
    pinned(|pin| Some(ours.elements(pin) == theirs.elements(pin)))
}

fn hash<T: Scalar + Into<i32>>(_: &Thread, array: Array<T>) -> i32 {
    polynomial_hash(1, array.elements(&NoCollection::begin()))
}

/// The element type has the number that `newarray` gives it, except that `boolean` stands for unsigned bytes.
fn vectorized_hash(_: &Thread, array: Object, start: i32, count: i32, initial: i32, element: i32) -> Fast<i32> {
    const UNSIGNED_BYTE: i32 = 4;
    const INT: i32 = 10;
    pinned(|pin| match element {
        UNSIGNED_BYTE => Some(polynomial_hash::<u8>(initial, region(pin, Array::<u8>::cast(array)?, start, count)?)),
        INT => Some(polynomial_hash::<i32>(initial, region(pin, Array::<i32>::cast(array)?, start, count)?)),
        _ => None,
    })
}

fn sort<T: Scalar + Pod + Ord>(thread: &Thread, array: Array<T>) -> Fast<()> {
    sort_range(thread, array, 0, array.len() as i32)
}

/// Sorts a copy, which no other thread can change or be kept waiting by.
fn sort_range<T: Scalar + Pod + Ord>(thread: &Thread, array: Array<T>, start: i32, end: i32) -> Fast<()> {
    /// Bounds the memory that the copy takes outside the heap.
    const MAX_LENGTH: usize = 1 << 24;
    let is_small = |elements: &&[T]| elements.len() <= MAX_LENGTH;
    let copy =
        region(&NoCollection::begin(), array, start, end.saturating_sub(start)).filter(is_small).map(<[T]>::to_vec);
    or_decline(copy.map(|mut elements| {
        thread.blocking(|| elements.sort_unstable());
        array.write(start as usize, &elements);
    }))
}

/// The index of the first element that differs, or the complement of how many are left to check, which here is none.
fn vectorized_mismatch(_: &Thread, ours: Base, from: i64, theirs: Base, to: i64, count: i32, shift: i32) -> Fast<i32> {
    pinned(|pin| {
        let size = usize::try_from(count).ok()? << shift;
        Some(
            mismatch(bytes_at(pin, ours, from, size), bytes_at(pin, theirs, to, size))
                .map_or(!0, |at| (at >> shift) as i32),
        )
    })
}
