//! The two generations: where objects are allocated, and when to collect.
//!
//! New objects go to eden. A young collection copies its survivors to a survivor space, and what survives twice to the
//! old space. Large objects and mirrors start there. The old space has address room beyond `-Xmx`, so promotion
//! never fails; the limit is enforced by a full collection afterwards.

use std::io::Write;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::handle::GLOBALS;
use crate::space::{self, EDEN, MB, OLD, SURVIVORS, address};
use crate::{
    ARRAY_LENGTH, Layout, Mutator, Object, Ptr, Ref, Root, Shape, cards, compact, mirror, scavenge, sizing, verify,
};

const BUFFER_SIZE: usize = 32 * 1024;

/// The references that are outside the heap and unknown to this crate. Called while the world is stopped.
pub trait Roots: Sync {
    /// Called first, while all objects are still in place.
    fn before_collection(&self) {}
    /// Visits each root once. With `full`, that includes those that only ever refer to the old space.
    fn visit_strong(&self, _full: bool, _visit: &mut dyn FnMut(&Root)) {}
    /// An old array whose elements a full collection replaces with the array itself once they are dead, or null.
    fn weak_table(&self) -> Ref {
        Ref::NULL
    }
    /// After marking: forgets what belongs to dead objects.
    fn sweep(&self, _is_live: &dyn Fn(Ref) -> bool) {}
    /// Visits each old-space root that `sweep` left, and that `visit_strong` does not visit.
    fn visit_weak(&self, _visit: &mut dyn FnMut(&Root)) {}
    /// Called last, to wake whoever serves [`pending_references`].
    fn after_collection(&self) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub max_heap: usize,
    /// The size below which the heap does not shrink.
    pub min_heap: usize,
    /// Collect at every n-th allocation and at the poll that follows it, and verify the heap.
    pub stress: Option<u32>,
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
    /// The most that has been used.
    pub peak: usize,
    pub uptime: Duration,
    /// The young collections, and the full ones.
    pub collections: [Tally; 2],
}

/// The collections of one kind so far.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub count: u64,
    pub time: Duration,
    /// When the last one began and ended, since the heap was started, and how much was in use then.
    pub last: [(Duration, usize); 2],
}

pub(crate) struct Generations {
    pub old_top: usize,
    /// From here on the old space is zero.
    pub old_untouched: usize,
    /// The size of the old space at which a full collection is due.
    pub old_budget: usize,
    pub eden_top: usize,
    /// From here on eden is zero.
    pub eden_untouched: usize,
    pub eden_size: usize,
    /// Since eden last grew.
    pub costly_collections: u32,
    /// The objects that survived the last young collection.
    pub survivors: Range<usize>,
    /// How much that collection moved to the old space.
    promoted: usize,
    /// When the last collection ended, since the heap was started.
    last_collection: Duration,
    collections: [Tally; 2],
    /// The most that was used before a collection.
    peak: usize,
}

static VM: OnceLock<(Settings, &'static dyn Roots)> = OnceLock::new();
static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
static PENDING_REFERENCES: OnceLock<Root> = OnceLock::new();
pub(crate) static GENERATIONS: Mutex<Generations> = Mutex::new(Generations {
    old_top: OLD.start,
    old_untouched: OLD.start,
    old_budget: 0,
    eden_top: EDEN,
    eden_untouched: EDEN,
    eden_size: 0,
    costly_collections: 0,
    survivors: SURVIVORS[0]..SURVIVORS[0],
    promoted: 0,
    last_collection: Duration::ZERO,
    collections: [Tally { count: 0, time: Duration::ZERO, last: [(Duration::ZERO, 0); 2] }; 2],
    peak: 0,
});

/// Whether to print a line for each collection.
pub static VERBOSE: AtomicBool = AtomicBool::new(false);
static COLLECTIONS: AtomicU32 = AtomicU32::new(0);

/// While this stays the same, no object moves and no class is unloaded.
#[inline]
pub fn collections_so_far() -> u32 {
    COLLECTIONS.load(Relaxed)
}

/// Readies the heap, after [`space::reserve`].
pub fn start(mut settings: Settings, roots: &'static dyn Roots) {
    settings.max_heap = settings.max_heap.min(space::MAX_HEAP);
    assert!(VM.set((settings, roots)).is_ok(), "there is one heap per process");
    LazyLock::force(&STARTED);
    // Short programs stay within the first, small pages of each space.
    space::prefer_huge_pages(OLD.start + 8 * MB..OLD.end);
    space::prefer_huge_pages(EDEN + space::SMALL_PAGES..space::SIZE);
    GENERATIONS.lock().plan_old_space(0);
}

pub(crate) fn old_size() -> usize {
    GENERATIONS.lock().old_size()
}

/// Takes the first `size` bytes of the old space to be filled with objects. Comes before [`start`].
pub(crate) fn adopt_old(size: usize) {
    let mut heap = GENERATIONS.lock();
    (heap.old_top, heap.old_untouched) = (OLD.start + size, OLD.start + size);
}

pub(crate) fn settings() -> &'static Settings {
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
    Usage {
        used: heap.used(),
        committed: heap.committed(),
        max: settings().max_heap,
        peak: heap.peak.max(heap.used()),
        uptime: STARTED.elapsed(),
        collections: heap.collections,
    }
}

