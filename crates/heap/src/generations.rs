//! The two generations: where objects are allocated, when to collect, and how the spaces grow and shrink.
//!
//! New objects go to eden. A young collection copies its survivors to a survivor space, and what survives twice to the
//! old space. Large objects and mirrors start there. The old space has address room beyond `-Xmx`, so promotion
//! never fails; the limit is enforced by a full collection afterwards.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::handle::GLOBALS;
use crate::space::{self, EDEN, MB, OLD, SURVIVORS, address};
use crate::{ARRAY_LENGTH, Layout, Mutator, Object, Ptr, Ref, Root, Shape, cards, compact, mirror, scavenge, verify};

const BUFFER_SIZE: usize = 32 * 1024;
const FIRST_EDEN: usize = 8 * MB;
const LARGEST_EDEN: usize = 512 * MB;
/// How much the old space may grow, at least, between full collections.
const OLD_HEADROOM: usize = 48 * MB;

/// The references that are outside the heap and unknown to this crate. Called while the world is stopped.
pub trait Roots: Sync {
    /// Called first, while all objects are still in place.
    fn before_collection(&self);
    /// Visits each root once. With `full`, that includes those that only ever refer to the old space.
    fn visit_strong(&self, full: bool, visit: &mut dyn FnMut(&Root));
    /// An old array whose elements a full collection replaces with the array itself once they are dead, or null.
    fn weak_table(&self) -> Ref;
    /// After marking: forgets what belongs to dead objects.
    fn sweep(&self, is_live: &dyn Fn(Ref) -> bool);
    /// Visits each old-space root that `sweep` left, and that `visit_strong` does not visit.
    fn visit_weak(&self, visit: &mut dyn FnMut(&Root));
    /// Called last, to wake whoever serves [`pending_references`].
    fn after_collection(&self);
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub max_heap: usize,
    /// Collect at every n-th allocation, and verify the heap.
    pub stress: Option<u32>,
    /// Print a line for each collection.
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Young,
    Full,
    /// Full, and clears soft references too.
    LastResort,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub used: usize,
    pub committed: usize,
    pub max: usize,
    /// The number of young and of full collections, and the time that they took.
    pub collections: [(u64, Duration); 2],
}

pub(crate) struct Generations {
    pub old_top: usize,
    /// From here on the old space is zero.
    old_untouched: usize,
    /// The size of the old space at which a full collection is due.
    old_budget: usize,
    pub eden_top: usize,
    /// From here on eden is zero.
    eden_untouched: usize,
    eden_size: usize,
    /// The objects that survived the last young collection.
    pub survivors: Range<usize>,
    last_collection: Option<Instant>,
    collections: [(u64, Duration); 2],
    allocations: u64,
}

static VM: OnceLock<(Settings, &'static dyn Roots)> = OnceLock::new();
static PENDING_REFERENCES: OnceLock<Root> = OnceLock::new();
static GENERATIONS: Mutex<Generations> = Mutex::new(Generations {
    old_top: OLD.start,
    old_untouched: OLD.start,
    old_budget: 0,
    eden_top: EDEN,
    eden_untouched: EDEN,
    eden_size: FIRST_EDEN,
    survivors: SURVIVORS[0]..SURVIVORS[0],
    last_collection: None,
    collections: [(0, Duration::ZERO); 2],
    allocations: 0,
});

/// Readies the heap, after [`space::reserve`].
pub fn start(mut settings: Settings, roots: &'static dyn Roots) {
    settings.max_heap = settings.max_heap.min(space::MAX_HEAP);
    assert!(VM.set((settings, roots)).is_ok(), "there is one heap per process");
    // Short programs stay within the first small pages.
    space::prefer_huge_pages(EDEN + 2 * MB..EDEN + LARGEST_EDEN);
    GENERATIONS.lock().plan_old_space(0);
}

fn settings() -> &'static Settings {
    &VM.get().expect("the heap is started").0
}

pub(crate) fn roots() -> &'static dyn Roots {
    VM.get().expect("the heap is started").1
}

/// The cleared `Reference`s that wait to be enqueued, linked through their `discovered` fields.
pub fn pending_references() -> &'static Root {
    PENDING_REFERENCES.get_or_init(Root::default)
}

