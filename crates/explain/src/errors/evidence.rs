//! What is known about one error: its text, its stack, and the steps of the life cycle that it broke off.
//!
//! Evidence keeps no class and no object alive, so explaining does not change what is collected or unloaded.

use std::sync::Arc;

use class_loader::events::Step;
use heap::{Object, Weak};
use method_area::{Class, ClassRef, LoaderRef, injected};
use natives::runtime::thread_life;
use parking_lot::Mutex;
use parser::bytecode::{Instruction, decode};
use parser::mutf8;
use thread::exception::{CAUSE, DETAIL_MESSAGE, message_of};
use thread::{Activation, Thread, Value};

use crate::location::Location;
use crate::peek;
use crate::search_path::loaders;

const MAX_FRAMES: usize = 96;
const MAX_CAUSES: usize = 32;

/// Something in the method area that may be unloaded.
pub struct Perishable<T>(T, Weak);

impl<T: Copy> Perishable<T> {
    fn new(value: T, class: ClassRef) -> Self {
        Self(value, Weak::new(class.mirror()))
    }

    pub fn get(&self) -> Option<T> {
        self.1.get().map(|_| self.0)
    }
}

/// The innermost frames of a stack.
pub struct Stack(Vec<Perishable<Activation>>);

impl Stack {
    fn new(frames: impl Iterator<Item = Activation>) -> Self {
        let shown = frames.filter(|frame| !frame.method.is_hidden()).take(MAX_FRAMES);
        Self(shown.map(|frame| Perishable::new(frame, frame.method.class)).collect())
    }

    pub fn frames(&self) -> impl Iterator<Item = Activation> {
        self.0.iter().map_while(Perishable::get)
    }

    /// The innermost frame that is the program's and not a loader's, and the frame that it called.
    pub fn caller(&self) -> Option<(Activation, Option<Activation>)> {
        let is_own = |frame: &Activation| !frame.method.class.is_trusted && !frame.method.class.is_magic_accessor;
        // Whatever a loader calls on the way is part of it.
        let outside_initializers = self.frames().take_while(|frame| frame.method.name() != b"<clinit>");
        let loaders = outside_initializers.enumerate().filter(|&(_, frame)| is_loading(frame));
        let start = loaders.last().map_or(0, |(depth, _)| depth + 1);
        let depth = start + self.frames().skip(start).position(|frame| is_own(&frame))?;
        Some((self.frames().nth(depth)?, depth.checked_sub(1).and_then(|callee| self.frames().nth(callee))))
    }

    pub fn is_in_launcher(&self) -> bool {
        self.frames().any(|frame| frame.method.class.name() == super::LAUNCHER)
    }
}

/// Whether the frame is a loader's, at work on a class.
pub fn is_loading(frame: Activation) -> bool {
    let is_loader = || frame.method.class.ancestry().any(|class| class.name() == b"java/lang/ClassLoader");
    matches!(frame.method.name(), b"loadClass" | b"findClass") && is_loader()
}

pub fn instruction_of(frame: Activation) -> Option<Instruction<'static>> {
    decode(frame.method.bytecode()?.bytecode, frame.bci.into()).ok().map(|(instruction, _)| instruction)
}

pub fn loader_with(identity: u32) -> Option<LoaderRef> {
    loaders().into_iter().find(|loader| loader.identity == identity)
}

/// A step that failed.
pub enum Record {
    Define(Attempt),
    Link(Perishable<ClassRef>),
    Initialize(Initialization),
}

/// A class file that did not become a class.
pub struct Attempt {
    /// The loader's identity.
    pub loader: u32,
    /// The internal name that was asked for.
    pub name: Option<String>,
    pub location: Option<Location>,
    pub bytes: Vec<u8>,
    message: String,
}

pub struct Initialization {
    pub class: Perishable<ClassRef>,
    pub thread: String,
    pub trigger: Stack,
    /// What it threw, with the causes.
    pub chain: Vec<Failure>,
}

/// By the object that each is about. For a linkage error that is its message, which it shares with the errors that
/// later attempts to resolve the same entry throw.
static RECORDS: Mutex<Vec<(Weak, Arc<Record>)>> = Mutex::new(Vec::new());

