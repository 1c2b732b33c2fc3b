//! Who holds which lock, and who is deadlocked. Nothing records it: it is worked out while the world is stopped.

use heap::{Mutator, Object, Ptr};
use method_area::{Class, MethodRef, globals, known_fields};
use parser::bytecode::{Instruction, decode};
use thread::{Status, Thread, lock_owner};

use crate::runtime::thread_dump::obstacle;
use crate::runtime::thread_life::{running_thread, status_of};

known_fields! {
    "java/util/concurrent/locks/AbstractOwnableSynchronizer" { OWNER: "exclusiveOwnerThread" Option<Object> }
}

fn is_synchronizer(class: &Class) -> bool {
    let ownable = globals().boot_loader().find(b"java/util/concurrent/locks/AbstractOwnableSynchronizer");
    ownable.is_some_and(|ownable| class.is_subtype_of(ownable))
}

fn is_entering_monitor(java_thread: Object) -> bool {
    status_of(java_thread) == Some(Status::Blocked as i32)
}

/// The `java.lang.Thread` that has what `waiter` is held up by.
pub fn owner_of_obstacle(waiter: &Thread) -> Option<Object> {
    let obstacle = obstacle(waiter)?;
    if waiter.blocked_on.get().is_null() {
        is_synchronizer(&Class::of(obstacle)).then(|| OWNER.get(obstacle))?
    } else {
        Thread::with_id(lock_owner(obstacle)?)?.java_object()
    }
}

/// Those of `threads` that wait for each other in a circle.
pub fn deadlocked(threads: &[Object], only_monitors: bool) -> Vec<Object> {
    let awaited = |&waiter: &Object| {
        let vm_thread = running_thread(waiter)?;
        let is_parked = vm_thread.blocked_on.get().is_null();
        owner_of_obstacle(&vm_thread).filter(|_| if is_parked { !only_monitors } else { is_entering_monitor(waiter) })
    };
    let is_in_circle =
        |start: &Object| std::iter::successors(awaited(start), awaited).take(threads.len()).any(|it| it == *start);
    threads.iter().copied().filter(is_in_circle).collect()
}

/// Every `java.util.concurrent` lock that is held, with its owner.
pub fn held_synchronizers(mutators: &[&Mutator]) -> Vec<(Object, Object)> {
    // SAFETY: every layout is the first field of a class.
    let class_of = |layout: &heap::Layout| unsafe { Ptr::<Class>::from_offset(Ptr::of(layout).offset()) };
    let all = heap::find_reachable(mutators, |layout| class_of(layout).is_some_and(|class| is_synchronizer(&class)));
    all.into_iter().filter_map(|synchronizer| Some((synchronizer, OWNER.get(synchronizer)?))).collect()
}

/// The monitors that a thread holds, each with the depth of the outermost activation that can have entered it.
///
/// A frame keeps an object that it has locked in a register, in order to unlock it.
pub fn held_monitors(owner: &Thread) -> Vec<(Object, usize)> {
    let (mut held, mut depth) = (Vec::<(Object, usize)>::new(), 0);
    for (frame, code, site) in owner.java_frames() {
        let methods: Vec<MethodRef> = code.activations(site).map(|(method, _)| method).collect();
        if let Some(position) = methods.iter().rposition(|&method| enters_monitors(method)) {
            code.for_each_reference(site, |register| {
                let object = Object::read(frame.root(register));
                if let Some(object) = object.filter(|&object| lock_owner(object) == Some(owner.id)) {
                    held.retain(|&(known, _)| known != object);
                    held.push((object, depth + position));
                }
            });
        }
        depth += methods.len();
    }
    held
}

fn enters_monitors(method: MethodRef) -> bool {
    let Some(body) = method.bytecode().filter(|_| !method.is_synchronized()) else { return method.is_synchronized() };
    let at = |bci| decode(body.bytecode, bci).ok();
    std::iter::successors(at(0), |&(_, next)| at(next)).any(|(it, _)| matches!(it, Instruction::MonitorEnter))
}
