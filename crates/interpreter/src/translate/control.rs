//! Translating jumps, branches, switches and loops.
//!
//! Every edge that leads backwards polls. A hot loop that starts with its test gets a copy of the test at its end, so
//! that a round takes one branch rather than two.

use std::ops::ControlFlow::{Break, Continue};

use parser::bytecode::{Condition, Instruction, Kind, Switch};

use super::assembler::Label;
use super::blocks::decode;
use super::emit::Risk;
use super::stack::{Operand, Popped};
use super::{Flow, Translator, Unsupported};
use crate::instructions::Input;
use crate::instructions::branches::{self, Test};
use crate::machine::Register;

/// The most bytecode that a loop's test may have to be copied.
const LONGEST_LOOP_TEST: u32 = 24;

/// An `iinc`, which may turn out to end a loop.
#[derive(Clone, Copy)]
pub struct Increment {
    pub end: usize,
    pub counter: Register,
    pub step: i16,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LoopTest {
    #[default]
    None,
    /// No branch has come yet in the current block, which heads a loop.
    Expected,
    /// The test is being copied: the bytecode index of its branch, and the loop's body.
    Copying(u32, Label),
}

impl Translator<'_> {
    pub(super) fn start_block(&mut self, index: usize) {
        let block = &self.scope.outline.blocks[index];
        (self.loop_test, self.increment) = (LoopTest::None, None);
        // A frame can move to other code only with an empty stack, and without return addresses in its locals.
        if block.is_loop_header
            && self.stack.is_empty()
            && !self.scope.outline.has_subroutines
            && crate::settings().optimize
        {
            let bci = block.bci as u16;
            let counts = self.plan.counted_loops.as_ref().is_none_or(|loops| loops.contains(&bci));
            self.loop_headers.push((block.label, bci, counts));
            if counts {
                self.emit(branches::count_round(), Risk::Collects);
            } else {
                self.loop_test = LoopTest::Expected;
            }
        }
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.assembler.bind(label);
        (self.accumulator, self.increment) = Default::default();
    }

    pub(super) fn go_to(&mut self, target: u32) -> Result<(), Unsupported> {
        let is_backward = target <= self.scope.bci;
        if let (Instruction::Return(kind), _) = decode(self.scope.code.bytecode, target)
            && self.scope.code.handlers().len() == 0
        {
            self.scope.bci = target;
            return self.leave(kind);
        }
        self.settle_below(self.stack.len());
        let label = self.edge_to(target)?;
        let index = self.scope.outline.index_of(target).ok_or(Unsupported)?;
        match self.scope.outline.blocks[index].test {
            _ if !is_backward => self.assembler.jump(label),
            Some((branch, body)) if !matches!(self.loop_test, LoopTest::Copying(..)) => {
                self.loop_test = LoopTest::Copying(branch, body);
                self.translate_from(index)?;
            }
            _ => {
                let start = self.emit_last(branches::jump_back(), Risk::Collects);
                self.assembler.refer_to(label, start);
            }
        }
        Ok(())
    }

    /// What a test of the top two values gives, if that is known now.
    fn outcome(&self, test: Test) -> Option<bool> {
        let (a, b) = (self.peek(1), self.peek(0));
        let order = match (a.operand, b.operand, test.kind) {
            (Operand::Constant(a), Operand::Constant(b), Kind::Int) => (a as i32).cmp(&(b as i32)) as i8,
            (Operand::Constant(a), Operand::Constant(b), Kind::Long) => (a as i64).cmp(&(b as i64)) as i8,
            (Operand::Object(a), Operand::Object(b), _) => (a != b).into(),
            (_, Operand::Constant(0), Kind::Int) if a.is_not_null() => 1,
            _ => return None,
        };
        Some(test.holds(order))
    }

