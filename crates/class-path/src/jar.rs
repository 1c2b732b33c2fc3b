//! Reads entries from a jar, which is a zip file. Many threads may read one jar at once.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use zip::ZipArchive;
use zip::read::ZipReadOptions;

use crate::{Error, Manifest, corrupt, map, read_limited};

/// An open jar. It may be zip64, and may have a start script in front.
pub struct Jar {
    path: PathBuf,
    archive: ZipArchive<Cursor<SharedMapping>>,
}

#[derive(Clone)]
struct SharedMapping(Arc<Mmap>);

impl AsRef<[u8]> for SharedMapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Jar {
    pub fn open(path: impl AsRef<Path>) -> Result<Jar, Error> {
        let path = path.as_ref();
        let archive =
            map(path).and_then(|bytes| ZipArchive::new(Cursor::new(SharedMapping(bytes.into()))).map_err(corrupt));
        Ok(Jar { path: path.to_owned(), archive: archive.map_err(Error::at(path))? })
    }

    /// The bytes of the entry `name`, if there is one. More than [`MAX_ENTRY_SIZE`](crate::MAX_ENTRY_SIZE) is an error.
    pub fn read(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>, Error> {
        let name = name.as_ref();
        let entry = self.archive.index_for_name_raw(name).map(|index| self.inflate(index, name));
        entry.transpose().map_err(Error::at(&self.path))
    }

    pub fn manifest(&self) -> Result<Option<Manifest>, Error> {
        let name = self.archive.file_names_raw().find(|name| name.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF"));
        let Some(name) = name else { return Ok(None) };
        self.read(name)?.map(|bytes| Manifest::parse(&bytes)).transpose().map_err(Error::at(&self.path))
    }

    fn inflate(&self, index: usize, name: &[u8]) -> io::Result<Vec<u8>> {
        // A clone shares the directory and the mapping, and has a read position of its own.
        let mut archive = self.archive.clone();
        // The JDK's class loaders do not check checksums, so a jar that `java` runs may have wrong ones.
        let entry = archive.by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true)).map_err(corrupt)?;
        read_limited(name, entry.size(), entry)
    }
}
