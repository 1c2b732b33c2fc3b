//! The attributes of the class itself (JVMS 4.7).

use super::attributes::{Attribute, Owner};
use super::{Checked, Checker, first_duplicate};
use crate::attribute_name::AttributeName::*;
use crate::constant_pool::tag::*;
use crate::{FormatError, Reader, access};

impl<'a> Checker<'a> {
    pub(super) fn class_attributes(&mut self, input: &mut Reader<'a>) -> Checked<u32> {
        let (mut nest_role, mut has_bootstrap_methods) = (None, false);
        let offset = self.attributes(input, Owner::Class, |this, attribute| {
            let (name, length) = (attribute.name, attribute.length);
            if matches!(name, NestHost | NestMembers)
                && let Some(earlier) = nest_role.replace(name)
            {
                return Err(this.error(format_args!("Conflicting {earlier:?} and {name:?} attributes")));
            }
            has_bootstrap_methods |= name == BootstrapMethods;
            let has_right_length = match name {
                SourceFile | NestHost => length == 2 && this.check_index(attribute)?,
                EnclosingMethod => return this.check_enclosing_method(attribute),
                NestMembers | PermittedSubclasses => this.check_class_list(attribute)?,
                InnerClasses => this.check_inner_classes(attribute)?,
                BootstrapMethods => return this.check_bootstrap_methods(attribute),
                Record => return this.check_record(attribute),
                _ => true,
            };
            require!(this, has_right_length, "Wrong {name:?} attribute length");
            Ok(())
        })?;
        require!(
            self,
            has_bootstrap_methods || self.bootstrap_methods_needed == 0,
            "Missing BootstrapMethods attribute"
        );
        Ok(offset)
    }

    // The checks that return a `bool` say whether the attribute is as long as its contents.

    fn check_index(&self, attribute: &mut Attribute) -> Checked<bool> {
        let index = attribute.input.u16()?;
        match attribute.name {
            NestHost => {
                require!(self, self.is(index, CLASS), "Nest-host class_info_index {index} has bad constant type")
            }
            _ => require!(self, self.is(index, UTF8), "Invalid SourceFile attribute at constant pool index {index}"),
        }
        Ok(attribute.is_consumed())
    }

    fn check_enclosing_method(&self, attribute: &mut Attribute) -> Checked {
        require!(self, attribute.length == 4, "Wrong EnclosingMethod attribute length {}", attribute.length);
        let [class, method] = attribute.input.row()?;
        require!(self, class != 0, "Invalid class index in EnclosingMethod attribute");
        require!(self, self.is(class, CLASS), "Invalid or out-of-bounds class index in EnclosingMethod attribute");
        let is_method = method == 0 || self.is(method, NAME_AND_TYPE);
        require!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(())
    }

    fn check_class_list(&self, attribute: &mut Attribute) -> Checked<bool> {
        let classes = attribute.input.table()?;
        let mut what = "Nest member";
        if attribute.name == PermittedSubclasses {
            what = "Permitted subclass";
            if self.class_flags & access::FINAL != 0 {
                return Err(FormatError::new(format!(
                    "PermittedSubclasses attribute in final class file {}",
                    self.name()
                )));
            }
        }
        for [index] in classes {
            require!(self, self.is(index, CLASS), "{what} class_info_index {index} has bad constant type");
        }
        Ok(attribute.is_consumed())
    }

    fn check_inner_classes(&self, attribute: &mut Attribute) -> Checked<bool> {
        let mut entries = Vec::new();
        for [inner, outer, name, flags] in attribute.input.table()? {
            require!(self, self.is(inner, CLASS), "inner_class_info_index {inner} has bad constant type");
            require!(self, outer == 0 || self.is(outer, CLASS), "outer_class_info_index {outer} has bad constant type");
            require!(self, !self.is_array(outer), "Outer class is an array class");
            require!(self, name == 0 || self.is(name, UTF8), "inner_name_index {name} has bad constant type");
            require!(self, inner != outer, "Class is both outer and inner class");
            entries.push([inner, outer, name, self.nested_class_flags(flags)?]);
        }
        if self.version < 49 {
            return Ok(true);
        }
        require!(self, first_duplicate(entries.iter()).is_none(), "Duplicate entry in InnerClasses attribute");
        Ok(attribute.is_consumed())
    }

    fn check_bootstrap_methods(&self, attribute: &mut Attribute) -> Checked {
        require!(self, attribute.length >= 2, "Invalid BootstrapMethods attribute length {}", attribute.length);
        let count = attribute.input.u16()?;
        require!(self, u32::from(count) >= self.bootstrap_methods_needed, "Short length on BootstrapMethods");
        for _ in 0..count {
            let [method, argument_count] = attribute.input.row()?;
            require!(
                self,
                attribute.has_room_for(2 * u32::from(argument_count)),
                "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value"
            );
            require!(self, self.is(method, METHOD_HANDLE), "bootstrap_method_index {method} has bad constant type");
            for _ in 0..argument_count {
                let argument = attribute.input.u16()?;
                let is_loadable = matches!(self.tag(argument), INTEGER..=STRING | METHOD_HANDLE..=DYNAMIC);
                require!(self, is_loadable, "argument_index {argument} has bad constant type");
            }
        }
        require!(self, attribute.is_consumed(), "Bad length on BootstrapMethods");
        Ok(())
    }

    fn check_record(&mut self, attribute: &mut Attribute<'a>) -> Checked {
        for _ in 0..attribute.input.u16()? {
            let [name, descriptor] = attribute.input.row()?;
            require!(self, self.is(name, UTF8), "Invalid constant pool index {name} for name in Record attribute");
            self.check_field_name(name)?;
            let is_text = self.is(descriptor, UTF8);
            require!(self, is_text, "Invalid constant pool index {descriptor} for descriptor in Record attribute");
            self.check_field_descriptor(name, descriptor)?;
            self.attributes(&mut attribute.input, Owner::RecordComponent, |_, _| Ok(()))?;
        }
        require!(self, attribute.is_consumed(), "Record attribute has wrong length");
        Ok(())
    }
}
