//! Translating calls: to an instruction of their own, to the callee's body, or to a call.

use std::ops::ControlFlow::Continue;

use method_area::{Class, MethodRef};
use parser::bytecode::{Instruction, InvokeKind, Kind};
use parser::descriptor;
use smallvec::SmallVec;

use super::control::LoopTest;
use super::emit::{Accumulator, Producer, Risk};
use super::inlining::Guard;
use super::members::UNUSED;
use super::stack::{Known, Operand, Popped, Value, kind_of};
use super::{Flow, Translator};
use crate::instructions::calls::{self, Callee};
use crate::instructions::{Op, intrinsics};
use crate::linking::{self, Link, Part};
use crate::machine::{Register, SITE_DURING_CALL};

impl Translator<'_> {
    pub(super) fn invoke(&mut self, instruction: Instruction, index: u16) -> Flow {
        let (class, pool) = (self.scope.method.class, self.scope.method.class.pool());
        let kind = if let Instruction::Invoke(kind, _) = instruction { Some(kind) } else { None };
        // An `invokedynamic` entry has its name and type where a method's has.
        let member = pool.member_ref(index);
        let signature = member.descriptor;
        let has_receiver = kind.is_some_and(|kind| kind != InvokeKind::Static);
        let lengths = descriptor::parameters(signature).map(<[u8]>::len);
        let (mut count, length) = lengths.fold((has_receiver.into(), 0), |(count, sum), it| (count + 1, sum + it));
        let result = signature[length + 2];

        let is_special_in_interface =
            || kind == Some(InvokeKind::Special) && class.is_interface() && member.name != b"<init>";
        let mut interface_check = None;
        if kind.is_none() || kind == Some(InvokeKind::Virtual) && linking::takes_appendix(self.thread, class, &member) {
            self.push_linked(self.link(instruction, index, Part::Prelude), Part::Prelude, b'L');
            count += 1;
        } else if !class.is_trusted && (kind == Some(InvokeKind::Interface) || is_special_in_interface()) {
            interface_check = Some(self.link(instruction, index, Part::Prelude));
        }
        let mut link = self.link(instruction, index, Part::Main);
        let mut guard = None;
        if let (Some(Link::Call(mut callee)), true) = (link, self.plan.generation > 0) {
            (callee, count) = self.fold_handle_call(callee, count, result).unwrap_or((callee, count));
            if let Callee::Virtual(method, seen) = callee {
                (callee, guard) = self.devirtualize(method, seen, count);
            }
            link = Some(Link::Call(callee));
        }
        let passes = |guard: &Guard| match interface_check {
            Some(Some(Link::CheckInterface(interface))) => guard.class.is_subtype_of(interface),
            check => check.is_none(),
        };
        if let Some(guard) = guard.filter(passes) {
            return self.inline(
                guard.selected,
                true,
                count,
                result,
                Some(Guard { interface_check: interface_check.flatten(), ..guard }),
            );
        }
        if let Some(check) = interface_check {
            self.require_class(check, Part::Prelude, self.position(count - 1));
        }
        match link {
            Some(Link::Call(Callee::Static(method) | Callee::Special(method)))
                if self.intrinsic(method, count, result) => {}
            Some(Link::Call(callee @ (Callee::Static(method) | Callee::Special(method))))
                if self.is_worth_inlining(method, count) =>
            {
                // The invoker that stands for a call on a method handle is static, but the call has a receiver.
                return self.inline(
                    method,
                    !method.is_static() || matches!(callee, Callee::Special(_)),
                    count,
                    result,
                    None,
                );
            }
            _ => self.emit_call(link, count, result),
        }
        Ok(Continue(()))
    }

    /// The best way to make a virtual call, and a guard under which its target could be inlined instead.
    fn devirtualize(&self, method: MethodRef, seen: Option<calls::Profile>, count: usize) -> (Callee, Option<Guard>) {
        let select =
            |class: method_area::ClassRef| class.is_subtype_of(method.class).then(|| class.select(method).ok())?;
        if let Known::Exactly(class) = self.peek(count - 1).known
            && let Some(selected) = select(class)
        {
            return (Callee::Special(selected), None);
        }
        let Some(class) = seen.and_then(calls::only_receiver) else {
            return (Callee::Virtual(method, seen.filter(|&seen| calls::has_seen_nothing(seen))), None);
        };
        let selected = select(class).filter(|&selected| self.is_worth_inlining(selected, count));
        let guard = selected.map(|selected| Guard { class, selected, resolved: method, interface_check: None });
        (Callee::Virtual(method, None), guard)
    }

    /// Emits a call of the top `count` values, and pushes its result.
    pub(super) fn emit_call(&mut self, link: Option<Link>, count: usize, result: u8) {
        let arguments: SmallVec<[Popped; 8]> = (0..count).map(|_| self.pop_loaded()).collect();
        let mut registers: SmallVec<[Register; 10]> = arguments.iter().rev().map(|&it| self.register(it)).collect();
        let home = self.registers.home(self.stack.len());
        registers.resize(count | 1, 0);
        registers.push(home);

        let placeholder = || Op::new([0, 0], linking::placeholder(Part::Main));
        let mut op = link.map_or_else(placeholder, |link| link.op(UNUSED, UNUSED, count));
        op.halves = [self.registers.count() as u16, count as u16];
        let start = self.emit(op, Risk::Collects);
        registers.chunks(2).for_each(|pair| self.assembler.push(u32::from(pair[1]) << 16 | u32::from(pair[0])));
        // The arguments are the callee's by then, and it may drop them.
        self.record_site(4 * start + SITE_DURING_CALL, Risk::Collects);

        if let Some(kind) = kind_of(result) {
            let end = self.assembler.length();
            let producer = Producer { start, end, result: 2 * end - 1, unstored: None };
            self.accumulator = Accumulator { mirrors: Some(home), producer: Some(producer) };
            self.push(Value { kind: Some(kind), operand: Operand::Register(home), known: Known::Fits(result) });
        }
    }

    /// Whether the loop test that is being translated may be fused with an inlined predicate instead of being copied.
    pub(super) fn give_up_loop_test(&mut self) -> bool {
        if self.loop_test == LoopTest::Expected && !self.scope.is_inlined() {
            self.loop_test = LoopTest::None;
        }
        self.scope.is_inlined() || self.loop_test == LoopTest::None
    }

    /// Emits the instruction that stands for `method`, if there is one.
    fn intrinsic(&mut self, method: MethodRef, count: usize, result: u8) -> bool {
        let (class, name, signature) = (method.class.name(), method.name(), method.descriptor());
        if self.plan.generation == 0 || !method.class.loader.is_boot() {
            return false;
        }
        let is_static = method.is_static();
        match (class, name, kind_of(result)) {
            (.., Some(kind))
                if is_static
                    && count == 1
                    && let Some(op) = intrinsics::unary(class, name, signature) =>
            {
                self.unary(kind, Known::Fits(result), op);
            }
            (.., Some(kind))
                if is_static
                    && count == 2
                    && let Some(op) = intrinsics::binary(class, name, signature) =>
            {
                self.combine(kind, Risk::None, op);
            }
            (b"java/lang/Object", b"getClass", _) if let Known::Exactly(class) = self.peek(0).known => {
                self.pop();
                self.push_linked(Some(Link::Mirror(class)), Part::Main, b'L');
            }
            (b"java/lang/Object", b"getClass", _) => {
                let [object] = self.take();
                let op = intrinsics::get_class(self.input(object));
                self.produce(op, Risk::Throws, Kind::Reference, Known::NotNull);
            }
            (b"java/lang/Class", b"isInstance", _) if let Some(mirror) = self.object_of(self.peek(1)) => {
                let class = Class::mirrored_by(mirror);
                if !self.method.class.is_outlived_by(class) {
                    self.method.class.keep(Some(mirror));
                }
                self.instance_of(Some(Link::InstanceOf(class)));
                self.drop_receiver();
            }
            (b"java/lang/String", b"charAt", _) => self.attempt(Callee::Special(method), result, intrinsics::char_at),
            (b"java/lang/String", b"length", _) => {
                let [string] = self.take();
                let op = intrinsics::string_length(self.input(string));
                self.produce_typed(op, Risk::Throws, result);
            }
            (b"java/lang/Thread", b"currentThread", _) => {
                self.produce_typed(intrinsics::current_thread(), Risk::None, b'L');
            }
            (b"jdk/internal/misc/Unsafe", ..)
                if !is_static && (self.scope.method.class.is_trusted || self.peek(count - 1).is_not_null()) =>
            {
                return signature.starts_with(b"(Ljava/lang/Object;J") && self.unsafe_access(method, count, result);
            }
            _ => return false,
        }
        true
    }

    fn unsafe_access(&mut self, method: MethodRef, count: usize, result: u8) -> bool {
        let name = method.name();
        let letter = descriptor::parameters(method.descriptor()).last().expect("there are parameters")[0];
        let is_comparing = name.starts_with(b"compareAndSet") || name.starts_with(b"weakCompareAndSet");
        if count == 3 && name.starts_with(b"get") {
            let [base, offset] = self.take();
            self.pop();
            let op = intrinsics::unsafe_get(result, self.input(base), self.second_input(offset));
            self.produce_typed(op, Risk::None, result);
        } else if count == 4 && name.starts_with(b"put") && !name.ends_with(b"Parts") {
            let [base, offset, value] = self.take();
            self.pop();
            let (base, offset, value) = (self.register(base), self.second_input(offset), self.third_input(value));
            self.emit(intrinsics::unsafe_put(letter, name.ends_with(b"Volatile"), base, offset, value), Risk::None);
        } else if count == 5 && is_comparing && b"IJL".contains(&letter) {
            let [base, offset, expected, new] = self.take();
            self.pop();
            let values = [self.register(expected), self.register(new)];
            let op = intrinsics::compare_and_set(letter, self.input(base), self.second_input(offset), values);
            self.produce_typed(op, Risk::None, b'Z');
        } else {
            return false;
        }
        true
    }

    /// Puts the result on top in the place of the value below it.
    fn drop_receiver(&mut self) {
        let result = self.pop().value;
        self.pop();
        self.push_result(result);
    }

    /// Pushes a value that may still be in the home of a higher position.
    pub(super) fn push_result(&mut self, mut value: Value) {
        let position = self.stack.len();
        if value.register().is_some_and(|register| self.registers.is_home_from(register, position + 1)) {
            let home = self.registers.home(position);
            self.move_to(home, value);
            value.operand = Operand::Register(home);
        }
        self.push(value);
    }
}
