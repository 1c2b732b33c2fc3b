//! Rust that stands in for the JDK's bytecode. A program can tell only by the time taken.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];
