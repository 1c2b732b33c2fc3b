//! The natives that look at Java stacks: stack traces, stack walkers, callers and thread dumps.

mod backtrace;
mod callers;
mod element;
mod null_pointer;
mod operand_sources;
mod threads;
mod walker;

pub use backtrace::backtrace_of;
pub(crate) use element::array_of as stack_trace_of;
pub use element::describe;

use crate::registry::Natives;

pub(crate) static NATIVES: &[&[Natives]] = &[backtrace::NATIVES, callers::NATIVES, threads::NATIVES, walker::NATIVES];
