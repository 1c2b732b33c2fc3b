//! Model checks of the placeholder and initialisation protocols. A deadlock fails a check, as an assertion does.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use method_area::State;
use shuttle::scheduler::{DfsScheduler, RandomScheduler};
use shuttle::sync::atomic::AtomicU32;
use shuttle::{Config, Runner};

use crate::initialize::{Progress, initialize_once};
use crate::placeholders::{Key, Placeholders, Stage};
use crate::watched::{Participant, Watched};

struct ModelThread(u32);

impl Participant for ModelThread {
    fn id(&self) -> u32 {
        self.0
    }

    fn block_until<R>(&self, mut attempt: impl FnMut(std::time::Duration) -> Option<R>) -> R {
        attempt(std::time::Duration::MAX).expect("the model has no clock")
    }
}

/// Runs `work` on threads that share what `set_up` makes: two in every interleaving, then four in seeded ones.
fn check<S: Send + Sync + 'static>(set_up: fn() -> S, work: fn(&S, &ModelThread), verify: fn(&S)) {
    let race = move |count| {
        move || {
            let shared = Arc::new(set_up());
            let spawn = |(id, shared): (u32, Arc<S>)| shuttle::thread::spawn(move || work(&shared, &ModelThread(id)));
            let others: Vec<_> = (1..count).map(|id| spawn((id, shared.clone()))).collect();
            work(&shared, &ModelThread(0));
            others.into_iter().for_each(|other| other.join().unwrap());
            verify(&shared);
        }
    };
    let mut config = Config::new();
    config.silence_warnings = true;
    let interleavings = Runner::new(DfsScheduler::new(None, false), config.clone()).run(race(2));
    println!("{interleavings} interleavings");
    Runner::new(RandomScheduler::new_from_seed(1, 2000), config).run(race(4));
}

fn key(loader: Option<u32>, class: u32) -> Key {
    Key { loader, stage: Stage::Loading, name: [class as u8].into(), supertype: None }
}

fn table() -> Placeholders {
    Watched::new(Vec::new())
}

#[test]
fn one_thread_at_a_time_loads_a_boot_class() {
    check(
        || (table(), AtomicU32::new(0)),
        |(table, definitions), thread| {
            // Another loader's placeholder, taken before it delegates, changes nothing.
            let _outer = table.claim(thread, key(Some(thread.0), 0)).unwrap();
            let _placeholder = table.claim(thread, key(None, 0)).unwrap();
            if definitions.load(SeqCst) == 0 {
                definitions.fetch_add(1, SeqCst);
            }
        },
        |(table, definitions)| table.change(|held| assert!(held.is_empty() && definitions.load(SeqCst) == 1)),
    );
}

#[test]
fn a_cycle_that_is_entered_from_both_ends_is_a_circularity_for_both() {
    fn load_cycle(table: &Placeholders, thread: &ModelThread, loader: Option<u32>) {
        let _class = table.claim(thread, key(loader, thread.0 % 2)).unwrap();
        let _superclass = table.claim(thread, key(loader, 1 - thread.0 % 2)).unwrap();
        assert!(table.claim(thread, key(loader, thread.0 % 2)).is_none());
    }
    let is_empty = |table: &Placeholders| table.change(|held| assert!(held.is_empty()));
    check(table, |table, thread| load_cycle(table, thread, None), is_empty);
    check(table, |table, thread| load_cycle(table, thread, Some(1)), is_empty);
}

struct ModelClass {
    /// The protocol uses this only under its lock, so the checker need not see it.
    progress: std::sync::Mutex<(State, u32)>,
    runs: AtomicU32,
}

impl Progress for ModelClass {
    fn get(&self) -> (State, u32) {
        *self.progress.lock().unwrap()
    }

    fn set(&self, state: State, thread: u32) {
        *self.progress.lock().unwrap() = (state, thread);
    }
}

/// The lock, a class and its subclass.
type Hierarchy = (Watched<()>, [ModelClass; 2]);

fn hierarchy() -> Hierarchy {
    let class = |()| ModelClass { progress: (State::Linked, 0).into(), runs: AtomicU32::new(0) };
    (Watched::new(()), [(); 2].map(class))
}

/// Each initialiser uses its own class, and the topmost ends with `outcome`.
fn initialize(hierarchy: &Hierarchy, thread: &ModelThread, index: usize, outcome: Result<(), ()>) -> Result<(), ()> {
    let (lock, class) = (&hierarchy.0, &hierarchy.1[index]);
    let run = || {
        index.checked_sub(1).map_or(Ok(()), |superclass| initialize(hierarchy, thread, superclass, outcome))?;
        assert_eq!(initialize_once(lock, thread, class, || Err(())), Some(Ok(())), "a recursive request returns");
        class.runs.fetch_add(1, SeqCst);
        outcome
    };
    initialize_once(lock, thread, class, run).unwrap_or(Err(()))
}

fn runs(hierarchy: &Hierarchy) -> [u32; 2] {
    hierarchy.1.each_ref().map(|class| class.runs.load(SeqCst))
}

#[test]
fn initializers_run_once_and_before_anyone_goes_on() {
    let work = |hierarchy: &Hierarchy, thread: &ModelThread| {
        let index = thread.0 as usize % 2;
        assert_eq!(initialize(hierarchy, thread, index, Ok(())), Ok(()));
        assert!(hierarchy.1[..=index].iter().all(|class| class.get().0 == State::Initialized));
    };
    check(hierarchy, work, |hierarchy| assert_eq!(runs(hierarchy), [1, 1]));
}

#[test]
fn a_failed_initializer_fails_every_thread_and_the_subclass() {
    let work = |hierarchy: &Hierarchy, thread: &ModelThread| {
        assert_eq!(initialize(hierarchy, thread, thread.0 as usize % 2, Err(())), Err(()));
    };
    check(hierarchy, work, |hierarchy| {
        assert!(runs(hierarchy) == [1, 0] && hierarchy.1.iter().all(|class| class.get().0 == State::Erroneous));
    });
}
