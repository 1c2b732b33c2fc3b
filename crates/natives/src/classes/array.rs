//! `java.lang.reflect.Array`.

use class_loader::{array_of, box_value};
use heap::{Array, Object};
use method_area::{Class, ClassRef};
use thread::exception::{ARRAY_INDEX, ILLEGAL_ARGUMENT, NEGATIVE_ARRAY_SIZE};
use thread::{Exception, Thread, Throws, Value, throw};

use super::conversions::{unbox, widen};
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/reflect/Array" {
        "newArray" => |thread: &Thread, component: ClassRef, length: i32| allocate(thread, component, &[length]),
        "multiNewArray" => |thread: &Thread, element: ClassRef, lengths: Array<i32>| {
            allocate(thread, element, &lengths.to_vec())
        },
        "getLength" => |_: &Thread, array: Object| {
            Value::array_length(array).map_or_else(not_an_array, |length| Ok(length as i32))
        },
        "get" => get,
        "getBoolean" => get_primitive::<b'Z'>,
        "getByte" => get_primitive::<b'B'>,
        "getChar" => get_primitive::<b'C'>,
        "getShort" => get_primitive::<b'S'>,
        "getInt" => get_primitive::<b'I'>,
        "getLong" => get_primitive::<b'J'>,
        "getFloat" => get_primitive::<b'F'>,
        "getDouble" => get_primitive::<b'D'>,
        "set" => set,
        "setBoolean" => set_primitive::<b'Z', i32>,
        "setByte" => set_primitive::<b'B', i32>,
        "setChar" => set_primitive::<b'C', i32>,
        "setShort" => set_primitive::<b'S', i32>,
        "setInt" => set_primitive::<b'I', i32>,
        "setLong" => set_primitive::<b'J', i64>,
        "setFloat" => set_primitive::<b'F', f32>,
        "setDouble" => set_primitive::<b'D', f64>,
    }
};

fn allocate(thread: &Thread, element: ClassRef, lengths: &[i32]) -> Throws<Object> {
    if !(1..=255).contains(&lengths.len()) {
        return Err(Exception::bare(ILLEGAL_ARGUMENT));
    }
    // A negative length is reported ahead of an impossible type.
    if let Some(negative) = lengths.iter().find(|length| length.is_negative()) {
        return throw(NEGATIVE_ARRAY_SIZE, negative.to_string());
    }
    thread.allocate_arrays(lengths.iter().try_fold(element, |class, _| array_of(class))?, lengths)
}

fn not_an_array<T>() -> Throws<T> {
    throw(ILLEGAL_ARGUMENT, "Argument is not an array")
}

fn component_of(array: Object) -> Throws<ClassRef> {
    Class::of(array).component.map_or_else(not_an_array, Ok)
}

/// The descriptor of a primitive array's elements.
fn primitive_of(array: Object) -> Throws<u8> {
    match component_of(array)?.primitive {
        0 => throw(ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"),
        letter => Ok(letter),
    }
}

fn checked_index(array: Object, index: i32) -> Throws<usize> {
    let index = usize::try_from(index).ok().filter(|&index| Some(index) < Value::array_length(array));
    index.ok_or_else(|| Exception::bare(ARRAY_INDEX))
}

fn get(thread: &Thread, array: Object, index: i32) -> Throws<Option<Object>> {
    let letter = component_of(array)?.primitive;
    box_value(thread, letter, Value::of_element(array, checked_index(array, index)?))
}

fn get_primitive<const TO: u8>(_: &Thread, array: Object, index: i32) -> Throws<Value> {
    let from = primitive_of(array)?;
    widen(Value::of_element(array, checked_index(array, index)?), from, TO)
}

fn set(_: &Thread, array: Object, index: i32, object: Option<Object>) -> Throws<()> {
    let component = component_of(array)?;
    if component.is_primitive() && object.is_none() {
        return Err(Exception::bare(ILLEGAL_ARGUMENT));
    }
    let index = checked_index(array, index)?;
    let value = match object {
        _ if component.is_primitive() => unbox(object, component.primitive)?,
        Some(object) if !Class::of(object).is_subtype_of(component) => {
            return throw(ILLEGAL_ARGUMENT, "array element type mismatch");
        }
        _ => object.into(),
    };
    value.store_in_element(array, index);
    Ok(())
}

fn set_primitive<const FROM: u8, T: Into<Value>>(_: &Thread, array: Object, index: i32, value: T) -> Throws<()> {
    let (to, index) = (primitive_of(array)?, checked_index(array, index)?);
    widen(value.into(), FROM, to).map(|value| value.store_in_element(array, index))
}
