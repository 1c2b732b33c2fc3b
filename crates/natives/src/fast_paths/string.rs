//! `String`: comparing, searching, hashing, and making one string from others.

use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use method_area::known_fields;
use thread::strings::{self, LATIN1, UTF16};
use thread::{Thread, Throws};

use super::regions::{or_decline, pinned, update};
use super::text::{Text, is_string, polynomial_hash, with_units};
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/String" {
        "equals" => equals,
        "compareTo(Ljava/lang/String;)" => |_: &Thread, this: Object, other: Object| {
            pinned(|pin| Some(Text::of(pin, this).compare(Text::of(pin, other))))
        },
        "startsWith" => starts_with,
        "regionMatches" => region_matches,
        "regionMatches" => region_matches_in_any_case,
        "indexOf(I)" => |thread: &Thread, this: Object, wanted: i32| index_of_char(thread, this, wanted, 0),
        "indexOf(II)" => index_of_char,
        "indexOf(Ljava/lang/String;)" => |thread: &Thread, this: Object, it: Object| index_of(thread, this, it, 0),
        "indexOf(Ljava/lang/String;I)" => index_of,
        "lastIndexOf(II)" => last_index_of_char,
        "substring" => substring,
        "replace(CC)" => |thread: &Thread, this: Object, old: u16, new: u16| {
            let (Ok(old), Ok(new)) = (u8::try_from(old), u8::try_from(new)) else { return Fast::Declined };
            map_latin1(thread, this, |_| true, |byte| if byte == old { new } else { byte })
        },
        "toLowerCase" => |thread: &Thread, this: Object, locale: Object| {
            map_latin1(thread, this, |text| has_plain_case(text, locale), |byte| byte.to_ascii_lowercase())
        },
        "toUpperCase" => |thread: &Thread, this: Object, locale: Object| {
            map_latin1(thread, this, |text| has_plain_case(text, locale), |byte| byte.to_ascii_uppercase())
        },
    }
    "java/lang/StringLatin1" {
        "hashCode" => |_: &Thread, value: Array<u8>| hash(value, LATIN1),
        "compareToCI" => compare_in_any_case,
        "indexOf([BI[BII)" => index_of_in_latin1,
    }
    "java/lang/StringUTF16" { "hashCode" => |_: &Thread, value: Array<u8>| hash(value, UTF16) }
    "java/lang/StringConcatHelper" { "simpleConcat" => concatenate }
};

known_fields! {
    "java/util/Locale" { BASE_LOCALE: "baseLocale" Option<Object> }
    "sun/util/locale/BaseLocale" { LANGUAGE: "language" Option<Object> }
}

fn equals(_: &Thread, this: Object, other: Option<Object>) -> bool {
    let has_same_text = |other| {
        let pin = NoCollection::begin();
        strings::coder(this) == strings::coder(other) && strings::bytes(this, &pin) == strings::bytes(other, &pin)
    };
    other.is_some_and(|other| other == this || is_string(other) && has_same_text(other))
}

fn hash(value: Array<u8>, coder: u8) -> i32 {
    with_units!(Text::coded(value.elements(&NoCollection::begin()), coder), |units| polynomial_hash(0, units))
}

fn starts_with(_: &Thread, this: Object, prefix: Object, start: i32) -> bool {
    let pin = NoCollection::begin();
    let prefix = Text::of(&pin, prefix);
    Text::of(&pin, this).part(start, prefix.len()).is_some_and(|part| part.compare(prefix) == 0)
}

fn region_matches(_: &Thread, this: Object, start: i32, other: Object, from: i32, count: i32) -> Fast<bool> {
    pinned(|pin| Some(Text::of(pin, this).part(start, count)?.compare(Text::of(pin, other).part(from, count)?) == 0))
}

fn region_matches_in_any_case(
    thread: &Thread,
    this: Object,
    ignores_case: bool,
    start: i32,
    other: Object,
    from: i32,
    count: i32,
) -> Fast<bool> {
    if !ignores_case {
        return region_matches(thread, this, start, other, from, count);
    }
    pinned(|pin| {
        let (ours, theirs) = (Text::of(pin, this).part(start, count)?, Text::of(pin, other).part(from, count)?);
        Some(compare_ascii_in_any_case(ours.latin1()?, theirs.latin1()?)? == 0)
    })
}

fn compare_in_any_case(_: &Thread, ours: Array<u8>, theirs: Array<u8>) -> Fast<i32> {
    pinned(|pin| compare_ascii_in_any_case(ours.elements(pin), theirs.elements(pin)))
}

/// `None` if the answer depends on the case of a letter beyond ASCII.
fn compare_ascii_in_any_case(ours: &[u8], theirs: &[u8]) -> Option<i32> {
    let mut pairs = ours.iter().zip(theirs).map(|(a, b)| (a.to_ascii_lowercase(), b.to_ascii_lowercase()));
    match pairs.find(|(a, b)| a != b) {
        Some((a, b)) => (a | b).is_ascii().then(|| i32::from(a) - i32::from(b)),
        None => Some(ours.len() as i32 - theirs.len() as i32),
    }
}

fn found_after(start: i32, position: Option<usize>) -> i32 {
    position.map_or(-1, |position| start + position as i32)
}

fn index_of_char(_: &Thread, this: Object, wanted: i32, start: i32) -> Fast<i32> {
    pinned(|pin| {
        let (text, wanted) = (Text::of(pin, this), u16::try_from(wanted).ok()?);
        let position = match text.part(start, text.len().checked_sub(start)?)? {
            Text::Latin1(units) => u8::try_from(wanted).ok().and_then(|byte| memchr::memchr(byte, units)),
            Text::Utf16(units) => units.iter().position(|&unit| unit == wanted),
        };
        Some(found_after(start, position))
    })
}

