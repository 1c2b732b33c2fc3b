//! The embedding API. No local handle or running thread is ever exposed, so it is safe however it is used.

mod choices;
mod closures;
mod error;
mod handles;
mod members;
mod threads;
mod values;
mod vm;

pub use closures::NativeClosure;
pub use error::{Error, Result, Throwable};
pub use handles::{Class, ClassLoader, Object};
pub use values::{Arguments, FromJava, ToJava};
pub use vm::{Builder, Vm};

/// The class in `runtime-lib` with the parts that are shorter in Java.
const EMBEDDING: &str = "jdk/internal/misc/Embedding";
