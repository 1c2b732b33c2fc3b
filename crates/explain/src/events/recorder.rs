//! Listens to the loader, and writes the log.
//!
//! All the steps for one request make one span: delegating, perhaps through `Class.forName`, and defining. When Java
//! code calls `loadClass`, the VM sees no beginning or end. That span starts when the first loader is consulted, and
//! ends when the class turns up, or else once the caller is seen to have moved on.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use class_loader::events::{Listener, Step};
use class_loader::{Definition, Observer};
use hashbrown::HashSet;
use heap::Ptr;
use method_area::{Class, ClassRef, Holder, LoaderRef, Symbol};
use parking_lot::Mutex;
use thread::exception::{self, CAUSE, CLASS_NOT_FOUND, INITIALIZER_ERROR};
use thread::{Exception, Thread};

use super::catalog::Catalog;
use super::cause::{Anchor, Causes};
use super::{Cause, Id, Kind, Log, Outcome, Reason, Span, Time, push};
use crate::peek;

/// A program can repeat a search that defines nothing for ever, so only this many are kept.
const MAX_FRUITLESS: u64 = 200_000;

/// The tracks are by `Thread::id`.
struct Shared(Mutex<Option<(Recorder, Vec<Track>)>>);

static RECORDER: Shared = Shared(Mutex::new(None));

struct Recorder {
    started: Instant,
    log: Log,
    catalog: Catalog,
    causes: Causes,
    fruitless: u64,
}

#[derive(Default)]
struct Track {
    /// The kernel's ID tells apart the threads that have had the same `Thread::id`.
    os_id: i32,
    thread: Id,
    /// The first thread has no name for a while.
    is_named: bool,
    steps: Vec<Open>,
    /// When the thread last began or ended a span, or consulted a loader for a `loadClass`.
    last_seen: Time,
}

/// A step that has not ended.
struct Open {
    span: Id,
    role: Role,
    /// Whether the span began with a step further out.
    is_part: bool,
    /// The innermost frame and its instruction. A step that finds them unchanged is the doing of this one.
    top: (usize, usize),
}

enum Role {
    Search(Vec<u8>),
    CalledSearch(Vec<u8>, Option<Anchor>),
    Define,
    Other,
}

pub fn start() {
    let (log, catalog, causes) = Default::default();
    *RECORDER.0.lock() = Some((Recorder { started: Instant::now(), log, catalog, causes, fruitless: 0 }, Vec::new()));
    class_loader::events::listen(&RECORDER);
    class_loader::observe(&RECORDER);
}

/// The log. `None` if there is no recording, or no longer.
/// Only if it `is_whole` does it have the classes of the start-up image that no step has named.
pub fn stop(thread: &Thread, is_whole: bool) -> Option<Log> {
    let Recorder { mut log, mut catalog, .. } = thread.mutator.stop_the_world(|_| {
        let (mut recorder, tracks) = RECORDER.0.lock().take()?;
        recorder.log.end = recorder.now();
        for (id, mut track) in (0..).zip(tracks) {
            let owner = Thread::with_id(id).filter(|it| it.os_id.load(Relaxed) == track.os_id);
            recorder.settle(&mut track, |anchor| {
                anchor.zip(owner.as_ref()).is_some_and(|(it, owner)| it.is_on_stack(owner))
            });
        }
        Some(recorder)
    })?;
    catalog.complete(&mut log, thread, is_whole);
    log.spans.iter_mut().filter(|span| span.end == 0).for_each(|span| span.end = log.end);
    Some(log)
}

impl Shared {
    /// The lock is never held at a safepoint, so the collector can take it too.
    fn with(&self, thread: &Thread, action: impl FnOnce(&mut Recorder, &mut Track)) {
        let _scope = thread.scope();
        let Some((recorder, tracks)) = &mut *self.0.lock() else { return };
        if tracks.len() <= thread.id as usize {
            tracks.resize_with(thread.id as usize + 1, Track::default);
        }
        let track = &mut tracks[thread.id as usize];
        if track.os_id != thread.os_id.load(Relaxed) || !track.is_named {
            recorder.introduce(track, thread);
        }
        action(recorder, track);
    }
}

impl Listener for Shared {
    fn begin(&self, thread: &Thread, step: Step) {
        self.with(thread, |recorder, track| recorder.begin(track, thread, step));
    }

    fn end(&self, thread: &Thread, outcome: Result<Option<ClassRef>, &Exception>) {
        self.with(thread, |recorder, track| recorder.end(track, outcome));
    }

    fn consult(&self, thread: &Thread, loader: LoaderRef, name: &[u8]) {
        self.with(thread, |recorder, track| recorder.consult(track, thread, loader, name));
    }
}

impl Observer for Shared {
    fn unloading(&self, dead: &HashSet<Ptr<Holder>>) {
        if let Some((recorder, _)) = &mut *self.0.lock() {
            let now = recorder.now();
            recorder.catalog.unload(&mut recorder.log, dead, now);
            recorder.causes = Causes::default();
        }
    }
}

