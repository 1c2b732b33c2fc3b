//! Translating the bytecodes that name a constant, a field or a class.

use std::sync::atomic::Ordering::Relaxed;

use class_loader::Resolver;
use method_area::globals;
use parser::Constant;
use parser::bytecode::{Instruction, Kind};

use super::Translator;
use super::emit::Risk;
use super::stack::{Known, Popped, kind_of};
use crate::instructions::{Input, Op};
use crate::linking::{self, Link, Part};

pub const UNUSED: Input = Input::Register(0);

impl Translator<'_> {
    pub(super) fn quiet_resolver(&self) -> Resolver<'_> {
        Resolver { thread: self.thread, class: self.scope.method.class, may_load: false }
    }

    /// What the current instruction names, if linking it now makes no difference that a program could see.
    pub(super) fn link(&self, instruction: Instruction, index: u16, part: Part) -> Option<Link> {
        let method = self.scope.method;
        // Much code never runs, so the first translation resolves nothing new.
        if self.plan.generation == 0 && method.class.resolved(index).load(Relaxed) == 0 {
            return None;
        }
        let link = linking::resolve(self.quiet_resolver(), method, self.scope.bci as u16, instruction, part).ok()?;
        link.class_to_initialize(method).is_none().then_some(link)
    }

    /// The instruction for `link` or else a placeholder of `WORDS` words, on its first and third operands.
    pub(super) fn linked<const WORDS: usize>(
        &mut self,
        link: Option<Link>,
        part: Part,
        operands: &[Popped],
    ) -> (Op, Risk) {
        let Some(link) = link else {
            let mut op = Op::new([0; WORDS], linking::placeholder(part));
            op.halves.iter_mut().rev().zip(operands).for_each(|(half, &operand)| *half = self.register(operand));
            return (op, Risk::Collects);
        };
        let first = operands.first().map_or(UNUSED, |&operand| self.input(operand));
        let third = operands.get(1).map_or(UNUSED, |&operand| self.third_input(operand));
        let risk = match link {
            Link::New(_) | Link::NewArray(_) => Risk::Collects,
            Link::Number(_) | Link::KeptObject(..) | Link::Mirror(_) | Link::InstanceOf(_) => Risk::None,
            Link::GetStatic(_) | Link::PutStatic(_) => Risk::None,
            _ => Risk::Throws,
        };
        (link.op(first, third, 0), risk)
    }

    pub(super) fn load_constant(&mut self, instruction: Instruction, index: u16) {
        match self.scope.method.class.pool().get(index) {
            Some(Constant::Integer(value)) => self.push_constant(Kind::Int, (value as u32).into()),
            Some(Constant::Float(value)) => self.push_constant(Kind::Float, value.to_bits().into()),
            Some(Constant::Long(value)) => self.push_constant(Kind::Long, value as u64),
            Some(Constant::Double(value)) => self.push_constant(Kind::Double, value.to_bits()),
            _ => {
                let letter = self.quiet_resolver().type_of_constant(index);
                self.push_linked(self.link(instruction, index, Part::Main), Part::Main, letter);
            }
        }
    }

    /// Pushes a constant or a static field.
    pub(super) fn push_linked(&mut self, link: Option<Link>, part: Part, letter: u8) {
        if !link.is_some_and(|link| self.fold_linked(link, kind_of(letter).expect("a value"))) {
            let (op, risk) = self.linked::<2>(link, part, &[]);
            self.produce_typed(op, risk, letter);
        }
    }

    pub(super) fn get_field(&mut self, instruction: Instruction, index: u16) {
        let letter = self.scope.method.class.pool().member_ref(index).descriptor[0];
        match self.link(instruction, index, Part::Main) {
            link if matches!(instruction, Instruction::GetStatic(_)) => self.push_linked(link, Part::Main, letter),
            Some(Link::GetField(field)) if self.fold_field(field) => {}
            link => {
                let object = self.take::<1>();
                let (op, risk) = self.linked::<1>(link, Part::Main, &object);
                self.produce_typed(op, risk, letter);
            }
        }
    }

    pub(super) fn put_field(&mut self, instruction: Instruction, index: u16) {
        let link = self.link(instruction, index, Part::Main);
        let (op, risk) = if matches!(instruction, Instruction::PutStatic(_)) {
            let value = self.take::<1>();
            self.linked::<2>(link, Part::Main, &value)
        } else {
            let object_and_value = self.take::<2>();
            self.linked::<1>(link, Part::Main, &object_and_value)
        };
        self.emit(op, risk);
    }

    pub(super) fn create(&mut self, instruction: Instruction, index: u16) {
        let link = self.link(instruction, index, Part::Main);
        let (op, risk) = match instruction {
            Instruction::NewMultiArray(_, count) => return self.emit_call(link, count.into(), b'L'),
            Instruction::New(_) => self.linked::<2>(link, Part::Main, &[]),
            _ => {
                let length = self.take::<1>();
                self.linked::<1>(link, Part::Main, &length)
            }
        };
        let known = match link {
            Some(Link::New(class) | Link::NewArray(class)) => Known::Exactly(class),
            _ => Known::NotNull,
        };
        self.produce(op, risk, Kind::Reference, known);
    }

    pub(super) fn test_class(&mut self, instruction: Instruction, index: u16) {
        let link = self.link(instruction, index, Part::Main);
        if matches!(instruction, Instruction::CheckCast(_)) {
            self.require_class(link, Part::Main, self.position(0));
        } else {
            self.instance_of(link);
        }
    }

    /// Checks the class of the value at `position`, which stays there.
    pub(super) fn require_class(&mut self, link: Option<Link>, part: Part, position: usize) {
        let value = self.stack[position];
        let always_passes = |wanted| match value.known {
            Known::Exactly(class) => class.is_subtype_of(wanted),
            _ => wanted == globals().object(),
        };
        let is_null = value.constant().is_some() && part == Part::Main;
        if is_null || matches!(link, Some(Link::CheckCast(class) | Link::CheckInterface(class)) if always_passes(class))
        {
            return;
        }
        if value.register().is_none() {
            self.settle(position);
        }
        let (op, risk) = self.linked::<1>(link, part, &[Popped { value: self.stack[position], position }]);
        let length = self.assembler.length();
        self.emit(op, risk);
        // Without handlers nothing would see a variable that took the value before the check.
        if let Some(producer) = self.accumulator.producer.as_mut().filter(|it| it.end == length && !self.has_handlers) {
            producer.end = self.assembler.length();
        }
    }

    pub(super) fn instance_of(&mut self, link: Option<Link>) {
        if let (Some(Link::InstanceOf(wanted)), Known::Exactly(class)) = (link, self.peek(0).known) {
            self.pop();
            return self.push_constant(Kind::Int, class.is_subtype_of(wanted).into());
        }
        let object = self.take::<1>();
        let (op, risk) = self.linked::<1>(link, Part::Main, &object);
        self.produce_typed(op, risk, b'Z');
    }
}
