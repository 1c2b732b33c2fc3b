//! Errors that the program catches. Loaders and the JDK throw and catch many as a matter of course, which are left out.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap::Object;
use method_area::{Class, hash};
use natives::stack::{backtrace_of, describe};
use parking_lot::Mutex;
use parser::bytecode::{Instruction, Kind, decode};
use thread::exception::{CLASS_NOT_FOUND, LINKAGE, message_of};
use thread::{Activation, Thread};

use super::evidence::{Failure, is_loading, throwables};
use super::explanation::{Explanation, print};
use super::survey::{Survey, frame_row};
use super::{diagnoses_for, explain_chain};
use crate::peek;

/// Frameworks probe for hundreds of optional classes, and each search opens every jar.
const MAX_SEARCHED_PROBES: usize = 20;

/// Hashes of the errors that have been explained.
static SEEN: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
static PROBES: AtomicUsize = AtomicUsize::new(0);

/// `handler` is the method that catches, and the start of its handler.
pub fn explain(thread: &Thread, throwable: Object, handler: Activation) {
    let _scope = thread.scope();
    let class = handler.method.class;
    // What a task throws stays in its future, which nobody may ever ask.
    let is_routine = class.is_trusted && !class.name().starts_with(b"java/util/concurrent/");
    // Frameworks have methods of this name that try one loader after another.
    let is_searching = || handler.method.name() == b"loadClass" || thread.activations().any(is_loading);
    let is_delegation = || peek::is_a(throwable, CLASS_NOT_FOUND) && is_searching();
    if is_routine || thread.check_native_stack().is_err() || is_delegation() {
        return;
    }
    let is_new = |&it: &Object| is_explainable(it) && SEEN.lock().insert(identify(it));
    if throwables(throwable).into_iter().filter(is_new).count() == 0 {
        return;
    }
    let chain = Failure::chain(throwable);
    let is_probe = peek::is_a(throwable, CLASS_NOT_FOUND) && discards(handler);
    let is_searched = !is_probe || PROBES.fetch_add(1, Relaxed) < MAX_SEARCHED_PROBES;
    let mut explanations = if is_searched { explain_chain(&Survey::default(), &chain) } else { Vec::new() };
    if is_probe && !explanations.iter().any(Explanation::has_help) {
        let finding = format!("{}, caught and ignored in {}", chain[0].message, describe(handler));
        explanations = vec![Explanation::new(chain[0].kind(), finding)];
    } else if let Some(first) = explanations.first_mut() {
        frame_row(first, "caught", handler, "");
    }
    print(thread, &explanations);
}

fn is_explainable(throwable: Object) -> bool {
    peek::is_a(throwable, LINKAGE)
        || peek::is_a(throwable, CLASS_NOT_FOUND)
        || !diagnoses_for(&Class::of(throwable).to_string()).is_empty()
}

/// The same for an error that is thrown again from the same line of the program.
fn identify(throwable: Object) -> u32 {
    let (frames, _) = backtrace_of(throwable);
    let callers = frames.rsplit(|&it| is_loading(it)).next().unwrap_or_default();
    let place = callers.iter().copied().find(|it| !it.method.class.is_trusted);
    hash((Class::of(throwable).name(), message_of(throwable), place.map(describe)))
}

/// Whether the handler never looks at the exception.
fn discards(handler: Activation) -> bool {
    let Some(code) = handler.method.bytecode() else { return false };
    let at = |bci| decode(code.bytecode, bci).ok();
    let mut instructions = std::iter::successors(at(handler.bci.into()), |&(_, next)| at(next)).map(|(it, _)| it);
    match instructions.next() {
        Some(Instruction::Store(_, local)) => {
            let mut until_reused =
                instructions.take_while(|it| !matches!(it, Instruction::Store(_, other) if *other == local));
            !until_reused.any(|it| it == Instruction::Load(Kind::Reference, local))
        }
        first => first == Some(Instruction::Pop(1)),
    }
}
