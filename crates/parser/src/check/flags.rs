//! Which access flags go together (JVMS 4.1, 4.5, 4.6). Old compilers were careless, so old versions get leeway.

use super::{Checked, Checker};
use crate::access::*;
use crate::{FormatError, FormatErrorKind};

const VISIBILITY: u16 = PUBLIC | PRIVATE | PROTECTED;
const CLASS_FLAGS: u16 = PUBLIC | FINAL | SUPER | INTERFACE | ABSTRACT | SYNTHETIC | ANNOTATION | ENUM;
const FIELD_FLAGS: u16 = VISIBILITY | STATIC | FINAL | VOLATILE | TRANSIENT | SYNTHETIC | ENUM;
const METHOD_FLAGS: u16 =
    VISIBILITY | STATIC | FINAL | SYNCHRONIZED | BRIDGE | VARARGS | NATIVE | ABSTRACT | STRICT | SYNTHETIC;

impl Checker<'_> {
    /// `flags` if the class file is at least of this version, else none.
    fn since(&self, version: u16, flags: u16) -> u16 {
        if self.version >= version { flags } else { 0 }
    }

    pub(super) fn class_flags(&self, flags: u16) -> Checked<u16> {
        self.nested_class_flags(flags & (CLASS_FLAGS | MODULE))
    }

    pub(super) fn nested_class_flags(&self, flags: u16) -> Checked<u16> {
        if flags & self.since(53, MODULE) != 0 {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", self.name());
            return Err(FormatError { kind: FormatErrorKind::NoClassDefFound, message });
        }
        let mut flags = flags & (CLASS_FLAGS | VISIBILITY | STATIC);
        let is_legal = if flags & INTERFACE != 0 {
            flags |= if self.version < 50 { ABSTRACT } else { 0 };
            flags & (ABSTRACT | FINAL | self.since(49, SUPER | ENUM)) == ABSTRACT
        } else {
            flags & (ABSTRACT | FINAL) != ABSTRACT | FINAL && flags & self.since(49, ANNOTATION) == 0
        };
        judge(is_legal, flags, || format!("Illegal class modifiers in class {}", self.name()))
    }

    pub(super) fn field_flags(&self, flags: u16) -> Checked<u16> {
        let flags = flags & FIELD_FLAGS;
        let is_legal = if self.is_interface() {
            flags & (FIELD_FLAGS & !(SYNTHETIC | ENUM) | self.since(49, ENUM)) == PUBLIC | STATIC | FINAL
        } else {
            (flags & VISIBILITY).count_ones() <= 1 && flags & (FINAL | VOLATILE) != FINAL | VOLATILE
        };
        judge(is_legal, flags, || format!("Illegal field modifiers in class {}", self.name()))
    }

    pub(super) fn method_flags(&self, flags: u16, name_index: u16) -> Checked<u16> {
        let name = self.pool.utf8(name_index);
        let strict = STRICT & !self.since(61, STRICT);
        if name == b"<clinit>" {
            require!(self, self.version < 51 || flags & STATIC != 0, "Method <clinit> is not static");
            return Ok(STATIC | flags & self.since(51, strict));
        }
        let none_of = |forbidden| flags & forbidden == 0;
        let may_be_abstract = none_of(FINAL | NATIVE | PRIVATE | STATIC | self.since(49, SYNCHRONIZED | strict));
        let is_legal = if !self.is_interface() {
            let fits_name = name != b"<init>"
                || none_of(STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | self.since(49, BRIDGE));
            (flags & VISIBILITY).count_ones() <= 1 && fits_name && (none_of(ABSTRACT) || may_be_abstract)
        } else if self.version >= 52 {
            matches!(flags & VISIBILITY, PUBLIC | PRIVATE)
                && none_of(NATIVE | FINAL | SYNCHRONIZED)
                && (none_of(ABSTRACT) || may_be_abstract)
        } else {
            flags & (PUBLIC | ABSTRACT) == PUBLIC | ABSTRACT
                && none_of(STATIC | FINAL | NATIVE | self.since(49, PRIVATE | PROTECTED | SYNCHRONIZED | STRICT))
        };
        let describe = || format!("Method {} in class {} has illegal modifiers", self.text(name_index), self.name());
        Ok(judge(is_legal, flags, describe)? & METHOD_FLAGS)
    }
}

#[inline]
fn judge(is_legal: bool, flags: u16, describe: impl FnOnce() -> String) -> Checked<u16> {
    if is_legal { Ok(flags) } else { Err(FormatError::new(format!("{}: 0x{flags:X}", describe()))) }
}
