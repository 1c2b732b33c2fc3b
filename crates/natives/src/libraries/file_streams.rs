//! `FileInputStream`, `FileOutputStream`, `RandomAccessFile` and their `FileDescriptor`.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};

use heap::{Array, NoCollection, Object};
use interpreter::Fast::{self, Declined, Done};
use libc::{O_APPEND, O_CREAT, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use method_area::{KnownField, known_fields};
use thread::{Exception, Thread, Throws};

use super::file_system::{c_path, or_decline};
use crate::registry::{Natives, natives};

known_fields! {
    "java/io/FileDescriptor" { NUMBER: "fd" i32, APPEND: "append" bool }
}

/// One of the three classes, by the field in which it has its `FileDescriptor`.
struct Stream(KnownField<Option<Object>>);

static INPUT: Stream = Stream(KnownField::new("java/io/FileInputStream", "fd"));
static OUTPUT: Stream = Stream(KnownField::new("java/io/FileOutputStream", "fd"));
static RANDOM: Stream = Stream(KnownField::new("java/io/RandomAccessFile", "fd"));

// The C functions behind `initIDs` run when libjava is opened, if it ever is.
pub static NATIVES: &[Natives] = natives! {
    "java/io/FileDescriptor" {
        "initIDs" => |_: &Thread| (),
        // Only Windows has handles.
        "getHandle" => |_: &Thread, _: i32| -1i64,
        "getAppend" => is_appending,
        "close0" => close,
    }
    "java/io/FileInputStream" {
        "initIDs" => |_: &Thread| (),
        "open0" => |thread: &Thread, this: Object, path: Object| INPUT.open(thread, this, path, O_RDONLY),
        "read0" => |thread: &Thread, this: Object| INPUT.read_byte(thread, this),
        "readBytes" => |thread: &Thread, this: Object, to: Array<u8>, start: i32, count: i32| {
            INPUT.read(thread, this, to, start, count)
        },
        "length0" => |_: &Thread, this: Object| or_decline(INPUT.length(this)),
        "position0" => |_: &Thread, this: Object| or_decline(INPUT.seek(this, SeekFrom::Current(0))),
        "available0" => |_: &Thread, this: Object| or_decline(available(this)),
        "isRegularFile0" => |_: &Thread, this: Object, _: Object| or_decline(INPUT.length(this).and(Some(true))),
    }
    "java/io/FileOutputStream" {
        "initIDs" => |_: &Thread| (),
        "open0" => |thread: &Thread, this: Object, path: Object, append: bool| {
            OUTPUT.open(thread, this, path, O_WRONLY | O_CREAT | if append { O_APPEND } else { O_TRUNC })
        },
        "write" => |thread: &Thread, this: Object, byte: i32, _: bool| {
            OUTPUT.write(thread, this, Some(vec![byte as u8]))
        },
        "writeBytes" => |thread: &Thread, this: Object, from: Array<u8>, start: i32, count: i32, _: bool| {
            OUTPUT.write(thread, this, copy(from, start, count))
        },
    }
    "java/io/RandomAccessFile" {
        "initIDs" => |_: &Thread| (),
        "open0" => |thread: &Thread, this: Object, path: Object, mode: i32| match mode {
            1 => RANDOM.open(thread, this, path, O_RDONLY),
            2 => RANDOM.open(thread, this, path, O_RDWR | O_CREAT),
            _ => Declined,
        },
        "read0" => |thread: &Thread, this: Object| RANDOM.read_byte(thread, this),
        "readBytes" | "readBytes0" => |thread: &Thread, this: Object, to: Array<u8>, start: i32, count: i32| {
            RANDOM.read(thread, this, to, start, count)
        },
        "writeBytes" | "writeBytes0" => |thread: &Thread, this: Object, from: Array<u8>, start: i32, count: i32| {
            RANDOM.write(thread, this, copy(from, start, count))
        },
        "length" | "length0" => |_: &Thread, this: Object| or_decline(RANDOM.length(this)),
        "getFilePointer" => |_: &Thread, this: Object| or_decline(RANDOM.seek(this, SeekFrom::Current(0))),
        "seek0" => |_: &Thread, this: Object, to: i64| {
            or_decline(RANDOM.seek(this, SeekFrom::Start(to as u64)).map(drop))
        },
    }
};

impl Stream {
    /// None once it is closed.
    fn file(&self, stream: Object) -> Option<ManuallyDrop<File>> {
        let number = Some(NUMBER.get(self.0.get(stream)?)).filter(|&number| number >= 0)?;
        // SAFETY: the descriptor is only borrowed. Closing it meanwhile is a race in the Java program.
        Some(ManuallyDrop::new(unsafe { File::from_raw_fd(number) }))
    }

    fn open(&self, thread: &Thread, stream: Object, path: Object, flags: i32) -> Fast<()> {
        let (Some(path), Some(descriptor)) = (c_path(path), self.0.get(stream)) else { return Declined };
        // Not `File::open`, which closes on exec: a redirected child process inherits the descriptor by number.
        // SAFETY: the path is a C string, and nothing else owns the new descriptor.
        let file = thread.blocking(|| unsafe {
            Some(libc::open(path.as_ptr(), flags, 0o666)).filter(|&number| number >= 0).map(|it| File::from_raw_fd(it))
        });
        or_decline(file.filter(|file| file.metadata().is_ok_and(|it| !it.is_dir())).map(|file| {
            NUMBER.set(descriptor, file.into_raw_fd());
            APPEND.set(descriptor, flags & O_APPEND != 0);
        }))
    }

    /// Reads into a buffer of its own, since the collector may move arrays meanwhile.
    fn read_some(&self, thread: &Thread, stream: Object, most: usize) -> Option<Vec<u8>> {
        let (number, mut bytes) = (NUMBER.get(self.0.get(stream)?), Vec::<u8>::new());
        bytes.try_reserve_exact(most).ok()?;
        // SAFETY: the buffer has the room, and the call initialises as many bytes as it says.
        unsafe {
            let count = thread.blocking(|| libc::read(number, bytes.as_mut_ptr().cast(), most));
            bytes.set_len(count.try_into().ok()?);
        }
        Some(bytes)
    }

    fn read_byte(&self, thread: &Thread, stream: Object) -> Fast<i32> {
        or_decline(self.read_some(thread, stream, 1).map(|bytes| bytes.first().map_or(-1, |&byte| byte.into())))
    }

    fn read(&self, thread: &Thread, stream: Object, array: Array<u8>, start: i32, count: i32) -> Fast<i32> {
        let bytes = match region(array, start, count) {
            Some(region) if region.is_empty() => return Done(0),
            region => region.and_then(|region| self.read_some(thread, stream, region.len())),
        };
        or_decline(bytes.map(|bytes| {
            array.write(start as usize, &bytes);
            if bytes.is_empty() { -1 } else { bytes.len() as i32 }
        }))
    }

    fn write(&self, thread: &Thread, stream: Object, bytes: Option<Vec<u8>>) -> Fast<Throws<()>> {
        let Some((mut file, bytes)) = self.file(stream).zip(bytes) else { return Declined };
        // Some of it may have been written, so a failure cannot be left to C.
        Done(thread.blocking(|| file.write_all(&bytes)).map_err(io_exception))
    }

    /// The length of a regular file.
    fn length(&self, stream: Object) -> Option<i64> {
        self.file(stream)?.metadata().ok().filter(|it| it.is_file()).map(|it| it.len() as i64)
    }

    fn seek(&self, stream: Object, to: SeekFrom) -> Option<i64> {
        self.file(stream)?.seek(to).ok().map(|position| position as i64)
    }
}

fn region(array: Array<u8>, start: i32, count: i32) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    Some(start..start + count).filter(|region| region.end <= array.len())
}

