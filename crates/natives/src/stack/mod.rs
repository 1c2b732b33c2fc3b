//! The natives that look at the Java stack: stack traces, stack walking and callers.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];
