//! Why bytes are not a class file, in the terms of the Java error to throw.

use crate::Truncated;
use std::fmt;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FormatError {
    pub kind: FormatErrorKind,
    /// Worded as HotSpot words it, because programs match on the text.
    pub message: String,
}

/// The subclass of `LinkageError` to throw.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FormatErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
}

impl FormatError {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { kind: FormatErrorKind::ClassFormat, message: message.into() }
    }
}

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self::new("Truncated class file")
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}Error: {}", self.kind, self.message)
    }
}

impl std::error::Error for FormatError {}
