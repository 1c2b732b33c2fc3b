//! `jdk.internal.misc.VM` and its neighbours, through which the class library asks what this VM can do.

use heap::{Array, Object};
use method_area::{ClassRef, globals};
use thread::{Thread, Throws};

use super::settings;
use super::system::clock;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/misc/VM" {
        "initialize" => |_: &Thread| (),
        "latestUserDefinedLoader0" => latest_user_defined_loader,
        "getuid" => |_: &Thread| identity(libc::getuid),
        "geteuid" => |_: &Thread| identity(libc::geteuid),
        "getgid" => |_: &Thread| identity(libc::getgid),
        "getegid" => |_: &Thread| identity(libc::getegid),
        "getNanoTimeAdjustment" => nano_time_adjustment,
        "getRuntimeArguments" => runtime_arguments,
    }
    // There is never a class data archive, to use or to write.
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0" | "isDumpingArchive0" | "isSharingEnabled0" => |_: &Thread| false,
        "getCDSConfigStatus" => |_: &Thread| 0_i32,
        "getRandomSeedForDumping" => |_: &Thread| 0_i64,
        "initializeFromArchive" => |_: &Thread, _: ClassRef| (),
        "needsClassInitBarrier0" => |_: &Thread, _: ClassRef| false,
    }
    "jdk/internal/misc/PreviewFeatures" { "isPreviewEnabled" => |_: &Thread| class_loader::settings().preview }
    // Without continuations, the library runs each virtual thread on a thread of its own.
    "jdk/internal/vm/ContinuationSupport" { "isSupported0" => |_: &Thread| false }
    // Without a compiler, the Vector API runs as the plain Java that it is written in.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &Thread| 0_i32,
        "getMaxLaneCount" => |_: &Thread, _: ClassRef| -1_i32,
        "getCPUFeatures" => |_: &Thread| String::new(),
    }
    "jdk/internal/vm/VMSupport" {
        "initAgentProperties" => |_: &Thread, properties: Object| properties,
        "getVMTemporaryDirectory" => |_: &Thread| String::from("/tmp"),
    }
};

fn identity(get: unsafe extern "C" fn() -> u32) -> i64 {
    // SAFETY: the functions that give user and group IDs have no preconditions.
    unsafe { get() }.into()
}

fn latest_user_defined_loader(thread: &Thread) -> Option<Object> {
    let mut classes = thread.activations().map(|activation| activation.method.class);
    classes.find(|class| !class.loader.is_boot_or_platform() && !class.is_magic_accessor)?.loader.object()
}

/// The nanoseconds since `seconds` after the epoch, or -1 if that is more than 2³² seconds away.
fn nano_time_adjustment(_: &Thread, seconds: i64) -> i64 {
    let now = clock(libc::CLOCK_REALTIME);
    let elapsed = (now.as_secs() as i64).checked_sub(seconds).filter(|elapsed| elapsed.unsigned_abs() < 1 << 32);
    elapsed.map_or(-1, |elapsed| elapsed * 1_000_000_000 + i64::from(now.subsec_nanos()))
}

pub(super) fn runtime_arguments(thread: &Thread) -> Throws<Array<Option<Object>>> {
    thread.new_object_array_from(globals().string(), &settings().vm_arguments, |argument| thread.new_string(argument))
}
