//! Explains class-loading errors on standard error, when they end a thread, stop the launch or are caught.
//!
//! Each diagnosis is a file with an `explain` function, which checks its finding against the classes and the files and
//! gives nothing if it cannot. None reaches a safepoint, so no class is unloaded under it.

mod bad_class_file;
mod caught;
mod deadlock;
mod drivers;
mod evidence;
mod explanation;
mod hidden;
mod incompatible;
mod initializer;
mod modules;
mod near_names;
mod need;
mod not_found;
mod outline;
mod survey;
mod twins;
mod unverifiable;
mod whereabouts;

use std::cell::Cell;
use std::sync::OnceLock;

use class_loader::events::Step;
use class_loader::witness::{self, Witness};
use heap::{Global, Object};
use method_area::{Class, ClassRef};
use thread::exception::CLASS_NOT_FOUND;
use thread::{Activation, Thread};

use self::evidence::Failure;
use self::explanation::Explanation;
use self::survey::Survey;

const LAUNCHER: &[u8] = b"sun/launcher/LauncherHelper";
/// How far below a `loadClass` the code that helps it may be.
const LOADER_DEPTH: usize = 8;

/// Which errors to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those that the program catches, too.
    All,
    Uncaught,
    Off,
}

pub struct Settings {
    pub scope: Scope,
    pub module_path: String,
    /// The class path that `-jar` or a later `-cp` took the place of.
    pub replaced_class_path: String,
    /// What follows `-m`.
    pub main_module: Option<String>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn start(settings: Settings) {
    if settings.scope != Scope::Off && SETTINGS.set(settings).is_ok() {
        witness::summon(&Explainer);
        _ = thread::LONG_WAIT_WATCHER.set(deadlock::look_for);
    }
}

fn settings() -> &'static Settings {
    SETTINGS.get().expect("explanations are on")
}

thread_local! {
    /// The error whose stack trace this thread is printing.
    static FATAL: Cell<Option<Global>> = const { Cell::new(None) };
    /// What the launcher last caught. It is fatal only if the launcher goes on to give up.
    static CAUGHT_BY_LAUNCHER: Cell<Option<Global>> = const { Cell::new(None) };
}

struct Explainer;

impl Witness for Explainer {
    fn step_failed(&self, thread: &Thread, step: Step, throwable: Object) {
        evidence::record(thread, step, throwable);
    }

    fn annotate(&self, thread: &Thread, class: ClassRef, notes: &mut Vec<i64>) {
        match class.name() {
            b"java/lang/ClassNotFoundException"
            | b"java/lang/NoClassDefFoundError"
            | b"java/util/ServiceConfigurationError" => {
                notes.extend(witness::recent_requests().into_iter().filter(|&request| request != 0))
            }
            b"java/sql/SQLException" => notes.extend(drivers::notes(thread)),
            _ => {}
        }
    }

    fn caught(&self, thread: &Thread, throwable: Object, handler: Activation) {
        let class = handler.method.class;
        if class.is_trusted && class.name() == LAUNCHER {
            CAUGHT_BY_LAUNCHER.set(Some(Global::new(throwable)));
        } else if class.is_trusted && class.name().starts_with(drivers::MANAGER) {
            drivers::note_swallowed(throwable, handler);
        } else if settings().scope == Scope::All {
            caught::explain(thread, throwable, handler);
        }
        let is_miss = || Class::of(throwable).name() == CLASS_NOT_FOUND.as_bytes();
        if !class.is_trusted && is_miss() && !thread.activations().take(LOADER_DEPTH).any(evidence::is_loading) {
            witness::forget_requests();
        }
    }

    fn uncaught(&self, throwable: Object) {
        FATAL.set(Some(Global::new(throwable)));
    }

    fn conclude(&self, thread: &Thread) {
        let _scope = thread.scope();
        let is_abort = |frame: Activation| frame.method.name() == b"abort" && frame.method.class.name() == LAUNCHER;
        let (gives_up, survey) = (thread.activations().any(is_abort), Survey::default());
        let explanations = match FATAL.take().or(CAUGHT_BY_LAUNCHER.take().filter(|_| gives_up)) {
            Some(throwable) => explain_chain(&survey, &Failure::chain(throwable.get())),
            None if gives_up => Vec::from_iter(not_found::explain_main_of_module(&survey)),
            None => return,
        };
        explanation::print(thread, &explanations);
    }
}

/// The explanations for an error and its causes, outermost first.
fn explain_chain(survey: &Survey, chain: &[Failure]) -> Vec<Explanation> {
    let mut all: Vec<Explanation> = Vec::new();
    for (depth, failure) in chain.iter().enumerate() {
        let found = diagnose(survey, failure, &chain[depth + 1..]);
        // An error is often wrapped in one that says the same.
        let found = found.filter(|found| all.iter().all(|outer| outer.subject != found.subject));
        all.extend(found);
    }
    all
}

type Diagnosis = fn(&Survey, &Failure) -> Option<Explanation>;

fn diagnose(survey: &Survey, failure: &Failure, causes: &[Failure]) -> Option<Explanation> {
    let diagnoses = diagnoses_for(&failure.class);
    let found = diagnoses.iter().find_map(|explain| explain(survey, failure));
    found
        .or_else(|| not_found::explain(survey, failure, causes))
        .or_else(|| initializer::explain(survey, failure, causes))
}

/// By the error's simple name, if it is one of the JDK's.
fn diagnoses_for(class: &str) -> &'static [Diagnosis] {
    match class.strip_prefix("java.").and_then(|name| name.rsplit('.').next()).unwrap_or_default() {
        "NoClassDefFoundError" | "UnsupportedClassVersionError" | "ClassFormatError" => &[bad_class_file::explain],
        "VerifyError" => &[unverifiable::explain],
        "NoSuchMethodError" | "NoSuchFieldError" | "AbstractMethodError" | "InstantiationError" => {
            &[incompatible::explain]
        }
        "IncompatibleClassChangeError" => &[incompatible::explain, incompatible::name_the_files],
        "NoSuchMethodException" => &[incompatible::explain_reflective],
        "IllegalAccessError" => &[modules::explain, incompatible::explain],
        "IllegalAccessException" | "InaccessibleObjectException" => &[modules::explain],
        "ClassCastException" | "ServiceConfigurationError" => &[twins::explain_cast],
        "LinkageError" => &[twins::explain_duplicate, twins::explain_constraint],
        "SQLException" => &[drivers::explain],
        _ => &[],
    }
}
