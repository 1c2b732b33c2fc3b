//! Says why class loading failed, and what it did.
//!
//! Facts are read from the heap, the method area and the files, after the event. No code of the program runs for it.

mod check;
pub mod errors;
mod events;
mod inspection;
mod json;
mod leaks;
pub mod location;
pub mod peek;
mod report;
pub mod search_path;
mod story;
pub mod text;
mod trace;

pub use check::{Format, check_class_path};
pub use inspection::{Inspection, Inspector};
