//! Moving characters between strings, `char[]`s and the common encodings.

use bytemuck::Pod;
use heap::{Array, NoCollection, Object, Scalar};
use interpreter::Fast;
use thread::{Thread, Throws, strings};

use super::regions::{or_decline, pinned, region, transfer};
use super::text::{Text, count_up_to, narrow, widen};
use crate::registry::{Natives, natives};

type Bytes = Array<u8>;
type Chars = Array<u16>;

pub static NATIVES: &[Natives] = natives! {
    "java/lang/StringCoding" {
        "hasNegatives" => |_: &Thread, bytes: Bytes, start: i32, count: i32| {
            pinned(|pin| Some(!region::<u8>(pin, bytes, start, count)?.is_ascii()))
        },
        "countPositives" => |_: &Thread, bytes: Bytes, start: i32, count: i32| {
            pinned(|pin| Some(count_up_to::<u8>(region(pin, bytes, start, count)?, 0x7F) as i32))
        },
        "implEncodeISOArray" => encode::<u8, 0xFF>,
        "implEncodeAsciiArray" => encode::<u16, 0x7F>,
    }
    "sun/nio/cs/ISO_8859_1$Encoder" { "implEncodeISOArray" => encode::<u16, 0xFF> }
    "java/lang/StringLatin1" { "inflate([BI[CII)" => inflate::<u16>, "inflate([BI[BII)" => inflate::<u8> }
    "java/lang/StringUTF16" {
        "compress([CI[BII)" => compress::<u16>,
        "compress([BI[BII)" => compress::<u8>,
        "getChars([BII[CI)" => |_: &Thread, value: Bytes, start: i32, end: i32, target: Chars, to: i32| {
            or_decline(transfer((value, start), (target, to), end.saturating_sub(start), copy))
        },
        "putChars([BI[CII)" => |_: &Thread, value: Bytes, to: i32, source: Chars, start: i32, end: i32| {
            or_decline(transfer((source, start), (value, to), end.saturating_sub(start), copy))
        },
        "toBytes([CII)" => to_bytes,
    }
    "java/lang/String" {
        "getChars" => get_chars,
        "toCharArray" => |thread: &Thread, this: Object| -> Throws<Chars> {
            let length = strings::length(this);
            thread.new_array(length).inspect(|&array| _ = get_chars(thread, this, 0, length as i32, array, 0))
        },
        "encodeUTF8(B[BZ)" => encode_utf8,
        "decodeUTF8_UTF16([BII[BIZ)" => decode_utf8,
    }
};

fn copy(source: &[u16], target: &mut [u16]) {
    target.copy_from_slice(source);
}

fn get_chars(_: &Thread, string: Object, start: i32, end: i32, target: Chars, to: i32) -> Fast<()> {
    let (source, count) = ((strings::value(string), start), end.saturating_sub(start));
    or_decline(match strings::coder(string) {
        strings::LATIN1 => transfer(source, (target, to), count, widen),
        _ => transfer(source, (target, to), count, copy),
    })
}

fn inflate<T: Scalar + Pod>(_: &Thread, source: Bytes, from: i32, target: Array<T>, to: i32, count: i32) -> Fast<()> {
    or_decline(transfer((source, from), (target, to), count, widen))
}

/// Copies characters up to the first above `LIMIT`, and returns how many.
fn encode<T: Scalar + Pod, const LIMIT: u16>(
    _: &Thread,
    source: Array<T>,
    from: i32,
    target: Bytes,
    to: i32,
    count: i32,
) -> Fast<i32> {
    or_decline(transfer((source, from), (target, to), count, |units: &[u16], bytes| {
        let encodable = count_up_to(units, LIMIT);
        narrow(&units[..encodable], bytes);
        encodable as i32
    }))
}

fn compress<T: Scalar + Pod>(
    thread: &Thread,
    source: Array<T>,
    from: i32,
    target: Bytes,
    to: i32,
    count: i32,
) -> Fast<i32> {
    // For text beyond Latin-1, JDK 17 does not return how far it came.
    match encode::<T, 0xFF>(thread, source, from, target, to, count) {
        Fast::Done(encoded) if encoded < count && class_loader::settings().jdk_feature == 17 => Fast::Declined,
        outcome => outcome,
    }
}

/// Longer text is left to the library, which has errors of its own near the limit of an array's length.
const MAX_LENGTH: i32 = 1 << 28;

fn to_bytes(thread: &Thread, source: Chars, start: i32, count: i32) -> Fast<Throws<Bytes>> {
    let is_in_bounds = region::<u16>(&NoCollection::begin(), source, start, count).is_some();
    let fill = |value: &Bytes| _ = transfer((source, start), (*value, 0), count, copy);
    or_decline((is_in_bounds && count < MAX_LENGTH).then(|| thread.new_array(2 * count as usize).inspect(fill)))
}

/// Declines text with an unpaired surrogate.
fn encode_utf8(thread: &Thread, coder: i8, value: Bytes, _replaces: bool) -> Fast<Throws<Bytes>> {
    let pin = NoCollection::begin();
    let encoded = match Text::coded(value.elements(&pin), coder as u8) {
        text if text.len() >= MAX_LENGTH => None,
        Text::Latin1(units) if units.is_ascii() => {
            drop(pin);
            return Fast::Done(thread.duplicate(*value).map(|copy| Array::cast(copy).unwrap()));
        }
        Text::Latin1(units) => Some(units.iter().map(|&unit| char::from(unit)).collect()),
        Text::Utf16(units) => String::from_utf16(units).ok(),
    };
    drop(pin);
    or_decline(encoded.map(|encoded| thread.new_array_from(encoded.as_bytes())))
}

/// Declines malformed input. Returns the index after the last character written.
fn decode_utf8(_: &Thread, source: Bytes, start: i32, end: i32, target: Bytes, to: i32, _replaces: bool) -> Fast<i32> {
    // There are at most as many characters as bytes, and the library makes room for that many.
    let decoded =
        transfer((source, start), (target, to), end.saturating_sub(start), |bytes: &[u8], units: &mut [u16]| {
            // A copy, since a `str` must stay valid whatever other threads do to the array.
            let text = String::from_utf8(bytes.to_vec()).ok()?;
            Some(to + units.iter_mut().zip(text.encode_utf16()).map(|(place, unit)| *place = unit).count() as i32)
        });
    or_decline(decoded.flatten())
}
