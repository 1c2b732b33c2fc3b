//! `jdk.internal.perf.Perf`. No other process can read the counters, so they are ordinary heap buffers.

use class_loader::call_static;
use heap::{Array, Object};
use thread::exception::ILLEGAL_ARGUMENT;
use thread::{Thread, Throws, Value, args, throw};

use super::system::nano_time;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives" => |_: &Thread| (),
        "createLong" => create_long,
        "createByteArray" => create_byte_array,
        "highResCounter" => |_: &Thread, _: Object| nano_time(),
        "highResFrequency" => |_: &Thread, _: Object| 1_000_000_000_i64,
    }
};

fn create_long(thread: &Thread, _: Object, _name: Object, _variability: i32, _units: i32, value: i64) -> Throws<Value> {
    buffer(thread, &value.to_ne_bytes())
}

fn create_byte_array(
    thread: &Thread,
    _: Object,
    _name: Object,
    _variability: i32,
    _units: i32,
    value: Array<u8>,
    capacity: i32,
) -> Throws<Value> {
    let mut bytes = value.to_vec();
    bytes.resize(usize::try_from(capacity).or_else(|_| throw(ILLEGAL_ARGUMENT, "negative length"))?, 0);
    buffer(thread, &bytes)
}

fn buffer(thread: &Thread, bytes: &[u8]) -> Throws<Value> {
    call_static(
        thread,
        "java/nio/ByteBuffer",
        "wrap",
        "([B)Ljava/nio/ByteBuffer;",
        args![thread.new_array_from(bytes)?],
    )
}
