//! The natives that load and call shared libraries, and the few that spare short programs from loading any.
//!
//! Those for files handle only the ordinary case. They decline the rest, which then goes to the JDK's C function.

mod file_streams;
mod file_system;
mod foreign;
mod native_libraries;
mod zip;

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] =
    &[native_libraries::NATIVES, file_streams::NATIVES, file_system::NATIVES, zip::NATIVES, foreign::NATIVES];
