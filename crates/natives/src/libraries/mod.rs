//! The natives that load shared libraries, and the few that spare short programs from loading any.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];
