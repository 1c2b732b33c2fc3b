//! The log of what the loader did, from which stories, traces and reports are written.
//!
//! It holds names and numbers rather than classes, so it keeps nothing loaded and outlasts what is unloaded.

mod catalog;
mod cause;
pub mod places;
mod recorder;

use std::borrow::Cow;

pub(crate) use cause::site;
use method_area::{ClassRef, LoaderRef};
pub use recorder::{start, stop};

use crate::location::Location;

/// An index into one of the log's lists.
pub type Id = u32;
/// Nanoseconds since the VM started.
pub type Time = u64;

#[derive(Default)]
pub struct Log {
    /// In the order in which they began.
    pub spans: Vec<Span>,
    pub classes: Vec<ClassRecord>,
    /// Parents come before their children.
    pub loaders: Vec<LoaderRecord>,
    pub sources: Vec<Location>,
    pub threads: Vec<String>,
    /// The delegation paths as a tree: the path before, and the loader that was consulted next.
    pub paths: Vec<(Option<Id>, Id)>,
    pub texts: Texts,
    /// How many searches that defined no class are not among the spans.
    pub left_out: u64,
    /// How many classes of the start-up image are not among the classes.
    pub unlisted: u32,
    pub end: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Link,
    Initialize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The VM exited first.
    Unfinished,
    /// For a search: the class was there already.
    Done,
    Defined,
    NotFound,
    /// A `loadClass` returned or threw, and which of the two is unknown.
    Unseen,
    Failed(Id),
}

pub struct Span {
    pub kind: Kind,
    pub outcome: Outcome,
    pub name: Id,
    pub class: Option<Id>,
    pub thread: Id,
    /// How many spans are around it.
    pub depth: u32,
    pub start: Time,
    pub end: Time,
    pub cause: Cause,
    pub path: Option<Id>,
}

/// Why a step was taken: words and a text that follows them.
#[derive(Clone, Copy)]
pub struct Cause {
    pub reason: Reason,
    pub subject: Id,
    /// Where the subject is JDK code, the nearest code of the program's that led to it.
    pub origin: Option<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Plain,
    Resolution,
    Verification,
    LoadingOfSubtype,
    LinkingOfSubtype,
    InitializationOfSubtype,
}

impl Reason {
    pub const WORDS: [&str; 6] = [
        "",
        "resolution of ",
        "verification of ",
        "loading of its subtype ",
        "linking of its subtype ",
        "initialisation of its subtype ",
    ];
}

pub struct ClassRecord {
    pub name: Id,
    pub loader: Id,
    /// None if it was generated, or its loader did not say.
    pub source: Option<Id>,
    pub file_size: u32,
    /// Whether it came with the start-up image.
    pub is_preloaded: bool,
    pub fate: Fate<ClassRef>,
}

pub struct LoaderRecord {
    pub name: String,
    pub parent: Option<Id>,
    pub fate: Fate<LoaderRef>,
}

#[derive(Clone, Copy)]
pub enum Fate<T> {
    /// Valid until the next safepoint after [`stop`].
    Alive(T),
    Unloaded(Time),
}

impl<T> Fate<T> {
    pub fn alive(self) -> Option<T> {
        if let Fate::Alive(it) = self { Some(it) } else { None }
    }

    pub fn unloaded(self) -> Option<Time> {
        if let Fate::Unloaded(time) = self { Some(time) } else { None }
    }
}

/// Many short strings, side by side.
#[derive(Default)]
pub struct Texts {
    all: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn add(&mut self, text: &str) -> Id {
        self.all.push_str(text);
        self.ends.push(self.all.len());
        self.ends.len() as Id - 1
    }

    /// Adds the binary form of an internal name.
    fn add_dotted(&mut self, name: &[u8]) -> Id {
        let mut dotted = name.to_vec();
        dotted.iter_mut().for_each(|byte| *byte = if *byte == b'/' { b'.' } else { *byte });
        self.add(&String::from_utf8(dotted).unwrap_or_else(|_| class_loader::describe::dotted(name)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len() as Id).map(|id| &self[id])
    }

    /// Takes back a text that nothing uses, if it is the last.
    fn forget(&mut self, id: Id) {
        if id as usize == self.ends.len() - 1 {
            self.ends.pop();
            self.all.truncate(self.ends.last().copied().unwrap_or(0));
        }
    }
}

impl std::ops::Index<Id> for Texts {
    type Output = str;

    fn index(&self, id: Id) -> &str {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.all[start..self.ends[id as usize]]
    }
}

impl Log {
    /// `resolution of getstatic in Shop.total, line 12`.
    pub fn cause(&self, cause: Cause) -> Cow<'_, str> {
        match (Reason::WORDS[cause.reason as usize], &self.texts[cause.subject], cause.origin) {
            ("", subject, None) => subject.into(),
            (words, subject, None) => [words, subject].concat().into(),
            (words, subject, Some(origin)) => [words, subject, ", under ", &self.texts[origin]].concat().into(),
        }
    }

    /// The loaders on a delegation path, from the last one consulted back to the first.
    pub fn path(&self, path: Option<Id>) -> impl Iterator<Item = Id> {
        std::iter::successors(path, |&path| self.paths[path as usize].0).map(|path| self.paths[path as usize].1)
    }

    /// `loader`, its parent and so on.
    pub fn ancestry(&self, loader: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(loader), |&loader| self.loaders[loader as usize].parent)
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> Id {
    list.push(item);
    list.len() as Id - 1
}
