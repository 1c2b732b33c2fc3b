//! The memory and processors that the machine, or the container, gives this process.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use thread::Thread;

use super::settings;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &Thread| true,
        "isContainerized0" => |_: &Thread| memory() < host_memory_and_swap().0,
        "getTotalMemorySize0" => |_: &Thread| host_memory_and_swap().0 as i64,
        "getTotalSwapSize0" => |_: &Thread| host_memory_and_swap().1 as i64,
    }
};

/// In bytes.
pub fn memory() -> u64 {
    static MEMORY: OnceLock<u64> = OnceLock::new();
    *MEMORY.get_or_init(read_memory)
}

fn read_memory() -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        // Each enclosing group limits its members too.
        let limit = |group| fs::read_to_string(Path::new(mount).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    });
    limits.fold(host_memory_and_swap().0, u64::min)
}

pub fn processors() -> u32 {
    static AVAILABLE: OnceLock<u32> = OnceLock::new();
    let available = || std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
    settings().processor_count.unwrap_or_else(|| *AVAILABLE.get_or_init(available))
}

fn host_memory_and_swap() -> (u64, u64) {
    // SAFETY: the record is valid as zeroes, and the call writes only to it.
    let info = unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut info);
        info
    };
    (info.totalram * u64::from(info.mem_unit), info.totalswap * u64::from(info.mem_unit))
}
