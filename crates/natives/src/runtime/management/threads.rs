//! The thread bean: counts, CPU times, allocated bytes and deadlocks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::boot_class;
use heap::{Array, Object};
use thread::{ALLOCATED_BY_THE_DEAD, TIMES_WAITS, Thread, Throws, Waits};

use super::locks;
use crate::registry::{Natives, natives};
use crate::runtime::census::{CENSUS, with_id};
use crate::runtime::system::clock;
use crate::runtime::thread::{live_platform_threads, platform_threads};
use crate::runtime::thread_life::{THREAD, running_thread};

pub(super) const UNKNOWN: i64 = -1;

/// The low bits of Linux's IDs for the clocks of one thread.
const USER_CLOCK: i32 = 5;
const CPU_CLOCK: i32 = 6;

pub(super) type Objects = Array<Option<Object>>;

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
