//! What the collector needs from the rest of the VM: its roots, and unloading the classes that it finds dead.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;
use heap::{Ptr, Ref, Root, Roots};
use method_area::{Holder, globals};
use parking_lot::Mutex;
use thread::Thread;

use crate::constraints;
use crate::watched::Watched;

/// How much the method area may grow, at least, before a collection looks for dead loaders.
const HEADROOM: usize = 24 << 20;

static NEXT_UNLOADING: AtomicUsize = AtomicUsize::new(2 * HEADROOM);
static UNLOADED: AtomicUsize = AtomicUsize::new(0);
static OBSERVERS: Mutex<Vec<&'static dyn Observer>> = Mutex::new(Vec::new());
static PENDING: Watched<()> = Watched::new(());

/// Hears from the collector while the world is stopped, so it must neither run Java code nor allocate objects.
pub trait Observer: Sync {
    /// These holders and all their classes are about to be freed, and their offsets to be used again.
    fn unloading(&self, _dead: &HashSet<Ptr<Holder>>) {}

    fn collected(&self) {}

    /// A collection has left cleared references for the reference handler.
    fn references_pending(&self) {}
}

pub fn observe(observer: &'static dyn Observer) {
    OBSERVERS.lock().push(observer);
}

fn count_classes(holders: impl Iterator<Item = Ptr<Holder>>) -> usize {
    holders.flat_map(|holder| holder.classes()).filter(|class| !class.is_array() && !class.is_primitive()).count()
}

/// How many classes and interfaces are loaded now, and how many have been unloaded.
pub fn class_counts() -> (usize, usize) {
    (count_classes(globals().holders()), UNLOADED.load(Relaxed))
}

pub(crate) fn is_due() -> bool {
    heap::method_area_in_use() > NEXT_UNLOADING.load(Relaxed)
}

/// Blocks until [`heap::pending_references`] has some.
pub fn await_pending_references(thread: &Thread) {
    PENDING.when(thread, |()| (!heap::pending_references().get().is_null()).then_some(()));
}

/// The roots in threads and in the method area.
pub struct CollectorRoots;

impl Roots for CollectorRoots {
    fn before_collection(&self) {
        thread::deflate_idle_monitors();
    }

    fn visit_strong(&self, full: bool, visit: &mut dyn FnMut(&Root)) {
        Thread::all().iter().for_each(|thread| thread.visit_roots(visit));
        if full {
            globals().holders().filter(|holder| !holder.unloadable).for_each(|holder| holder.visit_roots(visit));
        }
    }

    fn weak_table(&self) -> Ref {
        globals().interned_strings.get()
    }

    fn sweep(&self, is_live: &dyn Fn(Ref) -> bool) {
        let farewell = |dead: &[Ptr<Holder>]| {
            UNLOADED.fetch_add(count_classes(dead.iter().copied()), Relaxed);
            let dead = dead.iter().copied().collect();
            constraints::purge(&dead);
            crate::protection::purge(&dead);
            OBSERVERS.lock().iter().for_each(|observer| observer.unloading(&dead));
        };
        // SAFETY: the collector calls this after a full marking, with the world stopped.
        unsafe { Holder::sweep(is_live, farewell) };
        let live = heap::method_area_in_use();
        NEXT_UNLOADING.store(live + live.max(HEADROOM), Relaxed);
    }

    fn visit_weak(&self, visit: &mut dyn FnMut(&Root)) {
        globals().holders().filter(|holder| holder.unloadable).for_each(|holder| holder.visit_roots(visit));
        visit(&globals().interned_strings);
    }

    fn after_collection(&self) {
        OBSERVERS.lock().iter().for_each(|observer| observer.collected());
        if !heap::pending_references().get().is_null() {
            PENDING.change(|()| ());
            OBSERVERS.lock().iter().for_each(|observer| observer.references_pending());
        }
    }
}
