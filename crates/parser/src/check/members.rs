//! Fields and methods (JVMS 4.5, 4.6).

use super::attributes::{Attribute, Owner};
use super::{Checked, Checker, first_duplicate};
use crate::attribute_name::AttributeName::{Code, ConstantValue, Exceptions, MethodParameters};
use crate::constant_pool::tag;
use crate::mutf8::to_string;
use crate::{FormatError, Member, Reader, access};

impl<'a> Checker<'a> {
    pub(super) fn fields(&mut self, input: &mut Reader<'a>) -> Checked<Vec<Member>> {
        self.members(input, "field", Self::field)
    }

    pub(super) fn methods(&mut self, input: &mut Reader<'a>) -> Checked<Vec<Member>> {
        self.members(input, "method", Self::method)
    }

    fn members(
        &mut self,
        input: &mut Reader<'a>,
        what: &str,
        member: impl Fn(&mut Self, &mut Reader<'a>) -> Checked<Member>,
    ) -> Checked<Vec<Member>> {
        let count = input.u16()?;
        let mut members = Vec::with_capacity(count.into());
        for _ in 0..count {
            members.push(member(self, input)?);
        }
        let texts = members.iter().map(|m| (self.pool.utf8(m.name_index), self.pool.utf8(m.descriptor_index)));
        // Comparing the ends first spares most pairs a call.
        let keys = texts.map(|(name, descriptor)| (name.last_chunk::<2>().copied(), name, descriptor));
        let Some((_, name, descriptor)) = first_duplicate(keys) else { return Ok(members) };
        let (name, descriptor) = (to_string(name), to_string(descriptor));
        Err(self.error(format_args!("Duplicate {what} name \"{name}\" with signature \"{descriptor}\"")))
    }

    fn field(&mut self, input: &mut Reader<'a>) -> Checked<Member> {
        let [flags, name, descriptor] = input.row()?;
        let access_flags = self.field_flags(flags)?;
        require!(self, self.is(name, tag::UTF8), "Invalid constant pool index {name} for field name");
        self.check_field_name(name)?;
        require!(self, self.is(descriptor, tag::UTF8), "Invalid constant pool index {descriptor} for field signature");
        self.check_field_descriptor(name, descriptor)?;
        let mut has_value = false;
        let attributes = self.attributes(input, Owner::Field, |this, attribute| {
            if attribute.name == ConstantValue && access_flags & access::STATIC != 0 {
                require!(this, !has_value, "Duplicate ConstantValue attribute");
                has_value = true;
                this.check_constant_value(attribute, this.pool.utf8(descriptor))?;
            }
            Ok(())
        })?;
        Ok(Member { access_flags, name_index: name, descriptor_index: descriptor, attributes })
    }

    fn check_constant_value(&self, attribute: &mut Attribute, descriptor: &[u8]) -> Checked {
        require!(self, attribute.length == 2, "Invalid ConstantValue field attribute length {}", attribute.length);
        let index = attribute.input.u16()?;
        let is_in_pool = (1..self.tags.len()).contains(&index.into());
        require!(self, is_in_pool, "Bad initial value index {index} in ConstantValue attribute");
        match (descriptor, self.tag(index)) {
            (b"J", tag::LONG) | (b"F", tag::FLOAT) | (b"D", tag::DOUBLE) => Ok(()),
            (b"I" | b"S" | b"C" | b"B" | b"Z", tag::INTEGER) | (b"Ljava/lang/String;", tag::STRING) => Ok(()),
            ([b'L', ..], _) => Err(self.error(format_args!("Bad string initial value"))),
            ([b'[', ..], _) => Err(self.error(format_args!("Unable to set initial value {index}"))),
            _ => Err(self.error(format_args!("Inconsistent constant value type"))),
        }
    }

    fn method(&mut self, input: &mut Reader<'a>) -> Checked<Member> {
        let [flags, name, descriptor] = input.row()?;
        require!(self, self.is(name, tag::UTF8), "Illegal constant pool index {name} for method name");
        self.check_method_name(name)?;
        require!(self, self.is(descriptor, tag::UTF8), "Illegal constant pool index {descriptor} for method signature");
        let access_flags = self.method_flags(flags, name)?;
        let text = self.pool.utf8(name);
        if self.is_interface() && text == b"<init>" {
            return Err(FormatError::new(format!(
                "Interface cannot have a method named <init>, class file {}",
                self.name()
            )));
        }
        self.check_initializer_descriptor(name, descriptor)?;
        let slots = self.check_method_descriptor(text, descriptor)? + u16::from(access_flags & access::STATIC == 0);
        require!(self, slots <= 255, "Too many arguments in method signature");

        let needs_code = access_flags & (access::NATIVE | access::ABSTRACT) == 0;
        let mut has_code = false;
        let attributes = self.attributes(input, Owner::Method, |this, attribute| {
            match attribute.name {
                Code => {
                    require!(this, needs_code, "Code attribute in native or abstract methods");
                    has_code = true;
                    this.check_code(attribute, slots)?;
                }
                Exceptions => {
                    for [index] in attribute.input.table()? {
                        require!(
                            this,
                            this.is(index, tag::CLASS),
                            "Exception name has bad type at constant pool {index}"
                        );
                    }
                    require!(this, attribute.is_consumed(), "Exceptions attribute has wrong length");
                }
                MethodParameters if attribute.length != 1 + 4 * u32::from(attribute.input.u8()?) => {
                    let length = attribute.length;
                    let message = format!("Invalid MethodParameters method attribute length {length} in class file");
                    return Err(FormatError::new(message));
                }
                _ => {}
            }
            Ok(())
        })?;
        require!(self, has_code == needs_code, "Absent Code attribute in method that is not native or abstract");
        Ok(Member { access_flags, name_index: name, descriptor_index: descriptor, attributes })
    }
}
