//! Java threads: their stacks, monitors and parking, what they allocate, and the exceptions that they throw.

mod allocate;
pub mod exception;
mod frames;
mod lock_word;
mod long_wait;
mod monitor;
mod pending;
pub mod strings;
mod thread;
mod value;
mod waits;

pub use allocate::{Element, MAX_ARRAY_LENGTH, WHEN_HEAP_IS_FULL};
pub use exception::{Exception, Throws, throw};
pub use frames::{Activation, FRAME_HEADER, Frame, FrameHeader};
pub use lock_word::thin;
pub use long_wait::LONG_WAIT_WATCHER;
pub use monitor::{deflate_idle_monitors, lock_owner};
pub use thread::{ALLOCATED_BY_THE_DEAD, Attachment, Status, Thread};
pub use value::Value;
pub use waits::{TIMES_WAITS, Waits};
