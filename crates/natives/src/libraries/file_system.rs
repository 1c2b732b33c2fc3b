//! The questions that class loaders ask of `java.io.UnixFileSystem` and `sun.nio.fs.UnixNativeDispatcher`.

use std::ffi::{CString, OsStr, c_char};
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use class_loader::boot_class;
use heap::{Array, Object};
use interpreter::Fast::{self, Declined, Done};
use method_area::{Class, known_fields};
use thread::{Thread, Throws, Value, strings};

use crate::registry::{Natives, natives};

known_fields! {
    "java/io/File" { PATH: "path" Option<Object> }
}

pub static NATIVES: &[Natives] = natives! {
    "java/io/UnixFileSystem" {
        "initIDs" => |_: &Thread| (),
        "canonicalize0" => |thread: &Thread, _: Object, path: Object| or_decline(canonicalize(thread, path)),
        "getBooleanAttributes0" => |thread: &Thread, _: Object, file: Object| {
            // The bits of `FileSystem.BA_EXISTS`, `BA_REGULAR` and `BA_DIRECTORY`.
            ask(thread, file, |it| 1 | i32::from(it.is_file()) << 1 | i32::from(it.is_dir()) << 2)
        },
        "getLength" | "getLength0" => |thread: &Thread, _: Object, file: Object| {
            ask(thread, file, |it| it.len() as i64)
        },
        "getLastModifiedTime" | "getLastModifiedTime0" => |thread: &Thread, _: Object, file: Object| {
            ask(thread, file, |it| it.mtime() * 1000 + it.mtime_nsec() / 1_000_000)
        },
    }
    "sun/nio/fs/UnixNativeDispatcher" {
        "init" => capabilities,
        "getcwd" => working_directory,
        // On JDK 17 it returns nothing, and later an error number.
        "stat0" => |thread: &Thread, path: i64, attributes: Object| or_decline(stat(thread, path, attributes)),
    }
};

pub fn or_decline<T>(result: Option<T>) -> Fast<T> {
    result.map_or(Declined, Done)
}

/// None unless the path is ASCII, and so the same in every encoding.
pub fn c_path(path: Object) -> Option<CString> {
    strings::with_bytes(path, |bytes, is_latin1| CString::new(bytes).ok().filter(|_| is_latin1 && bytes.is_ascii()))
}

fn as_path(path: &CString) -> &Path {
    OsStr::from_bytes(path.as_bytes()).as_ref()
}

fn canonicalize(thread: &Thread, path: Object) -> Option<String> {
    let path = c_path(path)?;
    let real = thread.blocking(|| as_path(&path).canonicalize()).ok()?;
    real.into_os_string().into_string().ok().filter(|real| real.is_ascii())
}

/// An attribute of a `File`, or 0 if there is no such file.
fn ask<T: Default>(thread: &Thread, file: Object, attribute: impl FnOnce(Metadata) -> T) -> Fast<T> {
    let path = PATH.get(file).and_then(c_path);
    or_decline(path.map(|path| thread.blocking(|| as_path(&path).metadata()).map(attribute).unwrap_or_default()))
}

/// Every `SUPPORTS_` flag that this release knows of: the C library has had all the calls since glibc 2.28.
fn capabilities(thread: &Thread) -> Throws<i32> {
    let class = boot_class(thread, "sun/nio/fs/UnixNativeDispatcher")?;
    let flags = class.fields().filter(|field| field.name().starts_with(b"SUPPORTS_"));
    Ok(flags.fold(0, |all, flag| all | Value::of_field(class.mirror(), &flag).int()))
}

fn working_directory(thread: &Thread) -> Fast<Throws<Array<u8>>> {
    or_decline(std::env::current_dir().ok().map(|path| thread.new_array_from(path.as_os_str().as_bytes())))
}

/// Fills in a `UnixFileAttributes`.
fn stat(thread: &Thread, path: i64, attributes: Object) -> Option<i32> {
    // SAFETY: the class library passes the address of a C string, and the record is plain numbers.
    let found = thread.blocking(|| unsafe {
        let (mut found, wanted) = (std::mem::zeroed(), libc::STATX_BASIC_STATS | libc::STATX_BTIME);
        (libc::statx(libc::AT_FDCWD, path as *const c_char, 0, wanted, &mut found) == 0).then_some(found)
    })?;
    let has_birth_time = found.stx_mask & libc::STATX_BTIME != 0;
    let birth = if has_birth_time { found.stx_btime } else { found.stx_mtime };
    for field in Class::of(attributes).fields() {
        let value = match field.name() {
            b"st_mode" => found.stx_mode.into(),
            b"st_ino" => found.stx_ino as i64,
            b"st_dev" => libc::makedev(found.stx_dev_major, found.stx_dev_minor) as i64,
            b"st_rdev" => libc::makedev(found.stx_rdev_major, found.stx_rdev_minor) as i64,
            b"st_nlink" => found.stx_nlink.into(),
            b"st_uid" => found.stx_uid.into(),
            b"st_gid" => found.stx_gid.into(),
            b"st_size" => found.stx_size as i64,
            b"st_atime_sec" => found.stx_atime.tv_sec,
            b"st_atime_nsec" => found.stx_atime.tv_nsec.into(),
            b"st_mtime_sec" => found.stx_mtime.tv_sec,
            b"st_mtime_nsec" => found.stx_mtime.tv_nsec.into(),
            b"st_ctime_sec" => found.stx_ctime.tv_sec,
            b"st_ctime_nsec" => found.stx_ctime.tv_nsec.into(),
            b"st_birthtime_sec" => birth.tv_sec,
            b"st_birthtime_nsec" => birth.tv_nsec.into(),
            b"birthtime_available" => has_birth_time.into(),
            _ => continue,
        };
        Value::Long(value).store_in_field(attributes, &field);
    }
    Some(0)
}
