//! The conversions that reflection applies to a value: unboxing, and widening (JLS 5.1.2).

use heap::Object;
use thread::exception::ILLEGAL_ARGUMENT;
use thread::{Exception, Throws, Value, throw};

pub fn mismatch<T>() -> Throws<T> {
    throw(ILLEGAL_ARGUMENT, "argument type mismatch")
}

/// A value of the primitive type with the descriptor `from`, as one of the type `to`.
#[inline]
pub fn widen(value: Value, from: u8, to: u8) -> Throws<Value> {
    let whole = if let Value::Long(long) = value { long } else { value.int().into() };
    Ok(match (from, to, value) {
        _ if from == to => value,
        (b'B', b'S', _) | (b'B' | b'S' | b'C', b'I', _) => value,
        (b'B' | b'S' | b'C' | b'I', b'J', _) => Value::Long(whole),
        (b'B' | b'S' | b'C' | b'I' | b'J', b'F', _) => Value::Float(whole as f32),
        (b'B' | b'S' | b'C' | b'I' | b'J', b'D', _) => Value::Double(whole as f64),
        (_, b'D', Value::Float(float)) => Value::Double(float.into()),
        _ => return mismatch(),
    })
}

/// The value in a wrapper, as one of the primitive type `to`.
#[inline]
pub fn unbox(object: Option<Object>, to: u8) -> Throws<Value> {
    let object = object.ok_or_else(|| Exception::bare(ILLEGAL_ARGUMENT))?;
    class_loader::unbox(object).map_or_else(mismatch, |(from, value)| widen(value, from, to))
}
