//! Class bytes by name: from the installed JDK's image, from folders and from jars.
//!
//! Nothing here knows what a class is. A name goes in, in the internal form of JVMS 4.2.1 (`java/lang/String`), and
//! bytes come out.

mod image;
mod index;
mod jar;
mod jdk;
mod manifest;
pub mod os_text;
mod read_ahead;
mod search;
mod wildcards;

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use memmap2::Mmap;

pub use image::JdkImage;
pub use index::{Index, JarManifest, Place, Unusual};
pub use jar::Jar;
pub use jdk::{Jdk, JdkError};
pub use manifest::Manifest;
pub use read_ahead::{Check, ClassBytes};
pub use search::{ClassPath, Found};
pub use wildcards::expand_wildcards;

/// The most bytes that one file or jar entry may have. Real classes stay below a few megabytes.
pub const MAX_ENTRY_SIZE: u64 = 64 << 20;

/// A file that could not be read. The cause's kind is `InvalidData` if it is corrupt, and `FileTooLarge` if it passes
/// [`MAX_ENTRY_SIZE`].
#[derive(Debug)]
pub struct Error {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error { path: path.to_owned(), cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for Error {}

fn corrupt(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the file must not change while it is mapped. An installed JDK's image does not, which every JVM relies
    // on. A jar's mapping is read only while it is being opened.
    unsafe { Mmap::map(file) }
}

/// The error for an entry whose size passes [`MAX_ENTRY_SIZE`].
pub fn too_large(name: &[u8], size: u64) -> io::Error {
    let (name, limit) = (name.escape_ascii(), MAX_ENTRY_SIZE >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, format!("{name} has {size} bytes, more than the limit of {limit} MiB"))
}

/// The bytes of the file `name` in `folder`.
fn read_file(folder: &Path, name: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = File::open(folder.join(OsStr::from_bytes(name)))?;
    let size = file.metadata()?.len();
    if size > MAX_ENTRY_SIZE {
        return Err(too_large(name, size));
    }
    let mut bytes = vec![0; size as usize];
    file.read_exact(&mut bytes).map(|()| bytes)
}
