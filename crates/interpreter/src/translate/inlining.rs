//! Translating a callee's bytecode in the place of its call.
//!
//! The callee's local variables are positions on the caller's operand stack, starting with the arguments where they
//! already are. So constants and what is known about values flow into it, and nothing is copied.
//! A virtual call is inlined behind a test of the receiver's class, and made as usual where that fails.

use std::ops::ControlFlow::Continue;

use method_area::{Annotation, ClassRef, InlinedCall, MethodRef};
use parser::bytecode::{Instruction, Kind};

use super::assembler::Label;
use super::blocks::{State, decode};
use super::emit::{Accumulator, Risk};
use super::stack::{Known, Operand, Popped, Value, kind_of};
use super::{Flow, Scope, Translator};
use crate::instructions::branches::{self, Test};
use crate::instructions::calls::Callee;
use crate::instructions::{Input, Op, objects};
use crate::linking::{Link, Part};

/// The most bytecode and the deepest nesting that is inlined: usually, and for methods that ask for it.
const USUAL: (usize, usize) = (70, 5);
const FORCED: (usize, usize) = (300, 16);
/// Nothing is inlined into code that has this many words.
const FULL: usize = 6000;

#[derive(Clone, Copy)]
pub struct Guard {
    pub class: ClassRef,
    pub resolved: MethodRef,
    pub selected: MethodRef,
    pub interface_check: Option<Link>,
}

/// Where an inlined method's returns lead.
#[derive(Clone, Copy)]
pub struct Exit {
    end: Label,
    /// If all that the caller does with the result is to branch on it: the test against 0, and where that leads.
    branch: Option<(Test, Label)>,
    is_guarded: bool,
    /// How many returns have jumped to a label so far.
    jumps: u32,
    /// After the last of those.
    accumulator: Accumulator,
    /// Whether the only return has just carried on into the caller.
    has_carried_on: bool,
}

/// The call for when a guard fails. It is emitted after all else, out of the usual path.
pub struct GuardFailure {
    label: Label,
    callee: Callee,
    interface_check: Option<Link>,
    state: State,
    site: (u16, u32),
    count: usize,
    result: u8,
    exit: Exit,
}

