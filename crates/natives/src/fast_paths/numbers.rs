//! Numbers: their bits, their decimal forms, and the functions of `Math` that have one right result.

use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use thread::Thread;

use super::regions::{or_decline, pinned};
use super::text::Text;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Integer" {
        "bitCount" => |_: &Thread, bits: i32| bits.count_ones() as i32,
        "numberOfLeadingZeros" => |_: &Thread, bits: i32| bits.leading_zeros() as i32,
        "numberOfTrailingZeros" => |_: &Thread, bits: i32| bits.trailing_zeros() as i32,
        "reverse" => |_: &Thread, bits: i32| bits.reverse_bits(),
        "toString(I)" => to_string::<i32>,
        "getChars" => write_digits::<i32>,
        "parseInt(Ljava/lang/String;I)" => |_: &Thread, text: Object, radix: i32| {
            or_decline(parse(text, radix).and_then(|number| i32::try_from(number).ok()))
        },
    }
    "java/lang/Long" {
        "bitCount" => |_: &Thread, bits: i64| bits.count_ones() as i32,
        "numberOfLeadingZeros" => |_: &Thread, bits: i64| bits.leading_zeros() as i32,
        "numberOfTrailingZeros" => |_: &Thread, bits: i64| bits.trailing_zeros() as i32,
        "reverse" => |_: &Thread, bits: i64| bits.reverse_bits(),
        "reverseBytes" => |_: &Thread, bits: i64| bits.swap_bytes(),
        "toString(J)" => to_string::<i64>,
        "getChars" => write_digits::<i64>,
        "parseLong(Ljava/lang/String;I)" => |_: &Thread, text: Object, radix: i32| or_decline(parse(text, radix)),
    }
    "java/lang/Double" { "parseDouble" => parse_real::<f64> }
    "java/lang/Float" { "parseFloat" => parse_real::<f32> }
    "jdk/internal/util/DecimalDigits" {
        "uncheckedGetCharsLatin1" => write_digits::<i32>,
        "uncheckedGetCharsLatin1" => write_digits::<i64>,
    }
    "java/lang/Math" {
        "floor" => |_: &Thread, value: f64| value.floor(),
        "ceil" => |_: &Thread, value: f64| value.ceil(),
        "rint" => |_: &Thread, value: f64| value.round_ties_even(),
        "round" => |_: &Thread, value: f64| round_half_up(value) as i64,
        "round" => |_: &Thread, value: f32| round_half_up(value.into()) as i32,
        "fma" => |_: &Thread, a: f64, b: f64, c: f64| a.mul_add(b, c),
        "fma" => |_: &Thread, a: f32, b: f32, c: f32| a.mul_add(b, c),
        "multiplyHigh" => |_: &Thread, a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64,
        "unsignedMultiplyHigh" => |_: &Thread, a: i64, b: i64| (a as u64).carrying_mul(b as u64, 0).1 as i64,
    }
};

fn to_string<T: itoa::Integer>(thread: &Thread, number: T) -> thread::Throws<Object> {
    thread.new_string(itoa::Buffer::new().format(number))
}

/// Writes a number so that it ends at `end`, and returns where it starts.
fn write_digits<T: itoa::Integer>(_: &Thread, number: T, end: i32, target: Array<u8>) -> Fast<i32> {
    let mut buffer = itoa::Buffer::new();
    let digits = Text::Latin1(buffer.format(number).as_bytes());
    let start = end.saturating_sub(digits.len());
    pinned(|_| digits.write(target, thread::strings::LATIN1, start).map(|()| start))
}

fn parse(text: Object, radix: i32) -> Option<i64> {
    let pin = NoCollection::begin();
    let text = str::from_utf8(Text::of(&pin, text).latin1()?).ok().filter(|_| (2..=36).contains(&radix))?;
    i64::from_str_radix(text, radix as u32).ok()
}

/// Only the plain decimal form, which both languages spell and round alike.
fn parse_real<T: std::str::FromStr>(_: &Thread, text: Object) -> Fast<T> {
    let is_plain = |text: &&[u8]| text.iter().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte));
    pinned(|pin| str::from_utf8(Text::of(pin, text).latin1().filter(is_plain)?).ok()?.parse().ok())
}

/// Adding a half first would round twice.
fn round_half_up(value: f64) -> f64 {
    let floor = value.floor();
    if value - floor >= 0.5 { floor + 1.0 } else { floor }
}
