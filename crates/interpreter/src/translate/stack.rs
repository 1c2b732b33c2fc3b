//! The operand stack as the translator sees it.
//!
//! Loads and constants emit nothing: the stack just notes where a value already is. Each position has a *home*
//! register for when its value has to be put somewhere. A value is never in the home of a higher position than its own.

use method_area::ClassRef;
use parser::bytecode::Kind;

use super::Translator;
use crate::instructions::{Input, arithmetic};
use crate::machine::Register;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(u64),
    /// An index into the translator's constant objects. It is loaded only if an instruction needs it.
    Object(u32),
}

/// What is sure about a value, beyond its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Nothing,
    NotNull,
    Exactly(ClassRef),
    /// An `int` within the range of the type with this descriptor.
    Fits(u8),
    /// Of the subroutine that starts there.
    ReturnAddress(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    /// None above a `long` or `double`, and for a variable that has no value.
    pub kind: Option<Kind>,
    pub operand: Operand,
    pub known: Known,
}

impl Value {
    pub const NONE: Value = Value { kind: None, operand: Operand::Constant(0), known: Known::Nothing };

    pub fn new(kind: Kind, operand: Operand) -> Self {
        Self { kind: Some(kind), operand, known: Known::Nothing }
    }

    pub fn is_reference(self) -> bool {
        self.kind == Some(Kind::Reference)
    }

    pub fn is_not_null(self) -> bool {
        matches!(self.known, Known::NotNull | Known::Exactly(_))
    }

    pub fn register(self) -> Option<Register> {
        if let Operand::Register(register) = self.operand { Some(register) } else { None }
    }

    pub fn constant(self) -> Option<u64> {
        if let Operand::Constant(bits) = self.operand { Some(bits) } else { None }
    }
}

/// A value that has left the stack, and whose home is still free for it.
#[derive(Clone, Copy)]
pub struct Popped {
    pub value: Value,
    pub position: usize,
}

/// The kind of the type whose descriptor starts with `letter`; none for `void`.
pub fn kind_of(letter: u8) -> Option<Kind> {
    Some(match letter {
        b'V' => return None,
        b'J' => Kind::Long,
        b'F' => Kind::Float,
        b'D' => Kind::Double,
        b'L' | b'[' => Kind::Reference,
        _ => Kind::Int,
    })
}

impl Translator<'_> {
    #[inline]
    pub(super) fn push(&mut self, value: Value) {
        self.stack.push(value);
        if value.kind.is_some_and(|kind| kind.slots() == 2) {
            self.stack.push(Value::NONE);
        }
    }

    pub(super) fn push_constant(&mut self, kind: Kind, bits: u64) {
        self.push(Value::new(kind, Operand::Constant(bits)));
    }

    /// The position of the value that has `depth` values above it.
    #[inline]
    pub(super) fn position(&self, depth: usize) -> usize {
        (0..=depth).fold(self.stack.len(), |above, _| above - 1 - usize::from(self.stack[above - 1].kind.is_none()))
    }

    pub(super) fn peek(&self, depth: usize) -> Value {
        self.stack[self.position(depth)]
    }

    /// Pops a value as it is.
    #[inline]
    pub(super) fn pop(&mut self) -> Popped {
        let position = self.position(0);
        let value = self.stack[position];
        self.stack.truncate(position);
        Popped { value, position }
    }

    /// Pops the operands of an instruction, deepest first.
    #[inline]
    pub(super) fn take<const N: usize>(&mut self) -> [Popped; N] {
        let mut operands: [Popped; N] = std::array::from_fn(|_| self.pop_loaded());
        operands.reverse();
        operands
    }

    /// Loading an object takes the accumulator, so it has to come before any operand is chosen from there.
    #[inline]
    pub(super) fn pop_loaded(&mut self) -> Popped {
        let mut popped = self.pop();
        if let Operand::Object(_) = popped.value.operand {
            popped.value = self.put_home(popped);
        }
        popped
    }

    /// The value, now in its home.
    pub(super) fn put_home(&mut self, Popped { value, position }: Popped) -> Value {
        if value.kind.is_none() {
            return value;
        }
        let home = self.registers.home(position);
        self.copy(home, value);
        Value { operand: Operand::Register(home), ..value }
    }

    pub(super) fn settle(&mut self, position: usize) {
        self.stack[position] = self.put_home(Popped { value: self.stack[position], position });
    }

    /// Puts the values below `end` where code that is reached by other ways too expects them.
    pub(super) fn settle_below(&mut self, end: usize) {
        for position in self.scope.base..end {
            if !self.scope.is_unchanging(position) {
                self.settle(position);
            }
        }
    }

    /// Saves the values that are still in `register`, which is about to be written.
    pub(super) fn vacate(&mut self, register: Register) {
        for position in self.scope.base..self.stack.len() {
            if self.stack[position].register() == Some(register) {
                self.settle(position);
            }
        }
    }

    /// Copies a value that stays where it is too.
    fn copy(&mut self, target: Register, value: Value) {
        match value.operand {
            Operand::Register(source) if source == target => {}
            Operand::Register(source) => {
                self.needs_in_memory(source);
                self.emit_copy(target, arithmetic::copy(Input::Register(source)));
            }
            Operand::Constant(bits) => self.emit_copy(target, arithmetic::set(bits)),
            Operand::Object(index) => {
                let load = self.load_of_object(index);
                self.emit_into(target, load);
            }
        }
    }

    /// Moves a value that has left the stack, if possible by having it computed there in the first place.
    pub(super) fn move_to(&mut self, target: Register, value: Value) {
        if !value.register().is_some_and(|source| source == target || self.forward(source, target)) {
            self.copy(target, value);
        }
    }

    /// The `dup` family: copies the top `slots` positions to below the `under` that follow them.
    pub(super) fn duplicate(&mut self, slots: usize, under: usize) {
        let top = self.stack.len();
        let bottom = top - slots - under;
        let is_in_home = |value: &Value| value.register().is_some_and(|it| self.registers.is_home_from(it, bottom));
        if under > 0 && self.position(0) == top - slots && !self.stack[bottom..top - slots].iter().any(is_in_home) {
            // No home is in the way, so one value can go straight to the lower place, and be there for both.
            let value = self.pop().value;
            let passed = self.stack.split_off(bottom);
            self.push_result(value);
            self.stack.extend(passed);
            return self.stack.extend_from_within(bottom..bottom + slots);
        }
        self.stack.extend_from_within(top - slots..);
        // From the top down, so that each home is free by the time that it is written.
        let shifted = (bottom + slots..top + slots).rev().map(|position| (position, position - slots));
        let copies = (0..slots).map(|slot| (bottom + slot, top + slot));
        for (position, from) in shifted.chain(copies).take_while(|_| under > 0) {
            self.stack[position] = self.stack[from];
            if self.stack[position].register().is_some_and(|register| self.registers.is_home_from(register, bottom)) {
                self.settle(position);
            }
        }
    }
}