fn copy(array: Array<u8>, start: i32, count: i32) -> Option<Vec<u8>> {
    Some(array.elements(&NoCollection::begin())[region(array, start, count)?].to_vec())
}

fn available(stream: Object) -> Option<i32> {
    let left = INPUT.length(stream)? - INPUT.seek(stream, SeekFrom::Current(0))?;
    i32::try_from(left).ok().filter(|&left| left >= 0)
}

fn is_appending(_: &Thread, number: i32) -> bool {
    // SAFETY: it only asks.
    let flags = unsafe { libc::fcntl(number, libc::F_GETFL) };
    flags != -1 && flags & O_APPEND != 0
}

fn close(thread: &Thread, descriptor: Object) -> Fast<Throws<()>> {
    let number = NUMBER.get(descriptor);
    let replacement = match number {
        ..0 => return Done(Ok(())),
        // The number of a standard stream must not come to mean some other file.
        0..=libc::STDERR_FILENO => match File::options().write(true).open("/dev/null") {
            Ok(nothing) => Some(nothing),
            Err(_) => return Declined,
        },
        _ => None,
    };
    NUMBER.set(descriptor, -1);
    // SAFETY: the object owned the descriptor, and has forgotten it.
    let release =
        || unsafe { replacement.map_or_else(|| libc::close(number), |it| libc::dup2(it.as_raw_fd(), number)) };
    let failure = thread.blocking(|| (release() < 0).then(io::Error::last_os_error));
    Done(failure.filter(|error| error.kind() != io::ErrorKind::Interrupted).map(io_exception).map_or(Ok(()), Err))
}

fn io_exception(error: io::Error) -> Exception {
    let message = error.to_string();
    Exception::new("java/io/IOException", message.split(" (os error").next().unwrap_or_default())
}
