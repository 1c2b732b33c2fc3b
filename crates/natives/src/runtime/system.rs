//! `java.lang.System` and `java.lang.Runtime`.

use std::cell::Cell;
use std::time::Duration;

use heap::{Collection, Object};
use thread::Thread;

use super::{machine, settings, statics};
use crate::registry::{Natives, natives};

const SYSTEM: &str = "java/lang/System";

thread_local! {
    pub(super) static IS_IN_EXPLICIT_GC: Cell<bool> = const { Cell::new(false) };
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/System" {
        "registerNatives" => |_: &Thread| (),
        "setIn0" => |thread: &Thread, stream: Option<Object>| statics::set(thread, SYSTEM, "in", stream),
        "setOut0" => |thread: &Thread, stream: Option<Object>| statics::set(thread, SYSTEM, "out", stream),
        "setErr0" => |thread: &Thread, stream: Option<Object>| statics::set(thread, SYSTEM, "err", stream),
        "currentTimeMillis" => |_: &Thread| clock(libc::CLOCK_REALTIME).as_millis() as i64,
        "nanoTime" => |_: &Thread| nano_time(),
        "identityHashCode" => |thread: &Thread, object: Option<Object>| object.map_or(0, |it| thread.identity_hash(it)),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &Thread, _: Object| machine::processors() as i32,
        "freeMemory" => free_memory,
        "totalMemory" => |_: &Thread, _: Object| heap::usage().committed as i64,
        "maxMemory" => |_: &Thread, _: Object| heap::usage().max as i64,
        "gc" => gc,
    }
};

pub fn clock(id: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(id, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn nano_time() -> i64 {
    clock(libc::CLOCK_MONOTONIC).as_nanos() as i64
}

fn free_memory(_: &Thread, _this: Object) -> i64 {
    let usage = heap::usage();
    (usage.committed - usage.used) as i64
}

fn gc(thread: &Thread, _this: Object) {
    if settings().explicit_gc {
        IS_IN_EXPLICIT_GC.set(true);
        thread.mutator.collect(Collection::Full);
        IS_IN_EXPLICIT_GC.set(false);
    }
}
