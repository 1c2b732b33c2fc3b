//! Tables of attributes (JVMS 4.7): the rules that are the same wherever one appears.
//!
//! The contents of annotations are not checked (JVMS 4.8): reflection reports their faults.

use super::{Checked, Checker};
use crate::Reader;
use crate::attribute_name::AttributeName::{self, *};
use crate::constant_pool::tag;

/// What a table of attributes belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Class,
    Field,
    Method,
    Code,
    RecordComponent,
}

impl Owner {
    #[inline]
    fn allows_only_one(self, name: AttributeName) -> bool {
        match name {
            StackMapTable => self == Owner::Code,
            Code | Exceptions | MethodParameters | AnnotationDefault => self == Owner::Method,
            RuntimeVisibleParameterAnnotations | RuntimeInvisibleParameterAnnotations => self == Owner::Method,
            SourceFile | SourceDebugExtension | InnerClasses | EnclosingMethod => self == Owner::Class,
            BootstrapMethods | NestHost | NestMembers | Record | PermittedSubclasses => self == Owner::Class,
            Signature | RuntimeVisibleAnnotations | RuntimeInvisibleAnnotations => self != Owner::Code,
            RuntimeVisibleTypeAnnotations | RuntimeInvisibleTypeAnnotations => self != Owner::Code,
            _ => false,
        }
    }
}

/// An attribute whose name the VM knows.
pub(super) struct Attribute<'a> {
    pub name: AttributeName,
    pub length: u32,
    /// Starts at the body, and runs on to the end of the file: contents that overrun are found by their length.
    pub input: Reader<'a>,
    start: u32,
}

impl Attribute<'_> {
    pub fn has_room_for(&self, bytes: u32) -> bool {
        self.input.offset() - self.start + bytes <= self.length
    }

    /// Whether exactly the body has been read.
    pub fn is_consumed(&self) -> bool {
        self.input.offset() - self.start == self.length
    }
}

impl<'a> Checker<'a> {
    /// Checks a table, with `check` for the rules of its owner, and returns its offset.
    #[inline]
    pub(super) fn attributes(
        &mut self,
        input: &mut Reader<'a>,
        owner: Owner,
        mut check: impl FnMut(&mut Self, &mut Attribute<'a>) -> Checked,
    ) -> Checked<u32> {
        let offset = input.offset();
        let mut seen = 0u32;
        for _ in 0..input.u16()? {
            let (index, length) = (input.u16()?, input.u32()?);
            if !self.is(index, tag::UTF8) {
                return Err(match owner {
                    Owner::Class => self.error(format_args!("Attribute name has bad constant pool index {index}")),
                    Owner::Field => self.error(format_args!("Invalid field attribute index {index}")),
                    Owner::Method => self.error(format_args!("Invalid method attribute name index {index}")),
                    Owner::Code => self.error(format_args!("Invalid code attribute name index {index}")),
                    Owner::RecordComponent => self.error(format_args!("Invalid Record attribute name index {index}")),
                });
            }
            if let Some((name, since)) = AttributeName::lookup(self.pool.utf8(index))
                && since <= self.version
            {
                if seen & 1 << name as u32 != 0 && owner.allows_only_one(name) {
                    return Err(self.repeated(owner, name));
                }
                seen |= 1 << name as u32;
                let mut attribute = Attribute { name, length, input: *input, start: input.offset() };
                match name {
                    Signature if owner != Owner::Code => self.check_signature(owner, &mut attribute)?,
                    Synthetic | Deprecated if length != 0 => self.check_marker(owner, name, length)?,
                    _ => check(self, &mut attribute)?,
                }
            }
            input.take(length as usize)?;
        }
        Ok(offset)
    }

    #[cold]
    fn repeated(&self, owner: Owner, name: AttributeName) -> crate::FormatError {
        let suffix = match (owner, name) {
            (Owner::Class | Owner::Code, _) | (_, Code | Exceptions | MethodParameters) => "",
            (Owner::Field, _) => " for field",
            (Owner::Method, _) => " for method",
            (Owner::RecordComponent, _) => " for Record component",
        };
        self.error(format_args!("Multiple {name:?} attributes{suffix}"))
    }

    /// Only reflection parses the signature itself (JVMS 4.7.9.1).
    fn check_signature(&self, owner: Owner, attribute: &mut Attribute) -> Checked {
        let length = attribute.length;
        match owner {
            _ if length == 2 => {}
            Owner::Class => require!(self, false, "Wrong Signature attribute length {length}"),
            Owner::Field => require!(self, false, "Wrong size {length} for field's Signature attribute"),
            Owner::Method => require!(self, false, "Invalid Signature attribute length {length}"),
            _ => require!(self, false, "Invalid Signature attribute length {length} in Record component"),
        }
        let index = attribute.input.u16()?;
        let is_text = self.is(index, tag::UTF8);
        require!(self, is_text || owner != Owner::Class, "Invalid constant pool index {index} in Signature attribute");
        require!(self, is_text, "Invalid Signature attribute at constant pool index {index}");
        Ok(())
    }

    /// Refuses a `Synthetic` or `Deprecated` that is not empty, where the name has a meaning.
    fn check_marker(&self, owner: Owner, name: AttributeName, length: u32) -> Checked {
        let owner = match owner {
            Owner::Class => "classfile",
            Owner::Field => "field",
            Owner::Method => "method",
            Owner::Code | Owner::RecordComponent => return Ok(()),
        };
        Err(self.error(format_args!("Invalid {name:?} {owner} attribute length {length}")))
    }
}
