//! Says why class loading failed, and what it did.
//!
//! Facts are read from the heap, the method area and the files, after the event. No code of the program runs for it.

pub mod errors;
pub mod location;
pub mod peek;
pub mod search_path;
pub mod text;
