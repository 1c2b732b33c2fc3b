//! Moves, arithmetic, conversions and comparisons.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Sub};

use parser::bytecode::{Element, Kind, Operator};
use thread::exception::ARITHMETIC;
use thread::throw;

use super::{Body, FIRST, Input, Op, SECOND, Source, THIRD, body, first, pack, second};
use crate::machine::{Detour, Register};
use crate::number::Number;

pub(super) fn copying(from: impl Source) -> impl Body<()> {
    body!(|m| {
        m.set_register(m.immediate(THIRD), from.get::<i64>(m) as u64);
        Ok(())
    })
}

/// Copies to the result register. The accumulator stays as it is.
pub fn copy(from: Input) -> Op {
    first!(from => Op::acting([], copying(from)))
}

pub(super) fn setting() -> impl Body<()> {
    body!(|m| {
        m.set_register(m.immediate(THIRD), pack(m.immediate(8), m.immediate(12)));
        Ok(())
    })
}

/// Sets the result register. The accumulator stays as it is.
pub fn set(bits: u64) -> Op {
    Op::acting([bits as u32, (bits >> 32) as u32], setting())
}

/// Gives the value of `counter`, and adds `step` to it.
pub fn post_increment(counter: Register, step: i16) -> Op {
    let increment = body!(|m| {
        let value: i32 = m.operand(FIRST);
        m.set_register(m.immediate(FIRST), value.wrapping_add(m.immediate(SECOND)).to_bits());
        Ok(value)
    });
    Op { halves: [0, counter], ..Op::producing([step as u32], increment) }
}

/// A constant that was not known at translation.
pub fn number(bits: u64) -> Op {
    Op::producing([bits as u32, (bits >> 32) as u32], body!(|m| Ok(f64::from_bits(pack(m.word(0), m.word(1))))))
}

pub(super) fn map<T: Number, R: Number>(a: Input, function: impl Fn(T) -> R + Copy) -> Op {
    first!(a => Op::producing([], body!(|m| Ok(function(a.get(m))))))
}

pub(super) fn combining<T: Number, U: Number, R>(
    a: impl Source,
    b: impl Source,
    function: impl Fn(T, U) -> R + Copy,
) -> impl Body<R> {
    body!(|m| Ok(function(a.get(m), b.get(m))))
}

pub(super) fn combine<T: Number, U: Number, R: Number>(a: Input, b: Input, function: impl Fn(T, U) -> R + Copy) -> Op {
    first!(a => second!(b => Op::producing([0], combining(a, b, function))))
}

fn divide<T: Number>(a: Input, b: Input, function: impl Fn(T, T) -> T + Copy) -> Op {
    first!(a => second!(b => Op::producing([0], body!(|m| match b.get::<T>(m) {
        divisor if divisor.to_bits() != 0 => Ok(function(a.get(m), divisor)),
        _ => Err(Detour::new(0, |_| throw(ARITHMETIC, "/ by zero"))),
    }))))
}

/// The shifts of one type of integer.
macro_rules! shifts {
    ($module:ident, $signed:ty, $unsigned:ty) => {
        pub(super) mod $module {
            #[inline(always)]
            pub fn shl(a: $signed, b: i32) -> $signed {
                a.wrapping_shl(b as u32)
            }

            #[inline(always)]
            pub fn shr(a: $signed, b: i32) -> $signed {
                a.wrapping_shr(b as u32)
            }

            #[inline(always)]
            pub fn ushr(a: $signed, b: i32) -> $signed {
                (a as $unsigned).wrapping_shr(b as u32) as $signed
            }
        }
    };
}
shifts!(ints, i32, u32);
shifts!(longs, i64, u64);

pub fn binary(kind: Kind, operator: Operator, a: Input, b: Input) -> Op {
    macro_rules! integer {
        ($type:ty, $shifts:ident) => {
            match operator {
                Operator::Add => combine(a, b, <$type>::wrapping_add),
                Operator::Sub => combine(a, b, <$type>::wrapping_sub),
                Operator::Mul => combine(a, b, <$type>::wrapping_mul),
                Operator::Div => divide(a, b, <$type>::wrapping_div),
                Operator::Rem => divide(a, b, <$type>::wrapping_rem),
                Operator::Shl => combine(a, b, $shifts::shl),
                Operator::Shr => combine(a, b, $shifts::shr),
                Operator::Ushr => combine(a, b, $shifts::ushr),
                Operator::And => combine(a, b, <$type as BitAnd>::bitand),
                Operator::Or => combine(a, b, <$type as BitOr>::bitor),
                Operator::Xor => combine(a, b, <$type as BitXor>::bitxor),
            }
        };
    }
    macro_rules! floating {
        ($type:ty) => {
            match operator {
                Operator::Add => combine(a, b, <$type as Add>::add),
                Operator::Sub => combine(a, b, <$type as Sub>::sub),
                Operator::Mul => combine(a, b, <$type as Mul>::mul),
                Operator::Div => combine(a, b, <$type as Div>::div),
                _ => combine(a, b, <$type as Rem>::rem),
            }
        };
    }
    match kind {
        Kind::Long => integer!(i64, longs),
        Kind::Float => floating!(f32),
        Kind::Double => floating!(f64),
        _ => integer!(i32, ints),
    }
}

pub fn negate(kind: Kind, a: Input) -> Op {
    match kind {
        Kind::Long => map(a, i64::wrapping_neg),
        Kind::Float => map(a, <f32 as Neg>::neg),
        Kind::Double => map(a, <f64 as Neg>::neg),
        _ => map(a, i32::wrapping_neg),
    }
}

/// Rust's casts round and saturate as the JVM's do.
pub fn convert(from: Kind, to: Kind, a: Input) -> Op {
    macro_rules! casts {
        ($($from:ident $from_type:ty => $($to:ident $to_type:ty),*;)*) => {
            match (from, to) {
                $($((Kind::$from, Kind::$to) => map(a, |value: $from_type| value as $to_type),)*)*
                _ => unreachable!("no bytecode makes this conversion"),
            }
        };
    }
    casts! {
        Int i32 => Long i64, Float f32, Double f64;
        Long i64 => Int i32, Float f32, Double f64;
        Float f32 => Int i32, Long i64, Double f64;
        Double f64 => Int i32, Long i64, Float f32;
    }
}

pub fn narrow(to: Element, a: Input) -> Op {
    match to {
        Element::Boolean => map(a, |value: bool| value),
        Element::Byte => map(a, |value: i8| value),
        Element::Char => map(a, |value: u16| value),
        _ => map(a, |value: i16| value),
    }
}

/// Gives -1, 0 or 1, and `nan` if the operands are unordered.
pub fn compare(kind: Kind, nan: i8, a: Input, b: Input) -> Op {
    fn order<T: Number + PartialOrd, const NAN: i32>(a: Input, b: Input) -> Op {
        combine(a, b, |a: T, b: T| a.partial_cmp(&b).map_or(NAN, |ordering| ordering as i32))
    }
    match (kind, nan) {
        (Kind::Float, 1) => order::<f32, 1>(a, b),
        (Kind::Float, _) => order::<f32, -1>(a, b),
        (Kind::Double, 1) => order::<f64, 1>(a, b),
        (Kind::Double, _) => order::<f64, -1>(a, b),
        _ => order::<i64, 0>(a, b),
    }
}
