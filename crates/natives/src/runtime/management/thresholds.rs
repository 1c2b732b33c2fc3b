//! The memory pools' thresholds, by which programs learn that it is time to empty a cache or spill to disk.
//!
//! They are compared with what a collection has left, so garbage alone does not cross one.

use class_loader::call_virtual;
use heap::Object;
use method_area::known_fields;
use thread::{Thread, Throws, args};

use super::collections::start_notifier;
use super::memory::{IS_HEAP, new_usage, pools};
use crate::registry::{Natives, natives};

known_fields! {
    "sun/management/MemoryPoolImpl" {
        USAGE_THRESHOLD: "usageThreshold" i64,
        USAGE_SENSOR: "usageSensor" Option<Object>,
        COLLECTION_THRESHOLD: "collectionThreshold" i64,
        COLLECTION_SENSOR: "gcSensor" Option<Object>,
    }
    "sun/management/Sensor" { IS_ON: "on" bool }
}

pub static NATIVES: &[Natives] = natives! {
    // The pool keeps its sensors and thresholds in fields, where `check` reads them.
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" | "setPoolCollectionSensor" => |_: &Thread, _: Object, _: Object| start_notifier(),
        "setUsageThreshold0" | "setCollectionThreshold0" => |_: &Thread, _: Object, _: i64, _: i64| (),
    }
};

/// Listeners hear of a usage threshold once each time it is crossed, and of the other after every full collection.
pub(super) fn check(thread: &Thread, heap_used: usize, was_full: bool) -> Throws<()> {
    for pool in pools(thread)?.iter().flatten() {
        let is_heap = IS_HEAP.get(pool);
        let used = if is_heap { heap_used } else { heap::method_area_in_use() };
        let update = |sensor: Option<Object>, threshold: i64, repeats: bool| {
            let sensor = sensor.expect("the pool's constructor made it");
            if !(1..=used as i64).contains(&threshold) {
                call_virtual(thread, sensor, "clear", "()V", &[])?;
            } else if repeats || !IS_ON.get(sensor) {
                let arguments = args![1, new_usage(thread, is_heap, used)?];
                call_virtual(thread, sensor, "trigger", "(ILjava/lang/management/MemoryUsage;)V", arguments)?;
            }
            Throws::Ok(())
        };
        update(USAGE_SENSOR.get(pool), USAGE_THRESHOLD.get(pool), false)?;
        if was_full {
            update(COLLECTION_SENSOR.get(pool), COLLECTION_THRESHOLD.get(pool), true)?;
        }
    }
    Ok(())
}
