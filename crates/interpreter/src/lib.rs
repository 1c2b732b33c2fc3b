//! The interpreter: translates bytecode to register code, and runs that.
//!
//! `entry` is where Rust calls Java. `tiers` asks `translate` for a method's code, which is made of `instructions` and
//! runs on the `machine`. An instruction that names a constant is finished by `linking` when it first runs.

mod entry;
mod held_monitors;
mod instructions;
mod linking;
mod machine;
mod native;
mod number;
mod tiers;
mod translate;
mod unwind;

use std::sync::OnceLock;

use method_area::{FieldRef, MethodRef};
pub use native::{Arguments, Fast, Native, NativeFunction, Outcome, Parameter};
pub use tiers::{code_of as translate, promote};

pub struct Settings {
    /// The Rust code for a method: always some for a native method, and for others if there is a fast path.
    pub bind: fn(MethodRef) -> Option<Native>,
    /// Whether hot methods are translated again, with inlining.
    pub optimize: bool,
    /// Whether hot code may take the value of a final field for a constant.
    pub keeps_value: fn(FieldRef) -> bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Readies the interpreter, and returns it as the loader needs it.
pub fn start(settings: Settings) -> &'static dyn class_loader::Java {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
    &entry::Interpreter
}

fn settings() -> &'static Settings {
    SETTINGS.get().expect("the interpreter is started")
}
