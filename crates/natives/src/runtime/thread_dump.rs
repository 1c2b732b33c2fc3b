//! Java stacks as text, without running Java code: for `SIGQUIT`, and for when the VM itself has failed.

use std::io::Write;

use heap::Object;
use method_area::{Class, known_fields};
use thread::{Status, Thread};

use super::thread_life::{is_daemon, name_of, status_of};

known_fields! {
    "java/lang/Thread" { pub(super) ID: "tid" i64, PARK_BLOCKER: "parkBlocker" Option<Object> }
}

/// For each status: its summary, its `Thread.State`, and what the thread is doing with the object that holds it up.
const STATES: [(Status, &str, &str, &str); 7] = [
    (Status::Runnable, "runnable", "RUNNABLE", ""),
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)", ""),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)", "waiting on"),
    (Status::TimedWaiting, "in Object.wait()", "TIMED_WAITING (on object monitor)", "waiting on"),
    (Status::Parked, "waiting on condition", "WAITING (parking)", "parking to wait for "),
    (Status::TimedParked, "waiting on condition", "TIMED_WAITING (parking)", "parking to wait for "),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)", "waiting to lock"),
];

fn lines_of(thread: &Thread) -> Vec<String> {
    thread.activations().map(|it| format!("\tat {}\n", crate::stack::describe(it))).collect()
}

/// A line for each running method. For another thread than the caller, the world must be stopped.
pub fn stack_of(thread: &Thread) -> String {
    lines_of(thread).concat()
}

/// The object whose monitor a thread is entering or waiting on, or for which it has parked.
pub(super) fn obstacle(thread: &Thread) -> Option<Object> {
    Object::read(&thread.blocked_on).or_else(|| PARK_BLOCKER.get(thread.java_object()?))
}

fn describe(thread: &Thread) -> Option<String> {
    let object = thread.java_object()?;
    let status = status_of(object).unwrap_or(Status::Runnable as i32);
    let (_, summary, state, wait) = STATES.iter().find(|(known, ..)| *known as i32 == status)?;
    let mut lines = lines_of(thread);
    let obstacle = obstacle(thread);
    if let Some(obstacle) = obstacle.filter(|_| !wait.is_empty() && !lines.is_empty()) {
        let address = obstacle.raw().address(0) as usize;
        lines.insert(1, format!("\t- {wait} <{address:#018x}> (a {})\n", Class::of(obstacle)));
    }
    let (name, id, daemon) = (name_of(object), ID.get(object), if is_daemon(object) { " daemon" } else { "" });
    Some(format!("\"{name}\" #{id}{daemon} {summary}\n   java.lang.Thread.State: {state}\n{}\n", lines.concat()))
}

/// Prints every thread's state and stack on standard output.
pub(super) fn print_all(thread: &Thread) {
    let stacks: String =
        thread.mutator.stop_the_world(|_| Thread::all().iter().filter_map(|it| describe(it)).collect());
    thread.blocking(|| _ = write!(std::io::stdout(), "Full thread dump minijvm:\n\n{stacks}"));
}