    /// Branches on the top two values.
    pub(super) fn branch(&mut self, test: Test, target: u32) -> Flow {
        let is_root = !self.scope.is_inlined();
        if let LoopTest::Copying(bci, body) = self.loop_test
            && is_root
            && bci == self.scope.bci
        {
            self.branch_back(test.negated(), |_| Ok(body))?;
            return self.go_to(target).map(Break);
        }
        if let Some(is_taken) = self.outcome(test) {
            self.stack.truncate(self.position(1));
            return if is_taken { self.go_to(target).map(Break) } else { Ok(Continue(())) };
        }
        if target <= self.scope.bci {
            self.branch_back(test, |this| this.edge_to(target))?;
        } else {
            self.settle_below(self.position(1));
            let operands = self.take();
            let label = self.edge_to(target)?;
            self.branch_to(label, test, operands);
        }
        if is_root && self.loop_test == LoopTest::Expected {
            self.loop_test = LoopTest::None;
            let (bci, block) = (self.scope.bci, self.scope.block);
            if self.stack.is_empty() && target > bci && bci - self.scope.outline.blocks[block].bci <= LONGEST_LOOP_TEST
            {
                let body = self.assembler.label();
                self.scope.outline.blocks[block].test = Some((bci, body));
                self.bind(body);
            }
        }
        Ok(Continue(()))
    }

    pub(super) fn branch_to(&mut self, label: Label, test: Test, [a, b]: [Popped; 2]) {
        let (test, a, b) = if self.belongs_first(b, a) { (test.mirrored(), b, a) } else { (test, a, b) };
        let (a, b) = (self.input(a), self.second_input(b));
        let start = self.emit(branches::branch(test, a, b), Risk::None);
        self.assembler.refer_to(label, start);
        self.assembler.may_invert(branches::branch(test.negated(), a, b).handler);
        self.accumulator.producer = None;
    }

    fn branch_back(
        &mut self,
        test: Test,
        edge: impl FnOnce(&mut Self) -> Result<Label, Unsupported>,
    ) -> Result<(), Unsupported> {
        self.settle_below(self.position(1));
        if test.kind != Kind::Int {
            self.emit(branches::poll(), Risk::Collects);
        }
        let [a, b] = self.take();
        let label = edge(self)?;
        if test.kind != Kind::Int {
            self.branch_to(label, test, [a, b]);
            return Ok(());
        }
        if a.value.is_reference() {
            // The poll would not update a reference in the accumulator.
            self.accumulator = Default::default();
        }
        let fusable = |increment: &Increment| {
            let counter = Some(increment.counter);
            increment.end == self.assembler.length() && a.value.register() == counter && b.value.register() != counter
        };
        let op = match self.increment.filter(fusable) {
            Some(Increment { counter, step, .. }) => {
                self.assembler.take_back();
                branches::step_and_branch_back(test.condition, counter, step, self.second_input(b))
            }
            None => branches::branch_back(test.condition, self.input(a), self.second_input(b)),
        };
        let start = self.emit(op, Risk::Collects);
        self.assembler.refer_to(label, start);
        self.increment = None;
        Ok(())
    }

    /// `ifeq` and its kin, and `ifnull`.
    pub(super) fn branch_on_zero(&mut self, kind: Kind, condition: Condition, target: u32) -> Flow {
        self.push_constant(kind, 0);
        self.branch(Test::of_ints(condition), target)
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Result<(), Unsupported> {
        let cases: Vec<(i32, u32)> = switch.cases().collect();
        if cases.is_empty() || self.peek(0).constant().is_some() {
            let key = self.pop().value.constant();
            let taken = cases.iter().find(|case| Some(case.0) == key.map(|key| key as i32));
            return self.go_to(taken.map_or(switch.default, |case| case.1));
        }
        if cases.iter().map(|case| case.1).chain([switch.default]).any(|target| target <= self.scope.bci) {
            self.emit(branches::poll(), Risk::Collects);
        }
        self.settle_below(self.position(0));
        let [key] = self.take();
        let key: Input = self.input(key);
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        let span = high.abs_diff(low) as usize + 1;
        let mut targets;
        let start = if span <= 3 * cases.len() + 16 {
            targets = vec![switch.default; span];
            cases.iter().for_each(|&(key, target)| targets[key.abs_diff(low) as usize] = target);
            self.emit_last(branches::table_switch(key, low, span), Risk::None)
        } else {
            targets = cases.iter().map(|case| case.1).collect();
            let start = self.emit_last(branches::lookup_switch(key, cases.len()), Risk::None);
            cases.iter().for_each(|case| self.assembler.push(case.0 as u32));
            start
        };
        for target in targets.into_iter().chain([switch.default]) {
            let label = self.edge_to(target)?;
            self.assembler.push(0);
            self.assembler.refer_to(label, start);
        }
        Ok(())
    }
}
