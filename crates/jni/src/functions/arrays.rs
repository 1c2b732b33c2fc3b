//! Arrays and direct buffers. One function serves every primitive type, by the array's own element size.

use std::ops::Range;

use class_loader::construct;
use heap::{ARRAY_BASE, Object, Shape};
use method_area::{Class, ClassRef, globals, known_fields};
use thread::exception::{ARRAY_INDEX, ARRAY_STORE, ILLEGAL_ARGUMENT, OUT_OF_MEMORY};
use thread::{Thread, Throws, Value, args, throw};

use crate::env::Visit;

/// The modes of `Release<type>ArrayElements` other than 0, which both copies back and frees.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

known_fields! {
    "java/nio/Buffer" { ADDRESS: "address" i64, CAPACITY: "capacity" i32 }
}

/// Where C may ask to be told whether it got a copy.
pub type IsCopy = Option<&'static mut u8>;

/// # Safety
/// Unless `length` is less than 1, there are that many values at `start` for the time of the JNI call.
pub unsafe fn slice<T>(start: *mut T, length: i32) -> &'static [T] {
    // SAFETY: the caller's promise.
    if length > 0 { unsafe { std::slice::from_raw_parts(start, length as usize) } } else { &[] }
}

/// A copy from `malloc`, with a zero after it.
pub fn copy_for_c<T: Default>(values: &[T], is_copy: IsCopy) -> Throws<*mut T> {
    is_copy.into_iter().for_each(|is_copy| *is_copy = 1);
    // SAFETY: the block has room for what is written.
    unsafe {
        let copy = libc::malloc(size_of_val(values) + size_of::<T>()).cast::<T>();
        if copy.is_null() {
            return throw(OUT_OF_MEMORY, "C heap space");
        }
        copy.copy_from_nonoverlapping(values.as_ptr(), values.len());
        copy.add(values.len()).write(T::default());
        Ok(copy)
    }
}

pub fn range(start: i32, count: i32, length: usize) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= length).then_some(start..start + count)
}

pub fn of_primitives<const TYPE: u8>(thread: &Thread, length: i32) -> Throws<Object> {
    thread.allocate_array(globals().primitive(TYPE).expect("a primitive type").array_class(), length)
}

pub fn of_objects(thread: &Thread, length: i32, component: ClassRef, initial: Option<Object>) -> Throws<Object> {
    let array = thread.allocate_array(class_loader::array_of(component)?, length)?;
    (0..length).take_while(|_| initial.is_some()).try_for_each(|index| set_element(thread, array, index, initial))?;
    Ok(array)
}

fn length(array: Object) -> usize {
    Value::array_length(array).expect("a JNI function for arrays was given another object")
}

fn check_index(array: Object, index: i32) -> Throws<usize> {
    let outside = || throw(ARRAY_INDEX, format!("Index {index} out of bounds for length {}", length(array)));
    range(index, 1, length(array)).map_or_else(outside, |range| Ok(range.start))
}

pub fn element(_: &Thread, array: Object, index: i32) -> Throws<Value> {
    Ok(Value::of_element(array, check_index(array, index)?))
}

pub fn set_element(_: &Thread, array: Object, index: i32, value: Option<Object>) -> Throws<()> {
    let (index, class) = (check_index(array, index)?, Class::of(array));
    if let Some(stored) =
        value.map(Class::of).filter(|stored| class.component.is_none_or(|it| !stored.is_subtype_of(it)))
    {
        let more = "[]".repeat(parser::descriptor::dimensions(class.name()) - 1);
        return throw(
            ARRAY_STORE,
            format!("type mismatch: can not store {stored} to {}[{index}]{more}", class.element()),
        );
    }
    Value::from(value).store_in_element(array, index);
    Ok(())
}

/// Where these elements of a primitive array are until the next safepoint.
fn bytes(array: Object, start: i32, count: i32) -> Throws<*mut [u8]> {
    let (layout, length) = (array.layout(), length(array));
    assert!(
        layout.shape == Shape::PrimitiveArray,
        "a JNI function for primitive arrays was given a {}",
        Class::of(array)
    );
    let Some(range) = range(start, count, length) else {
        let end = i64::from(start) + i64::from(count);
        return match count {
            ..0 => throw(ARRAY_INDEX, format!("Length {count} is negative")),
            _ => throw(ARRAY_INDEX, format!("Array region {start}..{end} out of bounds for length {length}")),
        };
    };
    let first = array.raw().address(ARRAY_BASE as usize + (range.start << layout.element_shift));
    Ok(std::ptr::slice_from_raw_parts_mut(first, range.len() << layout.element_shift))
}

pub fn region(_: &Thread, array: Object, start: i32, count: i32, buffer: *mut u8) -> Throws<()> {
    // SAFETY: C passes room for the region.
    bytes(array, start, count).map(|bytes| unsafe { buffer.copy_from(bytes.cast(), bytes.len()) })
}

pub fn set_region(_: &Thread, array: Object, start: i32, count: i32, buffer: *mut u8) -> Throws<()> {
    // SAFETY: C passes values for the region.
    bytes(array, start, count).map(|bytes| unsafe { buffer.copy_to(bytes.cast(), bytes.len()) })
}

pub fn elements(_: &Thread, array: Object, is_copy: IsCopy) -> Throws<*mut u8> {
    // SAFETY: there is no safepoint during the copy.
    copy_for_c(unsafe { &*bytes(array, 0, length(array) as i32)? }, is_copy)
}

pub fn release_elements(thread: &Thread, array: Object, copy: *mut u8, mode: i32) -> Throws<()> {
    if mode != ABORT {
        set_region(thread, array, 0, length(array) as i32, copy)?;
    }
    if mode != COMMIT {
        // SAFETY: it came from `copy_for_c`.
        unsafe { libc::free(copy.cast()) };
    }
    Ok(())
}

pub fn enter_critical(_: &Thread, array: Object, is_copy: IsCopy) -> Throws<*mut u8> {
    is_copy.into_iter().for_each(|is_copy| *is_copy = 0);
    Visit::current().critical.update(|open| open + 1);
    Ok(bytes(array, 0, 0)?.cast())
}

pub fn leave_critical(_: &Thread) {
    Visit::current().critical.update(|open| open.saturating_sub(1));
}

pub fn direct_buffer(thread: &Thread, address: i64, capacity: i64) -> Throws<Object> {
    const CLASS: &str = "java/nio/DirectByteBuffer";
    match (class_loader::settings().jdk_feature, i32::try_from(capacity)) {
        (17, Ok(capacity)) => construct(thread, CLASS, "(JI)V", args![address, capacity]),
        (17, Err(_)) => throw(ILLEGAL_ARGUMENT, format!("capacity {capacity} is out of range")),
        _ => construct(thread, CLASS, "(JJ)V", args![address, capacity]),
    }
}

/// The address and the capacity of a direct buffer.
pub fn direct_memory(buffer: Option<Object>) -> Option<(i64, i64)> {
    let is_direct =
        |it: &Object| Class::of(*it).all_interfaces.iter().any(|it| it.name() == b"sun/nio/ch/DirectBuffer");
    buffer.filter(is_direct).map(|buffer| (ADDRESS.get(buffer), CAPACITY.get(buffer).into()))
}
