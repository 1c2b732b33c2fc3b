//! The memory beans. There are two pools: the heap, which both collectors manage, and the method area.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::{boot_class, call_static, construct};
use heap::{Array, Object};
use method_area::known_fields;
use thread::{Thread, Throws, args, strings};

use crate::registry::{Natives, natives};
use crate::runtime::settings;

const POOL: &str = "java/lang/management/MemoryPoolMXBean";
const MANAGER: &str = "java/lang/management/MemoryManagerMXBean";
/// In the order of [`heap::Usage::collections`].
pub(super) const COLLECTORS: [&str; 2] = ["Young", "Full"];
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
const UNDEFINED: i64 = -1;

type Beans = Array<Option<Object>>;

known_fields! {
    "sun/management/MemoryPoolImpl" { pub(super) IS_HEAP: "isHeap" bool }
    "sun/management/MemoryManagerImpl" { NAME: "name" Option<Object> }
}

/// The most that the method area has been seen to hold.
static METHOD_AREA_PEAK: AtomicUsize = AtomicUsize::new(0);

pub static NATIVES: &[Natives] = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => make_pools,
        "getMemoryManagers0" => make_collectors,
        "setVerboseGC" => |_: &Thread, _: Object, on: bool| heap::VERBOSE.store(on, Relaxed),
        "getMemoryUsage0" => |thread: &Thread, _: Object, is_heap: bool| usage(thread, is_heap, Moment::Now),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => pools_of,
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |thread: &Thread, this: Object| usage(thread, IS_HEAP.get(this), Moment::Now),
        "getPeakUsage0" => |thread: &Thread, this: Object| usage(thread, IS_HEAP.get(this), Moment::Peak),
        "getCollectionUsage0" => |thread: &Thread, this: Object| {
            IS_HEAP.get(this).then(|| usage(thread, true, Moment::AfterCollection))
        },
        "resetPeakUsage0" => |_: &Thread, this: Object| {
            if IS_HEAP.get(this) { heap::reset_peak() } else { METHOD_AREA_PEAK.store(0, Relaxed) }
        },
        "getMemoryManagers0" => collectors_of,
    }
};

fn make_pools(thread: &Thread) -> Throws<Beans> {
    // Programs that watch for leaking class loaders know the second by HotSpot's name.
    thread.new_object_array_from(
        boot_class(thread, POOL)?,
        [("Heap", true), ("Metaspace", false)],
        |(name, is_heap)| {
            // A threshold of 0 is supported, but not set.
            let arguments = args![thread.new_string(name)?, is_heap, 0_i64, if is_heap { 0 } else { UNDEFINED }];
            construct(thread, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", arguments)
        },
    )
}

fn make_collectors(thread: &Thread) -> Throws<Beans> {
    // The richer bean is in `jdk.management`, which a runtime may lack.
    let class = Some(EXTENDED_COLLECTOR).filter(|class| boot_class(thread, class).is_ok());
    let class = class.unwrap_or("sun/management/GarbageCollectorImpl");
    thread.new_object_array_from(boot_class(thread, MANAGER)?, COLLECTORS, |name| {
        construct(thread, class, "(Ljava/lang/String;)V", args![thread.new_string(name)?])
    })
}

/// Some of the beans that the class library keeps, in the order in which they were made.
fn existing(thread: &Thread, getter: &str, class: &str, indices: std::ops::Range<usize>) -> Throws<Beans> {
    let all = call_static(thread, "sun/management/MemoryImpl", getter, &format!("()[L{class};"), &[])?;
    let all: Beans = all.object().and_then(Array::cast).expect("the VM made the array");
    thread.new_object_array_from(boot_class(thread, class)?, indices, |index| Ok(all.get(index)))
}

pub(super) fn pools(thread: &Thread) -> Throws<Beans> {
    existing(thread, "getMemoryPools", POOL, 0..2)
}

/// Only a full collection unloads classes.
fn pools_of(thread: &Thread, collector: Object) -> Throws<Beans> {
    existing(thread, "getMemoryPools", POOL, 0..index_of(collector) + 1)
}

/// In the order of [`COLLECTORS`].
pub(super) fn collectors(thread: &Thread) -> Throws<Beans> {
    existing(thread, "getMemoryManagers", MANAGER, 0..COLLECTORS.len())
}

fn collectors_of(thread: &Thread, pool: Object) -> Throws<Beans> {
    existing(thread, "getMemoryManagers", MANAGER, usize::from(!IS_HEAP.get(pool))..COLLECTORS.len())
}

pub(super) fn index_of(collector: Object) -> usize {
    usize::from(NAME.get(collector).is_some_and(|name| strings::to_string(name) == COLLECTORS[1]))
}

enum Moment {
    Now,
    Peak,
    AfterCollection,
}

fn usage(thread: &Thread, is_heap: bool, moment: Moment) -> Throws<Object> {
    let (heap, method_area) = (heap::usage(), heap::method_area_in_use());
    let method_area_peak = METHOD_AREA_PEAK.fetch_max(method_area, Relaxed).max(method_area);
    let used = match (is_heap, moment) {
        (true, Moment::Now) => heap.used,
        (true, Moment::Peak) => heap.peak,
        (true, Moment::AfterCollection) => heap.collections[0].last[1].max(heap.collections[1].last[1]).1,
        (false, Moment::Peak) => method_area_peak,
        (false, _) => method_area,
    };
    new_usage(thread, is_heap, used)
}

/// A `MemoryUsage`.
pub(super) fn new_usage(thread: &Thread, is_heap: bool, used: usize) -> Throws<Object> {
    let (heap, used) = (heap::usage(), used as i64);
    // The class refuses figures that are out of order, and the heap may briefly exceed its limit.
    let committed = if is_heap { used.max(heap.committed as i64) } else { used };
    let (initial, max) = match is_heap {
        true => (settings().initial_heap, Some(heap.max)),
        false => (None, Some(class_loader::settings().max_method_area).filter(|&max| max != usize::MAX)),
    };
    let initial = initial.map_or(UNDEFINED, |size| size as i64);
    let max = max.map_or(UNDEFINED, |max| committed.max(max as i64));
    construct(thread, "java/lang/management/MemoryUsage", "(JJJJ)V", args![initial, used, committed, max])
}
