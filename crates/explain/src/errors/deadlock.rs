//! Threads that wait for each other through initialisers or loaders.
//!
//! A thread that has waited a while for either stops the world and follows the waits, to see if they lead back to it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use heap::Object;
use method_area::{Class, ClassRef, Loader, MethodRef, State, globals};
use natives::runtime::management::locks::owner_of_obstacle;
use natives::runtime::thread_life::{name_of, running_thread, status_of};
use natives::stack::describe;
use parking_lot::Mutex;
use thread::{Status, Thread};

use super::evidence::is_loading;
use super::explanation::{Explanation, print};
use super::survey::file_of;
use crate::{peek, text};

const MAX_FRAMES: usize = 16;
/// After one wait of this length, a thread is reported even if the VM cannot tell who is to wake the initialiser's.
const SUSPICIOUS_WAIT: Duration = Duration::from_millis(1500);

/// The kernel's IDs of the threads that have been reported.
static REPORTED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// What a thread waits for. `holder` is to provide it, if the VM can tell.
struct Wait {
    waiter: Arc<Thread>,
    what: String,
    class: Option<ClassRef>,
    holder: Option<Arc<Thread>>,
}

/// Called by a thread whose last wait has lasted `waited`. Returns whether to look again later.
pub fn look_for(thread: &Thread, waited: Duration) -> bool {
    let _scope = thread.scope();
    let is_loader = |object| peek::is_a(object, "java/lang/ClassLoader");
    let is_concerned = !thread.awaited.get().is_null()
        || Object::read(&thread.blocked_on).is_some_and(is_loader)
        || thread.activations().any(|frame| is_loading(frame) || frame.method.name() == b"<clinit>");
    if !is_concerned || REPORTED.lock().contains(&thread.os_id.load(Relaxed)) {
        return false;
    }
    let found = thread.mutator.stop_the_world(|_| {
        let this = Thread::with_id(thread.id)?;
        let waits =
            cycle(&this, thread.id, &mut Vec::new()).or_else(|| stall(&this).filter(|_| waited >= SUSPICIOUS_WAIT))?;
        let mut reported = REPORTED.lock();
        let new = waits.iter().filter(|wait| reported.insert(wait.waiter.os_id.load(Relaxed))).count();
        // Many workers can be stuck on one initialiser.
        Some((new == waits.len()).then(|| report(waits)))
    });
    let looks_again = found.is_none();
    print(thread, found.flatten().as_slice());
    looks_again
}

/// Waits that lead from `thread` to the thread `goal`.
fn cycle(thread: &Arc<Thread>, goal: u32, visited: &mut Vec<u32>) -> Option<Vec<Wait>> {
    visited.push(thread.id);
    waits_of(thread).into_iter().find_map(|wait| {
        let rest = match wait.holder.as_ref()? {
            holder if holder.id == goal => Vec::new(),
            holder if visited.contains(&holder.id) => return None,
            holder => cycle(holder, goal, visited)?,
        };
        Some([wait].into_iter().chain(rest).collect())
    })
}

/// `thread` runs a lambda or a nested class of a class whose initialiser is waiting, without a limit, to be woken.
fn stall(thread: &Arc<Thread>) -> Option<Vec<Wait>> {
    let wait = waits_of(thread).pop()?;
    let (class, holder) = (wait.class?, wait.holder.clone()?);
    let is_nested =
        |inner: ClassRef| inner.name().strip_prefix(class.name()).is_some_and(|rest| rest.starts_with(b"$"));
    let is_asleep = has_status(&holder, Status::Waiting) || has_status(&holder, Status::Parked);
    let unknown =
        Wait { waiter: holder, what: "to be woken, with no time limit".to_owned(), class: None, holder: None };
    (is_asleep && thread.activations().any(|frame| is_nested(frame.method.class))).then(|| vec![wait, unknown])
}

fn has_status(thread: &Thread, status: Status) -> bool {
    thread.java_object().and_then(status_of) == Some(status as i32)
}