pub fn usage() -> Usage {
    let heap = GENERATIONS.lock();
    let (used, max) = (heap.used(), settings().max_heap);
    Usage { used, committed: (heap.old_budget + heap.eden_size).min(max).max(used), max, collections: heap.collections }
}

pub(crate) fn visit_strong_roots(mutators: &[&Mutator], full: bool, visit: &mut dyn FnMut(&Root)) {
    mutators.iter().flat_map(|mutator| mutator.handles()).for_each(&mut *visit);
    GLOBALS.lock().roots().for_each(&mut *visit);
    visit(pending_references());
    roots().visit_strong(full, visit);
}

/// Allocates the VM's own small objects in the old space, without collecting and without failing.
/// `extent` is the length of an array, or the whole size of a mirror.
pub fn allocate_old(layout: &Layout, extent: u32) -> Object {
    let (size, extent_word) = match layout.shape {
        Shape::Mirror => (extent as usize, Some(mirror::SIZE)),
        _ if layout.is_array() => (layout.array_size(extent), Some(ARRAY_LENGTH)),
        _ => (layout.size as usize, None),
    };
    let object = GENERATIONS.lock().take_old(size);
    // SAFETY: the memory is fresh and has the layout's size.
    unsafe {
        object.word(0).store(Ptr::of(layout).offset(), Relaxed);
        extent_word.inspect(|&offset| object.word(offset).store(extent, Relaxed));
        Object::new(object).unwrap()
    }
}

#[cold]
pub(crate) fn allocate_slowly(mutator: &Mutator, size: usize) -> Option<Ref> {
    mutator.poll();
    if let Some(interval) = settings().stress {
        stress(mutator, interval.into());
    }
    if size > settings().max_heap {
        return None;
    }
    if let Some(object) = take(mutator, size) {
        return Some(object);
    }
    mutator.stop_the_world(|mutators| {
        // Another thread may have collected while this one waited.
        take(mutator, size).or_else(|| {
            let is_large = GENERATIONS.lock().is_large(size);
            let attempts = [Collection::Young, Collection::Full, Collection::LastResort];
            attempts[usize::from(is_large)..].iter().find_map(|&collection| {
                collect(mutators, collection, if is_large { size } else { 0 });
                take(mutator, size)
            })
        })
    })
}

fn stress(mutator: &Mutator, interval: u64) {
    let mut heap = GENERATIONS.lock();
    heap.allocations += 1;
    let count = heap.allocations;
    drop(heap);
    if count.is_multiple_of(interval) {
        mutator.collect(if count.is_multiple_of(interval * 64) { Collection::Full } else { Collection::Young });
    }
}

/// Allocates without collecting, and refills the mutator's buffer on the way.
fn take(mutator: &Mutator, size: usize) -> Option<Ref> {
    let mut heap = GENERATIONS.lock();
    if heap.old_size() + if heap.is_large(size) { size } else { 0 } > heap.old_budget {
        return None;
    }
    if heap.is_large(size) {
        return Some(heap.take_old(size));
    }
    let refills = size < BUFFER_SIZE / 4 && settings().stress.is_none();
    let taken = heap.eden_top..heap.eden_top + if refills { BUFFER_SIZE } else { size };
    if taken.end > EDEN + heap.eden_size {
        return None;
    }
    heap.eden_top = taken.end;
    let untouched = heap.eden_untouched;
    drop(heap);
    zero(taken.start..taken.end.min(untouched));
    if refills {
        mutator.buffer_top.set(taken.start + size);
        mutator.buffer_end.set(taken.end);
    }
    Some(Ref::at(taken.start))
}

fn zero(range: Range<usize>) {
    // SAFETY: callers pass memory that they have just taken for themselves.
    unsafe { address(range.start).write_bytes(0, range.len()) };
}

pub(crate) fn collect_if_due(mutator: &Mutator) -> bool {
    let has_room = || {
        let heap = GENERATIONS.lock();
        heap.old_size() <= heap.old_budget
    };
    has_room()
        || [Collection::Full, Collection::LastResort].into_iter().any(|collection| {
            mutator.collect(collection);
            has_room()
        })
}

