//! `java.util.zip.Inflater` and `CRC32`, which reading a jar needs, on zlib-rs.
//!
//! The class library checks every range before it calls these, and makes one call at a time on a stream.

use std::ffi::CStr;

use heap::{Array, NoCollection, Object};
use libz_rs_sys as zlib;
use method_area::known_fields;
use thread::exception::{ILLEGAL_ARGUMENT, OUT_OF_MEMORY};
use thread::{Exception, Thread, Throws};

use crate::registry::{Natives, natives};

known_fields! {
    "java/util/zip/Inflater" { INPUT_CONSUMED: "inputConsumed" i32, OUTPUT_CONSUMED: "outputConsumed" i32 }
}

type Bytes = Array<u8>;

pub static NATIVES: &[Natives] = natives! {
    "java/util/zip/Inflater" {
        "initIDs" => |_: &Thread| (),
        "init" => begin,
        "setDictionary" => |_: &Thread, stream: i64, bytes: Bytes, start: i32, count: i32| {
            set_dictionary(stream, Span::of(bytes, start, count))
        },
        "setDictionaryBuffer" => |_: &Thread, stream: i64, at: i64, count: i32| {
            set_dictionary(stream, Span::at(at, count))
        },
        "inflateBytesBytes" => |_: &Thread, this: Object, stream: i64,
                                from: Bytes, start: i32, count: i32, to: Bytes, at: i32, room: i32| {
            inflate(this, stream, Span::of(from, start, count), Span::of(to, at, room))
        },
        "inflateBytesBuffer" => |_: &Thread, this: Object, stream: i64,
                                 from: Bytes, start: i32, count: i32, to: i64, room: i32| {
            inflate(this, stream, Span::of(from, start, count), Span::at(to, room))
        },
        "inflateBufferBytes" => |_: &Thread, this: Object, stream: i64,
                                 from: i64, count: i32, to: Bytes, at: i32, room: i32| {
            inflate(this, stream, Span::at(from, count), Span::of(to, at, room))
        },
        "inflateBufferBuffer" => |_: &Thread, this: Object, stream: i64,
                                  from: i64, count: i32, to: i64, room: i32| {
            inflate(this, stream, Span::at(from, count), Span::at(to, room))
        },
        "getAdler" => |_: &Thread, stream: i64| if held(stream).is_raw { 0 } else { state(stream).adler as i32 },
        "reset" => reset,
        "end" => end,
    }
    "java/util/zip/CRC32" {
        "update" => |_: &Thread, crc: i32, byte: i32| checksum(crc, Span(&mut (byte as u8), 1)),
        "updateBytes0" => |_: &Thread, crc: i32, bytes: Bytes, start: i32, count: i32| {
            checksum(crc, Span::of(bytes, start, count))
        },
        "updateByteBuffer0" => |_: &Thread, crc: i32, address: i64, start: i32, count: i32| {
            checksum(crc, Span::at(address + i64::from(start), count))
        },
    }
};

/// Bytes in an array or a direct buffer, which stay in place until the next safepoint. There is none in this file.
struct Span(*mut u8, u32);

impl Span {
    fn of(array: Bytes, start: i32, count: i32) -> Self {
        Self(
            array.elements_mut(&mut NoCollection::begin())[start as usize..][..count as usize].as_mut_ptr(),
            count as u32,
        )
    }

    fn at(address: i64, count: i32) -> Self {
        // An empty buffer may have no address, which zlib takes for an error.
        Self(if count == 0 { std::ptr::dangling_mut() } else { address as _ }, count as u32)
    }
}

struct Stream {
    state: zlib::z_stream,
    /// Then it has no checksum, for which zlib reports 0 and zlib-rs 1.
    is_raw: bool,
}

fn held(stream: i64) -> &'static mut Stream {
    // SAFETY: it came from `begin`, and has not been ended.
    unsafe { &mut *(stream as *mut Stream) }
}

fn state(stream: i64) -> &'static mut zlib::z_stream {
    &mut held(stream).state
}

