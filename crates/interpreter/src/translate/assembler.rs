//! Lays instructions out, and connects them through labels.
//!
//! Labels and jumps wait until the next instruction comes. By then it is known whether a jump only leads to the next
//! instruction or to another jump, or is just what a branch skips; none of those is emitted.

use smallvec::SmallVec;

use crate::instructions::{Op, branches, fusion, objects};
use crate::machine::{Handler, Register, offset_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy)]
enum Binding {
    Unbound,
    At(usize),
    Same(Label),
}

struct Fixup {
    word: usize,
    instruction: usize,
    label: Label,
}

/// Positions are counted in words.
#[derive(Default)]
pub struct Assembler {
    words: Vec<u32>,
    /// Where each instruction starts, and its handler.
    instructions: Vec<(usize, Handler)>,
    bindings: Vec<Binding>,
    fixups: Vec<Fixup>,
    /// A jump that comes before the waiting labels.
    waiting_jump: Option<Label>,
    waiting_labels: SmallVec<[Label; 4]>,
    /// Whether nothing runs on from the last instruction.
    has_ended: bool,
    /// Where the last branch ends, and its handler for the opposite condition.
    last_branch: Option<(usize, Handler)>,
}

impl Assembler {
    pub fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words), instructions: Vec::with_capacity(words / 3), ..Self::default() }
    }

    pub fn label(&mut self) -> Label {
        self.bindings.push(Binding::Unbound);
        Label(self.bindings.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.waiting_labels.push(label);
    }

    pub fn jump(&mut self, target: Label) {
        for label in self.waiting_labels.drain(..) {
            self.bindings[label.0 as usize] = Binding::Same(target);
        }
        if !self.has_ended {
            self.waiting_jump = Some(target);
        }
        self.has_ended = true;
    }

    /// Notes that the last instruction never runs on.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    fn follow(&self, mut label: Label) -> Label {
        while let Binding::Same(other) = self.bindings[label.0 as usize] {
            label = other;
        }
        label
    }

    fn is_waiting(&self, label: Label) -> bool {
        self.waiting_labels.contains(&self.follow(label))
    }

    /// Where the next instruction goes.
    #[inline]
    pub fn here(&mut self) -> usize {
        if self.waiting_jump.is_some() || !self.waiting_labels.is_empty() {
            self.settle();
        }
        self.has_ended = false;
        self.words.len()
    }

    fn settle(&mut self) {
        if let Some(target) = self.waiting_jump.take().filter(|&target| !self.is_waiting(target)) {
            match (self.last_branch.take(), self.fixups.last()) {
                (Some((end, opposite)), Some(branch)) if end == self.words.len() && self.is_waiting(branch.label) => {
                    self.set_handler(branch.instruction, opposite);
                    self.fixups.last_mut().unwrap().label = target;
                }
                _ => {
                    let start = self.append(&branches::jump());
                    self.refer_to(target, start);
                }
            }
        }
        for label in self.waiting_labels.drain(..) {
            self.bindings[label.0 as usize] = Binding::At(self.words.len());
        }
    }

    /// How many words there are so far.
    pub fn length(&self) -> usize {
        self.words.len()
    }

    #[inline]
    fn append(&mut self, op: &Op) -> usize {
        let start = self.words.len();
        self.instructions.push((start, op.handler));
        // A fixed number of words is copied without a call.
        let word = |index| op.words().get(index).copied().unwrap_or(0);
        self.words.extend([0, u32::from(op.halves[1]) << 16 | u32::from(op.halves[0]), word(0), word(1), word(2)]);
        self.words.truncate(start + 2 + op.words().len());
        start
    }

    /// Returns where the instruction starts.
    #[inline]
    pub fn emit(&mut self, op: &Op) -> usize {
        self.here();
        self.append(op)
    }

    /// Adds a word to the last instruction.
    pub fn push(&mut self, word: u32) {
        self.words.push(word);
    }

    /// Makes the last word of the instruction at `start` a label.
    pub fn refer_to(&mut self, label: Label, start: usize) {
        self.fixups.push(Fixup { word: self.words.len() - 1, instruction: start, label });
    }

    /// Notes that the last instruction is a branch, which `opposite` would take exactly when it does not.
    pub fn may_invert(&mut self, opposite: Handler) {
        self.last_branch = Some((self.words.len(), opposite));
    }

    /// Takes back the last instruction, which has no label.
    pub fn take_back(&mut self) {
        self.instructions.pop().into_iter().for_each(|(start, _)| self.words.truncate(start));
    }

    pub fn set_handler(&mut self, start: usize, handler: Handler) {
        self.instructions.iter_mut().rfind(|instruction| instruction.0 == start).expect("an instruction").1 = handler;
    }

    /// The register at a position that is counted in halves of words.
    pub fn register_at(&self, half: usize) -> Register {
        (self.words[half / 2] >> (half % 2 * 16)) as Register
    }

    pub fn set_register_at(&mut self, half: usize, register: Register) {
        self.words[half / 2] ^= u32::from(self.register_at(half) ^ register) << (half % 2 * 16);
    }

    /// The byte offset of a label, after [`Assembler::finish`].
    pub fn offset_of(&self, label: Label) -> u32 {
        match self.bindings[self.follow(label).0 as usize] {
            Binding::At(word) => 4 * word as u32,
            _ => 4 * (self.words.len() as u32 - 2),
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn finish(&mut self, fuses: bool) -> &[u32] {
        let is_unbound = |fixup: &Fixup| matches!(self.bindings[self.follow(fixup.label).0 as usize], Binding::Unbound);
        if self.waiting_jump.is_some() || !self.has_ended || self.fixups.iter().any(is_unbound) {
            self.emit(&objects::unreachable());
        }
        for (index, &(start, handler)) in self.instructions.iter().enumerate() {
            let fused =
                self.instructions.get(index + 1).filter(|_| fuses).and_then(|next| fusion::fuse(handler, next.1));
            self.words[start] = offset_of(fused.unwrap_or(handler) as *const ());
        }
        for index in 0..self.fixups.len() {
            let Fixup { word, instruction, label } = self.fixups[index];
            self.words[word] = self.offset_of(label).wrapping_sub(4 * instruction as u32);
        }
        &self.words
    }
}
