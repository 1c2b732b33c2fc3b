//! Fields, static fields and object constants.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use heap::{ARRAY_BASE, Ref, Stored};
use method_area::{Class, ClassRef, FieldRef};

use super::{Body, Input, Op, Source, body, first, third};
use crate::machine::{Instance, Machine, Place};
use crate::number::{Number, with_loaded_type, with_stored_type};

#[inline(always)]
fn mirror_of(m: Machine) -> Instance {
    Instance::known(m.record::<Class>(0).layout.mirror.get())
}

#[inline(always)]
pub(super) fn put<T: Stored, const VOLATILE: bool>(place: Place, value: T) {
    place.store(value);
    if VOLATILE {
        fence(SeqCst);
    }
}

pub(super) fn reading<T: Stored>(object: impl Source) -> impl Body<T> {
    body!(|m| Ok(object.object(m)?.at(m.word(0) as usize).load()))
}

pub fn get_field(field: FieldRef, object: Input) -> Op {
    with_loaded_type!(field.letter(), T => first!(object => Op::producing([field.offset], reading::<T>(object))))
}

pub(super) fn writing<T: Stored + Number, const VOLATILE: bool>(
    object: impl Source,
    value: impl Source,
) -> impl Body<()> {
    body!(|m| object.object(m).map(|object| put::<T, VOLATILE>(object.at(m.word(0) as usize), value.get(m))))
}

pub fn put_field(field: FieldRef, object: Input, value: Input) -> Op {
    fn op<T: Stored + Number, const VOLATILE: bool>(offset: u32, object: Input, value: Input) -> Op {
        first!(object => third!(value => Op::acting([offset], writing::<T, VOLATILE>(object, value))))
    }
    let op = with_stored_type!(field.letter(), T => if field.is_volatile() { op::<T, true> } else { op::<T, false> });
    op(field.offset, object, value)
}

pub fn get_static(field: FieldRef) -> Op {
    let words = [field.class.offset(), field.offset];
    with_loaded_type!(field.letter(), T => {
        Op::producing(words, body!(|m| Ok(mirror_of(m).at(m.word(1) as usize).load::<T>())))
    })
}

pub fn put_static(field: FieldRef, value: Input) -> Op {
    fn op<T: Stored + Number, const VOLATILE: bool>(words: [u32; 2], value: Input) -> Op {
        first!(value => Op::acting(words, body!(|m| {
            put::<T, VOLATILE>(mirror_of(m).at(m.word(1) as usize), value.get(m));
            Ok(())
        })))
    }
    let op = with_stored_type!(field.letter(), T => if field.is_volatile() { op::<T, true> } else { op::<T, false> });
    op([field.class.offset(), field.offset], value)
}

/// The object that `class` keeps at `index`. Code holds no reference itself, so the collector never looks at it.
pub fn kept_object(class: ClassRef, index: u32) -> Op {
    let load = body!(|m| {
        let constants = Instance::known(m.record::<Class>(0).constants.array.get());
        Ok(constants.at(m.word(1) as usize).load::<Ref>())
    });
    Op::producing([class.offset(), ARRAY_BASE + 4 * index], load)
}

pub fn mirror(class: ClassRef) -> Op {
    Op::producing([class.offset(), 0], body!(|m| Ok(mirror_of(m).reference())))
}