pub fn record(thread: &Thread, step: Step, throwable: Object) {
    let _scope = thread.scope();
    let message = DETAIL_MESSAGE.get(throwable);
    let (record, keys) = match step {
        Step::Load(..) => return,
        Step::Define(definition) => {
            let attempt = Attempt {
                loader: definition.loader.identity,
                name: definition.name.map(mutf8::to_string),
                location: definition.protection_domain.and_then(Location::of_domain),
                bytes: definition.bytes.to_vec(),
                message: message_of(throwable).unwrap_or_default(),
            };
            (Record::Define(attempt), [message, None])
        }
        Step::Link(class) => (Record::Link(Perishable::new(class, class)), [message, None]),
        Step::Initialize(class) => {
            let initialization = Initialization {
                class: Perishable::new(class, class),
                thread: thread.java_object().map(thread_life::name_of).unwrap_or_default(),
                trigger: Stack::new(thread.activations()),
                chain: Failure::chain(throwable),
            };
            let summary = injected::MIRROR_INITIALIZATION_ERROR.get(class.mirror());
            (Record::Initialize(initialization), [Some(throwable), summary])
        }
    };
    let (record, mut records) = (Arc::new(record), RECORDS.lock());
    if records.len() + keys.len() > records.capacity() {
        records.retain(|(key, _)| !key.root().get().is_null());
        let live = records.len();
        records.reserve(live + 64);
    }
    records.extend(keys.into_iter().flatten().map(|key| (Weak::new(key), record.clone())));
}

pub struct Failure {
    /// The binary name of the throwable's class.
    pub class: String,
    pub message: String,
    pub stack: Stack,
    /// What was noted when it was made.
    pub notes: Vec<i64>,
    /// Innermost first.
    pub records: Vec<Arc<Record>>,
}

/// A throwable and its causes.
pub fn throwables(outermost: Object) -> Vec<Object> {
    // Some wrappers override `getCause` and keep the cause in a field of their own.
    let in_own_field = |throwable: Object| {
        let mut held = peek::fields(throwable).filter_map(|field| Value::of_field(throwable, &field).object());
        held.find(|&it| it != throwable && peek::is_a(it, "java/lang/Throwable"))
    };
    let (mut chain, mut next) = (Vec::new(), Some(outermost));
    while let Some(throwable) = next.filter(|it| !chain.contains(it) && chain.len() < MAX_CAUSES) {
        chain.push(throwable);
        next = CAUSE.get(throwable).filter(|&cause| cause != throwable).or_else(|| in_own_field(throwable));
    }
    chain
}

impl Failure {
    pub fn chain(throwable: Object) -> Vec<Failure> {
        throwables(throwable).into_iter().map(Failure::of).collect()
    }

    fn of(throwable: Object) -> Failure {
        let (frames, notes) = natives::stack::backtrace_of(throwable);
        let (class, message) = (Class::of(throwable).to_string(), message_of(throwable).unwrap_or_default());
        let keys = [Some(throwable), DETAIL_MESSAGE.get(throwable)].map(|key| key.map(Object::raw));
        let all = RECORDS.lock();
        let own = all.iter().filter(|(key, _)| keys.contains(&Some(key.root().get())));
        let mut records: Vec<_> = own.map(|(_, record)| record.clone()).collect();
        if records.is_empty() && class == "java.lang.UnsupportedClassVersionError" {
            // Web containers throw a new one, with more words and no cause.
            let is_quoted = |record: &Record| matches!(record, Record::Define(it) if message.starts_with(&it.message));
            records.extend(all.iter().rfind(|(_, record)| is_quoted(record)).map(|(_, record)| record.clone()));
        }
        Failure { class, message, stack: Stack::new(frames.into_iter()), notes, records }
    }

    /// The class's simple name.
    pub fn kind(&self) -> &str {
        self.class.rsplit('.').next().unwrap_or_default()
    }

    /// The definition in which the error arose.
    pub fn attempt(&self) -> Option<&Attempt> {
        if let Record::Define(attempt) = &**self.records.first()? { Some(attempt) } else { None }
    }

    /// The class in whose linking the error arose.
    pub fn linked_class(&self) -> Option<ClassRef> {
        if let Record::Link(class) = &**self.records.first()? { class.get() } else { None }
    }

    /// The innermost initialisation that the error ended.
    pub fn initialization(&self) -> Option<&Initialization> {
        self.records.iter().find_map(|record| if let Record::Initialize(it) = &**record { Some(it) } else { None })
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.message.lines().next() {
            Some(line) => write!(f, "{}: {line}", self.class),
            None => f.write_str(&self.class),
        }
    }
}
