//! The stacks of other threads, which are read while the world is stopped.

use class_loader::boot_class;
use heap::{Array, Object};
use thread::{Activation, Thread, Throws};

use super::backtrace::{is_shown, max_depth};
use super::element;
use crate::registry::{Natives, natives};
use crate::runtime::thread_life::running_thread;

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Thread" { "dumpThreads" => dump_threads, "getStackTrace0" => stack_trace }
};

/// The world is stopped. The frames' classes stay loaded until the current scope ends.
fn snapshot(java_thread: Object) -> Option<Vec<Activation>> {
    let keep_class = |it: &Activation| _ = it.method.class.mirror();
    Some(running_thread(java_thread)?.activations().inspect(keep_class).collect())
}

fn dump_threads(thread: &Thread, threads: Array<Option<Object>>) -> Throws<Array<Option<Object>>> {
    let stacks: Vec<_> = thread.mutator.stop_the_world(|_| threads.iter().map(|it| snapshot(it?)).collect());
    thread.new_object_array_from(boot_class(thread, element::CLASS)?.array_class(), stacks, |stack| {
        stack.map(|stack| element::array_of(thread, &stack).map(|array| *array)).transpose()
    })
}

fn stack_trace(thread: &Thread, other: Object) -> Throws<Option<Array<Option<Object>>>> {
    let Some(mut stack) = thread.mutator.stop_the_world(|_| snapshot(other)) else { return Ok(None) };
    stack.retain(|it| is_shown(it.method));
    stack.truncate(max_depth());
    element::array_of(thread, &stack).map(Some)
}
