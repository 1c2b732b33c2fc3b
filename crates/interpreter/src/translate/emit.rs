//! Emitting instructions: choosing their operands, following what the accumulator holds, and recording sites.

use method_area::Site;
use parser::bytecode::Kind;
use smallvec::SmallVec;

use super::Translator;
use super::stack::{Known, Operand, Popped, Value, kind_of};
use crate::instructions::{Input, Op, arithmetic};
use crate::machine::{Handler, Register, SITE};
use crate::number;

/// What an instruction may do besides its work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Risk {
    None,
    /// The operand stack is dead by the time that the collector could run.
    Throws,
    Collects,
}

/// The instruction that computed what the accumulator holds, while nothing has needed that from its register.
#[derive(Clone, Copy)]
pub struct Producer {
    pub start: usize,
    pub end: usize,
    /// Where its result register is, in halves of words.
    pub result: usize,
    pub unstored: Option<Handler>,
}

#[derive(Clone, Copy, Default)]
pub struct Accumulator {
    /// The register that has the same value.
    pub mirrors: Option<Register>,
    pub producer: Option<Producer>,
}

/// The operands that have been chosen for the next instruction.
#[derive(Default)]
pub struct Reads {
    accumulator: bool,
    references: SmallVec<[Register; 8]>,
}

