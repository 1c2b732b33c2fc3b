//! Rust functions as Java methods. A function's Rust signature says how its arguments and result are converted.

use heap::{Array, Object, Stored};
use method_area::{Class, ClassRef, MethodRef};
use parser::descriptor;
use thread::exception::NULL_POINTER;
use thread::{Exception, Thread, Throws, Value, strings};

/// Runs a method, and gives its result as a register holds it. For a method that also has bytecode, `None` means that
/// nothing was done and the bytecode is to run.
pub type Native = fn(&Thread, Arguments) -> Throws<Option<u64>>;

/// The arguments of a call, starting with any receiver: one register each, which the collector keeps up to date.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub method: MethodRef,
    pub(crate) registers: *const u64,
}

impl Arguments {
    /// The argument at `index`, whose descriptor starts with `letter`.
    ///
    /// # Safety
    /// The method has such an argument.
    #[inline(always)]
    pub unsafe fn get(self, index: usize, letter: u8) -> Value {
        // SAFETY: the caller's promise.
        unsafe { Value::from_bits(letter, *self.registers.add(index)) }
    }

    /// Where the argument at `index` lies. If it is a reference, that is a root until the method returns.
    #[inline(always)]
    pub fn register(self, index: usize) -> *const u64 {
        self.registers.wrapping_add(index)
    }

    /// The arguments, by the method's descriptor.
    pub fn values(self) -> impl Iterator<Item = Value> {
        let receiver = (!self.method.is_static()).then_some(b'L');
        let letters = receiver.into_iter().chain(descriptor::parameters(self.method.descriptor()).map(|it| it[0]));
        // SAFETY: there is a register of that type for each parameter.
        letters.enumerate().map(move |(index, letter)| unsafe { self.get(index, letter) })
    }
}

/// A type that a native method can take.
pub trait Parameter: Sized {
    /// Whether a parameter of this Java type, such as `I` or `[B`, converts to it.
    fn accepts(descriptor: &[u8]) -> bool;

    /// `None` for a null that the type has no room for.
    ///
    /// # Safety
    /// The register has a value of an accepted type, and is a root if that is a reference.
    unsafe fn read(register: *const u64) -> Option<Self>;
}

macro_rules! parameters {
    ($($type:ty: $pattern:pat => |$register:ident| $read:expr;)*) => {$(
        impl Parameter for $type {
            fn accepts(descriptor: &[u8]) -> bool {
                matches!(descriptor, $pattern)
            }

            #[inline(always)]
            unsafe fn read($register: *const u64) -> Option<Self> {
                // SAFETY: the caller's promise.
                unsafe { $read }
            }
        }
    )*};
}
parameters! {
    bool: b"Z" => |register| Some(*register as u32 != 0);
    i8: b"B" => |register| Some(*register as i8);
    u16: b"C" => |register| Some(*register as u16);
    i16: b"S" => |register| Some(*register as i16);
    i32: b"I" | b"Z" | b"B" | b"C" | b"S" => |register| Some(*register as i32);
    i64: b"J" => |register| Some(*register as i64);
    f32: b"F" => |register| Some(f32::from_bits(*register as u32));
    f64: b"D" => |register| Some(f64::from_bits(*register));
    Object: [b'L' | b'[', ..] => |register| Object::borrow(register.cast());
    ClassRef: b"Ljava/lang/Class;" => |register| Object::borrow(register.cast()).map(Class::mirrored_by);
    String: b"Ljava/lang/String;" => |register| Object::borrow(register.cast()).map(strings::to_string);
}

impl<T: Stored> Parameter for Array<T> {
    fn accepts(descriptor: &[u8]) -> bool {
        descriptor[0] == b'['
    }

    #[inline(always)]
    unsafe fn read(register: *const u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Object::borrow(register.cast()) }.map(|array| Array::cast(array).expect("the declared element type"))
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn accepts(descriptor: &[u8]) -> bool {
        T::accepts(descriptor)
    }

    #[inline(always)]
    unsafe fn read(register: *const u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(unsafe { T::read(register) })
    }
}

