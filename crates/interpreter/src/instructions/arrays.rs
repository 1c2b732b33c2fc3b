//! Reading, writing and making arrays.

use heap::{ARRAY_BASE, ARRAY_LENGTH, Ref, Stored};
use method_area::{Class, ClassRef};
use parser::bytecode::Element;
use thread::exception::{ARRAY_INDEX, ARRAY_STORE};
use thread::{Throws, throw};

use super::{Body, Input, Op, Source, body, calls, first, objects, pack, second, third, unpack};
use crate::machine::{Detour, Instance, Machine, Place, outside};
use crate::number::{Number, with_loaded_type};

pub fn letter_of(element: Element) -> u8 {
    b"ZBCSIJFDL"[element as usize]
}

fn out_of_bounds(m: Machine) -> Throws<Machine> {
    let (index, length) = unpack(m);
    throw(ARRAY_INDEX, format!("Index {} out of bounds for length {length}", index as i32))
}

#[inline(always)]
fn element<T: Stored>(array: Instance, index: i32) -> Result<Place, Detour> {
    if (index as u32) < array.length() {
        Ok(array.at(ARRAY_BASE as usize + index as u32 as usize * T::SIZE))
    } else {
        Err(Detour::new(pack(index as u32, array.length()), out_of_bounds))
    }
}

pub(super) fn measuring(array: impl Source) -> impl Body<i32> {
    body!(|m| Ok(array.object(m)?.length() as i32))
}

pub fn length(array: Input) -> Op {
    first!(array => Op::producing([], measuring(array)))
}

pub(super) fn reading<T: Stored>(array: impl Source, index: impl Source) -> impl Body<T> {
    body!(|m| Ok(element::<T>(array.object(m)?, index.get(m))?.load()))
}

pub fn load(of: Element, array: Input, index: Input) -> Op {
    with_loaded_type!(letter_of(of), T => first!(array => second!(index => Op::producing([0], reading::<T>(array, index)))))
}

/// `check` gives what to store in an array for a value.
fn store_checked<T: Stored + Number>(
    [array, index, value]: [Input; 3],
    check: impl Fn(Instance, T) -> Result<T, Detour> + Copy,
) -> Op {
    first!(array => second!(index => third!(value => Op::acting([0], body!(|m| {
        let array = array.object(m)?;
        element::<T>(array, index.get(m))?.store(check(array, value.get(m))?);
        Ok(())
    })))))
}

/// `bastore` also serves `boolean[]`, which keeps only the lowest bit. Trusted code never stores more.
pub fn store(of: Element, is_trusted: bool, inputs: [Input; 3]) -> Op {
    match of {
        Element::Boolean | Element::Byte if is_trusted => store_checked(inputs, |_, value: i8| Ok(value)),
        Element::Boolean | Element::Byte => store_checked(inputs, |array, value: i8| {
            Ok(if array.class().component.is_some_and(|it| it.primitive == b'Z') { value & 1 } else { value })
        }),
        Element::Char | Element::Short => store_checked(inputs, |_, value: u16| Ok(value)),
        Element::Int | Element::Float => store_checked(inputs, |_, value: i32| Ok(value)),
        Element::Long => store_checked(inputs, |_, value: i64| Ok(value)),
        Element::Double => store_checked(inputs, |_, value: f64| Ok(value)),
        Element::Reference => store_checked(inputs, check_store),
    }
}

#[inline(always)]
fn check_store(array: Instance, value: Ref) -> Result<Ref, Detour> {
    let wrong_class = |m: Machine| throw(ARRAY_STORE, Instance::known(Ref(unpack(m).0)).class().to_string());
    match Instance::new(value).zip(array.class().component) {
        Some((object, component)) if !objects::is_subtype(object.class(), component) => {
            Err(Detour::new(value.to_bits(), wrong_class))
        }
        _ => Ok(value),
    }
}

/// `class` is the array's own.
pub fn new_array(class: ClassRef, length: Input) -> Op {
    let slowly =
        |m: Machine| Ok(m.producing(m.thread.allocate_array(m.record(0), m.accumulator as i32)?.raw()).past(1));
    first!(length => Op::producing([class.offset()], body!(|m| {
        // A negative length gives a size that no buffer has.
        let (class, length) = (m.record::<Class>(0), length.get::<i32>(m));
        let Some(array) = objects::allocate(m, class, class.layout.array_size(length as u32)) else {
            return Err(Detour::new(length.to_bits(), slowly));
        };
        array.at(ARRAY_LENGTH as usize).store(length);
        Ok(array.reference())
    })))
}

/// Laid out as a call, whose arguments are the lengths.
pub fn new_arrays(class: ClassRef) -> Op {
    let make = |m: Machine| {
        let count = calls::argument_count(m);
        let lengths: Vec<i32> = (0..count).map(|index| calls::argument(m, index)).collect();
        let array = m.thread.allocate_arrays(m.record(0), &lengths)?.raw().to_bits();
        let next = calls::past_call(m, count);
        next.set_register(next.immediate(-2), array);
        Ok(next.holding(array))
    };
    Op::new([class.offset(), 0], outside(make))
}
