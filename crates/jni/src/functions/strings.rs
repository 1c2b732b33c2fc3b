//! Strings for C, in UTF-16 or modified UTF-8. C always gets a copy.

use heap::Object;
use parser::mutf8;
use thread::{Thread, Throws, strings, throw};

use super::arrays::{IsCopy, copy_for_c, range, slice};

pub fn new(thread: &Thread, units: *mut u16, length: i32) -> Throws<Object> {
    // SAFETY: C passes that many.
    thread.new_string_from_utf16(unsafe { slice(units, length) })
}

pub fn new_utf(thread: &Thread, text: &[u8]) -> Throws<Object> {
    thread.new_string_from_mutf8(text)
}

pub fn utf_length(string: Object) -> usize {
    strings::to_mutf8(string).len()
}

pub fn chars(_: &Thread, string: Object, is_copy: IsCopy) -> Throws<*mut u16> {
    copy_for_c(&strings::to_utf16(string), is_copy)
}

pub fn utf_chars(_: &Thread, string: Object, is_copy: IsCopy) -> Throws<*mut u8> {
    copy_for_c(&strings::to_mutf8(string), is_copy)
}

pub unsafe extern "C" fn release(_env: u64, _string: u64, copy: *mut libc::c_void) {
    // SAFETY: it came from `copy_for_c`.
    unsafe { libc::free(copy) }
}

fn units(string: Object, start: i32, count: i32) -> Throws<Vec<u16>> {
    let Some(range) = range(start, count, strings::length(string)) else {
        return throw("java/lang/StringIndexOutOfBoundsException", format!("begin {start}, count {count}"));
    };
    Ok(strings::with_bytes(string, |bytes, is_latin1| match is_latin1 {
        true => bytes[range].iter().map(|&byte| byte.into()).collect(),
        false => bytes.as_chunks().0[range].iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }))
}

pub fn region(_: &Thread, string: Object, start: i32, count: i32, buffer: *mut u16) -> Throws<()> {
    let units = units(string, start, count)?;
    // SAFETY: C passes room for them.
    unsafe { buffer.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
    Ok(())
}

pub fn utf_region(_: &Thread, string: Object, start: i32, count: i32, buffer: *mut u8) -> Throws<()> {
    let mut bytes = mutf8::from_utf16(&units(string, start, count)?);
    // The specification does not promise a terminator, but HotSpot writes one and libraries count on it.
    bytes.extend((!buffer.is_null()).then_some(0));
    // SAFETY: C passes room for them.
    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(())
}