impl Track {
    /// The span of the innermost step, if that is a search for `name`.
    fn search_for(&self, name: &[u8]) -> Option<Id> {
        let is_for_name =
            |it: &&Open| matches!(&it.role, Role::Search(its) | Role::CalledSearch(its, _) if its == name);
        self.steps.last().filter(is_for_name).map(|step| step.span)
    }
}

fn top_of(thread: &Thread) -> (usize, usize) {
    (thread.top.get().fp.addr(), thread.top.get().ip.addr())
}

impl Recorder {
    fn now(&self) -> Time {
        self.started.elapsed().as_nanos() as Time
    }

    #[cold]
    fn introduce(&mut self, track: &mut Track, thread: &Thread) {
        let os_id = thread.os_id.load(Relaxed);
        if track.os_id != os_id {
            self.settle(track, |_| false);
            *track = Track { os_id, thread: push(&mut self.log.threads, String::new()), ..Track::default() };
        }
        if let Some(name) = thread.java_object().and_then(|it| peek::string(it, "name")) {
            (self.log.threads[track.thread as usize], track.is_named) = (name, true);
        }
    }

    fn begin(&mut self, track: &mut Track, thread: &Thread, step: Step) {
        self.settle(track, |anchor| anchor.is_none_or(|it| it.is_on_stack(thread)));
        let (kind, name, role) = match step {
            Step::Load(_, name) => (Kind::Load, Some(name), Role::Search(name.to_vec())),
            Step::Define(&Definition { name, .. }) => (Kind::Load, name, Role::Define),
            Step::Link(_) => (Kind::Link, None, Role::Other),
            Step::Initialize(_) => (Kind::Initialize, None, Role::Other),
        };
        let request = name.and_then(|name| track.search_for(name));
        let span = request.unwrap_or_else(|| {
            let cause = self.cause_within(track, thread, kind);
            let cause = cause
                .unwrap_or_else(|| self.causes.read(thread, &mut self.log.texts, matches!(step, Step::Load(..))).0);
            let class = match step {
                Step::Link(class) | Step::Initialize(class) => Some(self.catalog.class(&mut self.log, class, None)),
                _ => None,
            };
            self.open(track, kind, name.unwrap_or(b"(a class without a name)"), class, cause)
        });
        if let Step::Load(loader, _) = step {
            self.add_to_path(span, loader);
        }
        track.steps.push(Open { span, role, is_part: request.is_some(), top: top_of(thread) });
    }

    /// The cause of a step that the step around it takes, with no Java code in between.
    fn cause_within(&self, track: &Track, thread: &Thread, kind: Kind) -> Option<Cause> {
        let outer = track.steps.last().filter(|outer| outer.top == top_of(thread))?;
        let span = &self.log.spans[outer.span as usize];
        let reason = match (span.kind, kind) {
            (Kind::Load, Kind::Load) if matches!(outer.role, Role::Define) => Reason::LoadingOfSubtype,
            (Kind::Link, Kind::Load) => Reason::Verification,
            (Kind::Link, Kind::Link) => Reason::LinkingOfSubtype,
            (Kind::Initialize, Kind::Initialize) => Reason::InitializationOfSubtype,
            _ => return None,
        };
        Some(Cause { reason, subject: span.name, origin: None })
    }

    fn open(&mut self, track: &mut Track, kind: Kind, name: &[u8], class: Option<Id>, cause: Cause) -> Id {
        let name = match class {
            Some(class) => self.log.classes[class as usize].name,
            None => self.log.texts.add_dotted(name),
        };
        let depth = track.steps.last().map_or(0, |outer| self.log.spans[outer.span as usize].depth + 1);
        track.last_seen = self.now();
        let (outcome, thread, start) = (Outcome::Unfinished, track.thread, track.last_seen);
        push(&mut self.log.spans, Span { kind, outcome, name, class, thread, depth, start, end: 0, cause, path: None })
    }

    fn add_to_path(&mut self, span: Id, loader: LoaderRef) {
        let path = self.log.spans[span as usize].path;
        self.log.spans[span as usize].path = self.catalog.extend(&mut self.log, path, loader);
    }

    fn consult(&mut self, track: &mut Track, thread: &Thread, loader: LoaderRef, name: &[u8]) {
        self.settle(track, |anchor| anchor.is_none_or(|it| it.is_on_stack(thread)));
        let span = match track.search_for(name) {
            Some(span) => span,
            None if loader.find(name).is_some() => return,
            None => {
                let (cause, anchor) = self.causes.read(thread, &mut self.log.texts, false);
                // A loop has come round to the same call again.
                self.settle(track, |earlier| {
                    earlier.zip(anchor).is_some_and(|(earlier, later)| !earlier.is_repeated_by(later))
                });
                let span = self.open(track, Kind::Load, name, None, cause);
                let role = Role::CalledSearch(name.to_vec(), anchor);
                track.steps.push(Open { span, role, is_part: false, top: (0, 0) });
                span
            }
        };
        self.add_to_path(span, loader);
        if matches!(track.steps.last(), Some(Open { role: Role::CalledSearch(..), .. })) {
            track.last_seen = self.now();
            if let Some(class) = loader.find(name) {
                track.steps.pop();
                self.note_class(span, class);
                self.close(span, track.last_seen);
            }
        }
    }

