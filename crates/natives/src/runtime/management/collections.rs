//! The collectors' beans: their counts, their last collection, and telling listeners of each new one.

use std::sync::Once;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use class_loader::{Observer, boot_class, call_virtual, construct};
use heap::{Array, Object, Tally};
use method_area::globals;
use thread::{Thread, Throws, args};

use super::memory::{COLLECTORS, collectors, index_of, new_usage};
use crate::registry::{Natives, natives};
use crate::runtime::system::IS_IN_EXPLICIT_GC;
use crate::runtime::{settings, thread_life};

/// What listeners know a young and a full collection by.
const ACTIONS: [&str; 2] = ["end of minor GC", "end of major GC"];
/// Listeners that are this many collections behind miss some.
const BACKLOG: usize = 256;

type Objects = Array<Option<Object>>;

pub static NATIVES: &[Natives] = natives! {
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &Thread, this: Object| tally(this).count as i64,
        "getCollectionTime" => |_: &Thread, this: Object| tally(this).time.as_millis() as i64,
    }
    // There are no attributes beyond the standard ones.
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &Thread, _: Object, _: Object| 0_i32,
        "fillGcAttributeInfo" => |_: &Thread, _: Object, _: Object, _: i32, _: Object, _: Object, _: Object| (),
        "getLastGcInfo0" => last_info,
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        // A bean that has lost its listeners drops what it is told.
        "setNotificationEnabled" => |_: &Thread, _: Object, _: Object, _: bool| start_notifier(),
    }
};

fn tally(collector: Object) -> Tally {
    heap::usage().collections[index_of(collector)]
}

#[allow(clippy::too_many_arguments, reason = "the Java method has them")]
fn last_info(
    thread: &Thread,
    builder: Object,
    collector: Object,
    _: i32,
    _: Object,
    _: Object,
    _: Objects,
    _: Objects,
) -> Throws<Option<Object>> {
    Some(tally(collector)).filter(|tally| tally.count > 0).map(|tally| new_info(thread, builder, tally)).transpose()
}

/// A `GcInfo`. The method area is shown as it is now.
fn new_info(thread: &Thread, builder: Object, tally: Tally) -> Throws<Object> {
    let usages = |heap| {
        let (class, pools) = (
            boot_class(thread, "java/lang/management/MemoryUsage")?,
            [(true, heap), (false, heap::method_area_in_use())],
        );
        thread.new_object_array_from(class, pools, |(is_heap, used)| new_usage(thread, is_heap, used))
    };
    let [(start, before), (end, after)] = tally.last.map(|(time, used)| (time.as_millis() as i64, used));
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
                      [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    let extras = thread.new_object_array(globals().object(), 0)?;
    let arguments = args![builder, tally.count as i64, start, end, usages(before)?, usages(after)?, extras];
    construct(thread, "com/sun/management/GcInfo", descriptor, arguments)
}

/// The tallies after a collection, and its cause.
type Notice = ([Tally; 2], &'static str);

struct Notifier(SyncSender<Notice>);

impl Observer for Notifier {
    fn collected(&self) {
        let cause = if IS_IN_EXPLICIT_GC.get() { "System.gc()" } else { "Allocation Failure" };
        _ = self.0.try_send((heap::usage().collections, cause));
    }
}

pub(super) fn start_notifier() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (sender, receiver) = sync_channel(BACKLOG);
        class_loader::observe(Box::leak(Box::new(Notifier(sender))));
        let builder = std::thread::Builder::new().stack_size(thread_life::native_stack_size(settings().stack_size));
        // Without the thread, listeners hear nothing.
        _ = builder.spawn(move || notify_all(&receiver));
    });
}

fn notify_all(collections: &Receiver<Notice>) {
    let Some(thread) = thread_life::attach(Some("Notification Thread"), true) else { return };
    while let Ok((tallies, cause)) = thread.blocking(|| collections.recv()) {
        let (_scope, kind) = (thread.scope(), usize::from(tallies[1].last > tallies[0].last));
        // A listener's failure is its own affair.
        _ = notify(&thread, kind, tallies[kind], cause);
        _ = super::thresholds::check(&thread, tallies[kind].last[1].1, kind == 1);
    }
}

fn notify(thread: &Thread, kind: usize, tally: Tally, cause: &str) -> Throws<()> {
    let collector = collectors(thread)?.get(kind).expect("the VM made the array");
    let builder =
        call_virtual(thread, collector, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;", &[])?;
    let info = new_info(thread, builder.object().expect("made on first use"), tally)?;
    let [name, action, cause] = [COLLECTORS[kind], ACTIONS[kind], cause].map(|text| thread.new_string(text));
    let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    let arguments = args![tally.last[1].0.as_millis() as i64, name?, action?, cause?, info];
    call_virtual(thread, collector, "createGCNotification", descriptor, arguments).map(drop)
}
