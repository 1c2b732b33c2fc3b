//! Enforces structured locking (JVMS 2.11.10) for the few methods that do not evidently keep to it.
//!
//! Such a frame lists the monitors that it has entered. That of a synchronized method comes first.

use std::cell::RefCell;

use heap::{Global, Object};
use thread::exception::ILLEGAL_MONITOR_STATE;
use thread::{Exception, Thread, Throws};

/// A frame, and an object that it has locked. The first place of each frame stays when its monitor is exited.
type Place = (*mut u64, Option<Global>);

thread_local! {
    /// Innermost frame last.
    static PLACES: RefCell<Vec<Place>> = const { RefCell::new(Vec::new()) };
}

/// Calls `action` with the thread's places, and the index of the top frame's first.
fn with_places<R>(thread: &Thread, action: impl FnOnce(&mut Vec<Place>, usize) -> R) -> R {
    PLACES.with_borrow_mut(|places| {
        let first = places.iter().rposition(|place| place.0 != thread.top.get().fp).map_or(0, |below| below + 1);
        action(places, first)
    })
}

fn require(is_structured: bool) -> Throws<()> {
    is_structured.then_some(()).ok_or_else(|| Exception::bare(ILLEGAL_MONITOR_STATE))
}

pub fn enter(thread: &Thread, object: Object) {
    thread.monitor_enter(object);
    with_places(thread, |places, first| match &mut places[first..] {
        [(_, free @ None), ..] => *free = Some(Global::new(object)),
        _ => places.push((thread.top.get().fp, Some(Global::new(object)))),
    })
}

pub fn exit(thread: &Thread, object: Object) -> Throws<()> {
    let take = |places: &mut Vec<Place>, first| {
        let index = (first..places.len()).rfind(|&it| places[it].1.as_ref().is_some_and(|it| it.get() == object))?;
        if index == first { places[index].1.take() } else { places.remove(index).1 }
    };
    require(with_places(thread, take).is_some()).and_then(|()| thread.monitor_exit(object))
}

/// Before a return instruction, whose own handlers see any exception.
pub fn check_return(thread: &Thread, is_synchronized: bool) -> Throws<()> {
    with_places(thread, |places, first| {
        if is_synchronized {
            let own = places.get_mut(first).and_then(|place| place.1.take());
            own.map_or_else(|| require(false), |own| thread.monitor_exit(own.get()))?;
        }
        require(places[first..].iter().all(|place| place.1.is_none())).map(|()| places.truncate(first))
    })
}

/// Exits the monitors of a frame that an exception ends. An error replaces that exception.
pub fn abandon(thread: &Thread, is_synchronized: bool) -> Throws<()> {
    let outcome = check_return(thread, is_synchronized);
    let places = with_places(thread, |places, first| places.split_off(first));
    places.into_iter().filter_map(|place| place.1).for_each(|object| _ = thread.monitor_exit(object.get()));
    outcome
}
