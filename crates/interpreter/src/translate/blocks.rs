//! The places where control flow meets, and what the translator assumes at each.
//!
//! Blocks are translated once, lowest first. The reference locals that the collector is shown in a block are those
//! that all ways into it so far have assigned. Inside loops and `try` ranges that set only grows, so a way in that is
//! found later has them too. Where that fails the method is translated again, [cautiously](Translator::is_cautious).

use parser::bytecode::{self, Instruction};

use super::assembler::{Assembler, Label};
use super::registers::RegisterSet;
use super::stack::{Known, Value};
use super::subroutines::ReturnAddresses;
use super::{Translator, Unsupported};

pub struct Block {
    pub bci: u32,
    pub label: Label,
    pub is_loop_header: bool,
    /// Whether it is inside a loop or a `try` range.
    pub keeps_references: bool,
    /// None until something leads here.
    pub state: Option<State>,
    pub is_translated: bool,
    /// For a loop that starts with its test: the test's branch, and the label after it.
    pub test: Option<(u32, Label)>,
}

#[derive(Clone)]
pub struct State {
    pub stack: Vec<Value>,
    pub references: RegisterSet,
    pub return_addresses: ReturnAddresses,
}

/// What one pass over a method's bytecode shows.
#[derive(Default)]
pub struct Outline {
    pub blocks: Vec<Block>,
    /// A bit for each of the first 64 local variables that is ever written.
    pub written_locals: u64,
    pub has_loops: bool,
    pub has_subroutines: bool,
    pub has_monitors: bool,
}

#[inline]
pub fn decode(code: &'static [u8], bci: u32) -> (Instruction<'static>, u32) {
    let (instruction, next) = bytecode::decode(code, bci as usize).expect("the method was verified");
    (instruction, next as u32)
}

pub fn instructions(code: &'static [u8]) -> impl Iterator<Item = (u32, Instruction<'static>, u32)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let bci = Some(next).filter(|&bci| (bci as usize) < code.len())?;
        let instruction;
        (instruction, next) = decode(code, bci);
        Some((bci, instruction, next))
    })
}

impl Outline {
    pub fn of(code: &parser::Code<'static>, assembler: &mut Assembler) -> Self {
        use Instruction::*;
        let mut outline = Outline::default();
        // Where a block starts, whether a loop does, and the end of that loop or of a `try` range.
        let mut starts = Vec::with_capacity(4 + code.bytecode.len() / 8);
        starts.push((0, false, 0));
        for (bci, instruction, next) in instructions(code.bytecode) {
            let mut edge = |target: u32| starts.push((target, target <= bci, if target <= bci { next } else { 0 }));
            match instruction {
                If(_, to) | IfCompare(_, to) | IfSame(_, to) | IfNull(_, to) | Goto(to) => edge(to),
                Switch(switch) => switch.cases().map(|(_, to)| to).chain([switch.default]).for_each(edge),
                Jsr(to) => {
                    outline.has_subroutines = true;
                    [to, next].into_iter().for_each(edge);
                }
                MonitorEnter | MonitorExit => outline.has_monitors = true,
                Store(kind, index) if index < 64 => outline.written_locals |= (2 * kind.slots() as u64 - 1) << index,
                Iinc(index, _) if index < 64 => outline.written_locals |= 1 << index,
                _ => {}
            }
        }
        for handler in code.handlers() {
            let [start, end, entry] = [handler.start, handler.end, handler.handler].map(u32::from);
            starts.extend([(start, false, end), (end, false, 0), (entry, false, 0)]);
        }
        starts.sort_unstable();
        let mut kept_until = 0;
        for same in starts.chunk_by(|a, b| a.0 == b.0) {
            let (bci, is_loop_header, _) = same[same.len() - 1];
            kept_until = same.iter().fold(kept_until, |until, start| until.max(start.2));
            outline.has_loops |= is_loop_header;
            let (label, keeps_references) = (assembler.label(), bci < kept_until);
            let (state, is_translated, test) = Default::default();
            outline.blocks.push(Block { bci, label, is_loop_header, keeps_references, state, is_translated, test });
        }
        outline
    }

    pub fn index_of(&self, bci: u32) -> Option<usize> {
        self.blocks.binary_search_by_key(&bci, |block| block.bci).ok()
    }
}

