//! Threads lock, wait, hash and park in seeded random ways, while collections move the objects and deflate monitors.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Instant;

use fastrand::Rng;
use heap::{Arena, Collection, Global, Layout, Object, Ptr, Root, Roots};
use minijvm_thread::{Attachment, Thread, deflate_idle_monitors};

const COUNTER: usize = 8;

struct ThreadRoots;

impl Roots for ThreadRoots {
    fn before_collection(&self) {
        deflate_idle_monitors();
    }

    fn visit_strong(&self, _: bool, visit: &mut dyn FnMut(&Root)) {
        Thread::all().iter().for_each(|thread| thread.visit_roots(visit));
    }
}

/// The class of objects with one counter.
static LAYOUT: LazyLock<Ptr<Layout>> = LazyLock::new(|| {
    heap::space::reserve().unwrap();
    heap::start(heap::Settings { max_heap: 16 << 20, min_heap: 0, stress: None }, &ThreadRoots);
    Arena::default().allocate(Layout { size: 16, ..Layout::default() })
});

fn attach() -> Attachment {
    LazyLock::force(&LAYOUT);
    Thread::create(1 << 16).unwrap().attach(1 << 20)
}

fn new_counter(thread: &Thread) -> Global {
    Global::new(thread.mutator.allocate(&LAYOUT, 0).unwrap())
}

fn count(object: Object) -> u64 {
    // SAFETY: it has the counter.
    unsafe { object.load(COUNTER) }
}

fn set_count(object: Object, value: u64) {
    // SAFETY: it has the counter.
    unsafe { object.store(COUNTER, value) }
}

/// Runs `work` on `N` new threads, each with its index and a generator seeded by it.
fn in_parallel<R: Send, const N: usize>(main: &Thread, work: impl Fn(&Thread, u64, Rng) -> R + Sync) -> [R; N] {
    let work = &work;
    let run = move |index| work(&attach(), index, Rng::with_seed(index));
    main.blocking(|| {
        std::thread::scope(|scope| {
            std::array::from_fn(|index| scope.spawn(move || run(index as u64))).map(|it| it.join().unwrap())
        })
    })
}

fn maybe_collect(thread: &Thread, random: &mut Rng) {
    match random.u32(..1000) {
        0 => thread.mutator.collect(Collection::Full),
        1..10 => thread.mutator.collect(Collection::Young),
        _ => thread.mutator.poll(),
    }
}

#[test]
fn locks_exclude_and_hashes_stay() {
    let main = attach();
    let objects = [(); 6].map(|()| new_counter(&main));
    let hashes = in_parallel::<_, 4>(&main, |thread, _, mut random| {
        let mut hashes = HashMap::new();
        for _ in 0..10_000 {
            let _scope = thread.scope();
            let index = random.usize(..objects.len());
            // Half of the objects are never hashed, and so go back to thin locks. Some holds overflow those.
            let (object, holds) = (objects[index].get(), if random.u8(..) == 0 { 1500 } else { random.u32(1..3) });
            (0..holds).for_each(|_| thread.monitor_enter(object));
            let before = count(object);
            maybe_collect(thread, &mut random);
            set_count(object, before + 1);
            if random.u8(..) == 0 {
                thread.wait(object, Some(Instant::now())).unwrap();
            }
            (0..holds).for_each(|_| thread.monitor_exit(object).unwrap());
            assert!(!thread.holds_lock(object) && thread.monitor_exit(object).is_err());
            if index % 2 == 0 && random.u8(..) == 0 {
                let hash = thread.identity_hash(object);
                assert_eq!(*hashes.entry(index).or_insert(hash), hash);
            }
        }
        hashes
    });
    assert_eq!(objects.iter().map(|object| count(object.get())).sum::<u64>(), 40_000);
    assert!(hashes.iter().all(|theirs| theirs.len() == 3 && *theirs == hashes[0]));
}

/// A lost wake-up makes this test and the next hang.
#[test]
fn a_baton_goes_round_by_wait_and_notify() {
    let main = attach();
    let baton = new_counter(&main);
    in_parallel::<_, 3>(&main, |thread, index, mut random| {
        let baton = baton.get();
        for lap in 0..1000 {
            let pass = || {
                while count(baton) != 3 * lap + index {
                    thread.wait(baton, None)?;
                }
                maybe_collect(thread, &mut random);
                set_count(baton, count(baton) + 1);
                thread.notify(baton, true)
            };
            thread.synchronized(baton, pass).unwrap();
        }
    });
    assert_eq!(count(baton.get()), 3000);
    assert!(main.notify(baton.get(), false).is_err() && main.wait(baton.get(), None).is_err());
}

#[test]
fn a_permit_outlasts_waiting_and_collection() {
    let main = attach();
    let (id, lock) = (main.id, new_counter(&main));
    for _ in 0..200 {
        in_parallel::<_, 1>(&main, |thread, _, _| {
            Thread::with_id(id).unwrap().unpark();
            thread.mutator.collect(Collection::Young);
        });
        main.synchronized(lock.get(), || main.wait(lock.get(), Some(Instant::now()))).unwrap();
        main.park(None);
    }
    assert_eq!(minijvm_thread::lock_owner(lock.get()), None);
}