/// Collects, and plans for `wanted` more bytes in the old space. The world is stopped.
pub(crate) fn collect(mutators: &[&Mutator], collection: Collection, wanted: usize) {
    let started = Instant::now();
    roots().before_collection();
    for mutator in mutators {
        mutator.buffer_top.set(0);
        mutator.buffer_end.set(0);
    }
    let mut heap = GENERATIONS.lock();
    let (before, eden, full) = (heap.used(), EDEN..heap.eden_top, collection != Collection::Young);
    if heap.last_collection.is_none() {
        space::prefer_huge_pages(heap.old_top + 4 * MB..OLD.end);
    }
    if full && settings().stress.is_some() {
        verify::heap(&heap, mutators);
    }
    if full {
        compact::collect(&mut heap, mutators, collection == Collection::LastResort);
    } else {
        let room = heap.eden_size / 4;
        scavenge::collect(&mut heap, mutators, room);
    }
    if settings().stress.is_some() {
        // A stale reference must not find its object still there.
        zero(eden.clone());
    }
    heap.eden_top = EDEN;
    heap.eden_untouched = heap.eden_untouched.max(eden.end);
    heap.old_untouched = heap.old_untouched.max(heap.old_top);
    let pause = started.elapsed();
    if full {
        heap.plan_old_space(wanted);
    } else {
        heap.plan_eden(started, pause);
    }
    heap.last_collection = Some(Instant::now());
    let (count, time) = &mut heap.collections[usize::from(full)];
    (*count, *time) = (*count + 1, *time + pause);
    if settings().verbose {
        let number = heap.collections[0].0 + heap.collections[1].0 - 1;
        let (kind, milliseconds) = (if full { "Full" } else { "Young" }, pause.as_secs_f64() * 1e3);
        let [before, after, size] = [before, heap.used(), heap.old_budget + heap.eden_size].map(|bytes| bytes / MB);
        let line = format!("[gc] GC({number}) Pause {kind} {before}M->{after}M({size}M) {milliseconds:.3}ms\n");
        let _ = std::io::Write::write_all(&mut std::io::stdout(), line.as_bytes());
    }
    drop(heap);
    roots().after_collection();
}

impl Generations {
    fn old_size(&self) -> usize {
        self.old_top - OLD.start
    }

    fn used(&self) -> usize {
        self.old_size() + self.survivors.len() + (self.eden_top - EDEN)
    }

    fn is_large(&self, size: usize) -> bool {
        size > self.eden_size / 4
    }

    fn take_old(&mut self, size: usize) -> Ref {
        let start = self.old_top;
        self.old_top += size;
        assert!(self.old_top <= OLD.end, "the old space has no addresses left");
        zero(start..self.old_top.min(self.old_untouched));
        self.old_untouched = self.old_untouched.max(self.old_top);
        cards::record_object(start, size);
        Ref::at(start)
    }

    fn smallest_eden() -> usize {
        (settings().max_heap / 16).clamp(4 * BUFFER_SIZE, FIRST_EDEN)
    }

    /// Lets the old space double before the next full collection, and gives back what lies beyond that.
    fn plan_old_space(&mut self, wanted: usize) {
        let live = self.old_size() + wanted;
        let most = settings().max_heap.saturating_sub(Self::smallest_eden());
        self.old_budget = (live + live.max(OLD_HEADROOM)).min(most);
        let kept = (OLD.start + self.old_budget).max(self.old_top).next_multiple_of(space::PAGE);
        space::release(kept..self.old_untouched);
        self.old_untouched = self.old_untouched.min(kept);
        self.resize_eden(self.eden_size.min(live.max(FIRST_EDEN)));
    }

    /// Grows eden while young collections take more than 3% of the time.
    fn plan_eden(&mut self, started: Instant, pause: Duration) {
        let is_costly = self.last_collection.is_some_and(|last| pause * 32 > started - last);
        self.resize_eden(if is_costly && settings().stress.is_none() { self.eden_size * 2 } else { self.eden_size });
    }

    fn resize_eden(&mut self, wanted: usize) {
        // Eden's survivors need room too, in a survivor space and in the old space.
        let room = settings().max_heap.saturating_sub(self.old_size()) / 4;
        self.eden_size = wanted.min(room).clamp(Self::smallest_eden(), LARGEST_EDEN);
        let kept = (EDEN + self.eden_size).next_multiple_of(space::PAGE);
        if self.eden_untouched > kept + self.eden_size {
            space::release(kept..self.eden_untouched);
            space::prefer_huge_pages(kept..EDEN + LARGEST_EDEN);
            self.eden_untouched = kept;
        }
    }
}
