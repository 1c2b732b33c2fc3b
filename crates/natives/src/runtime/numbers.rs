//! How the machine represents numbers and characters.

use thread::Thread;

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &Thread, value: f32| value.to_bits().cast_signed(),
        "intBitsToFloat" => |_: &Thread, bits: i32| f32::from_bits(bits.cast_unsigned()),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &Thread, value: f64| value.to_bits().cast_signed(),
        "longBitsToDouble" => |_: &Thread, bits: i64| f64::from_bits(bits.cast_unsigned()),
    }
    "java/lang/StrictMath" { "sqrt" => |_: &Thread, value: f64| value.sqrt() }
    "java/lang/StringUTF16" { "isBigEndian" => |_: &Thread| cfg!(target_endian = "big") }
    "java/util/concurrent/atomic/AtomicLong" { "VMSupportsCS8" => |_: &Thread| cfg!(target_has_atomic = "64") }
};
