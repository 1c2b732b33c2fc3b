//! The natives that read and write memory directly: `Unsafe`, and copying arrays.

pub(crate) mod access;
pub(crate) mod array_copy;
pub(crate) mod faults;
mod scoped_access;
mod unsafe_services;

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] =
    &[access::NATIVES, unsafe_services::NATIVES, array_copy::NATIVES, scoped_access::NATIVES];
