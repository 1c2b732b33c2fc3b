//! The interpreter: translates bytecode to register code, and runs that.

mod native;

use std::sync::OnceLock;

use method_area::MethodRef;
pub use native::{Arguments, Fast, Native, NativeFunction, Outcome, Parameter};
use thread::{Thread, Throws, Value};

pub struct Settings {
    /// The Rust code for a method: always some for a native method, and for others if there is a fast path.
    pub bind: fn(MethodRef) -> Option<Native>,
    /// Whether hot methods are translated again, with inlining.
    pub optimize: bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Readies the interpreter, and returns it as the loader needs it.
pub fn start(settings: Settings) -> &'static dyn class_loader::Java {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
    &Interpreter
}

struct Interpreter;

impl class_loader::Java for Interpreter {
    fn invoke(&self, _thread: &Thread, _method: MethodRef, _arguments: &[Value]) -> Throws<Value> {
        unimplemented!()
    }
}
