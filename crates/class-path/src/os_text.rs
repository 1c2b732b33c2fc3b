//! Arguments and file names as strings, though they are bytes that need not be UTF-8.
//!
//! Each byte that is not part of a character is held as one of Unicode's last private-use characters, so none is lost.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const ESCAPES: u32 = 0x10_FF00;

fn escaped_byte(c: char) -> Option<u8> {
    u32::from(c).checked_sub(ESCAPES).map(|byte| byte as u8).filter(|byte| !byte.is_ascii())
}

pub fn from_os(bytes: impl AsRef<OsStr>) -> String {
    let escape = |&byte: &u8| char::from_u32(ESCAPES + u32::from(byte));
    let mut text = String::new();
    for chunk in bytes.as_ref().as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn to_os(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}