/// What a fast path returns when it leaves a call to the method's bytecode.
pub enum Fast<T> {
    Done(T),
    Declined,
}

/// A type that a native method can return.
pub trait Outcome {
    fn into_register(self, thread: &Thread) -> Throws<Option<u64>>;
}

macro_rules! outcomes {
    ($([$($generic:tt)*] $type:ty => |$value:pat_param, $thread:pat_param| $convert:expr;)*) => {$(
        impl<$($generic)*> Outcome for $type {
            #[inline(always)]
            fn into_register(self, $thread: &Thread) -> Throws<Option<u64>> {
                let $value = self;
                $convert
            }
        }
    )*};
}
outcomes! {
    [] () => |(), _| Ok(Some(0));
    [] Value => |value, _| Ok(Some(value.to_bits()));
    [] bool => |value, thread| Value::from(value).into_register(thread);
    [] i8 => |value, thread| i32::from(value).into_register(thread);
    [] u16 => |value, thread| i32::from(value).into_register(thread);
    [] i16 => |value, thread| i32::from(value).into_register(thread);
    [] i32 => |value, thread| Value::from(value).into_register(thread);
    [] i64 => |value, thread| Value::from(value).into_register(thread);
    [] f32 => |value, thread| Value::from(value).into_register(thread);
    [] f64 => |value, thread| Value::from(value).into_register(thread);
    [] Object => |object, thread| Value::from(object).into_register(thread);
    [] ClassRef => |class, _| Ok(Some(class.layout.mirror.get().0.into()));
    [] String => |text, thread| thread.new_string(&text).into_register(thread);
    [T] Array<T> => |array, thread| (*array).into_register(thread);
    [T: Outcome] Option<T> => |value, thread| value.map_or(Ok(Some(0)), |value| value.into_register(thread));
    [T: Outcome] Throws<T> => |result, thread| result?.into_register(thread);
    [T: Outcome] Fast<T> => |fast, thread| if let Fast::Done(value) = fast { value.into_register(thread) } else { Ok(None) };
}

/// A Rust function `fn(&Thread, receiver, arguments...) -> outcome`. `Signature` only tells the arities apart.
pub trait NativeFunction<Signature> {
    /// Whether it takes the receiver, if there is one, and the parameters of `method`.
    fn fits(&self, method: MethodRef) -> bool;

    /// A null for a parameter that is not an `Option` is a `NullPointerException`, or is left to the bytecode.
    ///
    /// # Safety
    /// The function [fits](NativeFunction::fits) the arguments' method.
    unsafe fn call(&self, thread: &Thread, arguments: Arguments) -> Throws<Option<u64>>;
}

fn fits(method: MethodRef, accepts: &[fn(&[u8]) -> bool]) -> bool {
    let receiver = (!method.is_static()).then(|| method.class.descriptor());
    let types: Vec<&[u8]> =
        receiver.as_deref().into_iter().chain(descriptor::parameters(method.descriptor())).collect();
    types.len() == accepts.len() && types.iter().zip(accepts).all(|(descriptor, accepts)| accepts(descriptor))
}

#[cold]
fn null_argument(method: MethodRef) -> Throws<Option<u64>> {
    if method.is_native() { Err(Exception::bare(NULL_POINTER)) } else { Ok(None) }
}

macro_rules! native_functions {
    ($(($($parameter:ident $index:literal)*))*) => {$(
        impl<Function, R: Outcome, $($parameter: Parameter),*> NativeFunction<($($parameter,)*)> for Function
        where
            Function: Fn(&Thread, $($parameter),*) -> R,
        {
            fn fits(&self, method: MethodRef) -> bool {
                fits(method, &[$($parameter::accepts),*])
            }

            #[inline(always)]
            unsafe fn call(&self, thread: &Thread, _arguments: Arguments) -> Throws<Option<u64>> {
                self(thread, $(
                    // SAFETY: the function fits, so the register has this type.
                    match unsafe { $parameter::read(_arguments.registers.add($index)) } {
                        Some(argument) => argument,
                        None => return null_argument(_arguments.method),
                    }
                ),*)
                .into_register(thread)
            }
        }
    )*};
}
native_functions! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}
