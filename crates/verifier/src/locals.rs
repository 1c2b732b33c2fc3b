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
#[derive(Default)]
pub struct Forest {
    /// A leaf holds types and any other node holds the indices of its children. Node 0 is all zeros, which makes it
    /// the empty tree of every height.
    nodes: Vec<[u32; WIDTH]>,
    /// The number of levels above the leaves.
    height: u32,
    combined: HashMap<(Combination, u32, u32), u32>,
}

impl Forest {
    pub fn reset(&mut self, max_locals: u16) {
        self.nodes.clear();
        self.nodes.push([0; WIDTH]);
        self.height = max_locals.saturating_sub(1).checked_ilog2().unwrap_or(0) / BITS;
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
            return self.replace(node, items);
        }
        let span = 1 << (BITS * level);
        while !types.is_empty() {
            let (child, offset) = (first / span, first % span);
            let (part, rest) = types.split_at(types.len().min(span - offset));
            items[child] = self.write(items[child], level - 1, offset, part);
            (first, types) = (first + part.len(), rest);
        }
        self.replace(node, items)
    }

    /// A node with these items: `node` itself if it has them.
    #[inline]
    fn replace(&mut self, node: u32, items: [u32; WIDTH]) -> u32 {
        if self.nodes[node as usize] == items {
            return node;
        }
        self.nodes.push(items);
        self.nodes.len() as u32 - 1
    }

    /// Applies `change` to each slot and its type. It must leave `TOP` alone, and may not be shown it.
    #[inline]
    pub fn map(&mut self, locals: Locals, mut change: impl FnMut(usize, Type) -> Type) -> Locals {
        Locals(self.map_node(locals.0, self.height, 0, &mut change))
    }

    fn map_node(&mut self, node: u32, level: u32, first: usize, change: &mut impl FnMut(usize, Type) -> Type) -> u32 {
        if node == 0 {
            return 0;
        }
        let mut items = self.nodes[node as usize];
        let slots = items.iter_mut().enumerate().map(|(position, item)| (first + (position << (BITS * level)), item));
        if level == 0 {
            slots.for_each(|(slot, item)| *item = change(slot, Type(*item)).0);
        } else {
            slots.for_each(|(slot, item)| *item = self.map_node(*item, level - 1, slot, change));
        }
        self.replace(node, items)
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
        let result = self.replace(old, items);
        if is_worth_remembering {
            self.combined.insert((kind, old, new), result);
        }
        Ok(result)
    }
}
