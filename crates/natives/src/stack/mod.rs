//! The natives that look at Java stacks: stack traces, stack walkers, callers and thread dumps.

mod backtrace;
mod callers;
mod element;
mod null_pointer;
mod operand_sources;
mod threads;
mod walker;

pub(crate) use element::{array_of as stack_trace_of, describe};

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[backtrace::NATIVES, callers::NATIVES, threads::NATIVES, walker::NATIVES];
