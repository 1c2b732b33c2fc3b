//! Modified UTF-8 (JVMS 4.4.7): UTF-16 code units in one to three bytes each, with no zero byte.

/// Decodes `bytes`. A byte that starts no valid sequence stands for itself.
pub fn to_utf16(mut bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(bytes.len());
    while let Some(&first) = bytes.first() {
        let (unit, length) = first_unit(bytes).unwrap_or((first.into(), 1));
        units.push(unit);
        bytes = &bytes[length..];
    }
    units
}

pub fn from_utf16(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        let continuation = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3f;
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(6), continuation(0)]),
        }
    }
    bytes
}

/// Decodes `bytes` for display: an unpaired surrogate becomes U+FFFD.
pub fn to_string(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => String::from_utf16_lossy(&to_utf16(bytes)),
    }
}

/// Whether `bytes` are well formed. Class files before version 48 may spend more bytes on a unit than it needs.
#[inline]
pub(crate) fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    if !any_byte(bytes, |byte| byte as i8 <= 0) {
        return true;
    }
    while let Some((unit, length)) = first_unit(bytes) {
        if length != encoded_length(unit) && !allow_overlong {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        1..0x80 => 1,
        ..0x800 => 2,
        _ => 3,
    }
}

fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8, mask: u8| u16::from(byte & mask);
    match *bytes {
        [a @ 1..0x80, ..] => Some((a.into(), 1)),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => Some((bits(a, 0x1f) << 6 | bits(b, 0x3f), 2)),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            Some((bits(a, 0x0f) << 12 | bits(b, 0x3f) << 6 | bits(c, 0x3f), 3))
        }
        _ => None,
    }
}

/// Whether `test` holds for any byte. It goes by whole blocks, which the compiler tests in one step, and lets the last
/// overlap: most texts here are so short that a loop over the odd bytes would take longer than the rest.
#[inline(always)]
pub(crate) fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    any_pair(bytes, bytes, |byte, _| test(byte))
}

/// As [`any_byte`], for the bytes at the same place in two texts of one length.
#[inline(always)]
pub(crate) fn any_pair(a: &[u8], b: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let (length, b) = (a.len(), &b[..a.len()]);
    let any = |start: usize, size: usize| {
        a[start..][..size].iter().zip(&b[start..][..size]).fold(false, |found, (&a, &b)| found | test(a, b))
    };
    match length {
        16.. => (0..length / 16).any(|block| any(16 * block, 16)) | any(length - 16, 16),
        8.. => any(0, 8) | any(length - 8, 8),
        4.. => any(0, 4) | any(length - 4, 4),
        _ => any(0, length),
    }
}
