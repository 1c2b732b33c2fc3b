//! Instructions that stand for methods of the class library, where a call would cost more than the work.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use heap::{ARRAY_BASE, Ref};
use method_area::globals;

use super::arithmetic::{combine, map};
use super::{Input, Op, Source, body, fields, first, second, third};
use crate::machine::{Detour, Instance, Machine, Place, Register};
use crate::number::{with_loaded_type, with_stored_type};

/// The static methods of one argument, by class, name and descriptor.
pub fn unary(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<fn(Input) -> Op> {
    Some(match (class.strip_prefix(b"java/lang/")?, name, descriptor) {
        (b"Math" | b"StrictMath", b"sqrt", _) => |a| map(a, f64::sqrt),
        (b"Math", b"abs", b"(I)I") => |a| map(a, i32::wrapping_abs),
        (b"Math", b"abs", b"(J)J") => |a| map(a, i64::wrapping_abs),
        (b"Math", b"abs", b"(F)F") => |a| map(a, f32::abs),
        (b"Math", b"abs", b"(D)D") => |a| map(a, f64::abs),
        (b"Float", b"floatToRawIntBits" | b"intBitsToFloat", _) => |a| map(a, |bits: i32| bits),
        (b"Double", b"doubleToRawLongBits", _) => |a| map(a, |bits: i64| bits),
        (b"Double", b"longBitsToDouble", _) => |a| map(a, |bits: i64| f64::from_bits(bits as u64)),
        (b"Integer", b"numberOfLeadingZeros", _) => |a| map(a, |bits: i32| bits.leading_zeros() as i32),
        (b"Integer", b"numberOfTrailingZeros", _) => |a| map(a, |bits: i32| bits.trailing_zeros() as i32),
        (b"Integer", b"bitCount", _) => |a| map(a, |bits: i32| bits.count_ones() as i32),
        (b"Integer", b"reverseBytes", _) => |a| map(a, i32::swap_bytes),
        (b"Long", b"numberOfLeadingZeros", _) => |a| map(a, |bits: i64| bits.leading_zeros() as i32),
        (b"Long", b"numberOfTrailingZeros", _) => |a| map(a, |bits: i64| bits.trailing_zeros() as i32),
        (b"Long", b"bitCount", _) => |a| map(a, |bits: i64| bits.count_ones() as i32),
        (b"Long", b"reverseBytes", _) => |a| map(a, i64::swap_bytes),
        _ => return None,
    })
}

/// The static methods of two arguments.
pub fn binary(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<fn(Input, Input) -> Op> {
    Some(match (class.strip_prefix(b"java/lang/")?, name, descriptor) {
        (b"Math", b"min", b"(II)I") => |a, b| combine(a, b, i32::min),
        (b"Math", b"max", b"(II)I") => |a, b| combine(a, b, i32::max),
        (b"Math", b"min", b"(JJ)J") => |a, b| combine(a, b, i64::min),
        (b"Math", b"max", b"(JJ)J") => |a, b| combine(a, b, i64::max),
        (b"Math", b"multiplyHigh", _) => |a, b| combine(a, b, |a: i64, b: i64| ((a as i128 * b as i128) >> 64) as i64),
        (b"Integer", b"rotateLeft", _) => |a, b| combine(a, b, |a: i32, b: i32| a.rotate_left(b as u32)),
        (b"Integer", b"rotateRight", _) => |a, b| combine(a, b, |a: i32, b: i32| a.rotate_right(b as u32)),
        (b"Long", b"rotateLeft", _) => |a, b| combine(a, b, |a: i64, b: i32| a.rotate_left(b as u32)),
        (b"Long", b"rotateRight", _) => |a, b| combine(a, b, |a: i64, b: i32| a.rotate_right(b as u32)),
        // Its callers check the bounds, as its contract says.
        (b"StringUTF16", b"getChar", _) => |bytes, index| {
            combine(bytes, index, |bytes: Ref, index: i32| {
                Instance::known(bytes).at(ARRAY_BASE as usize + 2 * index as usize).load::<u16>()
            })
        },
        _ => return None,
    })
}

/// The offsets of a `String`'s `value` and `coder`, as one word.
fn string_fields() -> u32 {
    let offset = |name: &[u8]| globals().string().fields().find(|field| field.name() == name).map_or(0, |it| it.offset);
    offset(b"coder") << 16 | offset(b"value")
}

/// A string's bytes, and log2 of how many of them make a `char`.
#[inline(always)]
fn contents(string: Instance, fields: u32) -> (Instance, u8) {
    (Instance::known(string.at(fields as u16 as usize).load()), string.at((fields >> 16) as usize).load())
}

/// `String.length`.
pub fn string_length(string: Input) -> Op {
    first!(string => Op::producing([string_fields()], body!(|m| {
        let (bytes, shift) = contents(string.object(m)?, m.word(0));
        Ok(bytes.length().wrapping_shr(shift.into()) as i32)
    })))
}

/// `String.charAt`. It branches where that would throw.
pub fn char_at(string: Input, index: Input) -> Op {
    first!(string => second!(index => Op::producing([0, string_fields(), 0], body!(|m| {
        let index = index.get::<i32>(m) as u32;
        match Instance::new(string.get(m)).map(|string| contents(string, m.word(1))) {
            Some((bytes, 0)) if index < bytes.length() => Ok(bytes.at((ARRAY_BASE + index) as usize).load::<u8>().into()),
            Some((bytes, 1)) if index < bytes.length() / 2 => Ok(bytes.at((ARRAY_BASE + 2 * index) as usize).load::<u16>()),
            _ => Err(Detour::branch(m, 2)),
        }
    }))))
}

pub fn get_class(object: Input) -> Op {
    first!(object => Op::producing([], body!(|m| Ok(object.object(m)?.class().layout.mirror.get()))))
}

pub fn current_thread() -> Op {
    Op::producing([], body!(|m| Ok(m.thread.object.get())))
}

/// An offset in an object or, without one, an address.
#[inline(always)]
fn place(base: Ref, offset: i64) -> Place {
    Instance::new(base).map_or(Place(offset as *mut u8), |object| object.at(offset as usize))
}

/// `Unsafe.getInt` and its kin. x86-64 does not mind if the place is unaligned.
pub fn unsafe_get(letter: u8, base: Input, offset: Input) -> Op {
    with_loaded_type!(letter, T => combine(base, offset, |base, offset| place(base, offset).load::<T>()))
}

pub fn unsafe_put(letter: u8, is_volatile: bool, base: Register, offset: Input, value: Input) -> Op {
    let mut op = with_stored_type!(letter, T => second!(offset => third!(value => {
        let place = move |m: Machine| place(m.operand(super::FIRST), offset.get(m));
        Op::acting([0, is_volatile.into()], body!(|m| {
            let put = if m.word(1) == 0 { fields::put::<T, false> } else { fields::put::<T, true> };
            put(place(m), value.get(m));
            Ok(())
        }))
    })));
    op.halves[1] = base;
    op
}

/// `Unsafe.compareAndSetInt`, `Long` and `Reference`.
pub fn compare_and_set(letter: u8, base: Input, offset: Input, [expected, new]: [Register; 2]) -> Op {
    fn op(base: Input, offset: Input, values: u32, exchange: impl Fn(Ref, i64, u64, u64) -> bool + Copy) -> Op {
        first!(base => second!(offset => Op::producing([0, values], body!(|m| {
            Ok(exchange(base.get(m), offset.get(m), m.operand::<i64>(12) as u64, m.operand::<i64>(14) as u64))
        }))))
    }
    let narrow = |base, offset, expected, new| {
        place(base, offset).atomic::<AtomicU32>().compare_exchange(expected as u32, new as u32, SeqCst, SeqCst).is_ok()
    };
    let values = u32::from(new) << 16 | u32::from(expected);
    match letter {
        b'I' => op(base, offset, values, narrow),
        b'J' => op(base, offset, values, |base, offset, expected, new| {
            place(base, offset).atomic::<AtomicU64>().compare_exchange(expected, new, SeqCst, SeqCst).is_ok()
        }),
        _ => op(base, offset, values, move |base, offset, expected, new| {
            base.remember(offset as usize..offset as usize + 1);
            narrow(base, offset, expected, new)
        }),
    }
}