pub fn reset_peak() {
    GENERATIONS.lock().peak = 0;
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
    mutator.blocking(|| ());
    if let Some(interval) = settings().stress {
        stress(mutator, interval.into());
    }
    if size > settings().max_heap {
        return None;
    }
    take(mutator, size).or_else(|| {
        let turn = mutator.await_turn();
        // Another thread may have collected while this one waited.
        take(mutator, size).or_else(|| turn.stop_the_world(|mutators| collect_and_take(mutator, mutators, size)))
    })
}

fn collect_and_take(mutator: &Mutator, mutators: &[&Mutator], size: usize) -> Option<Ref> {
    let heap = GENERATIONS.lock();
    let is_full_due = heap.is_large(size) || heap.old_size() + heap.promoted > heap.old_budget;
    drop(heap);
    let attempts = [Collection::Young, Collection::Full, Collection::LastResort];
    attempts[usize::from(is_full_due)..].iter().find_map(|&collection| {
        collect(mutators, collection, size);
        take(mutator, size)
    })
}

fn stress(mutator: &Mutator, interval: u64) {
    static ALLOCATIONS: AtomicU64 = AtomicU64::new(1);
    let count = ALLOCATIONS.fetch_add(1, Relaxed);
    if count.is_multiple_of(interval) {
        mutator.collect(if count.is_multiple_of(interval * 64) { Collection::Full } else { Collection::Young });
        // Calls and back edges have reference maps too.
        mutator.collects_at_poll.set(true);
        mutator.poll_limit.store(0, Relaxed);
    }
}

/// Allocates without collecting, and refills the mutator's buffer on the way.
fn take(mutator: &Mutator, size: usize) -> Option<Ref> {
    let mut heap = GENERATIONS.lock();
    if heap.is_large(size) {
        let object = (heap.old_size() + size <= heap.old_budget).then(|| heap.take_old(size));
        return object.inspect(|_| mutator.count_unbuffered(size));
    }
    let refills = size < BUFFER_SIZE / 4 && settings().stress.is_none();
    let taken = heap.eden_top..heap.eden_top + if refills { BUFFER_SIZE } else { size };
    if taken.end > EDEN + heap.eden_size || heap.old_size() > sizing::old_limit() {
        return None;
    }
    heap.eden_top = taken.end;
    let untouched = heap.eden_untouched;
    drop(heap);
    zero(taken.start..taken.end.min(untouched));
    mutator.count_unbuffered(size);
    if refills {
        mutator.replace_buffer(taken.start + size..taken.end);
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
    let started = STARTED.elapsed();
    roots().before_collection();
    mutators.iter().for_each(|mutator| mutator.replace_buffer(0..0));
    let mut heap = GENERATIONS.lock();
    let (before, full) = (heap.used(), collection != Collection::Young);
    let [old, survivors, eden] = heap.spaces();
    if full && settings().stress.is_some() {
        verify::heap(&heap, mutators);
    }
    if full {
        compact::collect(&mut heap, mutators, collection == Collection::LastResort);
    } else {
        scavenge::collect(&mut heap, mutators);
    }
    heap.eden_top = EDEN;
    heap.eden_untouched = heap.eden_untouched.max(eden.end);
    heap.old_untouched = heap.old_untouched.max(heap.old_top);
    heap.promoted = if full { 0 } else { heap.old_top - old.end };
    if settings().stress.is_some() {
        // A stale reference must not find its object still there.
        [heap.old_top..old.end, survivors, eden].into_iter().for_each(zero);
    }
    if full {
        heap.plan_old_space(wanted);
    } else {
        let ran = started - heap.last_collection;
        heap.plan_eden(ran, STARTED.elapsed() - started);
    }
    heap.report(full, before, started);
    drop(heap);
    roots().after_collection();
}

impl Generations {
    /// The filled parts of the old space, a survivor space and eden.
    pub fn spaces(&self) -> [Range<usize>; 3] {
        [OLD.start..self.old_top, self.survivors.clone(), EDEN..self.eden_top]
    }

    pub fn old_size(&self) -> usize {
        self.old_top - OLD.start
    }

    fn used(&self) -> usize {
        self.spaces().iter().map(Range::len).sum()
    }

    fn committed(&self) -> usize {
        (self.old_budget + self.eden_size).min(settings().max_heap).max(self.used())
    }

    fn is_large(&self, size: usize) -> bool {
        size > self.survivor_size()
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

    /// Counts a collection that has just ended, and prints it for `-verbose:gc`.
    fn report(&mut self, full: bool, used_before: usize, started: Duration) {
        self.last_collection = STARTED.elapsed();
        self.peak = self.peak.max(used_before);
        let (number, pause) = (COLLECTIONS.fetch_add(1, Relaxed), self.last_collection - started);
        let last = [(started, used_before), (self.last_collection, self.used())];
        let tally = &mut self.collections[usize::from(full)];
        *tally = Tally { count: tally.count + 1, time: tally.time + pause, last };
        if VERBOSE.load(Relaxed) {
            let (now, milliseconds) = (self.last_collection.as_secs_f64(), pause.as_secs_f64() * 1e3);
            let [before, after, size] = [used_before, self.used(), self.committed()].map(|bytes| bytes / MB);
            let (kind, sizes) = (if full { "Full" } else { "Young" }, format!("{before}M->{after}M({size}M)"));
            _ = writeln!(
                std::io::stdout(),
                "[{now:.3}s][info][gc] GC({number}) Pause {kind} {sizes} {milliseconds:.3}ms"
            );
        }
    }
}
