//! From the names that Java code passes (`java.lang.String`) to the VM's internal ones (`java/lang/String`).

use heap::Object;
use method_area::{ClassRef, LoaderRef};
use parser::{descriptor, mutf8};
use thread::exception::CLASS_NOT_FOUND;
use thread::{Throws, strings, throw};

const MAX_NAME_LENGTH: usize = u16::MAX as usize;
const MAX_DIMENSIONS: usize = 255;
const ENCODED_NUL: &[u8] = b"\xC0\x80";
/// Where HotSpot cuts off a formatted message.
const MAX_MESSAGE_LENGTH: usize = 1023;
/// How much it shows of each end of an overlong name, from JDK 25.
const SHOWN_LENGTH: usize = 128;

/// The name with slashes for dots, whatever it is.
pub fn internal(name: Object) -> Vec<u8> {
    with_slashes(strings::to_mutf8(name))
}

fn with_slashes(mut name: Vec<u8>) -> Vec<u8> {
    name.iter_mut().for_each(|byte| *byte = if *byte == b'.' { b'/' } else { *byte });
    name
}

/// The class that `loader` has already initiated for a short binary name. One that is found needs no checking.
#[inline]
pub fn find_known(loader: LoaderRef, name: &[u8]) -> Option<ClassRef> {
    const BLOCK: usize = 8;
    let (mut buffer, mut is_plain) = ([0; 128], true);
    let internal = buffer.get_mut(..name.len())?;
    let mut convert = |start: usize, size: usize| {
        for (place, &byte) in internal[start..][..size].iter_mut().zip(&name[start..][..size]) {
            is_plain &= byte.is_ascii() & (byte != b'/');
            *place = if byte == b'.' { b'/' } else { byte };
        }
    };
    // The compiler does a whole block in one step, so the last one overlaps.
    (0..name.len() / BLOCK).for_each(|block| convert(block * BLOCK, BLOCK));
    match name.len().checked_sub(BLOCK) {
        Some(last) => convert(last, BLOCK),
        None => convert(0, name.len()),
    }
    is_plain.then(|| class_loader::find_loaded(loader, internal))?
}

/// As [`find_known`], for a `String`.
#[inline]
pub fn find_known_string(loader: LoaderRef, name: Object) -> Option<ClassRef> {
    let find = || strings::with_bytes(name, |bytes, is_latin1| is_latin1.then(|| find_known(loader, bytes))?);
    super::recent::find_or(loader, name, find)
}

/// The internal form of a name given to `Class.forName`. No loader is asked for a name that is refused here.
pub fn from_binary_name(name: Object) -> Throws<Vec<u8>> {
    let name = strings::to_mutf8(name);
    if name.contains(&b'/') {
        return throw(CLASS_NOT_FOUND, mutf8::to_string(&name));
    }
    let name = with_slashes(name);
    if !is_well_formed(&name) {
        return throw(CLASS_NOT_FOUND, mutf8::to_string(&name));
    }
    check_length(&name, CLASS_NOT_FOUND).map(|()| name)
}

/// Whether an internal name has the form of a class's or an array class's. Like HotSpot, this lets a final slash pass,
/// and refuses a part that ends with a NUL.
pub fn is_well_formed(name: &[u8]) -> bool {
    let is_class_name = |name: &[u8]| {
        descriptor::is_class_name(name.strip_suffix(b"/").unwrap_or(name))
            && !name.split(|&byte| byte == b'/').any(|part| part.ends_with(ENCODED_NUL))
    };
    match descriptor::dimensions(name) {
        0 => is_class_name(name),
        dimensions => match &name[dimensions..] {
            [b'L', element @ .., b';'] => dimensions <= MAX_DIMENSIONS && is_class_name(element),
            _ => descriptor::is_field_descriptor(name),
        },
    }
}

/// Throws `exception` for a name that no class file has room for.
pub fn check_length(name: &[u8], exception: &'static str) -> Throws<()> {
    if name.len() <= MAX_NAME_LENGTH {
        return Ok(());
    }
    let mut message = format!("Class name exceeds maximum length of {MAX_NAME_LENGTH}: ");
    if class_loader::settings().jdk_feature >= 25 {
        let [start, end] = [&name[..SHOWN_LENGTH], &name[name.len() - SHOWN_LENGTH..]].map(mutf8::to_string);
        message += &format!("{start} ... ({} characters omitted) ... {end}", name.len() - 2 * SHOWN_LENGTH);
    } else {
        message += &mutf8::to_string(&name[..MAX_MESSAGE_LENGTH - message.len()]);
    }
    throw(exception, message)
}
