//! Bytecode verification (JVMS 4.10): proof that a method cannot misuse a value, so the interpreter need not check.
//!
//! The verifier runs each method on types instead of values. `effects` says what each instruction does to them, and
//! two drivers decide what happens where paths meet: `checking` compares against the frames that the compiler
//! declared, and `inference`, for class files from before there were any, merges until nothing changes.
//!
//! It accepts what HotSpot accepts, words its errors the same way, and loads a class only where HotSpot does.

#![forbid(unsafe_code)]

/// Fails with a `VerifyError` unless the condition holds. HotSpot's two verifiers word most faults differently, so
/// the message is given for type checking and then, where it can arise there too, for type inference. After a
/// semicolon comes the [`Reason`], unless that is simply the bytecode.
macro_rules! require {
    ($verifier:expr, $condition:expr, $message:literal $(; $reason:expr)?) => {
        require!($verifier, $condition, $message, $message $(; $reason)?)
    };
    ($verifier:expr, $condition:expr, $checking:literal, $inference:literal) => {
        require!($verifier, $condition, $checking, $inference; $crate::details::Reason::Bytecode)
    };
    ($verifier:expr, $condition:expr, $checking:literal, $inference:literal; $reason:expr) => {
        if !$condition {
            return Err($verifier.fault($reason, format_args!($checking), format_args!($inference)));
        }
    };
}

mod checking;
mod details;
mod effects;
mod handlers;
mod hierarchy;
mod inference;
mod locals;
mod members;
mod operands;
mod stack_map;
mod state;
mod subroutines;
mod subtyping;
mod types;

use details::Reason;
pub use hierarchy::Hierarchy;
use hierarchy::{AnyHierarchy, Erased};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Failure<E> {
    /// The message of a `VerifyError`.
    Verify(String),
    /// The message of a `ClassFormatError`: some attributes are not read until verification.
    ClassFormat(String),
    /// A class that was needed could not be loaded.
    Hierarchy(E),
}

/// A [`Failure`] on its way out.
enum Fault {
    Verify {
        message: String,
        reason: Reason,
        details: String,
    },
    ClassFormat(String),
    /// A stack map cannot even be read.
    Unreadable(&'static str),
    /// The hierarchy has failed, and its error has been set aside.
    Hierarchy,
}

/// Boxed, so that the result of each small step fits in registers.
type Error = Box<Fault>;
type Verified<T = ()> = Result<T, Error>;

/// Verifies the methods of a class that [`parser::parse_checked`] accepted.
pub fn verify<H: Hierarchy>(class: &parser::ClassFile, hierarchy: &mut H) -> Result<(), Failure<H::Error>> {
    let mut erased = Erased::new(hierarchy);
    verify_class(class, &mut erased).map_err(|fault| match *fault {
        Fault::Verify { message, .. } => Failure::Verify(message),
        Fault::ClassFormat(message) => Failure::ClassFormat(message),
        Fault::Unreadable(why) => Failure::ClassFormat(format!("StackMapTable format error: {why}")),
        Fault::Hierarchy => Failure::Hierarchy(erased.error.expect("a failed question leaves its error")),
    })
}

fn verify_class(class: &parser::ClassFile, hierarchy: &mut AnyHierarchy) -> Verified {
    if class.major_version < 50 {
        return inference::infer(class, hierarchy);
    }
    let Err(first) = checking::check(class, hierarchy) else { return Ok(()) };
    let (50, Fault::Verify { message: reason, .. } | Fault::ClassFormat(reason)) = (class.major_version, &*first)
    else {
        return Err(first);
    };
    // Tools of that time rewrote code without its stack maps, so version 50 gets a second chance. If it fails that
    // too, HotSpot throws the second error with the message of the first.
    inference::infer(class, hierarchy).map_err(|mut second| {
        if let Fault::Verify { message, .. } | Fault::ClassFormat(message) = &mut *second {
            message.clone_from(reason);
        }
        second
    })
}