impl Translator<'_> {
    pub(super) fn needs_in_memory(&mut self, register: Register) {
        if self.accumulator.mirrors == Some(register) {
            self.accumulator.producer = None;
        }
    }

    pub(super) fn register(&mut self, popped: Popped) -> Register {
        let register = popped.value.register().or_else(|| self.put_home(popped).register()).expect("a value");
        self.needs_in_memory(register);
        if popped.value.is_reference() {
            self.reads.references.push(register);
        }
        register
    }

    /// As a first operand.
    #[inline]
    pub(super) fn input(&mut self, popped: Popped) -> Input {
        if popped.value.register().is_some_and(|register| self.accumulator.mirrors == Some(register)) {
            self.reads.accumulator = true;
            return Input::Accumulator;
        }
        Input::Register(self.register(popped))
    }

    fn immediate(value: Value) -> Option<i32> {
        number::immediate(value.kind?, value.constant()?)
    }

    pub(super) fn second_input(&mut self, popped: Popped) -> Input {
        Self::immediate(popped.value).map_or_else(|| self.input(popped), Input::Immediate)
    }

    pub(super) fn third_input(&mut self, popped: Popped) -> Input {
        let small = Self::immediate(popped.value).filter(|&immediate| i16::try_from(immediate).is_ok());
        small.map_or_else(|| self.input(popped), Input::Immediate)
    }

    /// Whether `a` rather than `b` should be the first of two operands, given the choice. Only the second can be an
    /// immediate, and keeping the accumulator first makes for fewer forms to fuse.
    pub(super) fn belongs_first(&self, a: Popped, b: Popped) -> bool {
        b.value.constant().is_some() || a.value.register().is_some_and(|it| self.accumulator.mirrors == Some(it))
    }

    pub(super) fn is_on_stack(&self, register: Register) -> bool {
        self.stack.iter().any(|value| value.register() == Some(register))
    }

    /// Drops the store of the accumulator's value, if its last use is to read it from there.
    fn elide_store(&mut self) {
        if let Accumulator { mirrors: Some(register), producer: Some(producer) } = self.accumulator
            && let Some(unstored) = producer.unstored
            && !self.is_on_stack(register)
        {
            self.assembler.set_handler(producer.start, unstored);
            self.accumulator = Accumulator::default();
        }
    }

    /// Gets a value that has left the stack from `source` to `target`, if the accumulator still has it.
    pub(super) fn forward(&mut self, source: Register, target: Register) -> bool {
        if self.accumulator.mirrors != Some(source) {
            return false;
        }
        match self.accumulator.producer {
            Some(producer) if producer.end == self.assembler.length() && !self.is_on_stack(source) => {
                self.assembler.set_register_at(producer.result, target);
            }
            _ => {
                self.elide_store();
                self.emit_copy(target, arithmetic::copy(Input::Accumulator));
                self.accumulator.producer = None;
            }
        }
        self.accumulator.mirrors = Some(target);
        true
    }

    /// Has a value that is stored in a variable, and is on the stack above `position` too, computed in the variable.
    pub(super) fn share_with_variable(&mut self, value: Value, variable: Register, position: usize) -> bool {
        let Some((source, producer)) = self.accumulator.mirrors.zip(self.accumulator.producer) else { return false };
        let is_temporary = value.register() == Some(source) && self.registers.is_home_from(source, position);
        if !is_temporary || producer.end != self.assembler.length() || !self.is_on_stack(source) {
            return false;
        }
        self.assembler.set_register_at(producer.result, variable);
        self.accumulator = Accumulator { mirrors: Some(variable), producer: None };
        let copies = self.stack.iter_mut().filter(|copy| copy.register() == Some(source));
        copies.for_each(|copy| copy.operand = Operand::Register(variable));
        true
    }

    /// Emits an instruction that writes `target` and leaves the accumulator alone. It may come between the choice of
    /// another's operands and that instruction.
    pub(super) fn emit_copy(&mut self, target: Register, mut op: Op) {
        op.halves[0] = target;
        self.assembler.emit(&op);
        if self.accumulator.mirrors == Some(target) {
            self.accumulator = Accumulator::default();
        }
    }

    /// Emits an instruction without a result, and returns where it starts.
    #[inline]
    pub(super) fn emit(&mut self, op: Op, risk: Risk) -> usize {
        if std::mem::take(&mut self.reads.accumulator) {
            self.elide_store();
        }
        let start = self.assembler.emit(&op);
        if risk != Risk::None {
            self.record_site(4 * start + SITE, risk);
        }
        if risk == Risk::Collects {
            self.accumulator = Accumulator::default();
        }
        self.reads.references.clear();
        start
    }

    pub(super) fn emit_into(&mut self, target: Register, op: Op) {
        self.emit_result(target, op, Risk::None);
    }

    #[inline]
    pub(super) fn emit_result(&mut self, target: Register, mut op: Op, risk: Risk) -> usize {
        op.halves[0] = target;
        let start = self.emit(op, risk);
        let producer = Producer { start, end: self.assembler.length(), result: 2 * start + 2, unstored: op.unstored };
        self.accumulator = Accumulator { mirrors: Some(target), producer: Some(producer) };
        start
    }

    /// Emits an instruction, and pushes its result.
    #[inline]
    pub(super) fn produce(&mut self, op: Op, risk: Risk, kind: Kind, known: Known) -> usize {
        let home = self.registers.home(self.stack.len());
        let start = self.emit_result(home, op, risk);
        self.push(Value { kind: Some(kind), operand: Operand::Register(home), known });
        start
    }

    /// As [`Translator::produce`], for a result whose descriptor starts with `letter`.
    pub(super) fn produce_typed(&mut self, op: Op, risk: Risk, letter: u8) {
        self.produce(op, risk, kind_of(letter).expect("a result"), Known::Fits(letter));
    }

    /// Emits an instruction from which nothing runs on.
    pub(super) fn emit_last(&mut self, op: Op, risk: Risk) -> usize {
        let start = self.emit(op, risk);
        self.assembler.end();
        start
    }

    /// Records the bytecode index and the references for the instruction around a byte offset.
    pub(super) fn record_site(&mut self, offset: usize, risk: Risk) {
        let mut references = self.references.clone();
        if risk == Risk::Collects {
            let on_stack = self.stack.iter().filter(|value| value.is_reference()).filter_map(|value| value.register());
            on_stack.chain(self.reads.references.iter().copied()).for_each(|register| references.insert(register));
        }
        let (scope, bci) = self.null_check_site.take().unwrap_or((self.scope.id, self.scope.bci as u16));
        let references = Site::pack(references.words(), &mut self.wide_maps);
        if self.sites.last().is_none_or(|last| (last.scope, last.bci, last.references) != (scope, bci, references)) {
            self.sites.push(Site { offset: offset as u32, bci, scope, references });
        }
    }
}
