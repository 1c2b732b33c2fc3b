//! Rust functions as entries of the JNI function table. A function's Rust signature says how C's arguments convert.
//!
//! Every entry has one C signature: four integer registers after the `JNIEnv`, one float register, and both result
//! registers. That lets one function serve all of `CallIntMethod`, `CallDoubleMethod` and so on, by the descriptor.

use std::ffi::CStr;

use heap::{Object, Ptr};
use method_area::{Class, ClassRef};
use thread::exception::NULL_POINTER;
use thread::{Exception, Thread, Throws, Value};

use crate::references::Reference;

pub const FAILED: i32 = -1;

/// The registers that may hold arguments.
pub struct Registers {
    pub integers: [u64; 4],
    pub float: f64,
}

/// A last argument of any Java type, which is in one of two registers.
pub struct AnyValue {
    pub integer: u64,
    pub float: f64,
}

/// A C string, without its end.
pub type Text = &'static [u8];

pub trait Parameter: Sized {
    /// `None` for a null that the type has no room for.
    ///
    /// # Safety
    /// C has passed a valid value of this type, which is used only during the call.
    unsafe fn read(bits: u64, float: f64) -> Option<Self>;
}

macro_rules! parameters {
    ($([$($generic:tt)*] $type:ty => |$bits:ident, $float:pat_param| $read:expr;)*) => {$(
        impl<$($generic)*> Parameter for $type {
            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn read($bits: u64, $float: f64) -> Option<Self> {
                // SAFETY: the caller's promise.
                unsafe { $read }
            }
        }
    )*};
}
parameters! {
    [] i32 => |bits, _| Some(bits as i32);
    [] i64 => |bits, _| Some(bits as i64);
    [] AnyValue => |integer, float| Some(AnyValue { integer, float });
    [] Reference => |bits, _| Some(Reference(bits));
    [] Object => |bits, _| Reference(bits).object();
    [] ClassRef => |bits, _| Reference(bits).object().map(Class::mirrored_by);
    [] Text => |bits, _| (bits != 0).then(|| CStr::from_ptr(bits as _).to_bytes());
    [T] *mut T => |bits, _| Some(bits as _);
    [T] &'static mut T => |bits, _| (bits as *mut T).as_mut();
    [T: Parameter] Option<T> => |bits, float| Some(T::read(bits, float));
    [] method_area::MethodRef => |bits, _| Ptr::from_offset(bits as u32);
    [] method_area::FieldRef => |bits, _| Ptr::from_offset(bits as u32);
}

pub trait Outcome {
    /// What C gets when there is an exception.
    const ON_FAILURE: i32 = 0;

    fn into_value(self) -> Throws<Value>;
}

/// The result of a function that returns 0 or a negative number.
pub struct Status(pub Throws<()>);

impl Outcome for Status {
    const ON_FAILURE: i32 = FAILED;

    fn into_value(self) -> Throws<Value> {
        self.0.map(|()| Value::Int(0))
    }
}

macro_rules! outcomes {
    ($([$($generic:tt)*] $type:ty => |$value:pat_param| $convert:expr;)*) => {$(
        impl<$($generic)*> Outcome for $type {
            #[inline(always)]
            fn into_value(self) -> Throws<Value> {
                let $value = self;
                $convert
            }
        }
    )*};
}
outcomes! {
    [] () => |()| Ok(Value::Void);
    [] Value => |value| Ok(value);
    [] bool => |value| Ok(value.into());
    [] usize => |value| Ok(Value::Long(value as i64));
    [] i32 => |value| Ok(value.into());
    [] i64 => |value| Ok(value.into());
    [] Object => |object| Ok(object.into());
    [] ClassRef => |class| Ok(class.into());
    [] Reference => |reference| (reference.0 as usize).into_value();
    [] method_area::MethodRef => |method| (method.offset() as usize).into_value();
    [] method_area::FieldRef => |field| (field.offset() as usize).into_value();
    [T] *mut T => |pointer| (pointer as usize).into_value();
    [T: Outcome] Option<T> => |value| value.map_or(Ok(Value::NULL), T::into_value);
    [T: Outcome] Throws<T> => |result| result?.into_value();
}

/// A Rust function `fn(&Thread, arguments...) -> outcome`. `Signature` only tells the arities apart.
pub trait Function<Signature> {
    /// # Safety
    /// The registers hold valid arguments for the function.
    unsafe fn serve(&self, registers: Registers) -> crate::abi::Returned;
}

macro_rules! functions {
    ($(($($parameter:ident $index:literal)*))*) => {$(
        impl<F, R: Outcome, $($parameter: Parameter),*> Function<($($parameter,)*)> for F
        where
            F: Fn(&Thread, $($parameter),*) -> R,
        {
            #[inline(always)]
            unsafe fn serve(&self, _registers: Registers) -> crate::abi::Returned {
                crate::env::serve(R::ON_FAILURE, |thread| {
                    self(thread, $(
                        // SAFETY: the caller's promise.
                        unsafe { $parameter::read(_registers.integers[$index], _registers.float) }
                            .ok_or_else(|| Exception::bare(NULL_POINTER))?
                    ),*)
                    .into_value()
                })
            }
        }
    )*};
}
functions! { () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) }

/// The address of a C function that calls `$function`. With a count, it gathers what follows that many arguments,
/// the `JNIEnv` included, into a `va_list`.
macro_rules! entry {
    ($function:expr $(, $fixed:literal)?) => {{
        unsafe extern "C" fn entry(_env: u64, a: u64, b: u64, c: u64, d: u64, float: f64) -> $crate::abi::Returned {
            let (function, registers) = ($function, entry::Registers { integers: [a, b, c, d], float });
            // SAFETY: the function is at the place in the table where the specification puts its signature.
            unsafe { entry::Function::serve(&function, registers) }
        }
        [entry as *const () $(, $crate::abi::variadic!($fixed, entry))?].last().copied().unwrap()
    }};
}
pub(super) use entry;
