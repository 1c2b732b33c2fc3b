//! Soft, weak, final and phantom references, for both kinds of collection.

use crate::generations::pending_references;
use crate::handle::WEAKS;
use crate::reference::{DISCOVERED, NEXT, REFERENT};
use crate::{Ref, Root, Strength, cards};

/// A collection that has traced everything that is strongly reachable.
pub trait Tracer {
    fn is_live(&self, object: Ref) -> bool;
    /// Keeps what `slot` refers to, and updates `slot` if that moves it.
    fn keep(&mut self, slot: &Root);
    /// Traces from all that was kept.
    fn drain(&mut self);
    /// The `Reference`s found so far whose referents have not been traced.
    fn discovered(&mut self) -> &mut Vec<(Ref, Strength)>;
}

/// Whether the collector decides the fate of this reference's referent, rather than tracing it like any field.
///
/// # Safety
/// `reference` is a live `Reference`.
#[inline]
pub unsafe fn is_active(reference: Ref, strength: Strength, clears_soft: bool) -> bool {
    // SAFETY: the caller's promise.
    let is_set = |offset| unsafe { !reference.slot(offset).get().is_null() };
    match strength {
        Strength::Soft if !clears_soft => false,
        // A final reference keeps its referent until it has been finalized; `next` shows that it was discovered.
        Strength::Final if is_set(NEXT) => false,
        _ => is_set(REFERENT),
    }
}

/// Clears the references to dead objects and adds them to the pending list, in the order that `java.lang.ref` gives.
pub fn process(tracer: &mut impl Tracer) {
    // SAFETY: discovered objects are live `Reference`s, already at their final place for this phase.
    let field = |reference: Ref, offset| unsafe { reference.slot(offset) };
    let store = |reference: Ref, offset, value| {
        field(reference, offset).set(value);
        cards::dirty_slot(field(reference, offset));
    };
    let add_to_pending = |reference| {
        store(reference, DISCOVERED, pending_references().get());
        pending_references().set(reference);
    };
    let mut phantoms = Vec::new();
    let settle = |tracer: &mut dyn Tracer, reference| {
        if tracer.is_live(field(reference, REFERENT).get()) {
            tracer.keep(field(reference, REFERENT));
            if field(reference, REFERENT).get().is_young() {
                cards::dirty_slot(field(reference, REFERENT));
            }
        } else {
            store(reference, REFERENT, Ref::NULL);
            add_to_pending(reference);
        }
    };
    // Keeping objects for their finalizers can uncover more references.
    while !tracer.discovered().is_empty() {
        let mut finalizable = Vec::new();
        for (reference, strength) in std::mem::take(tracer.discovered()) {
            match strength {
                Strength::Phantom => phantoms.push(reference),
                Strength::Final if !tracer.is_live(field(reference, REFERENT).get()) => finalizable.push(reference),
                _ => settle(tracer, reference),
            }
        }
        for reference in finalizable {
            tracer.keep(field(reference, REFERENT));
            cards::dirty_slot(field(reference, REFERENT));
            store(reference, NEXT, reference);
            add_to_pending(reference);
        }
        tracer.drain();
    }
    phantoms.into_iter().for_each(|reference| settle(tracer, reference));
    for root in WEAKS.lock().roots().filter(|root| !root.get().is_null()) {
        if tracer.is_live(root.get()) { tracer.keep(root) } else { root.set(Ref::NULL) }
    }
}
