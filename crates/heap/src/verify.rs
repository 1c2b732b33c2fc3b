//! Walking all that is reachable, checking it on the way: under the stress switch, and to search the heap.

use hashbrown::HashSet;

use crate::generations::{GENERATIONS, Generations, visit_strong_roots};
use crate::space::METHOD_AREA;
use crate::{Layout, Mutator, Object, Ref, Root, cards};

/// Panics unless all that is reachable is a well-formed object, with a dirty card wherever old refers to young.
pub fn heap(heap: &Generations, mutators: &[&Mutator]) {
    walk(heap, mutators, |_| ());
}

/// The reachable objects whose class is wanted. The world is stopped.
pub fn find_reachable(mutators: &[&Mutator], is_wanted: impl Fn(&Layout) -> bool) -> Vec<Object> {
    let mut found = Vec::new();
    // SAFETY: the walk gives live objects, and they stay in place.
    walk(&GENERATIONS.lock(), mutators, |it| unsafe {
        found.extend(Some(it).filter(|it| is_wanted(it.layout())).and_then(|it| Object::new(it)))
    });
    found
}

fn walk(heap: &Generations, mutators: &[&Mutator], mut visit: impl FnMut(Ref)) {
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
        visit(object);
    }
}
