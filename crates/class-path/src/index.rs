//! An index of a Java class loader's folders and jars: one look-up finds a name in all the jars.
//!
//! It grows an entry at a time, as searches get that far. Folders are not indexed, since files may appear in them.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::read_ahead::ReadAhead;
use crate::{Check, ClassBytes, Jar, Manifest, read_file};

const META_INF: &[u8] = b"META-INF/";
const VERSIONS: &[u8] = b"META-INF/versions/";
/// The lowest version that a multi-release jar can have a folder for.
const BASE_RELEASE: u16 = 8;
const FIRST_WITHOUT_INDEXES: u16 = 21;

/// `T` is the result of a [`Check`].
pub struct Index<T> {
    entries: Vec<Entry<T>>,
    folders: Vec<u32>,
    /// A row for each file of each jar.
    files: HashTable<Place>,
    hasher: DefaultHashBuilder,
    /// The jars that a jar index names, which the library passes over if they come up later.
    aliases: Vec<PathBuf>,
}

enum Entry<T> {
    /// With whether it lacked the last file that was asked for.
    Folder(PathBuf, AtomicBool),
    Jar {
        jar: Arc<ReadAhead<T>>,
        is_signed: bool,
    },
    Missing,
}

/// Where a file is, or in a folder where it may be.
#[derive(Clone, Copy)]
pub struct Place {
    /// The position on the class path.
    pub entry: u32,
    /// The release whose folder in a multi-release jar it is in, or 0.
    pub version: u16,
    /// The length of that folder's name.
    prefix: u16,
    file: u32,
    hash: u32,
}

/// What a jar's manifest says about loading from it.
#[derive(Default)]
pub struct JarManifest {
    pub bytes: Option<Vec<u8>>,
    pub class_path: Option<String>,
}

/// Something that only the JDK's own code does right, such as checking signatures or reporting a damaged jar.
#[derive(Debug, PartialEq)]
pub struct Unusual;

/// The JDK finds a folder's entry by its name alone, too.
pub(crate) fn without_slash(name: &[u8]) -> &[u8] {
    name.strip_suffix(b"/").unwrap_or(name)
}

fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        let (entries, folders, files, hasher, aliases) = Default::default();
        Self { entries, folders, files, hasher, aliases }
    }
}

