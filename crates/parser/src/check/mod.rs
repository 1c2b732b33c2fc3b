//! Format checking (JVMS 4.8). So far only the structure is checked.

use crate::{ClassFile, FormatError};

pub struct CheckOptions<'n> {
    /// The name that the class is expected to have. It is only used in messages.
    pub name: Option<&'n [u8]>,
    pub max_major_version: u16,
    pub preview_enabled: bool,
}

/// Parses a class file from an untrusted source.
pub fn parse_checked<'a>(bytes: &'a [u8], _options: &CheckOptions) -> Result<ClassFile<'a>, FormatError> {
    crate::parse(bytes)
}
