//! Names and descriptors (JVMS 4.2, 4.3). Before version 49, names had to be Java identifiers.

use super::{Checked, Checker};
use crate::descriptor::{self, dimensions, split_field};
use crate::{FormatError, mutf8};

/// The checks that a `Utf8` constant has passed.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// A bit for each [`Use`].
    uses: u8,
    /// Of a method descriptor. Anything above 255 is too many.
    parameter_slots: u16,
}

#[derive(Clone, Copy)]
enum Use {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl<'a> Checker<'a> {
    /// The text at `index`, unless it has been asked for before for this use. A failure ends the whole check, so it
    /// passed then.
    #[inline(always)]
    fn unchecked(&mut self, index: u16, purpose: Use) -> Option<&'a [u8]> {
        let (uses, bit) = (&mut self.known[usize::from(index)].uses, 1 << purpose as u8);
        let is_new = *uses & bit == 0;
        *uses |= bit;
        is_new.then(|| self.pool.utf8(index))
    }

    pub(super) fn check_class_name(&mut self, index: u16) -> Checked {
        let Some(name) = self.unchecked(index, Use::ClassName) else { return Ok(()) };
        let is_legal = if name.starts_with(b"[") { self.is_field_descriptor(name)? } else { self.is_class_name(name) };
        require!(self, is_legal, "Illegal class name \"{}\"", self.text(index));
        Ok(())
    }

    #[inline]
    pub(super) fn check_field_name(&mut self, index: u16) -> Checked {
        match self.unchecked(index, Use::FieldName) {
            Some(name) if !self.is_unqualified_name(name, false) => Err(self.illegal_name("field", index)),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn check_method_name(&mut self, index: u16) -> Checked {
        match self.unchecked(index, Use::MethodName) {
            None | Some(b"<init>" | b"<clinit>") => Ok(()),
            Some(name) if self.is_unqualified_name(name, true) => Ok(()),
            _ => Err(self.illegal_name("method", index)),
        }
    }

    #[inline]
    pub(super) fn check_field_descriptor(&mut self, name: u16, index: u16) -> Checked {
        match self.unchecked(index, Use::FieldDescriptor) {
            Some(field) if !self.is_field_descriptor(field)? => {
                Err(self.illegal_descriptor("Field", self.pool.utf8(name), index))
            }
            _ => Ok(()),
        }
    }

    /// Returns how many slots the parameters take.
    pub(super) fn check_method_descriptor(&mut self, name: &[u8], index: u16) -> Checked<u16> {
        if let Some(method) = self.unchecked(index, Use::MethodDescriptor) {
            let slots = self.parameter_slots(method)?.ok_or_else(|| self.illegal_descriptor("Method", name, index))?;
            self.known[usize::from(index)].parameter_slots = slots.min(256) as u16;
        }
        Ok(self.known[usize::from(index)].parameter_slots)
    }

    /// Initialization methods return nothing, and from version 51 that of a class takes nothing (JVMS 2.9).
    pub(super) fn check_initializer_descriptor(&self, name: u16, index: u16) -> Checked {
        let (name, method) = (self.pool.utf8(name), self.pool.utf8(index));
        let is_legal = match name {
            b"<clinit>" if self.version >= 51 => method == b"()V",
            [b'<', ..] => method.ends_with(b"V"),
            _ => true,
        };
        if is_legal { Ok(()) } else { Err(self.illegal_descriptor("Method", name, index)) }
    }

    #[cold]
    fn illegal_name(&self, what: &str, index: u16) -> FormatError {
        FormatError::new(format!("Illegal {what} name \"{}\" in class {}", self.text(index), self.name()))
    }

    #[cold]
    pub(super) fn illegal_descriptor(&self, what: &str, name: &[u8], index: u16) -> FormatError {
        let (name, class, descriptor) = (mutf8::to_string(name), self.name(), self.text(index));
        FormatError::new(format!("{what} \"{name}\" in class {class} has illegal signature \"{descriptor}\""))
    }

    fn parameter_slots(&self, method: &[u8]) -> Checked<Option<usize>> {
        let Some(mut rest) = method.strip_prefix(b"(") else { return Ok(None) };
        let mut slots = 0;
        while let Some(parameter) = split_field(&mut rest) {
            if !self.is_field_descriptor(parameter)? {
                return Ok(None);
            }
            slots += descriptor::slots(parameter);
        }
        let Some(result) = rest.strip_prefix(b")") else { return Ok(None) };
        Ok((result == b"V" || self.is_field_descriptor(result)?).then_some(slots))
    }

    /// Two kinds of fault have messages of their own, and are errors rather than `false`.
    #[inline]
    fn is_field_descriptor(&self, field: &[u8]) -> Checked<bool> {
        if self.version >= 49 && descriptor::is_field_descriptor(field) {
            return Ok(true);
        }
        let dimensions = dimensions(field);
        require!(self, dimensions <= 255, "Array type descriptor has more than 255 dimensions");
        let mut rest = &field[dimensions..];
        match split_field(&mut rest) {
            Some([b'L', name @ .., b';']) if !self.is_class_name(name) => {
                require!(self, self.version < 49, "Class name is empty or contains illegal character in descriptor");
                Ok(false)
            }
            element => Ok(element.is_some() && rest.is_empty()),
        }
    }

    fn is_class_name(&self, name: &[u8]) -> bool {
        if self.version >= 49 { descriptor::is_class_name(name) } else { is_identifier(name, true) }
    }

    #[inline(always)]
    fn is_unqualified_name(&self, name: &[u8], is_method: bool) -> bool {
        if self.version < 49 {
            return is_identifier(name, false);
        }
        let is_forbidden = |byte| matches!(byte, b'.' | b';' | b'[' | b'/') | (is_method & matches!(byte, b'<' | b'>'));
        !name.is_empty() && !mutf8::any_byte(name, is_forbidden)
    }
}

/// Whether `name` is a Java identifier, or if `qualified` several with slashes between them.
///
/// Every character beyond ASCII counts as a letter. HotSpot asks `java.lang.Character`, which a parser cannot.
fn is_identifier(name: &[u8], qualified: bool) -> bool {
    let mut previous = None;
    let mut follows = |byte: u8| match (previous.replace(byte), byte) {
        (_, b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80..) | (Some(_), b'0'..=b'9') => true,
        (previous, b'/') => qualified && previous != Some(b'/'),
        _ => false,
    };
    !name.is_empty() && name.iter().all(|&byte| follows(byte))
}
