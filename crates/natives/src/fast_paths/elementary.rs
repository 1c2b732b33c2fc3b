//! The functions of `Math` that may be off by one unit in the last place.
//!
//! HotSpot does not run their bytecode, which calls `StrictMath`, but code of its own that is nearly always correctly
//! rounded. So is the C library's, which makes it the closer match. As a program could tell the two apart, these stay
//! when the other fast paths are turned off.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use interpreter::Fast;
use thread::Thread;

use super::regions::or_decline;
use crate::registry::{Natives, natives};

/// Calls a function of the C library that takes and returns doubles.
macro_rules! call {
    ($name:literal($($argument:ident),*)) => {{
        static FUNCTION: LazyLock<Option<extern "C" fn($($argument: f64),*) -> f64>> = LazyLock::new(|| {
            // SAFETY: the C standard gives the function this type, and null becomes `None`.
            unsafe { std::mem::transmute::<*mut c_void, _>(look_up($name)) }
        });
        or_decline(FUNCTION.map(|function| function($($argument),*)))
    }};
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Math" {
        "sin" => |_: &Thread, x: f64| if_accurate(x, call!(c"sin"(x))),
        "cos" => |_: &Thread, x: f64| if_accurate(x, call!(c"cos"(x))),
        "tan" => |_: &Thread, x: f64| if_accurate(x, call!(c"tan"(x))),
        "exp" => |_: &Thread, x: f64| call!(c"exp"(x)),
        "log" => |_: &Thread, x: f64| call!(c"log"(x)),
        "pow" => power,
    }
};

/// Linking to the library would make every start of the VM load it.
fn look_up(name: &CStr) -> *mut c_void {
    // SAFETY: both names are C strings, and the library stays loaded.
    unsafe { libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY), name.as_ptr()) }
}

/// The C library loses digits in reducing a huge angle that is very near to a multiple of a right angle.
fn if_accurate(angle: f64, result: Fast<f64>) -> Fast<f64> {
    match result {
        Fast::Done(value) if angle.abs() > 1e8 && !(1e-9..1e9).contains(&value.abs()) => Fast::Declined,
        result => result,
    }
}

fn power(_: &Thread, base: f64, exponent: f64) -> Fast<f64> {
    match exponent {
        2.0 => Fast::Done(base * base),
        0.5 if base > 0.0 => Fast::Done(base.sqrt()),
        // Java and C disagree about such powers of 1 and -1.
        _ if !exponent.is_finite() => Fast::Declined,
        _ => call!(c"pow"(base, exponent)),
    }
}
