//! Bytecode verification (JVMS 4.10): proof that a method cannot misuse a value, so the interpreter need not check.
//!
//! The verifier runs each method on types instead of values. `effects` says what each instruction does to them, and
//! two drivers decide what happens where paths meet: `checking` compares against the frames that the compiler
//! declared, and `inference`, for class files from before there were any, merges until nothing changes.
//!
//! It accepts what HotSpot accepts, words its errors the same way, and loads a class only where HotSpot does.

#![forbid(unsafe_code)]

/// Fails with a `VerifyError` unless the condition holds. HotSpot's two verifiers word most faults differently, so
/// the message is given for type checking and then, where it can arise there too, for type inference.
macro_rules! require {
    ($verifier:expr, $condition:expr, $message:literal) => {
        require!($verifier, $condition, $message, $message)
    };
    ($verifier:expr, $condition:expr, $checking:literal, $inference:literal) => {
        if !$condition {
            return Err($verifier.reject(format_args!($checking), format_args!($inference)));
        }
    };
}

mod checking;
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

pub use hierarchy::Hierarchy;

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Failure<E> {
    /// The message of a `VerifyError`.
    Verify(String),
    /// The message of a `ClassFormatError`: some attributes are not read until verification.
    ClassFormat(String),
    /// A class that was needed could not be loaded.
    Hierarchy(E),
}

/// Boxed, so that the result of each small step fits in registers.
type Error = Box<Failure<()>>;
type Verified<T = ()> = Result<T, Error>;

/// Verifies the methods of a class that [`parser::parse_checked`] accepted.
pub fn verify<H: Hierarchy>(class: &parser::ClassFile, hierarchy: &mut H) -> Result<(), Failure<H::Error>> {
    let mut erased = hierarchy::Erased { hierarchy, error: None };
    verify_class(class, &mut erased).map_err(|failure| match *failure {
        Failure::Verify(message) => Failure::Verify(message),
        Failure::ClassFormat(message) => Failure::ClassFormat(message),
        Failure::Hierarchy(()) => Failure::Hierarchy(erased.error.expect("a failed question leaves its error")),
    })
}

fn verify_class(class: &parser::ClassFile, hierarchy: &mut dyn Hierarchy<Error = Error>) -> Verified {
    if class.major_version >= 50 {
        match checking::check(class, hierarchy) {
            // Tools of that time rewrote code without its stack maps, so version 50 gets a second chance.
            Err(failure) if class.major_version == 50 && *failure != Failure::Hierarchy(()) => {}
            outcome => return outcome,
        }
    }
    inference::infer(class, hierarchy)
}