fn begin(_: &Thread, is_raw: bool) -> Throws<i64> {
    const WINDOW_BITS: i32 = 15;
    let mut stream = Box::new(Stream { state: Default::default(), is_raw });
    let bits = if is_raw { -WINDOW_BITS } else { WINDOW_BITS };
    // SAFETY: the stream is new.
    match unsafe {
        zlib::inflateInit2_(&mut stream.state, bits, zlib::zlibVersion(), size_of::<zlib::z_stream>() as i32)
    } {
        zlib::Z_OK => Ok(Box::into_raw(stream) as i64),
        _ => Err(Exception::bare(OUT_OF_MEMORY)),
    }
}

fn reset(_: &Thread, stream: i64) {
    // SAFETY: the stream is initialised.
    unsafe { zlib::inflateReset(state(stream)) };
}

fn end(_: &Thread, stream: i64) {
    // SAFETY: it came from `begin`, and the class library forgets it.
    unsafe { zlib::inflateEnd(&mut Box::from_raw(held(stream)).state) };
}

fn failure(class: &'static str, stream: &zlib::z_stream) -> Exception {
    match stream.msg.is_null() {
        true => Exception::bare(class),
        // SAFETY: zlib's messages are C strings.
        false => Exception::new(class, unsafe { CStr::from_ptr(stream.msg) }.to_string_lossy()),
    }
}

fn set_dictionary(stream: i64, dictionary: Span) -> Throws<()> {
    // SAFETY: the stream is initialised, and the span valid.
    match unsafe { zlib::inflateSetDictionary(state(stream), dictionary.0, dictionary.1) } {
        zlib::Z_OK => Ok(()),
        _ => Err(failure(ILLEGAL_ARGUMENT, state(stream))),
    }
}

/// Returns zlib's status and the bytes written. They go through a buffer, because zlib-rs copies whole vectors and so
/// leaves rubbish after them, in a part of the array that programs expect to be as it was.
fn inflate_exactly(stream: &mut zlib::z_stream, output: Span) -> (i32, u32) {
    const LARGEST_STEP: u32 = 256 << 10;
    let (mut buffer, mut written) = (Vec::<u8>::with_capacity(output.1.min(LARGEST_STEP) as usize), 0);
    loop {
        let room = (output.1 - written).min(LARGEST_STEP);
        (stream.next_out, stream.avail_out) = (buffer.as_mut_ptr(), room);
        // SAFETY: the stream is initialised, its input is valid, and the buffer has the room.
        let status = unsafe { zlib::inflate(stream, zlib::Z_SYNC_FLUSH) };
        let count = room - stream.avail_out;
        // SAFETY: the buffer now has so many bytes, and the span has room for them.
        unsafe { output.0.add(written as usize).copy_from_nonoverlapping(buffer.as_ptr(), count as usize) };
        written += count;
        if status != zlib::Z_OK || count < room || written == output.1 {
            return (status, written);
        }
    }
}

/// Returns the bytes read and written in 31 bits each, then a bit for the end and one for needing a dictionary.
fn inflate(inflater: Object, stream: i64, input: Span, output: Span) -> Throws<i64> {
    let stream = state(stream);
    (stream.next_in, stream.avail_in) = (input.0, input.1);
    let (status, written) = inflate_exactly(stream, output);
    let read = input.1 - stream.avail_in;
    let flags = match status {
        zlib::Z_OK | zlib::Z_BUF_ERROR => 0,
        zlib::Z_STREAM_END => 1 << 62,
        zlib::Z_NEED_DICT => 1 << 63,
        zlib::Z_MEM_ERROR => return Err(Exception::bare(OUT_OF_MEMORY)),
        _ => {
            INPUT_CONSUMED.set(inflater, read as i32);
            OUTPUT_CONSUMED.set(inflater, written as i32);
            return Err(failure("java/util/zip/DataFormatException", stream));
        }
    };
    Ok(i64::from(read) | i64::from(written) << 31 | flags)
}

fn checksum(crc: i32, bytes: Span) -> i32 {
    // SAFETY: the span is valid.
    unsafe { zlib::crc32((crc as u32).into(), bytes.0, bytes.1) as i32 }
}
