//! The format of an image.
//!
//! ```text
//! sizes: 4 × u64 | key | names of properties read | method area | objects | object starts
//! ```
//! The last three each start on a page. A checksum would take longer than the rest of start-up, so a finished file gets
//! a fixed modification time instead, which any later write replaces.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use heap::snapshot::{self, Snapshot};
use heap::space::PAGE;

use super::key::Key;

const SIZES: usize = 4 * size_of::<u64>();
/// After the epoch. Cleaners of caches go by the time of access or of status change.
const SEALED_AT: Duration = Duration::from_secs(1_000_000_000);

pub struct Image {
    file: File,
    names_start: usize,
    names_size: usize,
    part_sizes: [usize; 3],
}

impl Image {
    /// `names` are those of the properties that the library may have read.
    pub fn write(file: &File, key: &Key, names: &[String], snapshot: &Snapshot) -> io::Result<()> {
        let names = names.join("\n");
        let sizes = [names.len()].into_iter().chain(snapshot.parts.map(<[u8]>::len));
        let header: Vec<u8> = sizes.flat_map(usize::to_ne_bytes).chain(key.text.bytes()).chain(names.bytes()).collect();
        let mut position = 0;
        for part in [&*header].into_iter().chain(snapshot.parts) {
            file.write_all_at(part, position)?;
            position += part.len().next_multiple_of(PAGE) as u64;
        }
        file.set_len(position)?;
        file.set_modified(SystemTime::UNIX_EPOCH + SEALED_AT)
    }

    /// Fails unless the file is whole, unchanged, and the image for `key`.
    pub fn open((file, metadata): (File, Metadata), key: &Key) -> io::Result<Image> {
        let mut header = vec![0; SIZES + key.text.len()];
        file.read_exact_at(&mut header, 0)?;
        let (sizes, text) = header.split_at(SIZES);
        let [names_size, part_sizes @ ..]: [usize; 4] =
            std::array::from_fn(|i| usize::from_ne_bytes(sizes.as_chunks().0[i]));
        let sections = [names_size.saturating_add(header.len())].into_iter().chain(part_sizes);
        let size: u128 = sections.map(|size| (size as u128).next_multiple_of(PAGE as u128)).sum();
        let is_sealed = metadata.modified()? == SystemTime::UNIX_EPOCH + SEALED_AT;
        if text != key.text.as_bytes() || size != metadata.len().into() || !is_sealed {
            return Err(io::Error::other("the file is damaged"));
        }
        Ok(Image { file, names_start: header.len(), names_size, part_sizes })
    }

    /// Fails if the image already holds the consequences of one of these properties being absent.
    pub fn check_unread<'a>(&self, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
        let names: Vec<&str> = names.collect();
        let mut read = vec![0; if names.is_empty() { 0 } else { self.names_size }];
        self.file.read_exact_at(&mut read, self.names_start as u64)?;
        match names.iter().find(|name| read.split(|&byte| byte == b'\n').any(|read| read == name.as_bytes())) {
            Some(name) => Err(io::Error::other(format!("there is none for a run that sets {name}"))),
            None => Ok(()),
        }
    }

    /// Fills the address space, which is reserved and unused.
    pub fn map(&self) -> io::Result<()> {
        let position = (self.names_start + self.names_size).next_multiple_of(PAGE);
        // SAFETY: the key has this executable's build ID, and only this user could have written the file.
        unsafe { snapshot::map(&self.file, position, self.part_sizes) }
    }
}
