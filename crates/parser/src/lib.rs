//! Class-file bytes to a view of them (JVMS chapter 4).
//!
//! Parsing copies and decodes nothing: it only notes where the constants, members and attributes start. A view can
//! therefore be rebuilt at any time from the bytes and those offsets. Names and descriptors stay in modified UTF-8.
//!
//! [`parse`] follows the structure and trusts the rest; [`parse_checked`] is for bytes from anywhere else.

#![forbid(unsafe_code)]

pub mod access;
mod attribute_name;
mod attributes;
pub mod bytecode;
mod check;
mod class_file;
mod constant_pool;
pub mod descriptor;
mod error;
pub mod mutf8;
mod reader;

pub use attributes::{Attributes, BootstrapMethod, Code, ExceptionHandler, InnerClass, LocalVariable, RecordComponent};
pub use check::{CheckOptions, parse_checked};
pub use class_file::{ClassFile, Member, parse, parse_again};
pub use constant_pool::{Constant, ConstantPool, MemberRef};
pub use error::{FormatError, FormatErrorKind};
pub use reader::{Reader, Truncated};
