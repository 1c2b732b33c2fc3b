//! The thread bean: counts, CPU times, and snapshots of threads.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::{boot_class, construct};
use heap::{Array, Object};
use method_area::globals;
use thread::{ALLOCATED_BY_THE_DEAD, Activation, Status, TIMES_WAITS, Thread, Throws, Waits, args};

use super::locks;
use crate::registry::{Natives, natives};
use crate::runtime::census::{CENSUS, with_id};
use crate::runtime::system::clock;
use crate::runtime::thread::{live_platform_threads, platform_threads};
use crate::runtime::thread_dump::obstacle;
use crate::runtime::thread_life::{THREAD, running_thread, status_of};
use crate::stack::stack_trace_of;

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const UNKNOWN: i64 = -1;

/// The low bits of Linux's IDs for the clocks of one thread.
const USER_CLOCK: i32 = 5;
const CPU_CLOCK: i32 = 6;

type Objects = Array<Option<Object>>;

static IS_CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);
static IS_ALLOCATION_ENABLED: AtomicBool = AtomicBool::new(true);

pub static NATIVES: &[Natives] = natives! {
    "sun/management/VMManagementImpl" {
        "isThreadCpuTimeEnabled" => |_: &Thread, _: Object| IS_CPU_TIME_ENABLED.load(Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &Thread, _: Object| IS_ALLOCATION_ENABLED.load(Relaxed),
        "isThreadContentionMonitoringEnabled" => |_: &Thread, _: Object| TIMES_WAITS.load(Relaxed),
        "getLiveThreadCount" => |_: &Thread, _: Object| CENSUS.lock().live() as i32,
        "getDaemonThreadCount" => |_: &Thread, _: Object| CENSUS.lock().daemons as i32,
        "getPeakThreadCount" => |_: &Thread, _: Object| CENSUS.lock().peak as i32,
        "getTotalThreadCount" => |_: &Thread, _: Object| CENSUS.lock().started as i64,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => platform_threads,
        "resetPeakThreadCount0" => |_: &Thread| CENSUS.lock().reset_peak(),
        "setThreadCpuTimeEnabled0" => |_: &Thread, enabled: bool| IS_CPU_TIME_ENABLED.store(enabled, Relaxed),
        "setThreadContentionMonitoringEnabled0" => |_: &Thread, enabled: bool| TIMES_WAITS.store(enabled, Relaxed),
        // The library only ever passes 0, for all threads.
        "resetContentionTimes0" => |_: &Thread, _: i64| {
            Thread::all().iter().flat_map(|it| [&it.blocked, &it.waited]).for_each(Waits::reset_time)
        },
        "getThreadTotalCpuTime0" => |thread: &Thread, id: i64| time(thread, id, CPU_CLOCK),
        "getThreadUserCpuTime0" => |thread: &Thread, id: i64| time(thread, id, USER_CLOCK),
        "getThreadTotalCpuTime1" => times::<CPU_CLOCK>,
        "getThreadUserCpuTime1" => times::<USER_CLOCK>,
        "setThreadAllocatedMemoryEnabled0" => |_: &Thread, enabled: bool| IS_ALLOCATION_ENABLED.store(enabled, Relaxed),
        "getThreadAllocatedMemory0" => allocated,
        "getThreadAllocatedMemory1" => |thread: &Thread, ids: Array<i64>, sizes: Array<i64>| {
            ids.iter().enumerate().for_each(|(index, id)| sizes.set(index, allocated(thread, id)))
        },
        "getTotalThreadAllocatedMemory" => allocated_by_all,
        "findDeadlockedThreads0" => |thread: &Thread| find_deadlocked(thread, false),
        "findMonitorDeadlockedThreads0" => |thread: &Thread| find_deadlocked(thread, true),
        "dumpThreads0" => dump,
        "getThreadInfo1" => |thread: &Thread, ids: Array<i64>, depth: i32, infos: Objects| {
            dump(thread, Some(ids), false, false, depth).map(|dumped| dumped.copy_to(0, infos, 0, dumped.len()))
        },
    }
};

/// ID 0 stands for the caller.
fn measured(thread: &Thread, id: i64) -> Option<Arc<Thread>> {
    let _scope = thread.scope();
    if id == 0 { Thread::with_id(thread.id) } else { running_thread(with_id(id)?) }
}

/// In nanoseconds.
fn time(thread: &Thread, id: i64, kind: i32) -> i64 {
    match measured(thread, id).map(|it| it.os_id.load(Relaxed)) {
        None => UNKNOWN,
        Some(0) => 0,
        Some(os_id) => clock(!os_id << 3 | kind).as_nanos() as i64,
    }
}

fn times<const KIND: i32>(thread: &Thread, ids: Array<i64>, times: Array<i64>) {
    ids.iter().enumerate().for_each(|(index, id)| times.set(index, time(thread, id, KIND)));
}

fn allocated(thread: &Thread, id: i64) -> i64 {
    measured(thread, id).map_or(UNKNOWN, |it| it.mutator.allocated() as i64)
}

fn allocated_by_all(thread: &Thread) -> i64 {
    thread.mutator.stop_the_world(|live| {
        ALLOCATED_BY_THE_DEAD.load(Relaxed) as i64 + live.iter().map(|it| it.allocated() as i64).sum::<i64>()
    })
}

fn find_deadlocked(thread: &Thread, only_monitors: bool) -> Throws<Option<Objects>> {
    let stuck = thread.mutator.stop_the_world(|_| locks::deadlocked(&live_platform_threads(), only_monitors));
    (!stuck.is_empty()).then(|| thread.new_object_array_from(boot_class(thread, THREAD)?, stuck, Ok)).transpose()
}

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
