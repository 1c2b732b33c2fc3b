//! The Java Native Interface.

use interpreter::Arguments;
use thread::{Thread, Throws};

/// Runs a native method that a shared library implements, linking it first if need be.
pub fn call_native(_thread: &Thread, _arguments: Arguments) -> Throws<Option<u64>> {
    unimplemented!()
}