    /// Ends the calls of `loadClass` that do not go on.
    fn settle(&mut self, track: &mut Track, goes_on: impl Fn(Option<Anchor>) -> bool) {
        let is_over = |step: &mut Open| matches!(step.role, Role::CalledSearch(_, anchor) if !goes_on(anchor));
        while let Some(Open { span, role: Role::CalledSearch(name, _), .. }) = track.steps.pop_if(is_over) {
            // A name without a symbol is no loader's class.
            let outcome = if Symbol::find(&name).is_none() { Outcome::NotFound } else { Outcome::Unseen };
            self.conclude(span, outcome);
            self.close(span, track.last_seen);
        }
    }

    fn end(&mut self, track: &mut Track, outcome: Result<Option<ClassRef>, &Exception>) {
        self.settle(track, |_| false);
        let Open { span, role, is_part, .. } = track.steps.pop().expect("each step has begun");
        match (outcome, &role) {
            (Ok(Some(class)), Role::Define) => self.note_definition(span, class),
            (Ok(Some(class)), _) => self.note_class(span, class),
            (Ok(None), Role::Other) => self.conclude(span, Outcome::Done),
            (Err(exception), _) if !matches!(role, Role::Search(_)) || !is_a(exception, CLASS_NOT_FOUND) => {
                self.log.spans[span as usize].outcome = Outcome::Failed(self.log.texts.add(&summary(exception)));
            }
            _ if is_part => {}
            _ => self.conclude(span, Outcome::NotFound),
        }
        let is_settled = self.log.spans[span as usize].outcome != Outcome::Unfinished;
        let ends_call = |it: &mut Open| is_settled && it.span == span && matches!(it.role, Role::CalledSearch(..));
        if !is_part || track.steps.pop_if(ends_call).is_some() {
            track.last_seen = self.now();
            self.close(span, track.last_seen);
        }
    }

    fn note_definition(&mut self, span: Id, class: ClassRef) {
        let is_named = !class.is_hidden && self.log.spans[span as usize].path.is_some();
        let name = is_named.then(|| self.log.spans[span as usize].name);
        let id = self.catalog.class(&mut self.log, class, name);
        let (record, span) = (&mut self.log.classes[id as usize], &mut self.log.spans[span as usize]);
        // Two threads may both define a boot class, and get the same one.
        let outcome = if std::mem::take(&mut record.is_preloaded) { Outcome::Defined } else { Outcome::Done };
        (span.outcome, span.class, span.name) = (outcome, Some(id), record.name);
    }

    /// A search has its class, whatever went wrong on the way.
    fn note_class(&mut self, span: Id, class: ClassRef) {
        if self.log.spans[span as usize].outcome != Outcome::Defined {
            let class = self.catalog.class(&mut self.log, class, None);
            let span = &mut self.log.spans[span as usize];
            (span.outcome, span.class) = (Outcome::Done, Some(class));
        }
    }

    fn conclude(&mut self, span: Id, outcome: Outcome) {
        let span = &mut self.log.spans[span as usize];
        if span.outcome == Outcome::Unfinished {
            span.outcome = outcome;
        }
    }

    fn close(&mut self, id: Id, end: Time) {
        let Log { spans, texts, left_out, .. } = &mut self.log;
        let is_last = id as usize == spans.len() - 1;
        let span = &mut spans[id as usize];
        span.end = end;
        if span.kind == Kind::Load && span.outcome != Outcome::Defined {
            self.fruitless += 1;
            if self.fruitless > MAX_FRUITLESS && is_last {
                texts.forget(span.name);
                spans.pop();
                *left_out += 1;
            }
        }
    }
}

fn is_a(exception: &Exception, name: &str) -> bool {
    match exception.kind() {
        exception::Kind::Described { class, .. } => *class == name,
        exception::Kind::Thrown(object) => Class::of(object.get()).ancestry().any(|it| it.name() == name.as_bytes()),
        exception::Kind::Halt(_) => false,
    }
}

/// The class and the message, of what an initialiser threw rather than of the error that wraps it.
fn summary(exception: &Exception) -> String {
    match exception.kind() {
        exception::Kind::Thrown(object) if is_a(exception, INITIALIZER_ERROR) => {
            format!("{:?}", Exception::thrown(CAUSE.get(object.get()).unwrap_or(object.get())))
        }
        _ => format!("{exception:?}"),
    }
}
