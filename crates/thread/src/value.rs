//! A Java value whose type is known only at run time: an argument, a result or the content of a field.

use std::sync::atomic::{Ordering, fence};

use heap::{ARRAY_BASE, Array, Object, Ref};
use method_area::{Class, ClassRef, Field};

/// `boolean`, `byte`, `char` and `short` are `Int`s, as on the operand stack.
#[derive(Clone, Copy)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Object>),
}

/// Makes the arguments of a call: `args![name, true, 3]`.
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::Value::from($value)),*] };
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $converted:expr),* $(,)?) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from($value: $type) -> Self {
                $converted
            }
        }
    )*};
}
conversions! {
    bool => |value| Value::Int(value.into()),
    i32 => |value| Value::Int(value),
    i64 => |value| Value::Long(value),
    f32 => |value| Value::Float(value),
    f64 => |value| Value::Double(value),
    Object => |value| Value::Reference(Some(value)),
    Option<Object> => |value| Value::Reference(value),
    ClassRef => |class| class.mirror().into(),
}

impl<T> From<Array<T>> for Value {
    fn from(array: Array<T>) -> Self {
        (*array).into()
    }
}

impl Value {
    pub const NULL: Value = Value::Reference(None);

    /// The value as a register holds it. A reference in that form is stale after the next safepoint.
    #[inline]
    pub fn to_bits(self) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => u64::from(value.to_bits()),
            Value::Double(value) => value.to_bits(),
            Value::Reference(object) => object.map_or(0, |object| u64::from(object.raw().0)),
        }
    }

    /// The value of a register whose type starts with `letter` in a descriptor.
    ///
    /// # Safety
    /// If that is a reference type, `bits` is a reference that is not stale.
    #[inline]
    pub unsafe fn from_bits(letter: u8, bits: u64) -> Value {
        match letter {
            b'V' => Value::Void,
            b'J' => Value::Long(bits as i64),
            b'F' => Value::Float(f32::from_bits(bits as u32)),
            b'D' => Value::Double(f64::from_bits(bits)),
            // SAFETY: the caller's promise.
            b'L' | b'[' => Value::Reference(unsafe { Object::new(Ref(bits as u32)) }),
            _ => Value::Int(bits as i32),
        }
    }

    /// The object, unless the value is null or not a reference.
    #[inline]
    pub fn object(self) -> Option<Object> {
        if let Value::Reference(object) = self { object } else { None }
    }

    pub fn int(self) -> i32 {
        self.to_bits() as i32
    }

    pub fn long(self) -> i64 {
        self.to_bits() as i64
    }

    /// Reads a field of `holder`, which is the mirror if the field is static.
    pub fn of_field(holder: Object, field: &Field) -> Value {
        check_holder(holder, field);
        // SAFETY: the holder has the field.
        unsafe { Self::load(holder, field.offset as usize, field.letter()) }
    }

    /// Writes a field of `holder`, which is the mirror if the field is static. The caller has checked the type.
    pub fn store_in_field(self, holder: Object, field: &Field) {
        check_holder(holder, field);
        // SAFETY: the holder has the field.
        unsafe { self.store(holder, field.offset as usize, field.letter()) };
        if field.is_volatile() {
            fence(Ordering::SeqCst);
        }
    }

    /// Reads an element of any kind of array, within its bounds.
    pub fn of_element(array: Object, index: usize) -> Value {
        let (offset, letter) = locate_element(array, index);
        // SAFETY: the array has the element.
        unsafe { Self::load(array, offset, letter) }
    }

    /// Writes an element of any kind of array, within its bounds. The caller has checked the type.
    pub fn store_in_element(self, array: Object, index: usize) {
        let (offset, letter) = locate_element(array, index);
        // SAFETY: the array has the element.
        unsafe { self.store(array, offset, letter) }
    }

    /// The length of any kind of array; `None` for another object.
    pub fn array_length(object: Object) -> Option<usize> {
        // SAFETY: arrays have a length.
        object.layout().is_array().then(|| unsafe { object.load::<u32>(heap::ARRAY_LENGTH as usize) } as usize)
    }

    /// # Safety
    /// `object` has a field or element of that type at `offset`.
    #[inline(always)]
    pub unsafe fn load(object: Object, offset: usize, letter: u8) -> Value {
        // SAFETY: the caller's promise.
        unsafe {
            match letter {
                b'Z' | b'B' => Value::Int(object.load::<i8>(offset).into()),
                b'C' => Value::Int(object.load::<u16>(offset).into()),
                b'S' => Value::Int(object.load::<i16>(offset).into()),
                b'I' | b'F' => Self::from_bits(letter, object.load::<u32>(offset).into()),
                b'J' | b'D' => Self::from_bits(letter, object.load(offset)),
                _ => Value::Reference(object.load(offset)),
            }
        }
    }

    /// # Safety
    /// `object` has a field or element of that type at `offset`.
    #[inline(always)]
    pub unsafe fn store(self, object: Object, offset: usize, letter: u8) {
        let bits = self.to_bits();
        // SAFETY: the caller's promise.
        unsafe {
            match letter {
                b'Z' => object.store(offset, bits as u8 & 1),
                b'B' => object.store(offset, bits as u8),
                b'C' | b'S' => object.store(offset, bits as u16),
                b'I' | b'F' => object.store(offset, bits as u32),
                b'J' | b'D' => object.store(offset, bits),
                _ => object.store(offset, self.object()),
            }
        }
    }
}

fn check_holder(holder: Object, field: &Field) {
    let has_field =
        if field.is_static() { holder == field.class.mirror() } else { Class::of(holder).is_subtype_of(field.class) };
    assert!(has_field, "a {} has no field {field}", Class::of(holder));
}

fn locate_element(array: Object, index: usize) -> (usize, u8) {
    assert!(Value::array_length(array).is_some_and(|length| index < length), "no such array element");
    (ARRAY_BASE as usize + (index << array.layout().element_shift), Class::of(array).name()[1])
}
