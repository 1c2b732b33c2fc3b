//! The method being verified, and the types in its locals and on its operand stack at the current instruction.

use crate::details::{Origin, REFERENCE, Reason};
use crate::handlers::Thrown;
use crate::hierarchy::AnyHierarchy;
use crate::locals::{Forest, Locals};
use crate::subtyping::Subtyping;
use crate::types::{Span, Type};
use crate::{Error, Fault, Verified};
use hashbrown::HashSet;
use parser::bytecode::{DecodeError, Instruction, Kind, decode, skip};
use parser::mutf8::to_string;
use parser::{ClassFile, Code, ConstantPool, Member, access, descriptor};
use std::fmt::Arguments;

/// The types at some instruction, saved.
#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    pub locals: Locals,
    /// A constructor has yet to call another on `this` (`flagThisUninit` in the JVMS).
    pub this_uninitialized: bool,
    /// A part of [`Verifier::stacks`].
    pub stack: Span,
}

/// Lasts for a whole class, so that its methods share the types and the buffers.
pub struct Verifier<'a> {
    pub class: &'a ClassFile<'a>,
    pub pool: ConstantPool<'a>,
    pub rules: Subtyping<'a>,
    /// The names and descriptors of the class's fields, once they have been needed.
    pub own_fields: Option<HashSet<(&'a [u8], &'a [u8])>>,

    pub bytecode: &'a [u8],
    pub max_stack: usize,
    pub max_locals: usize,
    /// What the method returns.
    pub result: Type,
    pub is_constructor: bool,
    /// Whether an instruction starts at each bytecode index.
    starts: Vec<bool>,
    pub forest: Forest,
    /// The operand stacks of saved frames.
    pub stacks: Vec<Type>,

    pub bci: usize,
    pub locals: Locals,
    /// How many slots the parameters fill, or the last declared frame.
    pub declared_locals: u32,
    pub this_uninitialized: bool,
    /// A `long` or `double` is always here with both its halves.
    pub stack: Vec<Type>,
    /// Values that have been popped, with the types that they have yet to be compared with.
    postponed: Vec<(Type, Type)>,
}

impl<'a> Verifier<'a> {
    pub fn new(class: &'a ClassFile<'a>, hierarchy: &'a mut AnyHierarchy<'a>, inferring: bool) -> Self {
        Verifier {
            class,
            pool: class.pool(),
            rules: Subtyping::new(class, hierarchy, inferring),
            own_fields: None,
            bytecode: &[],
            max_stack: 0,
            max_locals: 0,
            result: Type::TOP,
            is_constructor: false,
            starts: Vec::with_capacity(512),
            forest: Forest::new(),
            stacks: Vec::with_capacity(16),
            bci: 0,
            locals: Locals::default(),
            declared_locals: 0,
            this_uninitialized: false,
            stack: Vec::with_capacity(32),
            postponed: Vec::new(),
        }
    }