impl Translator<'_> {
    pub(super) fn is_worth_inlining(&self, callee: MethodRef, count: usize) -> bool {
        if self.plan.generation == 0 || self.assembler.length() > FULL {
            return false;
        }
        // A method that has never run is not hot.
        let Some(code) = callee.first_code.get().filter(|code| code.is_inlinable).and(callee.bytecode()) else {
            return false;
        };
        let parameters = usize::from(!callee.is_static()) + parser::descriptor::parameters(callee.descriptor()).count();
        let (size, depth) = if callee.has(Annotation::ForceInline) { FORCED } else { USUAL };
        let outer = |&scope: &u16| Some(self.inlined_calls[usize::from(scope.checked_sub(1)?)].caller_scope);
        let scopes = || std::iter::successors(Some(self.scope.id), outer).take_while(|&scope| scope != 0);
        let methods = scopes().map(|scope| self.inlined_calls[usize::from(scope - 1)].method);
        code.bytecode.len() <= size
            && code.max_locals <= 64
            && parameters == count
            && scopes().count() < FORCED.1
            && methods.clone().filter(|method| !method.has(Annotation::ForceInline)).count() < depth
            && !methods.clone().any(|method| method == callee && !callee.has(Annotation::ForceInline))
    }

    pub(super) fn inline(
        &mut self,
        callee: MethodRef,
        has_receiver: bool,
        count: usize,
        result: u8,
        guard: Option<Guard>,
    ) -> Flow {
        let base = if count == 0 { self.stack.len() } else { self.position(count - 1) };
        let fused = match self.peek_instruction() {
            Some((Instruction::If(condition, target), next))
                if result == b'Z' && target > next && self.give_up_loop_test() =>
            {
                self.settle_below(base);
                Some((Test::of_ints(condition), target, next))
            }
            _ => None,
        };
        // An argument must not change with another that it is a copy of.
        for position in base..self.stack.len() {
            if self.stack[position].register().is_some_and(|register| self.registers.is_home_from(register, base)) {
                self.settle(position);
            }
        }
        let (end, branch) = (self.assembler.label(), fused.map(|(test, ..)| (test, self.assembler.label())));
        let (jumps, accumulator, has_carried_on) = Default::default();
        let exit = Exit { end, branch, is_guarded: guard.is_some(), jumps, accumulator, has_carried_on };
        let failure = has_receiver.then(|| self.check_receiver(callee, base, guard)).flatten();

        let (caller_bci, caller_scope) = (self.scope.bci as u16, self.scope.id);
        self.inlined_calls.push(InlinedCall { method: callee, caller_bci, caller_scope });
        let (id, code) = (self.inlined_calls.len() as u16, callee.bytecode().expect("it is worth inlining"));
        self.stack.resize(base + usize::from(code.max_locals), Value::NONE);
        let inner = Scope { id, base, exit: Some(exit), ..Scope::new(callee, code, &mut self.assembler) };
        let caller = std::mem::replace(&mut self.scope, inner);
        self.translate_blocks()?;
        let exit = std::mem::replace(&mut self.scope, caller).exit.expect("the scope was inlined");

        if let Some(((label, state), guard)) = failure.zip(guard) {
            let site = (self.scope.id, self.scope.bci);
            let (callee, interface_check) = (Callee::Virtual(guard.resolved, None), guard.interface_check);
            self.guard_failures.push(GuardFailure { label, callee, interface_check, state, site, count, result, exit });
        }
        if exit.has_carried_on {
            return Ok(Continue(()));
        }
        self.stack.truncate(base);
        if let Some(((_, target, next), (_, taken))) = fused.zip(branch) {
            self.bind(taken);
            (self.scope.bci, self.scope.next) = (self.scope.next, next);
            let label = self.edge_to(target)?;
            self.assembler.jump(label);
            self.bind(end);
            return Ok(Continue(()));
        }
        self.bind(end);
        if let Some(kind) = kind_of(result) {
            let operand = Operand::Register(self.registers.home(base));
            self.push(Value { kind: Some(kind), operand, known: Known::Fits(result) });
            self.accumulator = exit.result_in_accumulator();
        }
        Ok(Continue(()))
    }

    /// Returns where a guard leads if it fails, and in what state.
    fn check_receiver(&mut self, callee: MethodRef, position: usize, guard: Option<Guard>) -> Option<(Label, State)> {
        if guard.is_none() && self.stack[position].is_not_null() {
            return None;
        }
        if self.stack[position].register().is_none() {
            self.settle(position);
        }
        let receiver = Popped { value: self.stack[position], position };
        let Some(guard) = guard else {
            self.stack[position].known = Known::NotNull;
            if self.starts_by_reading_field(callee) {
                self.null_check_site = Some((self.scope.id, self.scope.bci as u16));
            } else {
                let op = objects::check_not_null(self.input(receiver));
                self.emit(op, Risk::Throws);
            }
            return None;
        };
        let (label, state) = (self.assembler.label(), self.state());
        let op = branches::unless_class_is(self.input(receiver), guard.class);
        let start = self.emit(op, Risk::None);
        self.assembler.refer_to(label, start);
        self.accumulator.producer = None;
        self.stack[position].known = Known::Exactly(guard.class);
        Some((label, state))
    }

    /// If so, that read can stand for the call's null check.
    fn starts_by_reading_field(&self, callee: MethodRef) -> bool {
        let code = callee.bytecode().expect("it is worth inlining").bytecode;
        let (Instruction::Load(Kind::Reference, 0), next) = decode(code, 0) else { return false };
        let (Instruction::GetField(index), _) = decode(code, next) else { return false };
        let resolver = class_loader::Resolver { class: callee.class, ..self.quiet_resolver() };
        resolver.field(index).is_ok_and(|field| !field.is_static())
    }

    pub(super) fn store_inlined(&mut self, index: u16, mut value: Value) {
        let position = self.scope.base + usize::from(index);
        let slots = value.kind.map_or(1, Kind::slots);
        // The value has left the stack, but its register must not be overwritten before it is read.
        self.stack[position..position + slots].fill(Value::NONE);
        let home = self.registers.home(position);
        if value.register() != Some(home) {
            self.vacate(home);
        }
        if slots == 2 {
            let upper = self.registers.home(position + 1);
            self.vacate(upper);
        }
        if value.register().is_some() {
            if !self.share_with_variable(value, home, self.scope.base + usize::from(self.scope.code.max_locals)) {
                self.move_to(home, value);
            }
            value.operand = Operand::Register(home);
        }
        self.stack[position] = value;
    }

    pub(super) fn leave_inlined(&mut self, kind: Option<Kind>) {
        let result = kind.map(|_| self.pop());
        self.stack.truncate(self.scope.base);
        let mut exit = self.scope.exit.expect("the scope is inlined");
        if exit.jumps == 0 && !exit.is_guarded && self.scope.waiting.is_empty() {
            exit.has_carried_on = true;
            result.into_iter().for_each(|result| self.push_result(result.value));
        } else {
            let home = self.registers.home(self.scope.base);
            self.jump_to_exit(&exit, result, home);
            exit.jumps += 1;
            exit.accumulator = Some(self.accumulator).filter(|it| it.mirrors == Some(home)).unwrap_or_default();
        }
        self.scope.exit = Some(exit);
    }

    fn jump_to_exit(&mut self, exit: &Exit, result: Option<Popped>, target: crate::machine::Register) {
        match (result, exit.branch) {
            (Some(result), Some((test, taken))) if let Some(bits) = result.value.constant() => {
                return self.assembler.jump(if test.holds((bits as i32).signum() as i8) { taken } else { exit.end });
            }
            (Some(result), Some((test, taken))) => {
                let zero = Popped { value: Value::new(Kind::Int, Operand::Constant(0)), ..result };
                self.branch_to(taken, test, [result, zero]);
            }
            (Some(result), None) => self.move_to(target, result.value),
            (None, _) => {}
        }
        self.assembler.jump(exit.end);
    }

    /// Emits an instruction that stands for a call on two values, and that branches to the call where it cannot.
    pub(super) fn attempt(&mut self, callee: Callee, result: u8, op: fn(Input, Input) -> Op) {
        let [a, b] = self.take();
        let (label, end, site) = (self.assembler.label(), self.assembler.label(), (self.scope.id, self.scope.bci));
        let mut state = self.state();
        state.stack.extend([a.value, b.value]);
        self.accumulator.producer = None;
        let op = op(self.input(a), self.second_input(b));
        let start = self.produce(op, Risk::None, Kind::Int, Known::Fits(result));
        self.assembler.refer_to(label, start);
        self.assembler.bind(end);
        let exit = Exit {
            end,
            branch: None,
            is_guarded: true,
            jumps: 1,
            accumulator: self.accumulator,
            has_carried_on: false,
        };
        self.guard_failures.push(GuardFailure {
            label,
            callee,
            interface_check: None,
            state,
            site,
            count: 2,
            result,
            exit,
        });
    }

    pub(super) fn translate_guard_failures(&mut self) {
        for GuardFailure { label, callee, interface_check, state, site, count, result, exit } in
            std::mem::take(&mut self.guard_failures)
        {
            self.restore(state);
            self.bind(label);
            (self.scope.id, self.scope.bci) = site;
            let base = self.position(count - 1);
            if interface_check.is_some() {
                self.require_class(interface_check, Part::Prelude, base);
            }
            self.emit_call(Some(Link::Call(callee)), count, result);
            // The result goes wherever the inlined code's has been sent since.
            let sent =
                exit.result_in_accumulator().producer.map(|producer| self.assembler.register_at(producer.result));
            let (result, target) = (kind_of(result).map(|_| self.pop()), sent.unwrap_or(self.registers.home(base)));
            self.jump_to_exit(&exit, result, target);
        }
    }
}

impl Exit {
    /// A call, where a guard has failed, leaves its result in the accumulator too.
    fn result_in_accumulator(&self) -> Accumulator {
        if self.jumps == 1 && self.branch.is_none() { self.accumulator } else { Accumulator::default() }
    }
}
