//! Rust that stands in for the JDK's bytecode. A program can tell only by the time taken.
//!
//! A fast path declines whatever is unusual before it has changed anything, and the method's bytecode runs instead. So
//! exceptions always come from the JDK's own code.

mod arrays;
mod big_integer;
mod ciphers;
mod coding;
pub mod concatenation;
mod digests;
mod elementary;
mod numbers;
pub mod reflection;
mod regions;
mod string;
mod string_builder;
mod text;

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[
    string::NATIVES,
    string_builder::NATIVES,
    coding::NATIVES,
    arrays::NATIVES,
    numbers::NATIVES,
    big_integer::NATIVES,
    digests::NATIVES,
    ciphers::NATIVES,
    reflection::NATIVES,
];

/// Those that `--no-fast-paths` leaves in place.
pub static PERMANENT: &[&[Natives]] = &[elementary::NATIVES];
