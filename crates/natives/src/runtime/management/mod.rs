//! What `java.lang.management` asks of the VM. Of the optional measurements, it offers only those that cost nothing
//! while nobody looks, and tells the class library that it lacks the others.

pub mod collections;
pub mod flags;
pub mod locks;
pub mod memory;
pub mod snapshots;
pub mod threads;
pub mod thresholds;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::class_counts;
use heap::Object;
use thread::{Thread, Throws};

use super::system::clock;
use super::{machine, statics, vm};
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "sun/management/VMManagementImpl" {
        // The version of the interface between the library and the VM.
        "getVersion0" => |_: &Thread| String::from("4.0"),
        "initOptionalSupportFields" => declare_support,
        "getTotalClassCount" => |_: &Thread, _: Object| Some(class_counts()).map(|(now, gone)| (now + gone) as i64),
        "getUnloadedClassCount" => |_: &Thread, _: Object| class_counts().1 as i64,
        "getVerboseClass" => |_: &Thread, _: Object| class_loader::settings().is_verbose(),
        "getVerboseGC" => |_: &Thread, _: Object| heap::VERBOSE.load(Relaxed),
        "getProcessId" => |_: &Thread, _: Object| std::process::id() as i32,
        "getVmArguments0" => |thread: &Thread, _: Object| vm::runtime_arguments(thread),
        "getStartupTime" => start_time,
        "getUptime0" => |_: &Thread, _: Object| heap::usage().uptime.as_millis() as i64,
        "getAvailableProcessors" => |_: &Thread, _: Object| machine::processors() as i32,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &Thread, on: bool| class_loader::settings().verbose.store(on, Relaxed),
    }
};

fn declare_support(thread: &Thread) -> Throws<()> {
    let supported = [
        "currentThreadCpuTime",
        "otherThreadCpuTime",
        "objectMonitorUsage",
        "synchronizerUsage",
        "threadAllocatedMemory",
        "threadContentionMonitoring",
    ];
    let declare = |what| statics::set(thread, "sun/management/VMManagementImpl", &format!("{what}Support"), true);
    supported.into_iter().try_for_each(declare)
}

fn start_time(_: &Thread, _: Object) -> i64 {
    static START: OnceLock<i64> = OnceLock::new();
    *START.get_or_init(|| clock(libc::CLOCK_REALTIME).saturating_sub(heap::usage().uptime).as_millis() as i64)
}
