//! Reads the JDK's `lib/modules`: all classes of all modules in one file, indexed by a perfect hash table.
//!
//! After the header come five sections: `redirect` and `offsets` (the hash table), `locations` (a record for each
//! resource), `strings` (the names that records refer to) and the resources' bytes. Every read is bounds-checked, so a
//! corrupt image can only give wrong or no answers.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;

use crate::{Error, corrupt, map};

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x0001_0000;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// An open image. `B` holds its bytes: a mapping, unless it came from [`JdkImage::from_bytes`].
pub struct JdkImage<B = Mmap> {
    bytes: B,
    table_length: usize,
    // Where each section starts.
    locations: usize,
    strings: usize,
    resources: usize,
}

/// The record of the resource `/module/parent/base.extension`.
struct Location<'a> {
    module: &'a [u8],
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
    compressed: bool,
    content: Range<usize>,
}

impl JdkImage {
    pub fn open(path: impl AsRef<Path>) -> Result<JdkImage, Error> {
        File::open(&path).and_then(|file| map(&file)).and_then(JdkImage::from_bytes).map_err(Error::at(path.as_ref()))
    }
}

impl<B: AsRef<[u8]>> JdkImage<B> {
    pub fn from_bytes(bytes: B) -> io::Result<Self> {
        let header =
            |index: usize| word(bytes.as_ref(), index * 4).ok_or_else(|| corrupt("the JDK image is truncated"));
        if (header(0)?, header(1)?) != (MAGIC, VERSION) {
            return Err(corrupt("not a JDK image of version 1.0"));
        }
        let table_length = header(4)? as usize;
        let locations = HEADER_SIZE + table_length * 8;
        let strings = locations + header(5)? as usize;
        let resources = strings + header(6)? as usize;
        if resources > bytes.as_ref().len() {
            return Err(corrupt("the JDK image is truncated"));
        }
        let image = JdkImage { bytes, table_length, locations, strings, resources };
        // jlink compresses every class or none, unless it is given a filter.
        if image.find(&[b"/java.base/java/lang/Object.class"]).is_some_and(|object| object.compressed) {
            return Err(corrupt("compressed JDK images are not supported: run jlink without --compress"));
        }
        Ok(image)
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// Where in [`bytes`](Self::bytes) a module's class file lies.
    pub fn find_class(&self, module: &[u8], internal_name: &[u8]) -> Option<Range<usize>> {
        let class = self.find(&[b"/", module, b"/", internal_name, b".class"]);
        class.filter(|class| !class.compressed).map(|class| class.content)
    }

    pub fn has_resource(&self, module: &[u8], name: &[u8]) -> bool {
        self.find(&[b"/", module, b"/", name]).is_some()
    }

    /// The module that holds the classes of a package such as `java/sql`.
    pub fn module_of_package(&self, internal_package: &[u8]) -> Option<&[u8]> {
        let dotted = Vec::from_iter(internal_package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }));
        let package = self.find(&[b"/packages/", &dotted])?;
        // Pairs of (is empty, module name). A module that has only sub-packages is listed too, as empty.
        let pair = self.bytes()[package.content].chunks_exact(8).find(|pair| word(pair, 0) == Some(0))?;
        self.string(word(pair, 4)? as usize)
    }

    /// The module and internal name of every class.
    pub fn class_names(&self) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
        (0..self.table_length)
            .filter_map(|index| self.location(index))
            .filter(|entry| entry.extension == b"class" && !entry.parent.is_empty())
            .filter(|entry| !matches!(entry.module, b"modules" | b"packages"))
            .map(|class| (class.module, [class.parent, b"/", class.base].concat()))
    }

    /// The name is in parts.
    fn find(&self, name: &[&[u8]]) -> Option<Location<'_>> {
        let name = name.iter().copied().flatten().copied();
        let slot = |seed: u32| {
            let hash = name.clone().fold(seed, |hash, byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            ((hash & 0x7FFF_FFFF) as usize).checked_rem(self.table_length)
        };
        let index = match word(self.bytes(), HEADER_SIZE + slot(HASH_MULTIPLIER)? * 4)? as i32 {
            0 => return None,
            direct @ ..0 => (-1 - direct) as usize,
            seed => slot(seed as u32)?,
        };
        // The hash is perfect only for names that are present: any other name lands on some unrelated record.
        self.location(index).filter(|location| location.name().eq(name))
    }

    fn location(&self, index: usize) -> Option<Location<'_>> {
        let offset = word(self.bytes(), HEADER_SIZE + (self.table_length + index) * 4)?;
        let mut rest = self.bytes()[self.locations..self.strings].get(offset as usize..)?;
        // Each attribute is a byte with its kind and length, then a big-endian value. Kind 0 ends the record.
        let mut values = [0; 8];
        while let Some((&tag @ 8.., tail)) = rest.split_first() {
            let value;
            (value, rest) = tail.split_at_checked(usize::from(tag & 7) + 1)?;
            *values.get_mut(usize::from(tag >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        }
        let [_, module, parent, base, extension, offset, compressed_size, size] = values;
        let start = self.resources.checked_add(offset)?;
        let content = start..start.checked_add(if compressed_size == 0 { size } else { compressed_size })?;
        self.bytes().get(content.clone())?;
        Some(Location {
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            compressed: compressed_size != 0,
            content,
        })
    }

    fn string(&self, offset: usize) -> Option<&[u8]> {
        self.bytes()[self.strings..self.resources].get(offset..)?.split(|&byte| byte == 0).next()
    }
}

impl Location<'_> {
    fn name(&self) -> impl Iterator<Item = u8> {
        let separator = |part: &[u8], text: &'static [u8]| if part.is_empty() { &[][..] } else { text };
        let Location { module, parent, base, extension, .. } = *self;
        let parts = [b"/", module, b"/", parent, separator(parent, b"/"), base, separator(extension, b"."), extension];
        parts.into_iter().flatten().copied()
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().map(|word| u32::from_le_bytes(*word))
}
