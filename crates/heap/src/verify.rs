//! The heap verifier, which runs under the stress switch.

use hashbrown::HashSet;

use crate::generations::{Generations, visit_strong_roots};
use crate::space::METHOD_AREA;
use crate::{Mutator, Root, cards};

/// Panics unless all that is reachable is a well-formed object, with a dirty card wherever old refers to young.
pub fn heap(heap: &Generations, mutators: &[&Mutator]) {
    let spaces = heap.spaces();
    let mut seen = HashSet::new();
    let mut unscanned = Vec::new();
    visit_strong_roots(mutators, true, &mut |root| unscanned.push(root.get()));
    while let Some(object) = unscanned.pop() {
        if object.is_null() || !seen.insert(object.0) {
            continue;
        }
        let space = spaces.iter().find(|space| space.contains(&object.offset()));
        let space = space.unwrap_or_else(|| panic!("{object:?} points outside the heap"));
        let mut check = |slot: &Root| {
            let is_remembered = object.is_young() || !slot.get().is_young() || cards::is_dirty(slot);
            assert!(is_remembered, "{object:?} refers to a young object from a clean card");
            unscanned.push(slot.get());
        };
        // SAFETY: each read is checked by the assertion before it.
        unsafe {
            assert!(METHOD_AREA.contains(&(object.constant(0) as usize)), "{object:?} has no class");
            let contents = object.contents();
            assert!(object.offset() + contents.size <= space.end, "{object:?} overruns its space");
            contents.for_each_strong(&mut check);
            contents.referent().map(check);
        }
    }
}
