//! The heap verifier, which runs under the stress switch.

use hashbrown::HashSet;

use crate::generations::{Generations, visit_strong_roots};
use crate::space::{EDEN, METHOD_AREA, OLD};
use crate::{Mutator, Root, Shape, cards, reference};

/// Panics unless all that is reachable is a well-formed object, with a dirty card wherever old refers to young.
pub fn heap(heap: &Generations, mutators: &[&Mutator]) {
    let spaces = [OLD.start..heap.old_top, heap.survivors.clone(), EDEN..heap.eden_top];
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
            assert!(object.offset() + object.size() <= space.end, "{object:?} overruns its space");
            object.for_each_slot(&mut check);
            if let Shape::Reference(_) = object.layout().shape {
                check(object.slot(reference::REFERENT));
            }
        }
    }
}
