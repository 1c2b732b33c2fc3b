//! Reads entries from a jar, which is a zip file. Many threads may read one jar at once.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Cursor};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use nix::sys::memfd::{MFdFlags, memfd_create};
use zip::{CompressionMethod, ZipArchive};
use zlib_rs::{Inflate, InflateFlush};

use crate::{Error, MAX_ENTRY_SIZE, Manifest, corrupt, map, too_large};

/// An entry's local header, which ends with the lengths of the name and the extra field that follow it.
const LOCAL_HEADER: usize = 30;
/// Extra fields are rarely longer, so one read usually gets the header and the content.
const USUAL_EXTRA: usize = 64;

thread_local! {
    static INFLATER: RefCell<Inflate> = RefCell::new(Inflate::new(false, 15));
}

/// An open jar. It may be zip64, and may have a start script in front.
pub struct Jar {
    path: PathBuf,
    /// Entries are read from here rather than from the mapping, where a jar that has been cut short would be a crash.
    file: File,
    archive: ZipArchive<Cursor<Mmap>>,
}

impl Jar {
    pub fn open(path: impl AsRef<Path>) -> Result<Jar, Error> {
        let path = path.as_ref();
        File::open(path).and_then(|file| Jar::in_file(path, file)).map_err(Error::at(path))
    }

    fn in_file(path: &Path, file: File) -> io::Result<Jar> {
        let archive = ZipArchive::new(Cursor::new(map(&file)?)).map_err(corrupt)?;
        Ok(Jar { path: path.to_owned(), file, archive })
    }

    /// The jar that is this one's entry `name`, if there is such an entry.
    pub fn nested(&self, name: &str) -> Result<Option<Jar>, Error> {
        let open = |bytes: Vec<u8>| {
            let file = File::from(memfd_create("nested jar", MFdFlags::MFD_CLOEXEC)?);
            file.write_all_at(&bytes, 0)?;
            Jar::in_file(&self.path, file)
        };
        self.read(name)?.map(open).transpose().map_err(Error::at(&self.path))
    }

    /// The bytes of the entry `name`, if there is one. More than [`MAX_ENTRY_SIZE`] is an error.
    pub fn read(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>, Error> {
        self.archive.index_for_name_raw(name.as_ref()).map(|index| self.read_at(index)).transpose()
    }

    /// Whether the entry `name` has the size and the checksum of `bytes`, which is quicker to learn than its content.
    pub fn lists(&self, name: &str, bytes: &[u8]) -> bool {
        let entry = self.archive.index_for_name_raw(name.as_bytes()).and_then(|it| self.archive.by_index_data(it).ok());
        entry.is_some_and(|it| it.size() == bytes.len() as u64 && it.crc32() == zlib_rs::crc32::crc32(0, bytes))
    }

    pub fn manifest(&self) -> Result<Option<Manifest>, Error> {
        self.manifest_bytes()?.map(|bytes| Manifest::parse(&bytes)).transpose().map_err(Error::at(&self.path))
    }

    pub(crate) fn manifest_bytes(&self) -> Result<Option<Vec<u8>>, Error> {
        let index = self.names().position(|name| name.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF"));
        index.map(|index| self.read_at(index)).transpose()
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.archive.len()
    }

    /// The name of each entry, in the order of their indices.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.archive.file_names_raw()
    }

    pub(crate) fn has_name(&self, index: usize, skipped: usize, name: &[u8]) -> bool {
        let entry = self.archive.by_index_data(index);
        entry.is_ok_and(|entry| crate::index::without_slash(&entry.name_raw()[skipped..]) == name)
    }

    pub(crate) fn read_at(&self, index: usize) -> Result<Vec<u8>, Error> {
        self.extract(index).map_err(Error::at(&self.path))
    }

    /// The JDK's class loaders do not check checksums, so a jar that `java` runs may have wrong ones.
    fn extract(&self, index: usize) -> io::Result<Vec<u8>> {
        let entry = self.archive.by_index_data(index).map_err(corrupt)?;
        let (name, size, packed_size) = (entry.name_raw(), entry.size() as usize, entry.compressed_size() as usize);
        if entry.size() > MAX_ENTRY_SIZE {
            return Err(too_large(name, entry.size()));
        }
        let damaged = || corrupt(format!("{} does not have the {size} bytes that it states", name.escape_ascii()));
        if entry.encrypted() || entry.is_dir() || packed_size as u64 > 2 * MAX_ENTRY_SIZE {
            return Err(damaged());
        }
        let read = |size| {
            let mut bytes = vec![0; size];
            let count = self.file.read_at(&mut bytes, entry.header_start())?;
            bytes.truncate(count);
            io::Result::Ok(bytes)
        };
        let mut record = read(LOCAL_HEADER + name.len() + USUAL_EXTRA + packed_size)?;
        let Some(&[b'P', b'K', 3, 4, .., a, b, c, d]) = record.first_chunk::<LOCAL_HEADER>() else {
            return Err(damaged());
        };
        let start = LOCAL_HEADER + usize::from(u16::from_le_bytes([a, b])) + usize::from(u16::from_le_bytes([c, d]));
        if start + packed_size > record.len() {
            record = read(start + packed_size)?;
        }
        let packed = record.get(start..start + packed_size).ok_or_else(damaged)?;
        let bytes = match entry.compression() {
            CompressionMethod::Stored => Some(packed.to_vec()),
            CompressionMethod::Deflated => inflate(packed, size),
            _ => None,
        };
        bytes.filter(|bytes| bytes.len() == size).ok_or_else(damaged)
    }
}

/// Stops soon after `size` bytes, so a zip bomb gains nothing by lying.
fn inflate(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    /// The inflater's fast loop needs room for the longest match.
    const SLACK: usize = 320;
    let mut bytes = vec![0; size + SLACK];
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(false);
        inflater.decompress(packed, &mut bytes, InflateFlush::Finish).ok()?;
        bytes.truncate(inflater.total_out() as usize);
        Some(bytes)
    })
}
