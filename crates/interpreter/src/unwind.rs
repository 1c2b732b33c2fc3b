//! Finding the handler of an exception (JVMS 2.10).

use class_loader::{Resolver, materialize, witness};
use heap::Object;
use method_area::{Class, Code};
use thread::{Activation, Exception, Frame, Thread, Throws};

use crate::machine::Machine;
use crate::{entry, held_monitors};

/// Throws in the thread's top frame, and returns where to go on.
#[cold]
pub fn deliver(thread: &Thread, exception: Exception) -> Machine {
    unwind(thread, materialize(thread, exception))
}

pub fn throw(thread: &Thread, throwable: Object) -> Machine {
    unwind(thread, Ok(throwable))
}

/// An error in place of the throwable is a halt, which nothing catches.
fn unwind(thread: &Thread, mut throwable: Throws<Object>) -> Machine {
    // A handler can be its own range's, which makes a loop without a back edge.
    if let (Err(pending), Ok(_)) = (thread.poll(), &throwable) {
        throwable = materialize(thread, pending);
    }
    loop {
        let frame = thread.top.get();
        let machine = Machine::at(thread, frame);
        let Some(code) = frame.code() else {
            entry::fail(machine, throwable.map_or_else(|halt| halt, Exception::thrown));
            return machine;
        };
        if let Some(ip) = find_handler(thread, &code, frame, &mut throwable) {
            machine.set_register(code.exception_register, throwable.map_or(0, |it| it.raw().0.into()));
            return Machine { ip, ..machine };
        }
        if let (Err(unstructured), Ok(_)) = (exit_monitors(thread, &code, frame), &throwable) {
            throwable = materialize(thread, unstructured);
        }
        thread.top.set(frame.caller());
    }
}

fn exit_monitors(thread: &Thread, code: &Code, frame: Frame) -> Throws<()> {
    match code.method.is_synchronized() {
        is_synchronized if code.checks_monitors => held_monitors::abandon(thread, is_synchronized),
        true => thread.monitor_exit(Object::read(frame.root(code.lock_register.into())).expect("it has its lock")),
        false => Ok(()),
    }
}

fn find_handler(thread: &Thread, code: &Code, frame: Frame, throwable: &mut Throws<Object>) -> Option<*const u8> {
    if code.handlers.is_empty() {
        return None;
    }
    // Inlined methods have no handlers.
    let (method, mut bci) = code.activations(code.site_before(frame.ip)).last()?;
    let mut handlers = code.handlers.iter();
    while let Some(handler) = handlers.find(|handler| (handler.start..handler.end).contains(&bci)) {
        let class = Class::of(*throwable.as_ref().ok()?);
        let catches = match handler.catch_type {
            0 => Ok(true),
            index => Resolver::new(thread, method.class).class(index).map(|caught| class.is_subtype_of(caught)),
        };
        match catches {
            Ok(true) => {
                if let (1.., &mut Ok(caught)) = (handler.catch_type, throwable) {
                    witness::tell(|it| it.caught(thread, caught, Activation { method, bci: handler.bci }));
                }
                return Some(code.start().wrapping_add(handler.offset as usize));
            }
            Ok(false) => {}
            // As on HotSpot, the error takes the throwable's place, as if the handler's first instruction threw it.
            Err(error) => (*throwable, bci, handlers) = (materialize(thread, error), handler.bci, code.handlers.iter()),
        }
    }
    None
}
