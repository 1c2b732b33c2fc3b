//! Placeholders: the classes that threads are in the middle of loading.
//!
//! A thread that meets its own placeholder has found a circularity. One that meets another thread's in the boot loader
//! waits, so that a class is parsed once. Other loaders decide for themselves whether to load in parallel. A
//! thread also waits for another that is loading classes to verify the same class.

use method_area::LoaderRef;
use parser::mutf8;
use thread::exception::CLASS_CIRCULARITY;
use thread::{Thread, Throws, throw};

use crate::watched::{Participant, Watched};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The loader is being asked for the class.
    Loading,
    /// The class is parsed, and its supertypes are being loaded.
    Supertypes,
    /// The class is being verified, and its loader has been asked for another.
    Verifying,
}

pub struct Key {
    /// The loader's identity; none for the boot loader.
    pub loader: Option<u32>,
    pub stage: Stage,
    pub name: Box<[u8]>,
    /// The one that is being loaded, in [`Stage::Supertypes`].
    pub supertype: Option<Box<[u8]>>,
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        (self.loader, self.stage, &self.name) == (other.loader, other.stage, &other.name)
    }
}

/// With the id of the thread that holds each. A thread's own are in the order in which it took them.
pub type Placeholders = Watched<Vec<(Key, u32)>>;

/// Gives the thread's newest placeholder back when dropped.
pub struct Placeholder<'p> {
    table: &'p Placeholders,
    thread: u32,
}

pub fn claim(
    thread: &Thread,
    loader: LoaderRef,
    name: &[u8],
    stage: Stage,
    supertype: Option<&[u8]>,
) -> Throws<Placeholder<'static>> {
    static TABLE: Placeholders = Watched::new(Vec::new());
    let loader = (!loader.is_boot()).then_some(loader.identity);
    let key = Key { loader, stage, name: name.into(), supertype: supertype.map(Into::into) };
    TABLE.claim(thread, key).map_or_else(|| throw(CLASS_CIRCULARITY, mutf8::to_string(name)), Ok)
}

/// Whether another thread is defining the supertype, and the supertypes being loaded lead from there back to `key`.
/// Going on would deadlock on the loader's locks for the two names.
fn closes_circle(held: &[(Key, u32)], key: &Key, thread: u32) -> bool {
    let above = |below: &Key| {
        let name = below.supertype.as_ref()?;
        held.iter().find(|(it, _)| it.loader == key.loader && it.stage == Stage::Supertypes && it.name == *name)
    };
    let first = above(key).filter(|(_, holder)| *holder != thread);
    let mut chain = std::iter::successors(first, |(it, _)| above(it)).take(held.len());
    chain.any(|(it, _)| it.supertype.as_ref() == Some(&key.name))
}

impl Placeholders {
    /// `None` for a circularity.
    pub fn claim(&self, thread: &impl Participant, key: Key) -> Option<Placeholder<'_>> {
        let (id, mut unclaimed) = (thread.id(), Some(key));
        self.when(thread, |held| {
            let key = unclaimed.as_ref()?;
            let mut own = held.iter().filter(|(_, holder)| *holder == id).map(|(own, _)| own);
            if own.clone().any(|own| own == key) || closes_circle(held, key, id) {
                return Some(None);
            }
            // A thread that has a boot placeholder never waits, so no two can wait for each other there.
            let may_wait = match key.loader {
                None => own.all(|own| own.loader.is_some()),
                Some(_) => key.stage == Stage::Verifying,
            };
            if may_wait && held.iter().any(|(other, _)| other == key) {
                return None;
            }
            held.push((unclaimed.take()?, id));
            Some(Some(Placeholder { table: self, thread: id }))
        })
    }
}

impl Drop for Placeholder<'_> {
    fn drop(&mut self) {
        self.table.change(|held| {
            let newest = held.iter().rposition(|(_, holder)| *holder == self.thread);
            held.remove(newest.expect("the thread holds a placeholder"));
        });
    }
}
