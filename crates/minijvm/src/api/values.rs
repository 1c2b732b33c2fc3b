//! Rust values as Java values, and back. The traits' methods take types that no other crate can name, which seals them.

use std::fmt;

use class_loader::{unbox, value_of};
use heap::Array;
use method_area::{ClassRef, globals};
use natives::widen;
use parser::descriptor;
use thread::exception::{CLASS_CAST, NULL_POINTER};
use thread::{Thread, Throws, Value, strings, throw};

use super::{Class, ClassLoader, Object};

/// A Rust value that can be passed to Java. [`FromJava`] has the owned types of this table.
///
/// | Rust | Java |
/// | --- | --- |
/// | `bool`, `i8` or `u8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64` | `boolean`, `byte`, `char`, `short`, `int`, `long`, `float`, `double` |
/// | `&str`, `String` | `String` |
/// | [`Object`], [`Class`], [`ClassLoader`] | the object itself |
/// | `Option<T>` | `T`, or null |
/// | `&[T]`, `[T; N]`, `Vec<T>` | a copy, as an array |
/// | `()` | `void` |
///
/// Values are widened, boxed and unboxed as in a Java call.
pub trait ToJava {
    #[doc(hidden)]
    fn to_java(&self, thread: &Thread) -> Throws<Typed>;

    /// The component type of an array of these.
    #[doc(hidden)]
    fn java_type(_: &Thread) -> Throws<ClassRef> {
        Ok(globals().object())
    }

    #[doc(hidden)]
    fn array_to_java(items: &[Self], thread: &Thread) -> Throws<heap::Object>
    where
        Self: Sized,
    {
        let component = Self::java_type(thread)?;
        let length = items.len().try_into().unwrap_or(i32::MAX);
        let array = thread.allocate_array(component.array_class(), length)?;
        for (index, item) in items.iter().enumerate() {
            let _scope = thread.scope();
            converted(thread, item.to_java(thread)?, component)?.store_in_element(array, index);
        }
        Ok(array)
    }
}

/// A Rust type that a Java value converts to: see [`ToJava`]. Any value converts to `()`, and null only to that and `None`.
pub trait FromJava: Sized {
    #[doc(hidden)]
    const LETTER: u8 = b'L';

    #[doc(hidden)]
    fn from_java(thread: &Thread, value: Typed) -> Throws<Self>;

    #[doc(hidden)]
    fn array_from_java(thread: &Thread, array: heap::Object) -> Throws<Vec<Self>> {
        elements(thread, array)
    }
}

/// The arguments of a call: a tuple of up to ten [`ToJava`] values, such as `()`, `("one",)` or `(1, &list)`.
pub trait Arguments {
    #[doc(hidden)]
    fn with_values(&self, thread: &Thread, call: impl FnOnce(&[Typed]) -> Throws<Typed>) -> Throws<Typed>;
}

pub(super) const MAX_ARGUMENTS: usize = 10;

/// A value, and the first letter of its type's descriptor.
#[derive(Clone, Copy)]
pub struct Typed {
    pub(super) letter: u8,
    pub(super) value: Value,
}

/// Tells apart the types that values have at run time: the offset of a class, or else a letter. Null has `L`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kind(pub u64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Boxing {
    Forbidden,
    Allowed,
}

impl Typed {
    #[inline]
    pub(super) fn new(letter: u8, value: Value) -> Typed {
        Typed { letter, value }
    }

    #[inline]
    pub(super) fn reference(object: Option<heap::Object>) -> Typed {
        Typed::new(b'L', object.into())
    }

    #[inline]
    pub(super) fn kind(self) -> Kind {
        let class = |object| u64::from(method_area::Class::of(object).offset()) << 8;
        Kind(self.value.object().map_or(self.letter.into(), class))
    }

    fn is_null(self) -> bool {
        matches!(self.value, Value::Reference(None))
    }

    /// As a value of type `to`, if the conversions of a Java call lead there (JLS 5.3).
    pub(super) fn convert(self, thread: &Thread, to: ClassRef, boxing: Boxing) -> Throws<Option<Value>> {
        let widened = |(letter, value)| widen(value, letter, to.primitive).ok();
        let fits = |object: &Option<heap::Object>| object.is_none_or(|it| method_area::Class::of(it).is_subtype_of(to));
        Ok(match (self.value, to.is_primitive()) {
            (Value::Void, _) => None,
            (Value::Reference(object), false) => fits(&object).then_some(self.value),
            (Value::Reference(object), true) => {
                object.filter(|_| boxing == Boxing::Allowed).and_then(unbox).and_then(widened)
            }
            (value, true) => widened((self.letter, value)),
            (_, false) if boxing == Boxing::Forbidden => None,
            (value, false) => Some(value_of(thread, self.letter, value)?).filter(fits).map(Value::from),
        })
    }
}

