//! `ScopedMemoryAccess`: closing a shared arena, whose memory other threads may be using.

use std::sync::Arc;

use heap::Object;
use thread::Thread;

use crate::registry::{Natives, natives};

const CLASS: &[u8] = b"jdk/internal/misc/ScopedMemoryAccess";

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => |_: &Thread| (),
        "closeScope0" => |thread: &Thread, _: Object, _: Object| await_accesses(thread),
        "closeScope0" => |thread: &Thread, _: Object, _: Object, _: Object| await_accesses(thread),
    }
};

/// The arena is already marked as closed, so new accesses fail. Waits for those that are past that check.
fn await_accesses(thread: &Thread) -> bool {
    let is_accessing = |other: &Arc<Thread>| {
        other.activations().any(|it| it.method.class.name() == CLASS && !it.method.name().starts_with(b"closeScope"))
    };
    let mut pending = Thread::all();
    pending.retain(|other| other.id != thread.id);
    loop {
        thread.mutator.stop_the_world(|_| pending.retain(is_accessing));
        if pending.is_empty() {
            return true;
        }
        thread.blocking(|| std::thread::sleep(std::time::Duration::from_micros(50)));
    }
}
