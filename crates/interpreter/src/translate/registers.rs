//! Giving out a frame's registers, and sets of them.
//!
//! The parameters come first, and the others follow as they are first needed. A local variable has one register for
//! references and another for numbers, so a register that has held a reference is safe to show to the collector.

use method_area::LocalRegister;
use smallvec::SmallVec;

use crate::machine::Register;

const NONE: Register = Register::MAX;

#[derive(Default)]
pub struct Registers {
    count: u32,
    /// For each local variable, its register for numbers and that for references.
    locals: Vec<[Register; 2]>,
    /// The register of each position on the operand stack.
    homes: Vec<Register>,
}

impl Registers {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn has_overflowed(&self) -> bool {
        self.count >= NONE.into()
    }

    pub fn fresh(&mut self) -> Register {
        Self::get_or_take(&mut self.count, &mut { NONE })
    }

    fn get_or_take(count: &mut u32, register: &mut Register) -> Register {
        if *register == NONE {
            *register = *count as Register;
            *count += 1;
        }
        *register
    }

    pub fn local(&mut self, index: u16, is_reference: bool) -> Register {
        if self.locals.len() <= index.into() {
            self.locals.resize(usize::from(index) + 1, [NONE; 2]);
        }
        Self::get_or_take(&mut self.count, &mut self.locals[usize::from(index)][usize::from(is_reference)])
    }

    pub fn existing_reference_local(&self, index: usize) -> Option<Register> {
        self.locals.get(index).map(|pair| pair[1]).filter(|&register| register != NONE)
    }

    #[inline]
    pub fn home(&mut self, position: usize) -> Register {
        if self.homes.len() <= position {
            self.homes.resize(position + 4, NONE);
        }
        Self::get_or_take(&mut self.count, &mut self.homes[position])
    }

    /// Whether `register` is the home of `position` or of a higher one.
    pub fn is_home_from(&self, register: Register, position: usize) -> bool {
        self.homes.get(position..).is_some_and(|homes| homes.contains(&register))
    }

    /// In the order of the variables.
    pub fn locals(&self) -> impl Iterator<Item = LocalRegister> {
        let all = (0..=u16::MAX).zip(&self.locals).flat_map(|(local, pair)| {
            [false, true].map(|is_reference| LocalRegister {
                local,
                register: pair[usize::from(is_reference)],
                is_reference,
            })
        });
        all.filter(|local| local.register != NONE)
    }
}

#[derive(Default)]
pub struct RegisterSet(SmallVec<[u32; 4]>);

impl Clone for RegisterSet {
    /// The derived one would copy word by word, and `from_slice` makes a call.
    #[inline]
    fn clone(&self) -> Self {
        Self(match self.0.len() {
            length @ ..=4 => SmallVec::from_buf_and_len(std::array::from_fn(|index| self.word(index)), length),
            _ => SmallVec::from_slice(&self.0),
        })
    }
}

impl RegisterSet {
    #[inline]
    pub fn insert(&mut self, register: Register) {
        let word = usize::from(register / 32);
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (register % 32);
    }

    pub fn remove(&mut self, register: Register) {
        self.0.get_mut(usize::from(register / 32)).into_iter().for_each(|word| *word &= !(1 << (register % 32)));
    }

    pub fn contains(&self, register: Register) -> bool {
        self.word(usize::from(register / 32)) >> (register % 32) & 1 != 0
    }

    fn word(&self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().enumerate().for_each(|(index, word)| *word &= other.word(index));
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.0.iter().enumerate().all(|(index, word)| word & !other.word(index) == 0)
    }

    pub fn words(&self) -> &[u32] {
        &self.0
    }
}
