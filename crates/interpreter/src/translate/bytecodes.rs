//! What each bytecode becomes.

use std::ops::ControlFlow::{Break, Continue};

use method_area::globals;
use parser::bytecode::{Condition, Element, Instruction, Kind, Operator};

use super::control::Increment;
use super::emit::Risk;
use super::stack::{Known, Operand, Value};
use super::{Flow, Translator, Unsupported};
use crate::instructions::branches::Test;
use crate::instructions::{Input, Op, arithmetic, arrays, calls, objects};
use crate::number::Number;

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn translate_instruction(&mut self, instruction: Instruction<'static>) -> Flow {
        use Instruction::*;
        let equality = |is_equal| if is_equal { Condition::Eq } else { Condition::Ne };
        match instruction {
            Nop => {}
            Null => self.push_constant(Kind::Reference, 0),
            Int(value) => self.push_constant(Kind::Int, Number::to_bits(value)),
            Long(value) => self.push_constant(Kind::Long, value as u64),
            Float(value) => self.push_constant(Kind::Float, value.to_bits().into()),
            Double(value) => self.push_constant(Kind::Double, value.to_bits()),
            Load(kind, index) => self.load(kind, index)?,
            Store(kind, index) => self.store(kind, index)?,
            Iinc(index, step) => self.increment(index, step)?,
            Pop(slots) => self.stack.truncate(self.stack.len() - usize::from(slots)),
            Dup { slots, under } => self.duplicate(slots.into(), under.into()),
            Swap => {
                self.duplicate(1, 1);
                self.stack.pop();
            }

            Binary(kind, operator) => self.binary(kind, operator),
            Neg(kind) => self.unary(kind, Known::Nothing, |a| arithmetic::negate(kind, a)),
            Convert(Kind::Int, Kind::Long) if let Some(bits) = self.peek(0).constant() => {
                self.pop();
                self.push_constant(Kind::Long, i64::from(bits as i32) as u64);
            }
            Convert(from, to) => self.unary(to, Known::Nothing, |a| arithmetic::convert(from, to, a)),
            Narrow(to) => self.narrow(to),
            Compare { kind, nan } => match self.peek_instruction() {
                Some((If(condition, target), next)) if kind != Kind::Float => {
                    (self.scope.bci, self.scope.next) = (self.scope.next, next);
                    return self.branch(Test { kind, condition, nan }, target);
                }
                _ => self.combine(Kind::Int, Risk::None, |a, b| arithmetic::compare(kind, nan, a, b)),
            },

            ArrayLength | ArrayLoad(_) if self.fold_array_access(instruction) => {}
            ArrayLength => {
                let [array] = self.take();
                let op = arrays::length(self.input(array));
                self.produce(op, Risk::Throws, Kind::Int, Known::Nothing);
            }
            ArrayLoad(element) => {
                let [array, index] = self.take();
                let op = arrays::load(element, self.input(array), self.second_input(index));
                self.produce_typed(op, Risk::Throws, arrays::letter_of(element));
            }
            ArrayStore(element) => {
                let [array, index, value] = self.take();
                let inputs = [self.input(array), self.second_input(index), self.third_input(value)];
                self.emit(arrays::store(element, self.scope.method.class.is_trusted, inputs), Risk::Throws);
            }
            NewArray(element) => {
                let class = globals().primitive(arrays::letter_of(element)).expect("a primitive type").array_class();
                let [length] = self.take();
                let op = arrays::new_array(class, self.input(length));
                self.produce(op, Risk::Collects, Kind::Reference, Known::Exactly(class));
            }

            If(condition, target) => return self.branch_on_zero(Kind::Int, condition, target),
            IfNull(is_null, target) => return self.branch_on_zero(Kind::Reference, equality(is_null), target),
            IfCompare(condition, target) => return self.branch(Test::of_ints(condition), target),
            IfSame(is_same, target) => return self.branch(Test::of_ints(equality(is_same)), target),
            Goto(target) => return self.go_to(target).map(Break),
            Switch(switch) => return self.switch(switch).map(Break),
            Jsr(entry) => return self.call_subroutine(entry).map(Break),
            Ret(local) => return self.return_from_subroutine(local).map(Break),
            Return(kind) => return self.leave(kind).map(Break),
            Throw => {
                self.consume(Risk::Throws, objects::throw_object);
                self.assembler.end();
                return Ok(Break(()));
            }
            MonitorEnter | MonitorExit => {
                let op = if instruction == MonitorEnter { objects::monitor_enter } else { objects::monitor_exit };
                let is_checked = self.checks_monitors;
                self.consume(Risk::Collects, |object| op(object, is_checked));
            }

            Ldc(index) | Ldc2(index) => self.load_constant(instruction, index),
            GetStatic(index) | GetField(index) => self.get_field(instruction, index),
            PutStatic(index) | PutField(index) => self.put_field(instruction, index),
            New(index) | NewReferenceArray(index) | NewMultiArray(index, _) => self.create(instruction, index),
            CheckCast(index) | InstanceOf(index) => self.test_class(instruction, index),
            Invoke(_, index) | InvokeDynamic(index) => return self.invoke(instruction, index),
        }
        Ok(Continue(()))
    }

    fn load(&mut self, kind: Kind, index: u16) -> Result<(), Unsupported> {
        if self.scope.is_inlined() {
            self.push(self.stack[self.scope.base + usize::from(index)]);
            return Ok(());
        }
        let register = self.registers.local(index, kind == Kind::Reference);
        if kind == Kind::Reference && !self.references.contains(register) {
            return Err(Unsupported);
        }
        let is_this = index == 0 && !self.scope.method.is_static() && self.scope.outline.written_locals & 1 == 0;
        let known = match self.scope.method.class {
            _ if !is_this => Known::Nothing,
            class if class.is_final() => Known::Exactly(class),
            _ => Known::NotNull,
        };
        self.push(Value { kind: Some(kind), operand: Operand::Register(register), known });
        Ok(())
    }

    fn store(&mut self, kind: Kind, index: u16) -> Result<(), Unsupported> {
        let value = self.pop().value;
        if self.scope.is_inlined() {
            self.store_inlined(index, value);
            return Ok(());
        }
        if kind == Kind::Reference && !value.is_reference() {
            self.note_return_address(index, value)?;
        }
        let register = self.registers.local(index, value.is_reference());
        self.vacate(register);
        if !self.share_with_variable(value, register, 0) {
            self.move_to(register, value);
        }
        // Unlike a position on the stack, a variable can be read again.
        self.needs_in_memory(register);
        if value.is_reference() {
            self.references.insert(register);
        } else if !self.is_cautious && !self.scope.outline.blocks[self.scope.block].keeps_references {
            let overwritten =
                (0..kind.slots()).filter_map(|it| self.registers.existing_reference_local(usize::from(index) + it));
            overwritten.for_each(|register| self.references.remove(register));
        }
        Ok(())
    }

    fn increment(&mut self, index: u16, step: i16) -> Result<(), Unsupported> {
        if self.scope.is_inlined() {
            self.load(Kind::Int, index)?;
            self.push_constant(Kind::Int, Number::to_bits(step));
            self.binary(Kind::Int, Operator::Add);
            return self.store(Kind::Int, index);
        }
        let counter = self.registers.local(index, false);
        if let Some((top, below)) = self.stack.split_last()
            && top.register() == Some(counter)
            && below.iter().all(|value| value.register() != Some(counter))
        {
            self.stack.pop();
            self.produce(arithmetic::post_increment(counter, step), Risk::None, Kind::Int, Known::Nothing);
            // Its result is not what the counter is left with, so it cannot be computed there.
            self.accumulator.producer.iter_mut().for_each(|producer| producer.end = 0);
            return Ok(());
        }
        self.vacate(counter);
        let add = arithmetic::binary(Kind::Int, Operator::Add, Input::Register(counter), Input::Immediate(step.into()));
        self.emit_result(counter, add, Risk::None);
        self.needs_in_memory(counter);
        self.increment = Some(Increment { end: self.assembler.length(), counter, step });
        Ok(())
    }

    pub(super) fn unary(&mut self, result: Kind, known: Known, op: impl FnOnce(Input) -> Op) {
        let [a] = self.take();
        let op = op(self.input(a));
        self.produce(op, Risk::None, result, known);
    }

    pub(super) fn combine(&mut self, result: Kind, risk: Risk, op: impl FnOnce(Input, Input) -> Op) {
        let [a, b] = self.take();
        let op = op(self.input(a), self.second_input(b));
        self.produce(op, risk, result, Known::Nothing);
    }

    fn consume(&mut self, risk: Risk, op: impl FnOnce(Input) -> Op) {
        let [a] = self.take();
        let op = op(self.input(a));
        self.emit(op, risk);
    }

    fn binary(&mut self, kind: Kind, mut operator: Operator) {
        use Operator::*;
        let [mut a, mut b] = self.take();
        let is_integer = matches!(kind, Kind::Int | Kind::Long);
        if let (Kind::Int, Some(a), Some(b)) = (kind, a.value.constant(), b.value.constant())
            && let Some(result) = fold(operator, a as i32, b as i32)
        {
            return self.push_constant(kind, Number::to_bits(result));
        }
        if self.belongs_first(b, a) && matches!(operator, Add | Mul | And | Or | Xor) {
            (a, b) = (b, a);
        }
        if let (Kind::Int, Sub, Some(bits)) = (kind, operator, b.value.constant()) {
            (operator, b.value.operand) = (Add, Operand::Constant((bits as u32).wrapping_neg().into()));
        }
        let risk = if is_integer && matches!(operator, Div | Rem) { Risk::Throws } else { Risk::None };
        let op = arithmetic::binary(kind, operator, self.input(a), self.second_input(b));
        self.produce(op, risk, kind, Known::Nothing);
    }

    fn narrow(&mut self, to: Element) {
        let (value, letter) = (self.peek(0), arrays::letter_of(to));
        if value.known != Known::Fits(letter) && !matches!(value.constant(), Some(0 | 1)) {
            self.unary(Kind::Int, Known::Fits(letter), |a| arithmetic::narrow(to, a));
        }
    }

    /// The return instructions.
    pub(super) fn leave(&mut self, kind: Option<Kind>) -> Result<(), Unsupported> {
        let method = self.scope.method;
        // JVMS 6.5, ireturn. The JDK's own methods return nothing out of range.
        if kind == Some(Kind::Int) && !method.class.is_trusted {
            match parser::descriptor::return_type(method.descriptor()) {
                b"Z" => self.narrow(Element::Boolean),
                b"B" => self.narrow(Element::Byte),
                b"C" => self.narrow(Element::Char),
                b"S" => self.narrow(Element::Short),
                _ => {}
            }
        }
        if method.class.superclass.is_none() && method.is_constructor() {
            self.load(Kind::Reference, 0)?;
            match self.peek(0).known {
                Known::Exactly(class) if !class.has_finalizer => _ = self.pop(),
                _ => self.consume(Risk::Collects, objects::make_finalizable),
            }
        }
        if self.scope.is_inlined() {
            self.leave_inlined(kind);
        } else {
            self.leave_frame(kind);
        }
        Ok(())
    }

    pub(super) fn leave_frame(&mut self, kind: Option<Kind>) {
        if self.checks_monitors {
            self.emit(objects::check_monitors_at_return(), Risk::Collects);
        } else if let Some(lock) = self.lock_register {
            self.emit(objects::monitor_exit(Input::Register(lock), false), Risk::Collects);
        }
        let op = kind.map_or_else(calls::return_nothing, |kind| {
            let [value] = self.take();
            calls::return_value(if kind.slots() == 1 { self.second_input(value) } else { self.input(value) })
        });
        self.emit_last(op, Risk::None);
    }
}

/// The operations on constants that inlining commonly leaves.
fn fold(operator: Operator, a: i32, b: i32) -> Option<i32> {
    Some(match operator {
        Operator::Add => a.wrapping_add(b),
        Operator::Sub => a.wrapping_sub(b),
        Operator::Mul => a.wrapping_mul(b),
        Operator::Shl => a.wrapping_shl(b as u32),
        Operator::And => a & b,
        Operator::Or => a | b,
        _ => return None,
    })
}
