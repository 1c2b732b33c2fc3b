//! Initialisation. The numbered steps are those of JVMS 5.5.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap::Object;
use method_area::{Class, ClassRef, State, injected, known_fields};
use thread::exception::{BACKTRACE, ERROR, INITIALIZER_ERROR, NO_CLASS_DEF, message_of};
use thread::{Exception, Thread, Throws, args, strings};

use crate::events::{Step, watch};
use crate::watched::{Participant, Watched};
use crate::{Resolver, call_virtual, construct, invoke, is_instance, link, materialize};

known_fields! {
    "java/lang/Thread" { THREAD_NAME: "name" Option<Object> }
}

/// Stands for every class's initialisation lock: it is held only for a moment.
static LOCK: Watched<()> = Watched::new(());

/// A class's state, and the thread that last changed it.
pub trait Progress {
    fn get(&self) -> (State, u32);
    fn set(&self, state: State, thread: u32);
}

impl Progress for Class {
    fn get(&self) -> (State, u32) {
        (self.state(), self.initializer.load(Relaxed))
    }

    fn set(&self, state: State, thread: u32) {
        self.initializer.store(thread, Relaxed);
        self.set_state(state);
    }
}

/// Returns once `class` is initialised, or is being initialised by this very thread.
#[inline]
pub fn initialize(thread: &Thread, class: ClassRef) -> Throws<()> {
    if class.is_initialized() { Ok(()) } else { initialize_new(thread, class) }
}

fn initialize_new(thread: &Thread, class: ClassRef) -> Throws<()> {
    let _scope = thread.scope();
    link(thread, class)?;
    thread.check_native_stack()?;
    let run = || match assign_constants(thread, class).and_then(|()| initialize_supertypes(thread, class)) {
        Ok(()) => run_initializer(thread, class),                          // 9
        Err(exception) => Err(remember_failure(thread, class, exception)), // 7
    };
    let run = || {
        thread.set_awaited(None);
        watch(thread, Step::Initialize(class), |()| None, run)
    };
    thread.set_awaited(Some(class.mirror()));
    let outcome = initialize_once(&LOCK, thread, &*class, run);
    thread.set_awaited(None);
    outcome.unwrap_or_else(|| Err(could_not_initialize(class)))
}

/// Lets one thread `run` a class's initialisation while the others wait. `None` if another attempt has failed.
pub fn initialize_once<E>(
    lock: &Watched<()>,
    thread: &impl Participant,
    class: &impl Progress,
    run: impl FnOnce() -> Result<(), E>,
) -> Option<Result<(), E>> {
    let found = lock.when(thread, |()| match class.get() {
        (State::BeingInitialized, initializer) if initializer != thread.id() => None, // 1, 2
        (state @ (State::Loaded | State::Linked), _) => {
            class.set(State::BeingInitialized, thread.id()); // 6
            Some(state)
        }
        (state, _) => Some(state),
    });
    match found {
        State::BeingInitialized | State::Initialized => Some(Ok(())), // 3, 4
        State::Erroneous => None,                                     // 5
        State::Loaded | State::Linked => {
            let outcome = run();
            let state = if outcome.is_ok() { State::Initialized } else { State::Erroneous };
            lock.change(|()| class.set(state, thread.id())); // 10, 12
            Some(outcome)
        }
    }
}

/// Gives static fields their `ConstantValue`s, once. HotSpot does so when it defines the class, but only `Unsafe` can
/// reach a field before initialisation, so this waits for the first of the two.
pub fn assign_constants(thread: &Thread, class: ClassRef) -> Throws<()> {
    if class.has_constant_values.load(Acquire) {
        return Ok(());
    }
    let _scope = thread.scope();
    let statics = class.fields().filter(|field| field.is_static());
    let constants = statics.filter_map(|field| Some((field, field.attributes()?.constant_value()?)));
    let values = constants.map(|(field, index)| Ok((field, Resolver::new(thread, class).literal(index)?)));
    let values: Vec<_> = values.collect::<Throws<_>>()?;
    LOCK.change(|()| {
        if !class.has_constant_values.load(Relaxed) {
            values.iter().for_each(|(field, value)| value.store_in_field(class.mirror(), field));
            class.has_constant_values.store(true, Release);
        }
    });
    Ok(())
}

fn initialize_supertypes(thread: &Thread, class: ClassRef) -> Throws<()> {
    if class.is_interface() {
        return Ok(());
    }
    class.superclass.map_or(Ok(()), |superclass| initialize(thread, superclass))?;
    initialize_superinterfaces(thread, class, &mut Vec::new())
}

/// Those with default methods, depth first.
fn initialize_superinterfaces(thread: &Thread, class: ClassRef, visited: &mut Vec<ClassRef>) -> Throws<()> {
    thread.check_native_stack()?;
    for &interface in class.interfaces.iter() {
        if !interface.all_interfaces.is_empty() && !visited.contains(&interface) {
            visited.push(interface);
            initialize_superinterfaces(thread, interface, visited)?;
        }
        if !interface.is_initialized() && interface.methods().any(|method| !method.is_abstract() && !method.is_static())
        {
            initialize(thread, interface)?;
        }
    }
    Ok(())
}

fn run_initializer(thread: &Thread, class: ClassRef) -> Throws<()> {
    let Some(initializer) = class.declared_method(b"<clinit>", b"()V") else { return Ok(()) };
    let Err(exception) = invoke(thread, initializer, &[]) else { return Ok(()) };
    let exception = remember_failure(thread, class, exception);
    if is_instance(thread, &exception, ERROR) {
        return Err(exception);
    }
    let cause = materialize(thread, exception)?; // 11
    Err(Exception::thrown(construct(thread, INITIALIZER_ERROR, "(Ljava/lang/Throwable;)V", args![cause])?))
}

/// Keeps a summary of what went wrong, which refers to none of the program's objects, for later uses of the class.
fn remember_failure(thread: &Thread, class: ClassRef, exception: Exception) -> Exception {
    let failure = match materialize(thread, exception) {
        Ok(failure) => failure,
        Err(exception) => return exception,
    };
    let describe = || {
        let detail = message_of(failure).map(|message| format!(": {message}")).unwrap_or_default();
        let name = thread.java_object().and_then(|it| THREAD_NAME.get(it)).map(strings::to_string).unwrap_or_default();
        let message = thread.new_string(&format!("Exception {}{detail} [in thread \"{name}\"]", Class::of(failure)))?;
        construct(thread, INITIALIZER_ERROR, "(Ljava/lang/String;)V", args![message])
    };
    // The failure may well be that the heap or the stack is full.
    if let Ok(summary) = thread.with_reserve(describe) {
        let trace_of = |it| call_virtual(thread, it, "getStackTrace", "()[Ljava/lang/StackTraceElement;", &[]);
        let set_trace = |it| call_virtual(thread, summary, "setStackTrace", "([Ljava/lang/StackTraceElement;)V", &[it]);
        if trace_of(failure).or_else(|_| trace_of(summary)).and_then(set_trace).is_ok() {
            // It would keep the classes of the callers loaded.
            BACKTRACE.set(summary, None);
        }
        injected::MIRROR_INITIALIZATION_ERROR.set(class.mirror(), Some(summary));
    }
    Exception::thrown(failure)
}

fn could_not_initialize(class: ClassRef) -> Exception {
    let error = Exception::new(NO_CLASS_DEF, format!("Could not initialize class {class}"));
    match injected::MIRROR_INITIALIZATION_ERROR.get(class.mirror()) {
        Some(summary) => error.caused_by(Exception::thrown(summary)),
        None => error,
    }
}