impl Translator<'_> {
    pub(super) fn state(&self) -> State {
        let (references, return_addresses) = (self.references.clone(), self.return_addresses.clone());
        State { stack: self.stack.clone(), references, return_addresses }
    }

    pub(super) fn restore(&mut self, state: State) {
        State { stack: self.stack, references: self.references, return_addresses: self.return_addresses } = state;
        self.accumulator = Default::default();
    }

    /// Adds the present state, whose stack is settled, as a way into the block at `bci`.
    pub(super) fn edge_to(&mut self, bci: u32) -> Result<Label, Unsupported> {
        self.merge(bci, self.state())
    }

    pub(super) fn merge(&mut self, bci: u32, mut incoming: State) -> Result<Label, Unsupported> {
        let is_inlined = self.scope.is_inlined();
        let index = self.scope.outline.index_of(bci).ok_or(Unsupported)?;
        let block = &mut self.scope.outline.blocks[index];
        // All ways into a block of an inlined method come before it, so what they agree on holds.
        for value in incoming.stack.iter_mut().filter(|it| !is_inlined && !matches!(it.known, Known::ReturnAddress(_)))
        {
            value.known = Known::Nothing;
        }
        match &mut block.state {
            None => {
                block.state = Some(incoming);
                self.scope.waiting.push(std::cmp::Reverse(index));
            }
            Some(state) if state.stack.len() != incoming.stack.len() => return Err(Unsupported),
            Some(state) if block.is_translated => {
                let agrees = |(assumed, found): (&Value, &Value)| assumed.kind.is_none() || assumed == found;
                if !state.references.is_subset_of(&incoming.references)
                    || !state.stack.iter().zip(&incoming.stack).all(agrees)
                {
                    return Err(Unsupported);
                }
            }
            Some(state) => {
                state.references.intersect(&incoming.references);
                for (value, other) in state.stack.iter_mut().zip(incoming.stack).filter(|(a, b)| **a != *b) {
                    *value =
                        if value.kind == other.kind { Value { known: Known::Nothing, ..other } } else { Value::NONE };
                }
            }
        }
        Ok(block.label)
    }

    /// Translates the current scope's bytecode.
    pub(super) fn translate_blocks(&mut self) -> Result<(), Unsupported> {
        // The first block of an inlined method just carries on from its caller.
        if self.scope.is_inlined() {
            self.translate_from(0)?;
        } else {
            let first = self.edge_to(0)?;
            self.assembler.jump(first);
        }
        while let Some(std::cmp::Reverse(index)) = self.scope.waiting.pop() {
            let block = &mut self.scope.outline.blocks[index];
            block.is_translated = true;
            let (bci, label, state) = (block.bci, block.label, block.state.clone().expect("something leads here"));
            self.restore(state);
            self.assembler.bind(label);
            self.scope.bci = bci;
            if !self.scope.is_inlined() {
                self.lead_to_handlers(bci)?;
                self.start_block(index);
            }
            self.translate_from(index)?;
        }
        Ok(())
    }

    fn lead_to_handlers(&mut self, bci: u32) -> Result<(), Unsupported> {
        for handler in self.scope.code.handlers().filter(|it| (it.start.into()..it.end.into()).contains(&bci)) {
            let exception = super::stack::Operand::Register(self.registers.home(0));
            let stack = vec![Value::new(bytecode::Kind::Reference, exception)];
            self.merge(handler.handler.into(), State { stack, ..self.state() })?;
        }
        Ok(())
    }

    pub(super) fn translate_from(&mut self, index: usize) -> Result<(), Unsupported> {
        let blocks = &self.scope.outline.blocks;
        self.scope.block = index;
        self.scope.next = blocks[index].bci;
        let end = blocks.get(index + 1).map_or(u32::MAX, |block| block.bci);
        while self.scope.next != end {
            let instruction;
            self.scope.bci = self.scope.next;
            (instruction, self.scope.next) = decode(self.scope.code.bytecode, self.scope.bci);
            if self.translate_instruction(instruction)?.is_break() {
                return Ok(());
            }
        }
        self.go_to(end)
    }

    /// The next instruction and where it ends, if nothing else leads to it.
    pub(super) fn peek_instruction(&self) -> Option<(Instruction<'static>, u32)> {
        let scope = &self.scope;
        let starts_block = scope.outline.blocks.get(scope.block + 1).is_some_and(|block| block.bci == scope.next);
        (!starts_block).then(|| decode(scope.code.bytecode, scope.next))
    }
}
