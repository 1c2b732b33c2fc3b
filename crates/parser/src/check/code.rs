//! The `Code` attribute and the tables in it (JVMS 4.7.3, 4.7.12 to 4.7.14). The bytecode is left to the verifier.

use super::attributes::{Attribute, Owner};
use super::{Checked, Checker};
use crate::attribute_name::AttributeName::{LineNumberTable, LocalVariableTable, LocalVariableTypeTable};
use crate::constant_pool::tag;
use crate::{FormatError, descriptor};

/// The variables in a method's two tables, each as its range, slot and name packed into one sortable word.
#[derive(Default)]
pub(super) struct Variables {
    plain: Vec<u64>,
    generic: Vec<u64>,
}

impl<'a> Checker<'a> {
    pub(super) fn check_code(&mut self, code: &mut Attribute<'a>, parameter_slots: u16) -> Checked {
        let ([_, max_locals], length) = (code.input.row()?, code.input.u32()?);
        require!(self, (1..=65535).contains(&length), "Invalid method Code length {length}");
        require!(self, parameter_slots <= max_locals, "Arguments can't fit into locals");
        let length = length as u16;
        code.input.take(length.into())?;
        for [start, end, handler, catch_type] in code.input.table()? {
            require!(self, start < end && end <= length, "Illegal exception table range");
            require!(self, handler < length, "Illegal exception table handler");
            let is_class = catch_type == 0 || self.is(catch_type, tag::CLASS);
            require!(self, is_class, "Catch type in exception table has bad constant type");
        }
        self.variables.plain.clear();
        self.variables.generic.clear();
        self.attributes(&mut code.input, Owner::Code, |this, table| match table.name {
            LineNumberTable => this.check_line_numbers(table, length),
            LocalVariableTable | LocalVariableTypeTable => this.check_variables(table, length, max_locals),
            _ => Ok(()),
        })?;
        require!(self, code.is_consumed(), "Code segment has wrong length");
        self.match_variables()
    }

    fn check_line_numbers(&self, table: &mut Attribute, code_length: u16) -> Checked {
        let count = { table.input }.u16()?;
        require!(self, table.length == 2 + 4 * u32::from(count), "LineNumberTable attribute has wrong length");
        require!(self, table.input.table()?.all(|[start, _]| start < code_length), "Invalid pc in LineNumberTable");
        Ok(())
    }

    fn check_variables(&mut self, table: &mut Attribute, code_length: u16, max_locals: u16) -> Checked {
        let (what, count) = (table.name, { table.input }.u16()?);
        require!(self, table.length == 2 + 10 * u32::from(count), "{what:?} has wrong length");
        for [start, length, name, signature, slot] in table.input.table()? {
            require!(self, start < code_length, "Invalid start_pc {start} in {what:?}");
            require!(self, length <= code_length - start, "Invalid length {length} in {what:?}");
            require!(self, self.is(name, tag::UTF8), "Name index {name} in {what:?} has bad constant type");
            require!(
                self,
                self.is(signature, tag::UTF8),
                "Signature index {signature} in {what:?} has bad constant type"
            );
            self.check_field_name(name)?;
            let key = [start, length, slot, name].into_iter().fold(0, |key, part| key << 16 | u64::from(part));
            let slots = if what == LocalVariableTable {
                self.check_field_descriptor(name, signature)?;
                self.variables.plain.push(key);
                descriptor::slots(self.pool.utf8(signature))
            } else {
                self.variables.generic.push(key);
                1
            };
            require!(self, usize::from(slot) + slots <= max_locals.into(), "Invalid index {slot} in {what:?}");
        }
        Ok(())
    }

    /// No variable may be listed twice, and one with a generic type must have a plain one too.
    fn match_variables(&mut self) -> Checked {
        if self.version < 49 || self.variables.plain.is_empty() {
            return Ok(());
        }
        self.variables.plain.sort_unstable();
        self.variables.generic.sort_unstable();
        let Variables { plain, generic } = &self.variables;
        let name = |key: u64| self.text(key as u16);
        if let Some(&key) = generic.iter().find(|key| plain.binary_search(key).is_err()) {
            let entry = self.error(format_args!("LVTT entry for '{}'", name(key)));
            return Err(FormatError::new(entry.message + " does not match any LVT entry"));
        }
        for (what, keys) in [(LocalVariableTable, plain), (LocalVariableTypeTable, generic)] {
            for &[key, next] in keys.array_windows() {
                require!(self, key != next, "Duplicated {what:?} attribute entry '{}'", name(key));
            }
        }
        Ok(())
    }
}
