//! Making objects, testing their classes, locking them and throwing them.

use class_loader::{describe, instantiate, register_finalizer};
use heap::Ref;
use method_area::{Class, ClassRef, DISPLAY_SIZE};
use thread::exception::{CLASS_CAST, ILLEGAL_ACCESS, INCOMPATIBLE_CHANGE, INTERNAL};
use thread::{Throws, thin, throw};

use super::{Body, Input, Op, Source, body, first};
use crate::machine::{Detour, Instance, Machine, outside};
use crate::number::Number;
use crate::{held_monitors, unwind};

/// Takes an object from the thread's allocation buffer, if that has room.
#[inline(always)]
pub(super) fn allocate(m: Machine, class: ClassRef, size: usize) -> Option<Instance> {
    let object = Instance::known(m.thread.mutator.bump(size)?);
    object.at(0).store(class.offset());
    Some(object)
}

pub fn new_object(class: ClassRef) -> Op {
    let words = [class.offset(), class.layout.size];
    let slowly = |m: Machine| Ok(m.producing(instantiate(m.thread, m.record(0))?.raw()).past(2));
    let quickly = body!(|m| match allocate(m, m.record(0), m.word(1) as usize) {
        Some(object) => Ok(object.reference()),
        None => Err(Detour::new(0, slowly)),
    });
    Op::producing(words, quickly)
}

#[inline(always)]
pub(super) fn is_subtype(class: ClassRef, target: ClassRef) -> bool {
    #[inline(never)]
    fn search(class: ClassRef, target: ClassRef) -> bool {
        class.is_subtype_of(target)
    }
    class == target || is_in_display(class, target) || search(class, target)
}

/// Never true of a `target` that has no place in displays.
#[inline(always)]
pub(super) fn is_in_display(class: ClassRef, target: ClassRef) -> bool {
    class.display[target.display_index as usize % DISPLAY_SIZE].get() == Some(target)
}

/// Evaluates `$op` with `$is_subtype` bound to the cheapest test for subtypes of `$class`.
macro_rules! with_subtype_test {
    ($class:expr, $is_subtype:ident => $op:expr) => {
        if ($class.display_index as usize) < DISPLAY_SIZE {
            let $is_subtype = is_in_display;
            $op
        } else if $class.is_interface() {
            // `contains` is vectorised, which costs more than it saves on so few.
            #[allow(clippy::manual_contains)]
            let $is_subtype = |class: ClassRef, target: ClassRef| class.all_interfaces.iter().any(|&it| it == target);
            $op
        } else {
            let $is_subtype = is_subtype;
            $op
        }
    };
}

pub fn instance_of(class: ClassRef, object: Input) -> Op {
    with_subtype_test!(class, is_subtype => first!(object => Op::producing([class.offset()], body!(|m| {
        Ok(Instance::new(object.get(m)).is_some_and(|object| is_subtype(object.class(), m.record(0))))
    }))))
}

/// `refuse` is given the object's class and the wanted one.
pub(super) fn requiring(
    object: impl Source,
    is_subtype: impl Fn(ClassRef, ClassRef) -> bool + Copy,
    refuse: impl Fn(ClassRef, ClassRef) -> Throws<Machine> + Copy,
) -> impl Body<()> {
    let fail = move |m: Machine| refuse(Instance::known(Ref::from_bits(m.accumulator)).class(), m.record::<Class>(0));
    body!(|m| match Instance::new(object.get(m)) {
        Some(it) if !is_subtype(it.class(), m.record(0)) => Err(Detour::new(it.reference().to_bits(), fail)),
        _ => Ok(()),
    })
}

fn require_class(class: ClassRef, object: Input, refuse: impl Fn(ClassRef, ClassRef) -> Throws<Machine> + Copy) -> Op {
    with_subtype_test!(class, is_subtype => first!(object => {
        Op::acting([class.offset()], requiring(object, is_subtype, refuse))
    }))
}

pub(super) fn refuse_cast(from: ClassRef, to: ClassRef) -> Throws<Machine> {
    throw(CLASS_CAST, describe::failed_cast(from, to))
}

pub fn check_cast(class: ClassRef, object: Input) -> Op {
    require_class(class, object, refuse_cast)
}

/// What `invokeinterface` asks of its receiver, since the verifier does not.
pub fn check_interface(interface: ClassRef, receiver: Input) -> Op {
    require_class(interface, receiver, |class, interface| {
        throw(INCOMPATIBLE_CHANGE, format!("Class {class} does not implement the requested interface {interface}"))
    })
}

/// What `invokespecial` asks of its receiver inside an interface.
pub fn check_own_interface(interface: ClassRef, receiver: Input) -> Op {
    require_class(interface, receiver, |class, interface| {
        let message = format!("Receiver class {class} must be the current class or a subtype of interface {interface}");
        throw(ILLEGAL_ACCESS, message)
    })
}

pub fn check_not_null(object: Input) -> Op {
    first!(object => Op::acting([], body!(|m| object.object(m).map(drop))))
}

fn held(m: Machine) -> heap::Object {
    Instance::known(Ref::from_bits(m.accumulator)).handle()
}

/// What the constructor of `Object` does: only an object that has got so far is finalized (JLS 12.6.1).
pub fn make_finalizable(object: Input) -> Op {
    let register = |m: Machine| register_finalizer(m.thread, held(m)).map(|()| m.past(0));
    first!(object => Op::acting([], body!(|m| match object.object(m)? {
        object if object.class().has_finalizer => Err(Detour::new(object.reference().to_bits(), register)),
        _ => Ok(()),
    })))
}

/// An instruction that runs `action` outside the interpreter, on an object that it finds with [`held`].
fn passing_out(object: Input, action: impl Fn(Machine) -> Throws<Machine> + Copy) -> Op {
    first!(object => Op::acting([], body!(|m| Err(Detour::new(object.object(m)?.reference().to_bits(), action)))))
}

pub fn monitor_enter(object: Input, is_checked: bool) -> Op {
    if is_checked {
        return passing_out(object, |m| {
            held_monitors::enter(m.thread, held(m));
            Ok(m.past(0))
        });
    }
    let slowly = |m: Machine| {
        m.thread.monitor_enter(held(m));
        Ok(m.past(0))
    };
    first!(object => Op::acting([], body!(|m| match object.object(m)? {
        object if thin::try_enter(object.lock_word(), m.thread.thin_lock) => Ok(()),
        object => Err(Detour::new(object.reference().to_bits(), slowly)),
    })))
}

pub fn monitor_exit(object: Input, is_checked: bool) -> Op {
    if is_checked {
        return passing_out(object, |m| held_monitors::exit(m.thread, held(m)).map(|()| m.past(0)));
    }
    let slowly = |m: Machine| m.thread.monitor_exit(held(m)).map(|()| m.past(0));
    first!(object => Op::acting([], body!(|m| match object.object(m)? {
        object if thin::try_exit(object.lock_word(), m.thread.thin_lock) => Ok(()),
        object => Err(Detour::new(object.reference().to_bits(), slowly)),
    })))
}

pub fn check_monitors_at_return() -> Op {
    let check = |m: Machine| held_monitors::check_return(m.thread, m.code().method.is_synchronized());
    Op::new([], outside(move |m| check(m).map(|()| m.past(0))))
}

pub fn throw_object(throwable: Input) -> Op {
    passing_out(throwable, |m| Ok(unwind::throw(m.thread, held(m))))
}

/// Stands where the translator saw no way to arrive.
pub fn unreachable() -> Op {
    Op::new([], outside(|_| throw(INTERNAL, "a subroutine returned to an unexpected place")))
}
