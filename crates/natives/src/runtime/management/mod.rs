//! What `java.lang.management` asks of the VM. Of the optional measurements, it offers only those that cost nothing
//! while nobody looks, and tells the class library that it lacks the others.

pub mod collections;
pub mod locks;
pub mod memory;
pub mod threads;
pub mod thresholds;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::{box_value, class_counts, construct};
use heap::{Array, Object};
use method_area::globals;
use thread::{Thread, Throws, Value, args, strings};

use super::system::clock;
use super::{machine, settings, statics, vm};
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
    "com/sun/management/internal/Flag" {
        "initialize" => |_: &Thread| (),
        "getInternalFlagCount" => |_: &Thread| flags().len() as i32,
        "getAllFlagNames" => |thread: &Thread| {
            thread.new_object_array_from(globals().string(), flags(), |(name, _)| thread.new_string(name))
        },
        "getFlags" => get_flags,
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

/// Those of HotSpot's flags that mean something here too. Libraries read them to work out the sizes of objects.
fn flags() -> [(&'static str, Value); 9] {
    let direct = settings().properties.iter().rfind(|(name, _)| name == "sun.nio.MaxDirectMemorySize");
    [
        ("MaxHeapSize", Value::Long(heap::usage().max as i64)),
        ("ThreadStackSize", Value::Long(settings().stack_size as i64 >> 10)),
        ("ObjectAlignmentInBytes", Value::Long(8)),
        ("MaxDirectMemorySize", Value::Long(direct.and_then(|(_, size)| size.parse().ok()).unwrap_or(0))),
        ("CompactStrings", true.into()),
        ("HeapDumpOnOutOfMemoryError", false.into()),
        ("UseCompressedOops", true.into()),
        ("UseCompressedClassPointers", true.into()),
        ("DisableExplicitGC", (!settings().explicit_gc).into()),
    ]
}

/// Describes the named flags, or all, and returns how many there are.
fn get_flags(
    thread: &Thread,
    names: Option<Array<Option<Object>>>,
    found: Array<Option<Object>>,
    _: i32,
) -> Throws<i32> {
    let is_wanted = |name| names.is_none_or(|names| names.iter().flatten().any(|it| strings::to_string(it) == name));
    let wanted: Vec<_> = flags().into_iter().filter(|(name, _)| is_wanted(*name)).take(found.len()).collect();
    for (index, &(name, value)) in wanted.iter().enumerate() {
        let value = box_value(thread, if matches!(value, Value::Long(_)) { b'J' } else { b'Z' }, value)?;
        let (name, origin) =
            (thread.new_string(name)?, statics::get(thread, "com/sun/management/VMOption$Origin", "OTHER")?);
        let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
        let flag = construct(
            thread,
            "com/sun/management/internal/Flag",
            descriptor,
            args![name, value, false, false, origin],
        )?;
        found.set(index, Some(flag));
    }
    Ok(wanted.len() as i32)
}
