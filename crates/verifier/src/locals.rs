//! The types of the local variables, as immutable trees that share their unchanged parts.
//!
//! A method may have 65,535 locals and nearly as many frames, so frames cannot each have an array of them. Here
//! saving a frame copies one word, a store copies one path, and comparing two frames skips whatever they share. Most
//! methods have at most 16 locals, and their trees are a single leaf.

use crate::Verified;
use crate::types::Type;
use hashbrown::HashMap;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;
const MOST_REMEMBERED: usize = 1 << 20;

/// A tree in a [`Forest`]. The default has `TOP` in every slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Locals(u32);

/// Tells apart the remembered results of different uses of [`Forest::combine`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Combination {
    Assign,
    Merge,
    Union,
}

/// All the trees of one method.
pub struct Forest {
    /// A leaf holds types and any other node holds the indices of its children. Node 0 is all zeros, which makes it
    /// the empty tree of every height.
    nodes: Vec<[u32; WIDTH]>,
    /// By node. It spares each constructor call a search of all the locals.
    holds_uninitialized: Vec<bool>,
    /// The number of levels above the leaves.
    height: u32,
    combined: HashMap<(Combination, u32, u32), u32>,
}

impl Forest {
    pub fn new() -> Self {
        const USUAL: usize = 16;
        let (nodes, holds_uninitialized) = (Vec::with_capacity(USUAL), Vec::with_capacity(USUAL));
        Forest { nodes, holds_uninitialized, height: 0, combined: HashMap::new() }
    }

    pub fn reset(&mut self, max_locals: u16) {
        self.nodes.clear();
        self.nodes.push([0; WIDTH]);
        self.holds_uninitialized.clear();
        self.holds_uninitialized.push(false);
        self.height = max_locals.saturating_sub(1).checked_ilog2().unwrap_or(0) / BITS;
        self.forget_combinations();
    }

    pub fn forget_combinations(&mut self) {
        if !self.combined.is_empty() {
            self.combined = HashMap::new();
        }
    }

    /// Roughly how many words the trees take up.
    pub fn size(&self) -> usize {
        self.nodes.len() * WIDTH + self.combined.len() * 8
    }

    #[inline]
    pub fn get(&self, locals: Locals, slot: usize) -> Type {
        let mut node = locals.0;
        for level in (1..self.height + 1).rev() {
            node = self.nodes[node as usize][(slot >> (BITS * level)) % WIDTH];
        }
        Type(self.nodes[node as usize][slot % WIDTH])
    }

    /// `locals` with `types` in the slots from `first` on, all of which must exist.
    #[inline]
    pub fn with(&mut self, locals: Locals, first: usize, types: &[Type]) -> Locals {
        Locals(self.write(locals.0, self.height, first, types))
    }

    fn write(&mut self, node: u32, level: u32, mut first: usize, mut types: &[Type]) -> u32 {
        let mut items = self.nodes[node as usize];
        if level == 0 {
            items[first..].iter_mut().zip(types).for_each(|(item, new)| *item = new.0);
            return self.replace(node, level, items);
        }
        let span = 1 << (BITS * level);
        while !types.is_empty() {
            let (child, offset) = (first / span, first % span);
            let (part, rest) = types.split_at(types.len().min(span - offset));
            items[child] = self.write(items[child], level - 1, offset, part);
            (first, types) = (first + part.len(), rest);
        }
        self.replace(node, level, items)
    }

    /// As `==`, which would be a call.
    #[inline]
    fn has(&self, node: u32, items: &[u32; WIDTH]) -> bool {
        self.nodes[node as usize].iter().zip(items).fold(0, |difference, (old, new)| difference | old ^ new) == 0
    }

    /// A node with these items: `node` itself if it has them.
    #[inline]
    fn replace(&mut self, node: u32, level: u32, items: [u32; WIDTH]) -> u32 {
        if self.has(node, &items) {
            return node;
        }
        let holds_uninitialized = match level {
            0 => items.iter().fold(false, |found, &item| found | Type(item).is_uninitialized()),
            _ => items.iter().any(|&child| self.holds_uninitialized[child as usize]),
        };
        self.holds_uninitialized.push(holds_uninitialized);
        self.nodes.push(items);
        self.nodes.len() as u32 - 1
    }

    /// Applies `change`, which must leave all but uninitialized objects as they are.
    #[inline]
    pub fn substitute(&mut self, locals: Locals, change: &impl Fn(Type) -> Type) -> Locals {
        Locals(self.substitute_in(locals.0, self.height, change))
    }

    fn substitute_in(&mut self, node: u32, level: u32, change: &impl Fn(Type) -> Type) -> u32 {
        if !self.holds_uninitialized[node as usize] {
            return node;
        }
        let items = match level {
            0 => self.nodes[node as usize].map(|item| change(Type(item)).0),
            _ => self.nodes[node as usize].map(|child| self.substitute_in(child, level - 1, change)),
        };
        self.replace(node, level, items)
    }

    /// The slots in which two trees differ.
    pub fn differences(&self, a: Locals, b: Locals) -> Vec<usize> {
        // Level by level: the position of each pair of items that differ, and the pair.
        let mut pairs = vec![(0, (a.0, b.0))];
        for _ in 0..=self.height {
            let children = |(position, (a, b)): (usize, (u32, u32))| {
                (position * WIDTH..).zip(self.nodes[a as usize].into_iter().zip(self.nodes[b as usize]))
            };
            pairs = pairs.into_iter().flat_map(children).filter(|(_, (a, b))| a != b).collect();
        }
        pairs.into_iter().map(|(slot, _)| slot).collect()
    }

    /// Combines the types of each slot in which the trees differ. Gives `old` itself if nothing changes.
    #[inline]
    pub fn combine(
        &mut self,
        kind: Combination,
        old: Locals,
        new: Locals,
        mut combine: impl FnMut(Type, Type) -> Verified<Type>,
    ) -> Verified<Locals> {
        if old == new {
            return Ok(old);
        }
        self.combine_nodes(kind, old.0, new.0, self.height, &mut combine).map(Locals)
    }

    fn combine_nodes(
        &mut self,
        kind: Combination,
        old: u32,
        new: u32,
        level: u32,
        combine: &mut impl FnMut(Type, Type) -> Verified<Type>,
    ) -> Verified<u32> {
        let is_worth_remembering = level > 0 && self.height > 1;
        if is_worth_remembering && let Some(&result) = self.combined.get(&(kind, old, new)) {
            return Ok(result);
        }
        let mut items = self.nodes[old as usize];
        for (item, other) in items.iter_mut().zip(self.nodes[new as usize]) {
            if *item != other {
                *item = match level {
                    0 => combine(Type(*item), Type(other))?.0,
                    _ => self.combine_nodes(kind, *item, other, level - 1, combine)?,
                };
            }
        }
        // Sharing `new` lets whoever has seen it tell that nothing more has changed.
        let result = if self.has(old, &items) { old } else { self.replace(new, level, items) };
        if is_worth_remembering {
            if self.combined.len() == MOST_REMEMBERED {
                self.combined.clear();
            }
            self.combined.insert((kind, old, new), result);
        }
        Ok(result)
    }
}