impl fmt::Display for Typed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self.value {
            Value::Reference(None) => "null".to_owned(),
            Value::Reference(Some(object)) => descriptor::to_java(&method_area::Class::of(object).descriptor()),
            _ => descriptor::to_java(&[self.letter]),
        })
    }
}

pub(super) fn converted(thread: &Thread, value: Typed, to: ClassRef) -> Throws<Value> {
    let converted = value.convert(thread, to, Boxing::Allowed)?;
    converted.map_or_else(|| mismatch(value, &descriptor::to_java(&to.descriptor())), Ok)
}

fn mismatch<T>(value: Typed, wanted: &str) -> Throws<T> {
    throw(if value.is_null() { NULL_POINTER } else { CLASS_CAST }, format!("expected {wanted}, but got {value}"))
}

/// The value as an instance of the type that `T` stands for.
#[inline]
fn instance<T: ToJava>(thread: &Thread, value: Typed) -> Throws<heap::Object> {
    let class = T::java_type(thread)?;
    if let Some(object) = value.value.object().filter(|&object| method_area::Class::of(object).is_subtype_of(class)) {
        return Ok(object);
    }
    converted(thread, value, class)?.object().map_or_else(|| mismatch(value, &class.to_string()), Ok)
}

fn elements<T: FromJava>(thread: &Thread, array: heap::Object) -> Throws<Vec<T>> {
    let letter = method_area::Class::of(array).name()[1];
    let element = |index| {
        let _scope = thread.scope();
        T::from_java(thread, Typed::new(letter, Value::of_element(array, index)))
    };
    (0..Value::array_length(array).unwrap_or(0)).map(element).collect()
}

/// Each row has the descriptor, the type of a register that holds it, and the way back from that register's bits.
macro_rules! primitives {
    ($($type:ty: $letter:literal $register:ty, $from_bits:expr $(, $bulk:ident)?;)*) => {$(
        impl ToJava for $type {
            #[inline]
            fn to_java(&self, _: &Thread) -> Throws<Typed> {
                // Java's bytes are signed.
                let value = Value::from(<$register>::from(*self));
                Ok(Typed::new($letter, if $letter == b'B' { Value::Int((value.int() as i8).into()) } else { value }))
            }

            fn java_type(_: &Thread) -> Throws<ClassRef> {
                Ok(globals().primitive($letter).expect("a primitive's descriptor"))
            }

            $(fn array_to_java($bulk: &[Self], thread: &Thread) -> Throws<heap::Object> {
                Ok(*thread.new_array_from($bulk)?)
            })?
        }

        impl FromJava for $type {
            const LETTER: u8 = $letter;

            #[inline(always)]
            fn from_java(thread: &Thread, value: Typed) -> Throws<Self> {
                let value = if value.letter == $letter { value.value } else { converted(thread, value, Self::java_type(thread)?)? };
                Ok($from_bits(value.to_bits()))
            }

            $(fn array_from_java(thread: &Thread, $bulk: heap::Object) -> Throws<Vec<Self>> {
                let same = Array::cast($bulk).filter(|_| method_area::Class::of($bulk).name() == [b'[', $letter]);
                same.map_or_else(|| elements(thread, $bulk), |array| Ok(array.to_vec()))
            })?
        }
    )*};
}
primitives! {
    bool: b'Z' i32, |bits| bits != 0;
    i8: b'B' i32, |bits| bits as i8, bulk;
    u8: b'B' i32, |bits| bits as u8, bulk;
    u16: b'C' i32, |bits| bits as u16, bulk;
    i16: b'S' i32, |bits| bits as i16, bulk;
    i32: b'I' i32, |bits| bits as i32, bulk;
    i64: b'J' i64, |bits| bits as i64, bulk;
    f32: b'F' f32, |bits| f32::from_bits(bits as u32), bulk;
    f64: b'D' f64, f64::from_bits, bulk;
}

