//! Tells a witness of errors, so that it can explain them. Until one is thrown, all that is kept is who was asked.

use std::cell::Cell;
use std::sync::OnceLock;

use heap::Object;
use method_area::{ClassRef, LoaderRef, hash};
use thread::exception::{Kind, LINKAGE};
use thread::{Activation, Exception, Thread};

use crate::events::Step;
use crate::{is_instance, materialize};

/// It must not run Java code.
pub trait Witness: Sync {
    /// An error leaves a step. It may go on to leave the steps around that one.
    fn step_failed(&self, thread: &Thread, step: Step, throwable: Object);
    /// A throwable of `class` records its stack. What is added to `notes` is kept with that.
    fn annotate(&self, thread: &Thread, class: ClassRef, notes: &mut Vec<i64>);
    /// A `catch` clause is about to run, from the index in `handler`.
    fn caught(&self, thread: &Thread, throwable: Object, handler: Activation);
    /// The calling thread is about to report what ended it.
    fn uncaught(&self, throwable: Object);
    /// The thread has done so, or is making the VM exit.
    fn conclude(&self, thread: &Thread);
}

static WITNESS: OnceLock<&'static dyn Witness> = OnceLock::new();

pub fn summon(witness: &'static dyn Witness) {
    assert!(WITNESS.set(witness).is_ok(), "there is one witness");
}

#[inline]
pub fn tell(news: impl FnOnce(&dyn Witness)) {
    WITNESS.get().inspect(|witness| news(**witness));
}

/// Passes the exception on, as an object if the witness was shown it.
#[cold]
pub(crate) fn step_failed(thread: &Thread, step: Step, exception: Exception) -> Exception {
    let is_of_interest = || match step {
        Step::Load(..) => false,
        Step::Initialize(_) => matches!(exception.kind(), Kind::Thrown(_)),
        Step::Define(_) | Step::Link(_) => is_instance(thread, &exception, LINKAGE),
    };
    let Some(witness) = WITNESS.get().filter(|_| is_of_interest()) else { return exception };
    let shown = materialize(thread, exception).inspect(|&throwable| witness.step_failed(thread, step, throwable));
    shown.map_or_else(|halt| halt, Exception::thrown)
}

const REMEMBERED: usize = 16;

thread_local! {
    /// A ring of the last requests: the hash of a name in the high half, and a loader's identity in the low half.
    static REQUESTS: [Cell<i64>; REMEMBERED] = const { [const { Cell::new(0) }; REMEMBERED] };
    static OLDEST: Cell<usize> = const { Cell::new(0) };
}

#[inline]
pub(crate) fn note_request(loader: LoaderRef, name: &[u8]) {
    let request = i64::from(hash(name)) << 32 | i64::from(loader.identity);
    REQUESTS.with(|ring| ring[OLDEST.replace((OLDEST.get() + 1) % REMEMBERED)].set(request));
}

/// A search is over, and is not to be taken for part of a later one for the same name.
pub fn forget_requests() {
    REQUESTS.with(|ring| ring.iter().for_each(|request| request.set(0)));
}

/// The last few times that this thread asked a loader for a class, oldest first.
pub fn recent_requests() -> [i64; REMEMBERED] {
    REQUESTS.with(|ring| std::array::from_fn(|age| ring[(OLDEST.get() + age) % REMEMBERED].get()))
}

/// The identities of the loaders that [`recent_requests`] shows were asked for `name`, each once.
pub fn loaders_asked_for(name: &[u8], requests: &[i64]) -> Vec<u32> {
    let mut loaders = Vec::new();
    for &request in requests.iter().filter(|&&request| (request >> 32) as u32 == hash(name)) {
        if !loaders.contains(&(request as u32)) {
            loaders.push(request as u32);
        }
    }
    loaders
}
