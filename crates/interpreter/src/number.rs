//! The Rust types that instructions compute with, and how each lies in a 64-bit register.

use heap::Ref;

/// A value narrower than the register has zeroes above its 32 bits.
pub trait Number: Copy {
    const IS_DOUBLE: bool = false;

    fn from_bits(bits: u64) -> Self;

    fn to_bits(self) -> u64;

    /// The value of a 32-bit immediate operand; see [`immediate`].
    #[inline(always)]
    fn from_immediate(immediate: i32) -> Self {
        Self::from_bits(i64::from(immediate) as u64)
    }
}

macro_rules! numbers {
    ($($type:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn from_bits($bits: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}
numbers! {
    bool: |bits| bits & 1 != 0, |value| value.into();
    i8: |bits| bits as i8, |value| (value as u32).into();
    u16: |bits| bits as u16, |value| value.into();
    i16: |bits| bits as i16, |value| (value as u32).into();
    i32: |bits| bits as i32, |value| (value as u32).into();
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| f32::to_bits(value).into();
    Ref: |bits| Ref(bits as u32), |value| value.0.into();
}

impl Number for f64 {
    const IS_DOUBLE: bool = true;

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        f64::from_bits(bits)
    }

    #[inline(always)]
    fn to_bits(self) -> u64 {
        f64::to_bits(self)
    }

    #[inline(always)]
    fn from_immediate(immediate: i32) -> Self {
        f32::from_bits(immediate as u32).into()
    }
}

/// The immediate operand that stands for a constant, if there is one. A `double` has to be exact as a `float`.
pub fn immediate(kind: parser::bytecode::Kind, bits: u64) -> Option<i32> {
    use parser::bytecode::Kind;
    match kind {
        Kind::Long => i32::try_from(bits as i64).ok(),
        Kind::Double => {
            let narrow = f64::from_bits(bits) as f32;
            (!narrow.is_nan() && f64::from(narrow).to_bits() == bits).then_some(narrow.to_bits() as i32)
        }
        _ => Some(bits as i32),
    }
}

/// Evaluates `$body` with `$type` standing for the field or element type whose descriptor starts with `$letter`.
macro_rules! with_stored_type {
    ($letter:expr, $type:ident => $body:expr) => {
        $crate::number::with_stored_type!(@arms $letter, $type, $body,
            b'Z' => bool, b'B' => i8, b'C' => u16, b'S' => i16, b'I' | b'F' => i32, b'J' => i64, b'D' => f64,
            _ => heap::Ref)
    };
    (@arms $letter:expr, $type:ident, $body:expr, $($pattern:pat => $actual:ty),*) => {
        match $letter {
            $($pattern => {
                type $type = $actual;
                $body
            })*
        }
    };
}

/// As `with_stored_type!`, for reading, which is the same for all types of a size and sign.
macro_rules! with_loaded_type {
    ($letter:expr, $type:ident => $body:expr) => {
        $crate::number::with_stored_type!(@arms $letter, $type, $body,
            b'Z' | b'B' => i8, b'C' => u16, b'S' => i16, b'J' => i64, b'D' => f64, _ => i32)
    };
}
pub(crate) use {with_loaded_type, with_stored_type};
