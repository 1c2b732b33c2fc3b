//! `java.lang.Thread`.

use std::ffi::CString;
use std::time::Duration;

use class_loader::boot_class;
use heap::{Array, Object, Ref};
use method_area::globals;
use thread::exception::UNSUPPORTED_OPERATION;
use thread::{Exception, Thread, Throws, throw};

use super::object::deadline;
use super::thread_life::{self, THREAD, VM_THREAD};
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Thread" {
        // Nothing to do: Windows has the event, no object is ever elided, and Linux ignores priorities.
        "registerNatives" | "clearInterruptEvent" => |_: &Thread| (),
        "ensureMaterializedForStackWalk" => |_: &Thread, _: Option<Object>| (),
        "setPriority0" => |_: &Thread, _: Object, _: i32| (),
        "currentThread" | "currentCarrierThread" => Thread::java_object,
        "start0" => thread_life::start,
        "yield" | "yield0" => |thread: &Thread| thread.blocking(std::thread::yield_now),
        "sleep" => |thread: &Thread, time: i64| thread.sleep(deadline(time, Duration::from_millis)?),
        "sleep0" | "sleepNanos0" => |thread: &Thread, time: i64| thread.sleep(deadline(time, Duration::from_nanos)?),
        "interrupt0" => interrupt,
        "holdsLock" => Thread::holds_lock,
        "getThreads" | "getAllThreads" => platform_threads,
        "setNativeName" => set_native_name,
        "scopedValueCache" => |thread: &Thread| Object::read(&thread.scoped_value_cache),
        "setScopedValueCache" => set_scoped_value_cache,
        "getNextThreadIdOffset" => |_: &Thread| globals().next_java_thread_id.as_ptr() as i64,
        "stop0" => stop,
        // Later releases refuse it in the same way. So no thread is ever suspended, and `stop` has none to resume.
        "suspend0" => |_: &Thread, _: Object| throw::<()>(UNSUPPORTED_OPERATION, "minijvm cannot suspend a thread"),
        "resume0" => |_: &Thread, _: Object| (),
    }
    // A daemon waits here for virtual threads that have left their carrier to wait for a monitor, which none does.
    "java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock" => |thread: &Thread| -> Object {
            loop {
                thread.blocking(std::thread::park);
            }
        },
    }
};

fn interrupt(_: &Thread, this: Object) {
    if let Some(target) = thread_life::running_thread(this) {
        target.interrupt();
    }
}

/// Only JDK 17 has it.
fn stop(thread: &Thread, this: Object, throwable: Object) -> Throws<()> {
    if thread.java_object() == Some(this) {
        return Err(Exception::thrown(throwable));
    }
    if let Some(target) = thread_life::running_thread(this) {
        target.stop(throwable);
    }
    Ok(())
}

pub(super) fn platform_threads(thread: &Thread) -> Throws<Array<Option<Object>>> {
    thread.new_object_array_from(boot_class(thread, THREAD)?, live_platform_threads(), Ok)
}

pub(super) fn live_platform_threads() -> Vec<Object> {
    // A thread that is attaching itself has an object before that object's constructor has run.
    let is_live = |object| VM_THREAD.get(object) != 0 && thread_life::has_status(object);
    let objects = Thread::all().into_iter().filter_map(|other| other.java_object());
    objects.filter(|&object| is_live(object) && !thread_life::is_virtual(object)).collect()
}

/// Only a thread's own name reaches the operating system, which keeps 15 bytes of it.
fn set_native_name(thread: &Thread, this: Object, name: String) {
    if let (true, Ok(name)) = (thread.java_object() == Some(this), CString::new(name)) {
        // SAFETY: the argument is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

fn set_scoped_value_cache(thread: &Thread, cache: Option<Object>) {
    thread.scoped_value_cache.set(cache.map_or(Ref::NULL, Object::raw));
}