fn waits_of(thread: &Arc<Thread>) -> Vec<Wait> {
    let wait = |what: String, class, holder| Wait { waiter: thread.clone(), what, class, holder };
    let (awaited, monitor) = (Object::read(&thread.awaited), Object::read(&thread.blocked_on));
    if let Some(class) =
        awaited.filter(|&it| Some(Class::of(it)) == globals().class_class.get()).map(Class::mirrored_by)
    {
        let is_waiting = class.state() == State::BeingInitialized && class.initializer.load(Relaxed) != thread.id;
        let holder = Thread::with_id(class.initializer.load(Relaxed));
        return Vec::from_iter(is_waiting.then(|| wait(format!("for {class} to be initialised"), Some(class), holder)));
    }
    let owner = owner_of_obstacle(thread).and_then(running_thread);
    match monitor {
        Some(monitor) if has_status(thread, Status::Blocked) => {
            let lock = match peek::is_a(monitor, "java/lang/ClassLoader") {
                true => text::loader(Loader::of(Some(monitor))),
                false if Some(Class::of(monitor)) == globals().class_class.get() => {
                    format!("{}.class", Class::mirrored_by(monitor))
                }
                false => format!("a {}", Class::of(monitor)),
            };
            let in_load_class = thread.activations().next().filter(|top| top.method.name() == b"loadClass");
            let argument = || {
                held_by(thread, |it| Some(it) == in_load_class.map(|top| top.method))
                    .into_iter()
                    .find_map(peek::as_string)
            };
            let purpose = awaited.and_then(peek::as_string).or_else(argument).map(|name| format!(", to load {name}"));
            vec![wait(format!("for the lock of {lock}{}", purpose.unwrap_or_default()), None, owner)]
        }
        Some(joined) if has_status(thread, Status::Waiting) && peek::is_a(joined, "java/lang/Thread") => {
            let is_joining = thread.activations().any(|it| it.method.class.is_trusted && it.method.name() == b"join");
            vec![wait("for a thread to end".to_owned(), None, running_thread(joined).filter(|_| is_joining))]
        }
        _ if !has_status(thread, Status::Parked) => Vec::new(),
        _ if owner.is_some() => vec![wait("for a java.util.concurrent lock".to_owned(), None, owner)],
        _ => {
            let futures = futures_in(thread, &["awaitDone", "waitingGet"]);
            let is_working_on = |other: &Arc<Thread>| {
                let with_parents =
                    |task| std::iter::successors(Some(task), |&task| peek::object(task, "completer")).take(64);
                let mut tasks = futures_in(other, &["doExec", "run"]).into_iter().flat_map(with_parents);
                other.id != thread.id && tasks.any(|task| futures.contains(&task))
            };
            let workers = Thread::all().into_iter().filter(is_working_on);
            workers.map(|worker| wait("for a task to finish".to_owned(), None, Some(worker))).collect()
        }
    }
}

/// The objects in the frames of some of a thread's methods, innermost first.
fn held_by(thread: &Thread, is_wanted: impl Fn(MethodRef) -> bool) -> Vec<Object> {
    let mut objects = Vec::new();
    for (frame, code, site) in thread.java_frames() {
        if code.activations(site).any(|(method, _)| is_wanted(method)) {
            code.for_each_reference(site, |register| objects.extend(Object::read(frame.root(register))));
        }
    }
    objects
}

/// The futures that these methods of `java.util.concurrent` are at work on.
fn futures_in(thread: &Thread, methods: &[&str]) -> Vec<Object> {
    let is_wanted = |method: MethodRef| {
        method.class.name().starts_with(b"java/util/concurrent/")
            && methods.iter().any(|it| it.as_bytes() == method.name())
    };
    let is_future =
        |&it: &Object| Class::of(it).all_interfaces.iter().any(|it| it.name() == b"java/util/concurrent/Future");
    held_by(thread, is_wanted).into_iter().filter(is_future).collect()
}

fn name(thread: &Thread) -> String {
    format!("\"{}\"", thread.java_object().map(name_of).unwrap_or_default())
}

fn report(mut waits: Vec<Wait>) -> Explanation {
    let classes: Vec<ClassRef> = waits.iter().filter_map(|wait| wait.class).collect();
    let mut out = if waits.iter().any(|wait| wait.holder.is_none()) {
        Explanation::new(
            "stalled",
            format_args!("the initialiser of {} is waiting, and holds up a thread that runs its code", classes[0]),
        )
    } else {
        // Any of the threads may have been the one to notice.
        let first = (0..waits.len()).min_by_key(|&index| name(&waits[index].waiter));
        waits.rotate_left(first.unwrap_or_default());
        let place = if classes.is_empty() { "loading" } else { "initialising" };
        Explanation::new("deadlock", format_args!("{} threads wait for each other while {place} classes", waits.len()))
    };
    for Wait { waiter, what, class, holder } in &waits {
        let holder = holder.as_ref().map(|holder| format!(", held up by {}", name(holder)));
        out.row("thread", format_args!("{} waits {what}{}", name(waiter), holder.unwrap_or_default()), "");
        let frames: Vec<_> = waiter.activations().filter(|frame| !frame.method.is_hidden()).collect();
        // The initialisers and loaders are what matters, however deep they are.
        let mut left_out = 0;
        for (depth, &frame) in frames.iter().enumerate() {
            if depth < MAX_FRAMES || frame.method.name() == b"<clinit>" {
                out.detail(format_args!("at {}", describe(frame)));
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            out.detail(format_args!("and {left_out} more"));
        }
        class.inspect(|&class| out.row("class", class, format_args!("in {}", file_of(class))));
    }
    let mut names: Vec<String> = classes.iter().map(|class| class.to_string()).collect();
    names.sort();
    match &names[..] {
        [] => out.help("have loaders that call each other use registerAsParallelCapable and getClassLoadingLock, and take no other lock while they load"),
        [class] => out.help(format_args!("do not wait for other threads or their locks in the initialiser of {class}")),
        [class, ..] => out.help(format_args!("break the cycle between the initialisers, or initialise {class} before the threads start")),
    }
    out
}
