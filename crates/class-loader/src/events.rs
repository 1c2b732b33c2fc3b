//! Tells a listener of each step of the life cycle. Without one, a step costs one more comparison.

use std::sync::OnceLock;

use heap::Object;
use method_area::{ClassRef, Loader, LoaderRef};
use thread::{Exception, Thread, Throws};

use crate::{Definition, witness};

/// Steps nest: each one that a thread begins ends before the one around it does.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// The VM asks a loader for a class that it has not initiated yet.
    Load(LoaderRef, &'a [u8]),
    Define(&'a Definition<'a>),
    Link(ClassRef),
    Initialize(ClassRef),
}

/// It must not run Java code, allocate objects or reach a safepoint.
pub trait Listener: Sync {
    fn begin(&self, thread: &Thread, step: Step);
    /// The outcome has a class if the step found or defined one.
    fn end(&self, thread: &Thread, outcome: Result<Option<ClassRef>, &Exception>);
    /// A `loadClass` looks at what `loader` has. That is all that the VM sees of delegation.
    fn consult(&self, thread: &Thread, loader: LoaderRef, name: &[u8]);
}

static LISTENER: OnceLock<&'static dyn Listener> = OnceLock::new();

/// Comes before any step.
pub fn listen(listener: &'static dyn Listener) {
    assert!(LISTENER.set(listener).is_ok(), "there is one listener");
}

/// Runs `action` as `step`. `class_in` picks the class out of its result.
#[inline(always)]
pub(crate) fn watch<T>(
    thread: &Thread,
    step: Step,
    class_in: impl FnOnce(&T) -> Option<ClassRef>,
    action: impl FnOnce() -> Throws<T>,
) -> Throws<T> {
    if let Step::Load(loader, name) = step {
        witness::note_request(loader, name);
    }
    let listener = LISTENER.get();
    listener.inspect(|listener| listener.begin(thread, step));
    let outcome = action();
    listener.inspect(|listener| listener.end(thread, outcome.as_ref().map(class_in)));
    outcome.map_err(|exception| witness::step_failed(thread, step, exception))
}

/// `loader` is a `ClassLoader`, or none for the boot loader.
#[inline]
pub fn consult(thread: &Thread, loader: Option<Object>, name: &[u8]) {
    let loader = Loader::of(loader);
    witness::note_request(loader, name);
    LISTENER.get().inspect(|listener| listener.consult(thread, loader, name));
}
