//! Holds the JDK's own zip readers to the VM's limit on the size of a class file.
//!
//! Class loaders allocate the size that an entry states, or inflate it to its end whatever it states, so a small jar
//! could cost gigabytes. The error is no `IOException`, which would be taken to mean that the class is absent.

use std::cell::Cell;

use class_loader::{call_virtual, invoke};
use class_path::MAX_ENTRY_SIZE;
use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use method_area::known_fields;
use thread::exception::{CLASS_FORMAT, Kind};
use thread::{Thread, Throws, args, strings, throw};

use crate::registry::{Natives, natives};

known_fields! {
    "java/util/zip/ZipEntry" { NAME: "name" Option<Object>, SIZE: "size" i64, PACKED_SIZE: "csize" i64 }
    "java/util/zip/ZipInputStream" { CURRENT_ENTRY: "entry" Option<Object> }
    "java/util/zip/InflaterInputStream" { INFLATER: "inf" Option<Object> }
    "java/util/zip/Inflater" { INFLATED: "bytesWritten" i64 }
    "jdk/nio/zipfs/ZipFileSystem$IndexNode" { FILE_NAME: "name" Option<Object> }
    "jdk/nio/zipfs/ZipFileSystem$Entry" { FILE_SIZE: "size" i64, PACKED_FILE_SIZE: "csize" i64 }
}

pub static GUARDS: &[Natives] = natives! {
    "java/util/zip/ZipFile" {
        "getInputStream" => |thread: &Thread, zip: Object, entry: Object| {
            check_entry(thread, zip, entry, [SIZE.get(entry), PACKED_SIZE.get(entry)], || entry_name(entry))
        },
    }
    "jdk/nio/zipfs/ZipFileSystem" {
        "getInputStream" => |thread: &Thread, zip: Object, entry: Object| {
            check_entry(thread, zip, entry, [FILE_SIZE.get(entry), PACKED_FILE_SIZE.get(entry)], || file_name(entry))
        },
    }
    "java/util/zip/ZipInputStream" { "read([BII)" => check_progress }
};

const LIMIT: i64 = MAX_ENTRY_SIZE as i64;
/// Deflate takes at least 2 bits for its longest match, of 258 bytes.
const BEST_RATIO: i64 = 258 * 4;

thread_local! {
    /// Set while a guard calls the method that it guards.
    static IS_MEASURING: Cell<bool> = const { Cell::new(false) };
}

fn entry_name(entry: Object) -> Option<String> {
    NAME.get(entry).map(strings::to_string)
}

fn file_name(entry: Object) -> Option<String> {
    let path = Array::<u8>::cast(FILE_NAME.get(entry)?)?;
    Some(String::from_utf8_lossy(path.elements(&NoCollection::begin())).trim_start_matches('/').to_owned())
}

fn is_class(name: &str) -> bool {
    name.ends_with(".class")
}

fn refuse(name: &str) -> Throws<Fast<()>> {
    let (name, limit) = (name.as_bytes().escape_ascii(), LIMIT >> 20);
    throw(CLASS_FORMAT, format!("{name} inflates to more than the limit of {limit} MiB"))
}

/// Few classes have enough packed bytes to pass the limit, so few are inflated twice. An unknown size is negative.
fn check_entry(
    thread: &Thread,
    zip: Object,
    entry: Object,
    [size, packed_size]: [i64; 2],
    name: impl Fn() -> Option<String>,
) -> Throws<Fast<()>> {
    let is_harmless = size <= LIMIT && (0..=LIMIT / BEST_RATIO).contains(&packed_size);
    if is_harmless || IS_MEASURING.get() {
        return Ok(Fast::Declined);
    }
    let Some(name) = name().filter(|name| is_class(name)) else { return Ok(Fast::Declined) };
    if size > LIMIT {
        return throw(CLASS_FORMAT, class_path::too_large(name.as_bytes(), size as u64).to_string());
    }
    match inflates_past_limit(thread, zip, entry) {
        Ok(true) => refuse(&name),
        Err(halt) if matches!(halt.kind(), Kind::Halt(_)) => Err(halt),
        // The caller will meet any damage itself, where it expects to.
        _ => Ok(Fast::Declined),
    }
}

/// Opens the entry with the guarded method and reads it, keeping nothing.
fn inflates_past_limit(thread: &Thread, zip: Object, entry: Object) -> Throws<bool> {
    const STEP: i32 = 1 << 16;
    let open = thread.activations().next().expect("a guard runs in its method's frame").method;
    let buffer = thread.new_array::<u8>(STEP as usize)?;
    IS_MEASURING.set(true);
    let opened = invoke(thread, open, args![zip, entry]);
    IS_MEASURING.set(false);
    let Some(stream) = opened?.object() else { return Ok(false) };
    let read_all = || {
        let mut total = 0;
        while total <= LIMIT {
            match call_virtual(thread, stream, "read", "([BII)I", args![buffer, 0, STEP])?.int() {
                ..=0 => return Ok(false),
                count => total += i64::from(count),
            }
        }
        Ok(true)
    };
    let outcome = read_all();
    call_virtual(thread, stream, "close", "()V", &[]).and(outcome)
}

/// A stream cannot be read twice, so it is stopped once it has passed the limit.
fn check_progress(_: &Thread, stream: Object, _: Object, _: i32, _: i32) -> Throws<Fast<()>> {
    let is_past_limit = INFLATER.get(stream).is_some_and(|inflater| INFLATED.get(inflater) > LIMIT);
    match CURRENT_ENTRY.get(stream).filter(|_| is_past_limit).and_then(entry_name) {
        Some(name) if is_class(&name) => refuse(&name),
        _ => Ok(Fast::Declined),
    }
}
