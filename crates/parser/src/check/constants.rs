//! The constant pool (JVMS 4.4). Every entry is checked, whether or not anything uses it.

use super::{Checked, Checker};
use crate::constant_pool::tag::{self, *};
use crate::{FormatError, Reader, mutf8};

const REF_NEW_INVOKE_SPECIAL: u8 = 8;

impl Checker<'_> {
    /// Notes the tag of each constant, and returns their offsets.
    pub(super) fn read_constants(&mut self, input: &mut Reader) -> Checked<Vec<u32>> {
        let count = usize::from(input.u16()?);
        require!(self, count > 0, "Illegal constant pool size {count}");
        let mut offsets = vec![0; count];
        self.tags = vec![0; count];
        self.known = vec![Default::default(); count];
        let mut index = 1;
        while index < count {
            offsets[index] = input.offset();
            let tag = input.u8()?;
            match tag {
                METHOD_HANDLE..=INVOKE_DYNAMIC => {
                    let since = if tag == DYNAMIC { 55 } else { 51 };
                    require!(self, self.version >= since, "Class file version does not support constant tag {tag}");
                }
                LONG | DOUBLE => require!(self, index + 1 < count, "Invalid constant pool entry {index}"),
                MODULE | PACKAGE => require!(self, self.version >= 53, "Unknown constant tag {tag}"),
                _ => {}
            }
            let Some(contents) = tag::contents(tag, input)? else {
                return Err(self.error(format_args!("Unknown constant tag {tag}")));
            };
            let is_valid = tag != UTF8 || mutf8::is_valid(contents, self.version <= 47);
            require!(self, is_valid, "Illegal UTF8 string in constant pool");
            self.tags[index] = tag;
            index += tag::slots(tag);
        }
        Ok(offsets)
    }

    pub(super) fn check_constants(&mut self) -> Checked {
        let mut indices = 1..self.tags.len() as u16;
        indices.clone().try_for_each(|index| self.check_links(index))?;
        indices.try_for_each(|index| self.check_names(index))
    }

    /// Checks that the entry refers to entries of the right kinds.
    #[inline]
    fn check_links(&mut self, index: u16) -> Checked {
        let kinds: &[u8] = match self.tag(index) {
            CLASS | STRING | METHOD_TYPE => &[UTF8],
            FIELDREF | METHODREF | INTERFACE_METHODREF => &[CLASS, NAME_AND_TYPE],
            NAME_AND_TYPE => &[UTF8, UTF8],
            DYNAMIC | INVOKE_DYNAMIC => {
                let [bootstrap, link] = self.pool.links(index);
                self.bootstrap_methods_needed = self.bootstrap_methods_needed.max(u32::from(bootstrap) + 1);
                require!(self, self.is(link, NAME_AND_TYPE), "Invalid constant pool index {link}");
                return Ok(());
            }
            METHOD_HANDLE => return self.check_method_handle(index),
            _ => return Ok(()),
        };
        // Something always follows the pool, so there are two items to read unless the file is cut short.
        for (link, &kind) in self.pool.links::<2>(index).into_iter().zip(kinds) {
            require!(self, self.is(link, kind), "Invalid constant pool index {link}");
        }
        Ok(())
    }

    fn method_handle(&self, index: u16) -> (u8, u16) {
        match self.pool.get(index) {
            Some(crate::Constant::MethodHandle { kind, reference }) => (kind, reference),
            _ => (0, 0),
        }
    }

    /// JVMS 4.4.8; the kinds are those of table 5.4.3.5-A.
    fn check_method_handle(&self, index: u16) -> Checked {
        let (kind, reference) = self.method_handle(index);
        let invalid = || self.error(format_args!("Invalid constant pool index {reference}"));
        if !(1..self.tags.len()).contains(&reference.into()) {
            return Err(invalid());
        }
        let expected = match (kind, self.tag(reference)) {
            (1..=4, FIELDREF) | (5..=8, METHODREF) | (9, INTERFACE_METHODREF) => return Ok(()),
            (6 | 7, INTERFACE_METHODREF) if self.version >= 52 => return Ok(()),
            (1..=4, _) => "a field",
            (5..=8, _) => "a method",
            (9, _) => "an interface method",
            _ => return Err(self.error(format_args!("Bad method handle kind at constant pool index {index}"))),
        };
        Err(FormatError::new(format!("{} (not {expected})", invalid().message)))
    }

    /// The indices of the name and descriptor of a member reference, or of a dynamic constant or call site.
    #[inline]
    fn name_and_type(&self, index: u16) -> [u16; 2] {
        self.pool.links(self.pool.links::<2>(index)[1])
    }

    /// Checks that the text that the entry leads to is a name or descriptor of the right kind.
    #[inline]
    fn check_names(&mut self, index: u16) -> Checked {
        let pool = self.pool;
        let is_method = |descriptor| pool.utf8(descriptor).starts_with(b"(");
        match self.tag(index) {
            CLASS => self.check_class_name(pool.links::<1>(index)[0])?,
            METHOD_TYPE => _ = self.check_method_descriptor(b"type", pool.links::<1>(index)[0])?,
            NAME_AND_TYPE => {
                let [name, descriptor] = pool.links(index);
                if let Some(empty) = [descriptor, name].into_iter().find(|&link| pool.utf8(link).is_empty()) {
                    let class = self.name();
                    let message = format!("Illegal zero length constant pool entry at {empty} in class {class}");
                    return Err(FormatError::new(message));
                }
                if is_method(descriptor) {
                    self.check_method_name(name)?;
                    self.check_method_descriptor(pool.utf8(name), descriptor)?;
                    // Later releases leave this to whatever uses the entry.
                    if self.newest_version <= 61 {
                        self.check_initializer_descriptor(name, descriptor)?;
                    }
                } else {
                    self.check_field_name(name)?;
                    self.check_field_descriptor(name, descriptor)?;
                }
            }
            tag @ (FIELDREF | DYNAMIC) => {
                let [name, descriptor] = self.name_and_type(index);
                if is_method(descriptor) {
                    let what = if tag == FIELDREF { "Field" } else { "CONSTANT_Dynamic" };
                    return Err(self.illegal_descriptor(what, pool.utf8(name), descriptor));
                }
            }
            tag @ (METHODREF | INTERFACE_METHODREF | INVOKE_DYNAMIC) => {
                let [name, descriptor] = self.name_and_type(index);
                if !is_method(descriptor) {
                    return Err(self.illegal_descriptor("Method", pool.utf8(name), descriptor));
                }
                if tag == METHODREF && pool.utf8(name).starts_with(b"<") {
                    require!(self, pool.utf8(name) == b"<init>", "Bad method name at constant pool index {name}");
                    self.check_initializer_descriptor(name, descriptor)?;
                }
            }
            METHOD_HANDLE => {
                let (kind, reference) = self.method_handle(index);
                let [name, _] = self.name_and_type(reference);
                let is_init = pool.utf8(name) == b"<init>";
                match kind {
                    REF_NEW_INVOKE_SPECIAL => {
                        require!(self, is_init, "Bad constructor name at constant pool index {name}")
                    }
                    5..=7 => require!(self, !is_init, "Bad method name at constant pool index {name}"),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}
