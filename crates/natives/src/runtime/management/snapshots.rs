//! What a thread is doing at one moment, for the thread bean and for the dumps that JDK 25 writes.

use std::sync::atomic::Ordering::Relaxed;

use class_loader::{boot_class, construct};
use heap::{Array, Object};
use method_area::{globals, known_fields};
use thread::{Activation, Status, TIMES_WAITS, Thread, Throws, Waits, args};

use super::locks;
use super::threads::{Objects, UNKNOWN};
use crate::registry::{Natives, natives};
use crate::runtime::census::with_id;
use crate::runtime::thread::live_platform_threads;
use crate::runtime::thread_dump::obstacle;
use crate::runtime::thread_life::{name_of, running_thread, status_of};
use crate::stack::stack_trace_of;

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const THREAD_SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const THREAD_LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

known_fields! {
    "jdk/internal/vm/ThreadSnapshot" {
        NAME: "name" Option<Object>,
        STATUS: "threadStatus" i32,
        STACK_TRACE: "stackTrace" Option<Object>,
        LOCKS: "locks" Option<Object>,
        BLOCKER: "blockerObject" Option<Object>,
        BLOCKER_KIND: "blockerTypeOrdinal" i32,
    }
    "jdk/internal/vm/ThreadSnapshot$ThreadLock" { LOCK_DEPTH: "depth" i32, LOCKED: "obj" Option<Object> }
}

pub static NATIVES: &[Natives] = natives! {
    "sun/management/ThreadImpl" {
        "dumpThreads0" => dump,
        "getThreadInfo1" => |thread: &Thread, ids: Array<i64>, depth: i32, infos: Objects| {
            dump(thread, Some(ids), false, false, depth).map(|dumped| dumped.copy_to(0, infos, 0, dumped.len()))
        },
    }
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => |thread: &Thread, object: Object| {
            let snapshot = thread.mutator.stop_the_world(|_| Snapshot::take(object, usize::MAX, true));
            snapshot.map(|snapshot| snapshot.into_dump_entry(thread)).transpose()
        },
    }
};

fn figures(waits: &Waits) -> (i64, i64) {
    (
        waits.count.load(Relaxed) as i64,
        if TIMES_WAITS.load(Relaxed) { waits.time().as_millis() as i64 } else { UNKNOWN },
    )
}

/// What a `ThreadInfo` tells. For a stack or its monitors, the world must be stopped.
struct Snapshot {
    object: Object,
    status: i32,
    obstacle: Option<Object>,
    owner: Option<Object>,
    /// Each is a count and a time in milliseconds.
    blocked: (i64, i64),
    waited: (i64, i64),
    stack: Vec<Activation>,
    monitors: Vec<(Object, usize)>,
}

impl Snapshot {
    fn take(object: Object, max_depth: usize, with_monitors: bool) -> Option<Self> {
        let (thread, status) = (running_thread(object)?, status_of(object)?);
        let is_held_up = status != Status::Runnable as i32 && status != Status::Sleeping as i32;
        // The handles keep the classes loaded.
        let frames = || thread.activations().take(max_depth).inspect(|it| _ = it.method.class.mirror()).collect();
        let stack = if max_depth == 0 { Vec::new() } else { frames() };
        let mut monitors = if with_monitors { locks::held_monitors(&thread) } else { Vec::new() };
        monitors.retain(|&(_, depth)| depth < max_depth);
        Some(Self {
            object,
            status,
            obstacle: obstacle(&thread).filter(|_| is_held_up),
            owner: locks::owner_of_obstacle(&thread).filter(|_| is_held_up),
            blocked: figures(&thread.blocked),
            waited: figures(&thread.waited),
            stack,
            monitors,
        })
    }

    fn into_info(self, thread: &Thread, held_synchronizers: &[(Object, Object)]) -> Throws<Object> {
        let array = |objects: Vec<Object>| thread.new_object_array_from(globals().object(), objects, Ok);
        let (monitors, depths): (Vec<_>, Vec<_>) = self.monitors.iter().map(|&(it, depth)| (it, depth as i32)).unzip();
        let synchronizers = held_synchronizers.iter().filter(|(_, owner)| *owner == self.object).map(|&(it, _)| it);
        let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                          [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        let arguments = args![
            self.object,
            self.status,
            self.obstacle,
            self.owner,
            self.blocked.0,
            self.blocked.1,
            self.waited.0,
            self.waited.1,
            stack_trace_of(thread, &self.stack)?,
            array(monitors)?,
            thread.new_array_from(&depths)?,
            array(synchronizers.collect())?,
        ];
        construct(thread, THREAD_INFO, descriptor, arguments)
    }

    fn into_dump_entry(self, thread: &Thread) -> Throws<Object> {
        let new_lock = |(object, depth): (Object, usize)| {
            construct(thread, THREAD_LOCK, "()V", &[]).inspect(|&lock| {
                LOCKED.set(lock, Some(object));
                LOCK_DEPTH.set(lock, depth as i32);
            })
        };
        let entry = construct(thread, THREAD_SNAPSHOT, "()V", &[])?;
        NAME.set(entry, Some(thread.new_string(&name_of(self.object))?));
        STATUS.set(entry, self.status);
        STACK_TRACE.set(entry, Some(*stack_trace_of(thread, &self.stack)?));
        let locks = thread.new_object_array_from(boot_class(thread, THREAD_LOCK)?, self.monitors, new_lock)?;
        LOCKS.set(entry, Some(*locks));
        BLOCKER.set(entry, self.obstacle);
        // The order of the library's `BlockerLockType`.
        let kinds =
            [[Status::Parked, Status::TimedParked], [Status::Blocked; 2], [Status::Waiting, Status::TimedWaiting]];
        let kind = kinds.into_iter().position(|statuses| statuses.map(|it| it as i32).contains(&self.status));
        BLOCKER_KIND.set(entry, kind.unwrap_or(0) as i32);
        Ok(entry)
    }
}

/// Without `ids`, of all threads. A negative depth is no limit.
fn dump(thread: &Thread, ids: Option<Array<i64>>, monitors: bool, synchronizers: bool, depth: i32) -> Throws<Objects> {
    let take = |object| Snapshot::take(object, depth as usize, monitors);
    let take_all = || -> Vec<_> {
        match ids {
            Some(ids) => ids.iter().map(|id| take(with_id(id)?)).collect(),
            None => live_platform_threads().into_iter().filter_map(take).map(Some).collect(),
        }
    };
    let (snapshots, held) = if depth == 0 && !monitors && !synchronizers {
        (take_all(), Vec::new())
    } else {
        thread.mutator.stop_the_world(|mutators| {
            (take_all(), if synchronizers { locks::held_synchronizers(mutators) } else { Vec::new() })
        })
    };
    thread.new_object_array_from(boot_class(thread, THREAD_INFO)?, snapshots, |snapshot| {
        snapshot.map(|snapshot| snapshot.into_info(thread, &held)).transpose()
    })
}
