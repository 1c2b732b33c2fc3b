//! Small damage to a valid class file, aimed so that most of it gets past the outline and reaches a rule.

use super::Random;
use parser::bytecode::decode;
use parser::{ClassFile, Code};
use std::ops::Range;

pub fn mutant(original: &[u8], newest_version: u16, random: &mut Random) -> Vec<u8> {
    let class = parser::parse(original).unwrap();
    let mut mutator = Mutator { class: &class, bytes: original.to_vec(), random };
    for _ in 0..mutator.random.pick(&[1, 1, 1, 1, 2, 3]) {
        mutator.mutate();
    }
    // Old versions have other rules, and another verifier.
    if mutator.random.below(3) == 0 {
        let any = 45 + mutator.random.below(usize::from(newest_version) - 44) as u16;
        let version = mutator.random.pick(&[48, 49, 49, 49, 50, any, any]);
        mutator.set(6, version);
    }
    mutator.bytes
}

struct Mutator<'a> {
    class: &'a ClassFile<'a>,
    bytes: Vec<u8>,
    random: &'a mut Random,
}

impl<'a> Mutator<'a> {
    fn get(&self, at: usize) -> u16 {
        self.bytes.get(at..at + 2).map_or(0, |pair| u16::from_be_bytes([pair[0], pair[1]]))
    }

    fn set(&mut self, at: usize, value: u16) {
        self.bytes.iter_mut().skip(at).zip(value.to_be_bytes()).for_each(|(byte, new)| *byte = new);
    }

    fn place_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr() as usize - self.class.bytes.as_ptr() as usize;
        start..start + part.len()
    }

    fn within(&mut self, range: Range<usize>) -> usize {
        range.start + self.random.below(range.len().max(1))
    }

    fn nudge(&mut self, range: Range<usize>) {
        let at = self.within(range).min(self.bytes.len() - 1);
        let (old, any) = (self.bytes[at], self.random.below(256) as u8);
        self.bytes[at] =
            self.random.pick(&[old.wrapping_add(1), old.wrapping_sub(1), old ^ 1 << (any % 8), any % 9, any]);
    }

    /// Points the constant-pool index at `at` to another constant with the same tag.
    fn redirect(&mut self, at: usize) {
        let offsets = &self.class.constant_offsets;
        let tag = |index: usize| offsets.get(index).map(|&offset| self.class.bytes[offset as usize]);
        let alike: Vec<_> = (0..offsets.len()).filter(|&index| tag(index) == tag(self.get(at).into())).collect();
        if !alike.is_empty() {
            let index = self.random.pick(&alike);
            self.set(at, index as u16);
        }
    }

    fn mutate(&mut self) {
        let (class, length) = (self.class, self.bytes.len());
        let members: Vec<usize> = class.fields.iter().chain(&class.methods).map(|m| m.attributes as usize).collect();
        let constant = self.random.pick(&class.constant_offsets) as usize;
        let body = members.first().map_or(class.attributes as usize, |first| first - 6);
        let codes: Vec<Code> =
            class.methods.iter().filter_map(|m| class.pool().attributes(m.attributes).code()).collect();
        match self.random.below(20) {
            0 => self.nudge(0..length),
            1 => self.nudge(body - 10..length),
            2 => self.nudge(class.attributes as usize..length),
            3 => self.nudge(constant..constant + 5),
            4 | 5 if class.bytes[constant] == 1 && self.get(constant + 1) > 0 => {
                let at = self.within(constant + 3..constant + 3 + usize::from(self.get(constant + 1)));
                self.bytes[at.min(length - 1)] = self.random.pick(b"./;[<>()LVIJ9-a\0\xc1");
            }
            4..=6 => {
                let link = self.random.pick(&[1, 3]);
                self.redirect(constant + link);
            }
            7 => {
                let at = self.within(body - 10..length);
                self.redirect(at);
            }
            8 if !members.is_empty() => {
                let member = self.random.pick(&members) - 6;
                let at = self.random.pick(&[member, member, member, body - 10 - 2 * class.interfaces.len()]);
                let flags = self.get(at) ^ 1 << self.random.below(16);
                self.set(at, flags);
            }
            9 => {
                // Gives an attribute the name of another.
                let tables: Vec<_> = members.iter().copied().chain([class.attributes as usize]).collect();
                let (from, to) = (self.random.pick(&tables), self.random.pick(&tables));
                self.set(to + 2, self.get(from + 2));
            }
            _ if codes.is_empty() => self.nudge(0..length),
            _ => {
                let code = self.random.pick(&codes);
                self.mutate_code(code);
            }
        }
    }

    fn mutate_code(&mut self, code: Code) {
        let place = self.place_of(code.bytecode);
        let next =
            |&bci: &usize| decode(code.bytecode, bci).ok().map(|(_, next)| next).filter(|&next| next < place.len());
        let starts: Vec<usize> = std::iter::successors(Some(0), next).map(|bci| place.start + bci).collect();
        let (at, other) = (self.random.pick(&starts), self.random.pick(&starts));
        match (self.random.below(10), code.attributes.find("StackMapTable")) {
            (0 | 1, Some(table)) => self.nudge(self.place_of(table)),
            (2, _) => self.nudge(place.start - 8..place.start - 4),
            (3, _) if code.handlers().len() > 0 => self.nudge(place.end + 2..place.end + 2 + 8 * code.handlers().len()),
            (4, _) => self.redirect(at + 1),
            (5, _) => self.bytes[at] = self.bytes[other],
            (6, _) => self.nudge(place),
            (7, _) => self.bytes[at] = self.random.below(202) as u8,
            _ => self.nudge(at..at + 1),
        }
    }
}
