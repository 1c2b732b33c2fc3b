//! Searches a list of folders and jars for a class, in order.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::{Error, Jar, read_file};

/// Folders and jars, each opened when a search first reaches it. As with `java`, an entry that is missing or is not
/// really a jar is passed over.
pub struct ClassPath {
    entries: Vec<(PathBuf, OnceLock<Entry>)>,
}

/// A class file, and the entry of the class path that it came from.
#[derive(Debug)]
pub struct Found<'a> {
    pub bytes: Vec<u8>,
    pub source: &'a Path,
}

enum Entry {
    Folder,
    Jar(Jar),
    Unusable,
}

impl ClassPath {
    pub fn new(entries: impl IntoIterator<Item = PathBuf>) -> ClassPath {
        ClassPath { entries: entries.into_iter().map(|path| (path, OnceLock::new())).collect() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(path, _)| path.as_path())
    }

    /// The first class file for a name such as `java/lang/String`.
    pub fn find(&self, internal_name: &[u8]) -> Result<Option<Found<'_>>, Error> {
        // No class has such a name, and as a path it could lead out of a folder.
        if self.entries.is_empty() || internal_name.starts_with(b"/") || internal_name.contains(&b'.') {
            return Ok(None);
        }
        let file_name = [internal_name, b".class"].concat();
        for (source, entry) in &self.entries {
            let bytes = match entry.get_or_init(|| Entry::open(source)) {
                Entry::Folder => match read_file(source, &file_name) {
                    Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(Error::at(source)(error)),
                    bytes => bytes.ok(),
                },
                Entry::Jar(jar) => jar.read(&file_name)?,
                Entry::Unusable => None,
            };
            if let Some(bytes) = bytes {
                return Ok(Some(Found { bytes, source }));
            }
        }
        Ok(None)
    }
}

impl Entry {
    fn open(path: &Path) -> Entry {
        // An empty entry means the working folder.
        if path.as_os_str().is_empty() || path.is_dir() {
            return Entry::Folder;
        }
        Jar::open(path).map_or(Entry::Unusable, Entry::Jar)
    }
}
