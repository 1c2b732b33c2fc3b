//! `jsr` and `ret`, which only old class files have.
//!
//! A subroutine is translated once. Its return address is a number, the place of register code, so the collector never
//! sees it. The translator follows which subroutine each address belongs to, only to know where a `ret` can lead.

use parser::bytecode::Kind;

use super::blocks::State;
use super::emit::Risk;
use super::stack::{Known, Value};
use super::{Translator, Unsupported};
use crate::instructions::{Input, branches};

/// Local variables, each with the start of the subroutine whose return address it has.
pub type ReturnAddresses = Vec<(u16, u32)>;

#[derive(Default)]
pub struct Subroutines {
    /// The subroutine, where it returns to, and the return addresses that the caller had.
    calls: Vec<(u32, u32, ReturnAddresses)>,
    /// The subroutine, and the stack that it returns with.
    returns: Vec<(u32, Vec<Value>)>,
}

impl Translator<'_> {
    pub(super) fn call_subroutine(&mut self, entry: u32) -> Result<(), Unsupported> {
        let (after, return_addresses) = (self.scope.next, self.return_addresses.clone());
        let label = self.scope.outline.blocks[self.scope.outline.index_of(after).ok_or(Unsupported)?].label;
        let start = self.produce(branches::return_address(), Risk::None, Kind::Int, Known::ReturnAddress(entry));
        self.assembler.refer_to(label, start);
        if let Some((_, stack)) = self.subroutines.returns.iter().find(|it| it.0 == entry) {
            self.merge(after, State { stack: stack.clone(), ..self.state() })?;
        }
        self.subroutines.calls.push((entry, after, return_addresses));
        self.go_to(entry)
    }

    pub(super) fn note_return_address(&mut self, local: u16, value: Value) -> Result<(), Unsupported> {
        let Known::ReturnAddress(entry) = value.known else { return Err(Unsupported) };
        self.return_addresses.retain(|it| it.0 != local);
        self.return_addresses.push((local, entry));
        Ok(())
    }

    pub(super) fn return_from_subroutine(&mut self, local: u16) -> Result<(), Unsupported> {
        let &(_, entry) = self.return_addresses.iter().find(|it| it.0 == local).ok_or(Unsupported)?;
        self.settle_below(self.stack.len());
        let address = Input::Register(self.registers.local(local, false));
        self.emit_last(branches::jump_to(address), Risk::Collects);
        let calls: Vec<_> = self.subroutines.calls.iter().filter(|it| it.0 == entry).cloned().collect();
        for (_, after, return_addresses) in calls {
            self.merge(after, State { return_addresses, ..self.state() })?;
        }
        self.subroutines.returns.push((entry, self.stack.clone()));
        Ok(())
    }
}
