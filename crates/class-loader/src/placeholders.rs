//! Placeholders: the classes that threads are in the middle of loading.
//!
//! A thread that meets its own placeholder has found a circularity. One that meets another thread's in the boot loader
//! waits, so that a class is parsed once. Other loaders decide for themselves whether to load in parallel.

use method_area::LoaderRef;
use parking_lot::{Condvar, Mutex};
use parser::mutf8;
use thread::exception::CLASS_CIRCULARITY;
use thread::{Thread, Throws, throw};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The loader is being asked for the class.
    Loading,
    /// The class is parsed, and its supertypes are being loaded.
    Supertypes,
}

#[derive(PartialEq)]
struct Key {
    loader: LoaderRef,
    stage: Stage,
    name: Box<[u8]>,
}

/// With the id of the thread that holds each. A thread's own are in the order in which it took them.
static PLACEHOLDERS: Mutex<Vec<(Key, u32)>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// Gives the thread's newest placeholder back when dropped.
pub struct Placeholder {
    thread: u32,
}

pub fn claim(thread: &Thread, loader: LoaderRef, name: &[u8], stage: Stage) -> Throws<Placeholder> {
    let key = Key { loader, stage, name: name.into() };
    let is_held_by = |placeholders: &[(Key, u32)], wanted: &dyn Fn(u32) -> bool| {
        placeholders.iter().any(|(other, holder)| wanted(*holder) && *other == key)
    };
    loop {
        let mut placeholders = PLACEHOLDERS.lock();
        if is_held_by(&placeholders, &|holder| holder == thread.id) {
            return throw(CLASS_CIRCULARITY, mutf8::to_string(name));
        }
        // A thread that has a boot placeholder never waits, so no two threads can wait for each other.
        let may_wait =
            loader.is_boot() && !placeholders.iter().any(|(own, holder)| *holder == thread.id && own.loader == loader);
        if !(may_wait && is_held_by(&placeholders, &|_| true)) {
            placeholders.push((key, thread.id));
            return Ok(Placeholder { thread: thread.id });
        }
        drop(placeholders);
        thread.blocking(|| RELEASED.wait_while(&mut PLACEHOLDERS.lock(), |all| is_held_by(all, &|_| true)));
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        let mut placeholders = PLACEHOLDERS.lock();
        let newest = placeholders.iter().rposition(|(_, holder)| *holder == self.thread);
        placeholders.remove(newest.expect("the thread holds a placeholder"));
        RELEASED.notify_all();
    }
}