impl<T: Send + 'static> Index<T> {
    /// How many entries it has.
    pub fn extent(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Appends a jar, or a folder if the path ends in a slash. `release` picks the files of a multi-release jar.
    pub fn push(&mut self, path: &str, release: u16) -> Result<JarManifest, Unusual> {
        let entry = self.extent();
        if self.aliases.iter().any(|alias| alias == Path::new(path)) {
            return Err(Unusual);
        }
        if path.ends_with('/') {
            // Like the JDK, stay with the folder that a link leads to now.
            self.entries.push(Entry::Folder(fs::canonicalize(path).unwrap_or_else(|_| path.into()), false.into()));
            self.folders.push(entry);
            return Ok(JarManifest::default());
        }
        let jar = match Jar::open(path) {
            Err(error) if error.cause.kind() == io::ErrorKind::NotFound => {
                self.entries.push(Entry::Missing);
                return Ok(JarManifest::default());
            }
            jar => jar.map_err(|_| Unusual)?,
        };
        let bytes = jar.manifest_bytes().map_err(|_| Unusual)?;
        let manifest = Manifest::parse(bytes.as_deref().unwrap_or_default()).map_err(|_| Unusual)?;
        let is_multi_release = manifest.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let has_meta_file = |end: &[u8]| {
            let is_same = |part: Option<&[u8]>, text| part.is_some_and(|part| part.eq_ignore_ascii_case(text));
            jar.names().any(|name| {
                is_same(name.get(..META_INF.len()), META_INF)
                    && is_same(name.get(name.len().saturating_sub(end.len())..), end)
            })
        };
        // JDK 17 goes by a jar's index rather than by its `Class-Path`. Later releases ignore the index.
        let has_index = release < FIRST_WITHOUT_INDEXES && has_meta_file(b"/INDEX.LIST");
        if has_index {
            self.aliases.extend(aliases_in_index(&jar, Path::new(path)).filter(|_| release != 0).ok_or(Unusual)?);
        }
        let is_signed = has_meta_file(b".SF");

        self.files.reserve(jar.entry_count(), |place| widen(place.hash));
        for (file, name) in (0..).zip(jar.names().map(without_slash)) {
            let versioned =
                split_version(name).filter(|&(it, _)| is_multi_release && (BASE_RELEASE..=release).contains(&it));
            for (version, rest) in [(0, name)].into_iter().chain(versioned) {
                let (prefix, hash) = ((name.len() - rest.len()) as u16, self.hasher.hash_one(rest) as u32);
                self.files
                    .insert_unique(widen(hash), Place { entry, version, prefix, file, hash }, |it| widen(it.hash));
            }
        }
        self.entries.push(Entry::Jar { jar: ReadAhead::new(jar), is_signed });
        Ok(JarManifest { class_path: manifest.get("Class-Path").filter(|_| !has_index).map(str::to_owned), bytes })
    }

    /// The places to try for `name`, from the entry `first` on, in order.
    pub fn places(&self, name: &[u8], first: u32) -> Vec<Place> {
        let hash = self.hasher.hash_one(name) as u32;
        let has_name = |place: &Place| match &self.entries[place.entry as usize] {
            Entry::Jar { jar, .. } => jar.jar.has_name(place.file as usize, place.prefix.into(), name),
            _ => false,
        };
        let in_jars = self.files.iter_hash(widen(hash)).copied().filter(|place| place.hash == hash && has_name(place));
        let in_folders = self.folders.iter().map(|&entry| Place { entry, version: 0, prefix: 0, file: 0, hash });
        let mut places: Vec<Place> = in_jars.chain(in_folders).filter(|place| place.entry >= first).collect();
        places.sort_unstable_by_key(|place| (place.entry, !place.version));
        places.dedup_by_key(|place| place.entry);
        places
    }

    pub fn exists(&self, place: Place, name: &[u8]) -> bool {
        match &self.entries[place.entry as usize] {
            Entry::Folder(folder, _) => folder.join(OsStr::from_bytes(name)).exists(),
            _ => true,
        }
    }

    /// Given a `check`, another core may read and check the other classes of a jar.
    pub fn read(&self, place: Place, name: &[u8], check: Option<Check<T>>) -> Result<Option<ClassBytes<T>>, Unusual> {
        match &self.entries[place.entry as usize] {
            // Asking is cheaper than failing to open, and misses come in runs.
            Entry::Folder(_, missed) if missed.load(Relaxed) && !self.exists(place, name) => Ok(None),
            Entry::Folder(folder, missed) => match read_file(folder, name) {
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                    missed.store(true, Relaxed);
                    Ok(None)
                }
                bytes => {
                    missed.store(false, Relaxed);
                    bytes.map(|bytes| Some(ClassBytes { bytes, checked: None })).map_err(|_| Unusual)
                }
            },
            Entry::Jar { jar, is_signed: false } => jar.read(place.file as usize, check).map(Some).map_err(|_| Unusual),
            _ => Err(Unusual),
        }
    }
}

/// The paths in a jar's index, if each is this very jar or does not exist, as in the indexes that Maven writes.
fn aliases_in_index(jar: &Jar, path: &Path) -> Option<Vec<PathBuf>> {
    let (index, own) = (String::from_utf8(jar.read("META-INF/INDEX.LIST").ok()??).ok()?, fs::canonicalize(path).ok()?);
    let alias = |name: &str| {
        let named = path.parent().filter(|_| !name.contains([':', '%', '/']))?.join(name);
        fs::canonicalize(&named).ok().is_none_or(|it| it == own).then_some(named)
    };
    index.lines().filter(|line| line.ends_with(".jar")).map(alias).collect()
}

/// The version in a name such as `META-INF/versions/11/a/B.class`, and the name that the file stands in for.
fn split_version(name: &[u8]) -> Option<(u16, &[u8])> {
    let (version, rest) = str::from_utf8(name.strip_prefix(VERSIONS)?).ok()?.split_once('/')?;
    let is_plain = !version.starts_with(['0', '+']) && !rest.as_bytes().starts_with(META_INF);
    Some((version.parse().ok().filter(|_| is_plain)?, rest.as_bytes()))
}
