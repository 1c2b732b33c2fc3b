//! The natives that read and write memory directly: `Unsafe`, and copying arrays.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];
