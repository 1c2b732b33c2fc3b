//! Names and descriptors (JVMS 4.2, 4.3). Only the `is_` functions expect to be given malformed ones.

use crate::mutf8;

/// The field descriptors of a method's parameters.
#[inline]
pub fn parameters(method: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = method.get(1..).unwrap_or_default();
    std::iter::from_fn(move || split_field(&mut rest))
}

/// A field descriptor, or `V`.
#[inline]
pub fn return_type(method: &[u8]) -> &[u8] {
    // A class name may contain `)`, so searching for it would not do.
    let length: usize = parameters(method).map(<[u8]>::len).sum();
    method.get(length + 2..).unwrap_or_default()
}

/// How many local variables the parameters take up, without the receiver.
pub fn parameter_slots(method: &[u8]) -> usize {
    parameters(method).map(slots).sum()
}

#[inline]
pub fn slots(field: &[u8]) -> usize {
    match field {
        b"V" => 0,
        b"J" | b"D" => 2,
        _ => 1,
    }
}

/// The type as Java source spells it: `[Ljava/lang/String;` is `java.lang.String[]`.
pub fn to_java(field: &[u8]) -> String {
    let dimensions = dimensions(field);
    let element = match &field[dimensions..] {
        b"B" => "byte",
        b"C" => "char",
        b"D" => "double",
        b"F" => "float",
        b"I" => "int",
        b"J" => "long",
        b"S" => "short",
        b"Z" => "boolean",
        b"V" => "void",
        [b'L', name @ .., b';'] | name => &mutf8::to_string(name).replace('/', "."),
    };
    element.to_owned() + &"[]".repeat(dimensions)
}

#[inline]
pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

/// Takes one field descriptor off the front of `rest`, without looking closely at a class name in it.
#[inline]
pub(crate) fn split_field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let dimensions = dimensions(rest);
    let last = match rest.get(dimensions)? {
        b'L' => memchr::memchr(b';', rest)?,
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => dimensions,
        _ => return None,
    };
    rest.split_off(..=last)
}

/// Whether `name` is the internal form of the name of a class or interface, not of an array (JVMS 4.2.1).
pub fn is_class_name(name: &[u8]) -> bool {
    let forbidden = mutf8::any_byte(name, |byte| (byte == b'.') | (byte == b';') | (byte == b'['));
    let [after, before] = [name.get(1..), name.get(..name.len().wrapping_sub(1))].map(Option::unwrap_or_default);
    let empty_part = mutf8::any_pair(before, after, |a, b| (a == b'/') & (b == b'/'));
    !(forbidden || empty_part || matches!(name, [] | [b'/', ..] | [.., b'/']))
}

pub fn is_field_descriptor(field: &[u8]) -> bool {
    let dimensions = dimensions(field);
    dimensions <= 255
        && match &field[dimensions..] {
            [b'L', name @ .., b';'] => is_class_name(name),
            [primitive] => b"BCDFIJSZ".contains(primitive),
            _ => false,
        }
}

pub fn is_method_descriptor(method: &[u8]) -> bool {
    let [b'(', rest @ ..] = method else { return false };
    let mut rest = rest;
    std::iter::from_fn(|| split_field(&mut rest)).all(is_field_descriptor)
        && matches!(rest, [b')', result @ ..] if result == b"V" || is_field_descriptor(result))
}
