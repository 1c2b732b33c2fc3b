//! `java.lang.Object`, and `String.intern`.

use std::time::{Duration, Instant};

use heap::Object;
use method_area::Class;
use thread::exception::{CLONE_NOT_SUPPORTED, ILLEGAL_ARGUMENT};
use thread::{Thread, Throws, throw};

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Object" {
        "getClass" => |_: &Thread, this: Object| Class::of(this),
        "hashCode" => Thread::identity_hash,
        "clone" => clone,
        "notify" => |thread: &Thread, this: Object| thread.notify(this, false),
        "notifyAll" => |thread: &Thread, this: Object| thread.notify(this, true),
        "wait" | "wait0" => wait,
    }
    "java/lang/String" { "intern" => Thread::intern }
};

fn clone(thread: &Thread, this: Object) -> Throws<Object> {
    let class = Class::of(this);
    if !class.is_array() && !class.all_interfaces.iter().any(|interface| interface.name() == b"java/lang/Cloneable") {
        return throw(CLONE_NOT_SUPPORTED, class.to_string());
    }
    let copy = thread.duplicate(this)?;
    class_loader::register_finalizer(thread, copy)?;
    Ok(copy)
}

fn wait(thread: &Thread, this: Object, milliseconds: i64) -> Throws<()> {
    let deadline = deadline(milliseconds, Duration::from_millis)?;
    thread.wait(this, deadline.filter(|_| milliseconds != 0))
}

/// When a timeout ends; `None` if that is beyond the clock's range.
pub fn deadline(timeout: i64, unit: fn(u64) -> Duration) -> Throws<Option<Instant>> {
    let timeout = u64::try_from(timeout).or_else(|_| throw(ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    Ok(Instant::now().checked_add(unit(timeout)))
}
