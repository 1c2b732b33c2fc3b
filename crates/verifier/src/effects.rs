//! What each instruction needs and leaves in the locals and on the operand stack (JVMS 4.10.1.9), and where control
//! goes next. Type checking and type inference share this description.

use crate::Verified;
use crate::details::{Origin, REFERENCE, Reason};
use crate::state::Verifier;
use crate::types::Type;
use parser::bytecode::{Element, Instruction, Kind, Operator};

/// Calls `visit` with each bytecode index that the instruction may jump to.
#[inline(always)]
pub fn each_target(instruction: Instruction, mut visit: impl FnMut(u32) -> Verified) -> Verified {
    use Instruction::*;
    match instruction {
        If(_, to) | IfCompare(_, to) | IfSame(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => visit(to),
        Switch(switch) => {
            visit(switch.default)?;
            switch.cases().try_for_each(|(_, to)| visit(to))
        }
        _ => Ok(()),
    }
}

#[inline(always)]
pub fn falls_through(instruction: Instruction) -> bool {
    use Instruction::*;
    !matches!(instruction, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
}

impl Verifier<'_> {
    /// Changes the current types from those before the instruction to those after it.
    #[inline(always)]
    pub fn execute(&mut self, instruction: Instruction) -> Verified {
        use Instruction::*;
        const WIDE: u8 = 196;
        const INT: Kind = Kind::Int;
        const OBJECT: Kind = Kind::Reference;
        if matches!(
            instruction,
            Switch(_) | New(_) | NewReferenceArray(_) | NewMultiArray(..) | CheckCast(_) | InstanceOf(_)
        ) {
            self.check_operands(instruction)?;
        }
        match instruction {
            Nop | Goto(_) => Ok(()),
            Null => self.push(Type::NULL),
            Int(_) => self.push(Type::INT),
            Long(_) => self.push(Type::LONG),
            Float(_) => self.push(Type::FLOAT),
            Double(_) => self.push(Type::DOUBLE),
            Ldc(index) => self.loadable(index, 1).and_then(|value| self.push(value)),
            Ldc2(index) => self.loadable(index, 2).and_then(|value| self.push(value)),
            Load(kind, slot) => self.push(self.load(kind, slot)?),
            Store(kind, slot) => self.pop_storable(kind).and_then(|value| self.store(slot, value)),
            Iinc(slot, _) => self.load(INT, slot).map(drop),
            ArrayLoad(element) => self.pop_indexed(element, "load").and_then(|value| self.push(value)),
            ArrayStore(element) => {
                self.consume([element.kind()]).and_then(|()| self.pop_indexed(element, "store").map(drop))
            }
            Pop(slots) => self.whole_values(0, slots).map(|start| self.stack.truncate(start)),
            Dup { slots, under } => self.duplicate(slots, under),
            Swap => self.whole_values(0, 1).and(self.whole_values(1, 1)).map(|start| self.stack.swap(start, start + 1)),
            Binary(kind, Operator::Shl | Operator::Shr | Operator::Ushr) => self.compute([kind, INT], kind),
            Binary(kind, _) => self.compute([kind, kind], kind),
            Neg(kind) => self.compute([kind], kind),
            Convert(from, to) => self.compute([from], to),
            Narrow(_) => self.compute([INT], INT),
            Compare { kind, .. } => self.compute([kind, kind], INT),
            If(..) | Switch(_) => self.consume([INT]),
            IfCompare(..) => self.consume([INT, INT]),
            IfSame(..) => self.pop_identity().and_then(|()| self.pop_identity()),
            IfNull(..) => self.pop_reference().map(drop),
            MonitorEnter | MonitorExit => self.pop_identity(),
            Jsr(entry) if self.rules.inferring => self.push(Type::return_address(entry as u16)),
            Ret(_) if self.rules.inferring => Ok(()),
            Ret(_) if self.bytecode[self.bci] == WIDE => Err(self.reject("Bad wide instruction", "")),
            Jsr(_) | Ret(_) => Err(self.reject(format_args!("Bad instruction: {:x}", self.bytecode[self.bci]), "")),
            Return(kind) => self.leave(kind),
            Throw => {
                let is_instance = |&top: &Type| top.is_object() && !self.rules.types.is_array(top);
                let may_be = !self.rules.inferring || self.stack.last().is_none_or(is_instance);
                require!(self, may_be, "Expecting to find object on stack");
                self.pop(self.rules.throwable, "Can only throw Throwable objects").map(drop)
            }
            GetStatic(index) => self.get_static(self.field(index)?),
            PutStatic(index) => self.put_static(self.field(index)?),
            GetField(index) => self.get_field(self.field(index)?),
            PutField(index) => self.put_field(self.field(index)?),
            Invoke(kind, index) => self.method(kind, index).and_then(|method| self.invoke(Some(kind), method)),
            InvokeDynamic(index) => self.invoke(None, self.call_site(index)?),
            New(_) => self.push(Type::uninitialized(self.bci as u16)),
            NewArray(element) => self.create_array(1, Type::primitive_array(element)),
            NewReferenceArray(index) => {
                let component = self.rules.types.class(index);
                let array = self.rules.types.array_of(component);
                self.create_array(1, array)
            }
            NewMultiArray(index, dimensions) => {
                let array = self.rules.types.class(index);
                self.create_array(dimensions, array)
            }
            ArrayLength => {
                let array = self.pop_reference()?;
                let is_array = array == Type::NULL || self.rules.types.is_array(array);
                require!(
                    self,
                    is_array,
                    "Bad type on operand stack in arraylength",
                    "Expecting to find array on stack";
                    Reason::Invalid(self.popped(array))
                );
                self.push(Type::INT)
            }
            CheckCast(index) => {
                let class = self.rules.types.class(index);
                self.consume([OBJECT]).and_then(|()| self.push(class))
            }
            InstanceOf(_) => self.compute([OBJECT], INT),
        }
    }

    #[inline]
    fn consume<const N: usize>(&mut self, operands: [Kind; N]) -> Verified {
        operands.into_iter().rev().try_for_each(|kind| self.pop_kind(kind).map(drop))
    }

    #[inline]
    fn compute<const N: usize>(&mut self, operands: [Kind; N], result: Kind) -> Verified {
        self.consume(operands)?;
        self.push(Type::of(result))
    }

    fn create_array(&mut self, lengths: u8, array: Type) -> Verified {
        (0..lengths).try_for_each(|_| self.consume([Kind::Int]))?;
        self.push(array)
    }

    /// Pops a reference to compare or lock. Only type checking lets it be uninitialized.
    fn pop_identity(&mut self) -> Verified {
        if self.rules.inferring { self.consume([Kind::Reference]) } else { self.pop_reference().map(drop) }
    }

    /// `astore` also takes return addresses, which `aload` will not give back.
    #[inline]
    fn pop_storable(&mut self, kind: Kind) -> Verified<Type> {
        match kind {
            Kind::Reference if self.stack.last().is_some_and(|top| top.subroutine().is_some()) => self.pop_slot(),
            Kind::Reference => self.pop_reference(),
            _ => self.pop_kind(kind),
        }
    }

    /// Pops an index and an array of `element`s, and returns their type.
    fn pop_indexed(&mut self, element: Element, verb: &str) -> Verified<Type> {
        self.consume([Kind::Int])?;
        let array = self.pop_reference()?;
        let found = if element == Element::Reference {
            if array == Type::NULL { Some(array) } else { self.rules.types.component(array) }
        } else {
            let is_booleans = element == Element::Byte && array == Type::primitive_array(Element::Boolean);
            let fits = array == Type::NULL || array == Type::primitive_array(element) || is_booleans;
            fits.then_some(Type::of(element.kind()))
        };
        found.ok_or_else(|| {
            let plural = format!("{element:?}s").to_lowercase();
            let (prefix, plural) = match element {
                Element::Reference => ("a", "objects or arrays"),
                Element::Byte => ("b", "bytes or Booleans"),
                _ => (&plural[..1], &*plural),
            };
            let inference = format_args!("Expecting to find array of {plural} on stack");
            let reason = match element {
                Element::Reference => Reason::Mismatch(self.popped(array), REFERENCE),
                Element::Byte => Reason::Invalid(self.popped(array)),
                _ => Reason::Mismatch(self.popped(array), Origin::Rule(Type::primitive_array(element))),
            };
            self.fault(reason, format_args!("Bad type on operand stack in {prefix}a{verb}"), inference)
        })
    }

    /// Checks that the `slots` slots below the top `above` hold whole values, and returns where they start.
    #[inline]
    fn whole_values(&self, above: u8, slots: u8) -> Verified<usize> {
        let (above, slots) = (usize::from(above), usize::from(slots));
        let start = self.stack.len().checked_sub(above + slots).ok_or_else(|| self.underflow())?;
        let values = &self.stack[start..start + slots];
        let unusable = values.iter().rposition(|&value| value == Type::TOP && !self.rules.inferring);
        if let Some(slot) = unusable.or(values.first().is_some_and(|value| value.is_second_half()).then_some(0)) {
            let reason = Reason::Mismatch(Origin::Stack(start + slot, values[slot]), Origin::Family("category1 type"));
            return Err(self.fault(
                reason,
                "Bad type on operand stack",
                "Attempt to split long or double on the stack",
            ));
        }
        Ok(start)
    }

    #[inline]
    fn duplicate(&mut self, slots: u8, under: u8) -> Verified {
        let (copied, destination) = (self.whole_values(0, slots)?, self.whole_values(slots, under)?);
        (copied..copied + usize::from(slots)).for_each(|slot| self.stack.push(self.stack[slot]));
        if under > 0 {
            self.stack[destination..].rotate_right(slots.into());
        }
        self.check_depth()
    }

    fn leave(&mut self, kind: Option<Kind>) -> Verified {
        let is_void = self.result == Type::TOP;
        let Some(kind) = kind else {
            require!(self, is_void, "Method expects a return value", "Wrong return type in function");
            require!(
                self,
                !(self.is_constructor && self.this_uninitialized),
                "Constructor must call super() or this() before return",
                "Constructor must call super() or this()"
            );
            return Ok(());
        };
        let value = if kind == Kind::Reference { self.pop_reference()? } else { self.pop(Type::of(kind), "")? };
        if !is_void && self.rules.is_assignable(value, self.result)? {
            return Ok(());
        }
        let checking = if is_void { "Method does not expect a return value" } else { "Bad return type" };
        let reason = Reason::Mismatch(self.popped(value), Origin::Signature(self.result));
        Err(self.fault(reason, checking, "Wrong return type in function"))
    }
}