fn last_index_of_char(_: &Thread, this: Object, wanted: i32, last: i32) -> Fast<i32> {
    pinned(|pin| {
        let (text, wanted) = (Text::of(pin, this), u16::try_from(wanted).ok()?);
        let position = match text.part(0, last.min(text.len() - 1) + 1)? {
            Text::Latin1(units) => u8::try_from(wanted).ok().and_then(|byte| memchr::memrchr(byte, units)),
            Text::Utf16(units) => units.iter().rposition(|&unit| unit == wanted),
        };
        Some(found_after(0, position))
    })
}

fn find(text: Text, wanted: Text, start: i32) -> Option<i32> {
    let position = match (text.part(start, text.len().checked_sub(start)?)?, wanted) {
        (Text::Latin1(units), Text::Latin1(wanted)) => memchr::memmem::find(units, wanted),
        (Text::Latin1(_), Text::Utf16(_)) => None,
        (Text::Utf16(_), _) if wanted.len() == 0 => Some(0),
        (Text::Utf16(units), _) => with_units!(wanted, |wanted| {
            let matches = |window: &[u16]| window.iter().zip(wanted).all(|(&a, &b)| i32::from(a) == i32::from(b));
            units.windows(wanted.len()).position(matches)
        }),
    };
    Some(found_after(start, position))
}

fn index_of(_: &Thread, this: Object, wanted: Object, start: i32) -> Fast<i32> {
    pinned(|pin| find(Text::of(pin, this), Text::of(pin, wanted), start))
}

/// What builders and `replace` search with.
fn index_of_in_latin1(
    _: &Thread,
    text: Array<u8>,
    length: i32,
    wanted: Array<u8>,
    count: i32,
    start: i32,
) -> Fast<i32> {
    pinned(|pin| {
        let first = |array: Array<u8>, count| Text::Latin1(array.elements(pin)).part(0, count);
        find(first(text, length)?, first(wanted, count)?, start)
    })
}

/// A new string with `count` characters of a value. Declines if there are none, as the library shares that string.
#[inline(always)]
pub fn copy_of(thread: &Thread, source: Array<u8>, coder: u8, start: i32, count: i32) -> Fast<Throws<Object>> {
    let new_coder =
        Text::coded(source.elements(&NoCollection::begin()), coder).part(start, count).map(Text::smallest_coder);
    let Some(new_coder) = new_coder.filter(|_| count > 0) else { return Fast::Declined };
    let value = match thread.new_array((count as usize) << new_coder) {
        Ok(value) => value,
        Err(exception) => return Fast::Done(Err(exception)),
    };
    // This fails only if another thread has written to a builder in the meantime.
    let write = |text: Text| text.write(value, new_coder, 0);
    let written = Text::coded(source.elements(&NoCollection::begin()), coder).part(start, count).and_then(write);
    or_decline(written.map(|()| thread.new_string_around(value, new_coder)))
}

fn substring(thread: &Thread, this: Object, start: i32, end: i32) -> Fast<Throws<Object>> {
    let (value, coder) = (strings::value(this), strings::coder(this));
    if start == 0 && end as usize == value.len() >> coder {
        return Fast::Declined;
    }
    copy_of(thread, value, coder, start, end.saturating_sub(start))
}

fn concatenate(thread: &Thread, first: Object, second: Object) -> Fast<Throws<Object>> {
    /// Near the limit of an array's length, the library has errors of its own.
    const MAX_LENGTH: usize = 1 << 28;
    let lengths = [first, second].map(|it| if is_string(it) { strings::length(it) } else { 0 });
    if !lengths.iter().all(|length| (1..MAX_LENGTH).contains(length)) {
        return Fast::Declined;
    }
    let coder = strings::coder(first) | strings::coder(second);
    Fast::Done(thread.new_array((lengths[0] + lengths[1]) << coder).and_then(|value| {
        for (string, index) in [(first, 0), (second, lengths[0] as i32)] {
            Text::of(&NoCollection::begin(), string).write(value, coder, index);
        }
        thread.new_string_around(value, coder)
    }))
}

/// Whether the text is ASCII, and the language is not one in which `i` and `I` are different letters.
fn has_plain_case(text: &[u8], locale: Object) -> bool {
    let language = BASE_LOCALE.get(locale).and_then(|base| LANGUAGE.get(base));
    text.is_ascii() && language.is_some_and(|it| strings::with_bytes(it, |name, _| !matches!(name, b"tr" | b"az")))
}

/// The string with each character mapped; the same object if none changes.
#[inline(always)]
fn map_latin1(
    thread: &Thread,
    string: Object,
    accepts: impl Fn(&[u8]) -> bool,
    map: impl Fn(u8) -> u8,
) -> Fast<Throws<Object>> {
    let changes = |text: &[u8]| text.iter().fold(false, |any, &byte| any | (map(byte) != byte));
    match strings::with_bytes(string, |text, is_latin1| (is_latin1 && accepts(text)).then(|| changes(text))) {
        None => Fast::Declined,
        Some(false) => Fast::Done(Ok(string)),
        Some(true) => Fast::Done(thread.duplicate(*strings::value(string)).and_then(|copy| {
            let value = Array::<u8>::cast(copy).unwrap();
            update(value, 0, value.len() as i32, |text: &mut [u8]| text.iter_mut().for_each(|it| *it = map(*it)));
            thread.new_string_around(value, LATIN1)
        })),
    }
}