/// Each row has the Java class, the way to an instance of it, and any way back.
macro_rules! references {
    ($($type:ty: $class:expr, |$this:ident, $thread:pat_param| $to_java:expr $(, $from_java:expr)?;)*) => {$(
        impl ToJava for $type {
            fn to_java(&self, $thread: &Thread) -> Throws<Typed> {
                let $this = self;
                Ok(Typed::reference(Some($to_java)))
            }

            fn java_type(_: &Thread) -> Throws<ClassRef> {
                Ok($class)
            }
        }

        $(impl FromJava for $type {
            fn from_java(thread: &Thread, value: Typed) -> Throws<Self> {
                instance::<Self>(thread, value).map($from_java)
            }
        })?
    )*};
}
references! {
    str: globals().string(), |text, thread| thread.new_string(text)?;
    String: globals().string(), |text, thread| thread.new_string(text)?, strings::to_string;
    Object: globals().object(), |object, _| object.local(), Object::keep;
    Class: method_area::Class::of(globals().object().mirror()), |class, _| class.as_object().local(), Class::keep;
    ClassLoader: globals().boot_loader().find(b"java/lang/ClassLoader").expect("loaded at boot"), |loader, _| loader.0.local(), |object| ClassLoader(Object::keep(object));
}

macro_rules! arrays {
    ($([$($generic:tt)*] $type:ty),*) => {$(
        impl<T: ToJava, $($generic)*> ToJava for $type {
            fn to_java(&self, thread: &Thread) -> Throws<Typed> {
                T::array_to_java(self, thread).map(|array| Typed::reference(Some(array)))
            }

            fn java_type(thread: &Thread) -> Throws<ClassRef> {
                class_loader::array_of(T::java_type(thread)?)
            }
        }
    )*};
}
arrays!([] [T], [const N: usize] [T; N], [] Vec<T>);

impl<T: FromJava> FromJava for Vec<T> {
    fn from_java(thread: &Thread, value: Typed) -> Throws<Self> {
        let array = value.value.object().filter(|object| object.layout().is_array());
        array.map_or_else(|| mismatch(value, "an array"), |array| T::array_from_java(thread, array))
    }
}

impl<T: ToJava + ?Sized> ToJava for &T {
    fn to_java(&self, thread: &Thread) -> Throws<Typed> {
        T::to_java(self, thread)
    }

    fn java_type(thread: &Thread) -> Throws<ClassRef> {
        T::java_type(thread)
    }
}

impl<T: ToJava> ToJava for Option<T> {
    fn to_java(&self, thread: &Thread) -> Throws<Typed> {
        self.as_ref().map_or(Ok(Typed::reference(None)), |value| value.to_java(thread))
    }

    fn java_type(thread: &Thread) -> Throws<ClassRef> {
        T::java_type(thread).map(|class| if class.is_primitive() { globals().object() } else { class })
    }
}

impl<T: FromJava> FromJava for Option<T> {
    fn from_java(thread: &Thread, value: Typed) -> Throws<Self> {
        (!value.is_null()).then(|| T::from_java(thread, value)).transpose()
    }
}

impl ToJava for () {
    fn to_java(&self, _: &Thread) -> Throws<Typed> {
        Ok(Typed::new(b'V', Value::Void))
    }
}

impl FromJava for () {
    fn from_java(_: &Thread, _: Typed) -> Throws<()> {
        Ok(())
    }
}

/// Calls a macro with the type parameters, and their positions, of each length of tuple.
macro_rules! for_each_arity {
    ($implement:ident) => {
        for_each_arity!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
    };
    ($implement:ident [$($taken:tt)*]) => {
        $implement!($($taken)*);
    };
    ($implement:ident [$($taken:tt)*] $next:ident $index:tt $($rest:tt)*) => {
        $implement!($($taken)*);
        for_each_arity!($implement [$($taken)* $next $index] $($rest)*);
    };
}
pub(super) use for_each_arity;

macro_rules! tuple {
    ($($type:ident $index:tt)*) => {
        impl<$($type: ToJava),*> Arguments for ($($type,)*) {
            #[inline]
            fn with_values(&self, _thread: &Thread, call: impl FnOnce(&[Typed]) -> Throws<Typed>) -> Throws<Typed> {
                call(&[$(self.$index.to_java(_thread)?),*])
            }
        }
    };
}
for_each_arity!(tuple);
