//! Shortest paths from roots to objects, which say why an object is alive.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::handle::GLOBALS;
use crate::{Layout, Object, Ptr, Ref, Root, Shape, Strength};

/// How one object keeps the next.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Edge {
    /// The field or element at this offset.
    Slot(u32),
    /// An instance keeps the mirror of its class.
    Class,
}

pub struct Path {
    /// The index of the root among all that the search was given.
    pub root: usize,
    /// From the root on: each object, and how it keeps the next.
    pub steps: Vec<(Object, Edge)>,
    pub goal: Object,
    /// Whether it goes through a soft reference, as every path to the goal then does.
    pub is_soft: bool,
}

/// What native code and the VM hold beyond any scope.
pub fn global_roots() -> Vec<Ref> {
    GLOBALS.lock().roots().map(Root::get).collect()
}

/// A shortest path to each reachable object whose class is wanted. A group of roots is searched only for what the
/// earlier groups do not reach.
///
/// # Safety
/// The world is stopped, and the roots are null or live.
pub unsafe fn shortest_paths(groups: &[Vec<Ref>], is_wanted: impl Fn(Ptr<Layout>) -> bool) -> Vec<Path> {
    let mut search = Search::default();
    let mut indices = 0..;
    for group in groups {
        group.iter().zip(&mut indices).for_each(|(&root, index)| search.reach(root, (Ref::NULL, Edge::Slot(index))));
        // SAFETY: the caller's promise.
        unsafe { search.drain(&is_wanted) };
    }
    let strongly_held = search.goals.len();
    while !search.soft.is_empty() {
        std::mem::take(&mut search.soft).into_iter().for_each(|(referent, from)| search.reach(referent, from));
        // SAFETY: as above.
        unsafe { search.drain(&is_wanted) };
    }
    let path = |(index, &goal): (usize, &Ref)| {
        let back = |(object, _): &(Ref, Edge)| search.came_from.get(&object.0).copied();
        let mut steps: Vec<_> = std::iter::successors(Some(search.came_from[&goal.0]), back).collect();
        let Some((_, Edge::Slot(root))) = steps.pop() else { unreachable!("a path starts at a root") };
        // SAFETY: the search reached them all.
        let handle = |object| unsafe { Object::new(object) }.unwrap();
        let steps = steps.into_iter().rev().map(|(object, edge)| (handle(object), edge)).collect();
        Path { root: root as usize, steps, goal: handle(goal), is_soft: index >= strongly_held }
    };
    search.goals.iter().enumerate().map(path).collect()
}

#[derive(Default)]
struct Search {
    /// A root comes from null, with its index for an offset.
    came_from: HashMap<u32, (Ref, Edge)>,
    queue: VecDeque<Ref>,
    soft: Vec<(Ref, (Ref, Edge))>,
    goals: Vec<Ref>,
}

impl Search {
    fn reach(&mut self, object: Ref, from: (Ref, Edge)) {
        if !object.is_null()
            && let Entry::Vacant(entry) = self.came_from.entry(object.0)
        {
            entry.insert(from);
            self.queue.push_back(object);
        }
    }

    /// # Safety
    /// The queue has live objects.
    unsafe fn drain(&mut self, is_wanted: impl Fn(Ptr<Layout>) -> bool) {
        while let Some(object) = self.queue.pop_front() {
            // SAFETY: the caller's promise, and what a live object refers to is live.
            let contents = unsafe { object.contents() };
            let through = |slot| {
                (object, Edge::Slot((std::ptr::from_ref::<Root>(slot).addr() - object.address(0).addr()) as u32))
            };
            self.goals.extend(is_wanted(Ptr::of(contents.layout)).then_some(object));
            contents.run.iter().chain(contents.fields()).for_each(|slot| self.reach(slot.get(), through(slot)));
            if contents.layout.unloadable {
                self.reach(contents.layout.mirror.get(), (object, Edge::Class));
            }
            let referent = contents.referent().filter(|_| contents.layout.shape == Shape::Reference(Strength::Soft));
            self.soft.extend(referent.map(|slot| (slot.get(), through(slot))));
        }
    }
}
