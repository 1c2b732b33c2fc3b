//! The subroutines that are in progress at an instruction, and the locals that each has used (JVMS 4.10.2.5).
//!
//! A subroutine is verified once for all its callers. When it returns, the locals that it used have the types that it
//! left, and the others still have those of the particular caller.

use crate::Verified;
use crate::locals::{Combination, Forest, Locals};
use crate::types::{Span, Type};

/// Marks a slot as used, in a tree that serves as a set.
const USED: Type = Type::INT;

#[derive(Clone, Copy, PartialEq)]
struct Call {
    entry: u16,
    used: Locals,
}

/// Holds chains of calls, outermost first. A chain is a [`Span`] of it, and never changes.
#[derive(Default)]
pub struct Chains(Vec<Call>);

impl Chains {
    /// How many words the chains take up.
    pub fn size(&self) -> usize {
        2 * self.0.len()
    }

    /// How many calls enclose that of `entry`, if it is in the chain.
    pub fn depth_of(&self, chain: Span, entry: u16) -> Option<usize> {
        self.0[chain.range()].iter().position(|call| call.entry == entry)
    }

    pub fn enter(&mut self, chain: Span, entry: u16) -> Span {
        let mut start = chain.range().start;
        if chain.range().end != self.0.len() {
            start = self.0.len();
            self.0.extend_from_within(chain.range());
        }
        self.0.push(Call { entry, used: Locals::default() });
        Span::since(start, &self.0)
    }

    /// Notes that every subroutine in progress has used `slot`.
    pub fn mark(&mut self, forest: &mut Forest, chain: Span, slot: usize) -> Span {
        let start = self.0.len();
        for position in chain.range() {
            let call = self.0[position];
            self.0.push(Call { used: forest.with(call.used, slot, &[USED]), ..call });
        }
        self.finish(start, chain)
    }

    /// Where paths meet, only the calls that both are in stay in progress.
    pub fn merge(&mut self, forest: &mut Forest, known: Span, new: Span) -> Verified<Span> {
        if known == new {
            return Ok(known);
        }
        let (start, mut unmatched) = (self.0.len(), new.range());
        for position in known.range() {
            let call = self.0[position];
            if let Some(other) = unmatched.clone().find(|&other| self.0[other].entry == call.entry) {
                unmatched.start = other + 1;
                let used = forest.combine(Combination::Union, call.used, self.0[other].used, |_, _| Ok(USED))?;
                self.0.push(Call { used, ..call });
            }
        }
        Ok(self.finish(start, known))
    }

    /// The chain that has been built since `start`, or `old` if that is the same.
    fn finish(&mut self, start: usize, old: Span) -> Span {
        if self.0[start..] != self.0[old.range()] {
            return Span::since(start, &self.0);
        }
        self.0.truncate(start);
        old
    }

    /// The slots that the call at `depth` has used.
    pub fn used_slots(&self, forest: &Forest, chain: Span, depth: usize) -> Vec<usize> {
        forest.differences(self.0[chain.range()][depth].used, Locals::default())
    }
}