    /// Calls `verify` at the start of each method that has code.
    pub fn each_method(&mut self, mut verify: impl FnMut(&mut Self, &Code<'a>) -> Verified) -> Verified {
        for method in &self.class.methods {
            if let Some(code) = self.pool.attributes(method.attributes).code() {
                self.enter(method, &code);
                verify(self, &code).map_err(|error| self.locate(error, method))?;
            }
        }
        Ok(())
    }

    /// Sets up the initial frame (JVMS 4.10.1.6).
    fn enter(&mut self, method: &Member, code: &Code<'a>) {
        (self.bytecode, self.max_stack, self.max_locals) =
            (code.bytecode, code.max_stack.into(), code.max_locals.into());
        self.forest.reset(code.max_locals);
        self.stacks.clear();
        self.stack.clear();
        let current = self.rules.current;
        self.is_constructor = self.pool.utf8(method.name_index) == b"<init>";
        self.this_uninitialized = self.is_constructor && current != Type::OBJECT;
        if method.access_flags & access::STATIC == 0 {
            self.stack.push(if self.this_uninitialized { Type::UNINITIALIZED_THIS } else { current });
        }
        let (parameters, result) = self.rules.types.descriptor(method.descriptor_index);
        self.result = result;
        parameters.for_each(|position| self.rules.types.parameter(position).append_to(&mut self.stack));
        self.locals = self.forest.with(Locals::default(), 0, &self.stack);
        self.declared_locals = self.stack.drain(..).len() as u32;
    }

    pub fn find_instructions(&mut self) -> Verified {
        self.starts.clear();
        self.starts.resize(self.bytecode.len(), false);
        let mut bci = 0;
        while bci < self.bytecode.len() {
            self.starts[bci] = true;
            bci = skip(self.bytecode, bci).or_else(|_| self.decode(bci).map(|(_, next)| next))?;
        }
        self.bci = 0;
        Ok(())
    }

    #[inline]
    pub fn is_instruction(&self, bci: usize) -> bool {
        self.starts.get(bci) == Some(&true)
    }

    /// Whether a range of instructions can end at `bci`.
    pub fn is_boundary(&self, bci: usize) -> bool {
        bci == self.bytecode.len() || self.is_instruction(bci)
    }

    /// Makes the instruction at `bci` the current one. Returns it, and where the next starts.
    #[inline(always)]
    pub fn decode(&mut self, bci: usize) -> Verified<(Instruction<'a>, usize)> {
        self.bci = bci;
        decode(self.bytecode, bci).map_err(|error| self.undecodable(error))
    }

    #[cold]
    fn undecodable(&self, error: DecodeError) -> Error {
        let (checking, inference) = match error {
            DecodeError::Truncated => ("Bad instruction", "Code stops in the middle of instruction"),
            DecodeError::BadArrayType => ("Illegal newarray instruction", "Bad type passed to newarray"),
            _ => ("Bad instruction", "Illegal instruction found at offset"),
        };
        let bci = self.bci;
        match error {
            DecodeError::Truncated => self.reject(checking, format_args!("{inference}  starting at offset {bci}")),
            DecodeError::BadArrayType => self.reject(checking, inference),
            // HotSpot has uses of its own for these, and so knows them.
            _ if let opcode @ 202..239 = self.bytecode[bci] => {
                self.reject(format_args!("{checking}: {opcode:x}"), format_args!("{inference} {bci}"))
            }
            _ => self.reject(checking, format_args!("{inference} {bci}")),
        }
    }

    /// A `VerifyError`, with the message of whichever verifier is running.
    #[cold]
    pub fn fault(&self, reason: Reason, checking: impl ToString, inference: impl ToString) -> Error {
        let message = if self.rules.inferring { inference.to_string() } else { checking.to_string() };
        Box::new(Fault::Verify { message, reason, details: String::new() })
    }

    #[cold]
    pub fn reject(&self, checking: impl ToString, inference: impl ToString) -> Error {
        self.fault(Reason::Bytecode, checking, inference)
    }

    /// Where the value that was popped last has been.
    pub fn popped(&self, value: Type) -> Origin {
        Origin::Stack(self.stack.len(), value)
    }

    #[cold]
    fn locate(&mut self, mut error: Error, method: &Member) -> Error {
        self.rules.hierarchy.note_fault(method, self.bci);
        let signature = self.pool.utf8(method.descriptor_index);
        let texts = [self.pool.class_name(self.class.this_class), self.pool.utf8(method.name_index), signature];
        let [class, name, text] = texts.map(to_string);
        match &mut *error {
            Fault::Verify { message, .. } | Fault::ClassFormat(message) if self.rules.inferring => {
                *message = format!("(class: {class}, method: {name} signature: {text}) {message}");
            }
            Fault::Verify { message, details, .. } => {
                *message += &format!("\nException Details:\n  Location:\n    {class}.{name}{text} {details}");
            }
            Fault::ClassFormat(message) => {
                let parameters: Vec<_> = descriptor::parameters(signature).map(descriptor::to_java).collect();
                let (result, class) =
                    (descriptor::to_java(descriptor::return_type(signature)), class.replace('/', "."));
                *message += &format!(" in method '{result} {class}.{name}({})'", parameters.join(", "));
            }
            Fault::Unreadable(_) | Fault::Hierarchy => {}
        }
        error
    }

    #[inline]
    pub fn thrown(&self) -> Thrown {
        Thrown { locals: self.locals, this_uninitialized: self.this_uninitialized }
    }

    #[inline]
    pub fn frame_without_stack(&self) -> Frame {
        Frame { locals: self.locals, this_uninitialized: self.this_uninitialized, stack: Span::default() }
    }

    #[inline]
    pub fn restore(&mut self, frame: Frame) {
        (self.locals, self.this_uninitialized) = (frame.locals, frame.this_uninitialized);
        self.stack.clear();
        self.stack.extend_from_slice(&self.stacks[frame.stack.range()]);
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Verified {
        value.append_to(&mut self.stack);
        self.check_depth()
    }

    #[inline]
    pub fn check_depth(&self) -> Verified {
        let fits = self.stack.len() <= self.max_stack;
        require!(self, fits, "Operand stack overflow", "Stack size too large"; Reason::Overflow);
        Ok(())
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Verified<Type> {
        self.stack.pop().ok_or_else(|| self.underflow())
    }

    #[cold]
    pub fn underflow(&self) -> Error {
        self.fault(Reason::Underflow, "Operand stack underflow", "Unable to pop operand off an empty stack")
    }

    /// Pops a value of a primitive type, or any initialized reference.
    #[inline]
    pub fn pop_kind(&mut self, kind: Kind) -> Verified<Type> {
        let popped = self.pop(Type::of(kind), "");
        if popped.is_err() && kind.slots() == 2 && !self.rules.inferring {
            self.pop_first_half(kind)?;
        }
        popped
    }

    /// When both halves of an operand are wrong, HotSpot reports the one that it pops last.
    #[cold]
    fn pop_first_half(&mut self, kind: Kind) -> Verified {
        let (half, wanted) = (self.pop_slot()?, Type::of(kind));
        require!(self, half == wanted, "Bad type on operand stack"; Reason::Mismatch(self.popped(half), Origin::Rule(wanted)));
        Ok(())
    }

    /// Pops a value that is assignable to `expected`. Type inference says `mismatch` of an object of another class.
    #[inline]
    pub fn pop(&mut self, expected: Type, mismatch: &str) -> Verified<Type> {
        let top = self.pop_slot()?;
        match expected.second_half() {
            Some(half) if top == half => self.pop_slot(),
            None if self.rules.is_assignable(top, expected)? => Ok(top),
            _ => Err(self.bad_operand(top, expected, mismatch)),
        }
    }

    /// Pops a value to be passed or stored. Type inference compares its class later, in [`Self::compare_arguments`].
    #[inline]
    pub fn pop_argument(&mut self, expected: Type) -> Verified {
        if self.rules.inferring && expected.is_object() {
            let value = self.pop_kind(Kind::Reference)?;
            self.postponed.push((value, expected));
            return Ok(());
        }
        self.pop(expected, "").map(drop)
    }

    /// Goes from the first argument to the last, which decides the order in which classes are loaded.
    #[inline]
    pub fn compare_arguments(&mut self, mismatch: &str) -> Verified {
        while let Some((value, expected)) = self.postponed.pop() {
            require!(self, self.rules.is_assignable(value, expected)?, "{mismatch}");
        }
        Ok(())
    }

    /// Pops a reference that may be uninitialized.
    #[inline]
    pub fn pop_reference(&mut self) -> Verified<Type> {
        let top = self.pop_slot()?;
        if top.is_reference() { Ok(top) } else { Err(self.bad_operand(top, Type::NULL, "")) }
    }

    /// `expected` is `NULL` where any reference would have done.
    #[cold]
    fn bad_operand(&self, found: Type, expected: Type, mismatch: &str) -> Error {
        let wanted =
            if expected == Type::NULL { REFERENCE } else { Origin::Rule(expected.second_half().unwrap_or(expected)) };
        let inference = match expected {
            Type::INT => "Expecting to find integer on stack",
            Type::FLOAT => "Expecting to find float on stack",
            Type::LONG => "Expecting to find long on stack",
            Type::DOUBLE => "Expecting to find double on stack",
            _ if found.is_object() => mismatch,
            _ => "Expecting to find object/array on stack",
        };
        self.fault(Reason::Mismatch(self.popped(found), wanted), "Bad type on operand stack", inference)
    }

    #[inline]
    pub fn load(&self, kind: Kind, slot: u16) -> Verified<Type> {
        let slot = usize::from(slot);
        if slot + kind.slots() > self.max_locals {
            return Err(self.bad_local(kind, slot, Type::TOP));
        }
        let value = self.forest.get(self.locals, slot);
        // A store need not look for a pair that it breaks, because a load checks both halves.
        let is_whole =
            value.second_half().is_none_or(|half| self.forest.get(self.locals, slot + kind.slots() - 1) == half);
        let fits = if kind == Kind::Reference { value.is_reference() } else { value == Type::of(kind) };
        if fits && is_whole { Ok(value) } else { Err(self.bad_local(kind, slot, value)) }
    }

    /// How many slots have been declared or stored to.
    pub fn locals_in_use(&self, locals: Locals, declared: u32) -> usize {
        let last = (0..self.max_locals).rfind(|&slot| self.forest.get(locals, slot) != Type::TOP);
        last.map_or(0, |last| last + 1).max(declared as usize)
    }

    /// The type of a local, or `TOP` if that is half of a pair that has been broken.
    pub fn whole_local(&self, locals: Locals, slot: usize) -> Type {
        let get = |slot: usize| (slot < self.max_locals).then(|| self.forest.get(locals, slot));
        let value = self.forest.get(locals, slot);
        let is_broken = match value.second_half() {
            Some(half) => get(slot + 1) != Some(half),
            None => value.is_second_half() && get(slot.wrapping_sub(1)).and_then(Type::second_half) != Some(value),
        };
        if is_broken { Type::TOP } else { value }
    }

    #[cold]
    pub fn bad_local(&self, kind: Kind, slot: usize, value: Type) -> Error {
        let next = slot + 1;
        let is_unset = slot + kind.slots() > self.locals_in_use(self.locals, self.declared_locals);
        let inference = match (kind.slots(), is_unset) {
            (1, true) => format!("Accessing value from uninitialized register {slot}"),
            (_, true) => format!("Accessing value from uninitialized register pair {slot}/{next}"),
            (1, _) if value.subroutine().is_some() => format!("Cannot load return address from register {slot}"),
            (1, _) => format!("Register {slot} contains wrong type"),
            _ => format!("Register pair {slot}/{next} contains wrong type"),
        };
        if is_unset && kind.slots() == 2 {
            return self.fault(Reason::Local(slot), "get long/double overflows locals", inference);
        }
        if slot >= self.max_locals {
            return self.fault(Reason::Local(slot), "Local variable table overflow", inference);
        }
        let wanted = if kind == Kind::Reference { REFERENCE } else { Origin::Rule(Type::of(kind)) };
        let found = Origin::Local(slot, self.whole_local(self.locals, slot));
        self.fault(Reason::Mismatch(found, wanted), "Bad local variable type", inference)
    }

    #[inline]
    pub fn store(&mut self, slot: u16, value: Type) -> Verified {
        let slot = usize::from(slot);
        require!(self, slot + value.slots() <= self.max_locals, "Local variable table overflow"; Reason::Local(slot));
        self.locals = match value.second_half() {
            Some(half) => self.forest.with(self.locals, slot, &[value, half]),
            None if self.forest.get(self.locals, slot) == value => self.locals,
            None => self.forest.with(self.locals, slot, &[value]),
        };
        Ok(())
    }

    /// Changes the types of uninitialized objects wherever they are, in the locals or on the stack.
    #[inline]
    pub fn substitute(&mut self, change: impl Fn(Type) -> Type) {
        self.locals = self.forest.substitute(self.locals, &change);
        self.stack.iter_mut().for_each(|value| *value = change(*value));
    }
}

/// A `ClassFormatError`.
#[cold]
pub fn malformed(message: Arguments) -> Error {
    Box::new(Fault::ClassFormat(message.to_string()))
}
