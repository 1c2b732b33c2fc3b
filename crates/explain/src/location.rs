//! The places that classes come from, and reading them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use class_loader::settings;
use class_path::{Jar, MAX_ENTRY_SIZE, Manifest};
use method_area::{ClassRef, injected};
use parser::mutf8;
use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use crate::{peek, text};

/// A class path of `.` can be a whole home folder, so a listing stops after this many files.
const MAX_LISTED: usize = 50_000;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Location {
    /// A module of the JDK.
    Jdk(String),
    /// A folder or a jar.
    File(PathBuf),
    /// A folder or a jar inside a jar, as in a fat jar or a war.
    Nested(PathBuf, String),
    /// Any other URL, which only its handler could read.
    Url(String),
}

impl Location {
    /// Where a class was read from. `None` if its loader did not say, as for generated classes.
    pub fn of(class: ClassRef) -> Option<Location> {
        let class = class.element();
        if class.is_trusted {
            return Some(Location::Jdk(mutf8::to_string(&class.module().name)));
        }
        if class.loader.is_boot() {
            let entry = Some(class.package.location.get()).filter(|entry| !entry.is_empty());
            return entry.map(|entry| Location::file(Path::new(OsStr::from_bytes(entry))));
        }
        Location::of_domain(injected::MIRROR_PROTECTION_DOMAIN.get(class.mirror())?)
    }

    /// The code source of a `ProtectionDomain`.
    pub fn of_domain(domain: heap::Object) -> Option<Location> {
        Some(Location::from_url(&peek::url(peek::object(domain, "codesource.location")?)?))
    }

    /// Made absolute and without `..`, so that two spellings of a path are equal.
    pub fn file(path: &Path) -> Location {
        Location::File(normalize(path))
    }

    pub fn from_url(url: &str) -> Location {
        if let Some(module) = url.strip_prefix("jrt:/") {
            return Location::Jdk(module.to_owned());
        }
        let bare = url.trim_start_matches("jar:").trim_start_matches("war:");
        let local = ["file://localhost", "file://", "file:", "nested:"].iter().find_map(|it| bare.strip_prefix(it));
        let Some(local) = local.filter(|path| path.starts_with('/') || !bare.starts_with("file://")) else {
            return Location::Url(url.to_owned());
        };
        // The JDK, Spring Boot and Tomcat each have their own separator.
        let is_archive = bare.len() < url.len() || bare.starts_with("nested:");
        let separator = ["/!", "*/", "!/"].iter().filter(|_| is_archive).find_map(|it| local.split_once(it));
        let (file, inner) = separator.unwrap_or((local, ""));
        let file = normalize(Path::new(OsStr::from_bytes(&percent_decode_str(file).collect::<Vec<u8>>())));
        match percent_decode_str(inner).decode_utf8_lossy().trim_end_matches(['!', '/']) {
            "" => Location::File(file),
            inner => Location::Nested(file, inner.to_owned()),
        }
    }

    pub fn open(&self) -> Contents {
        let jar = |path: &Path| Jar::open(path).map_err(|error| Contents::Unreadable(error.cause.to_string()));
        let opened = match self {
            Location::File(path) | Location::Nested(path, _) if !path.exists() => Err(Contents::Missing),
            Location::File(path) if path.is_dir() => Ok(Contents::Folder(path.clone())),
            Location::File(path) | Location::Nested(path, _) if !path.is_file() => {
                Err(Contents::Unreadable("it is not a regular file".to_owned()))
            }
            Location::File(path) => jar(path).map(|jar| Contents::jar(jar, String::new())),
            Location::Nested(path, inner) => jar(path).map(|outer| match outer.nested(inner) {
                Ok(Some(jar)) => Contents::jar(jar, String::new()),
                Ok(None) => Contents::jar(outer, format!("{inner}/")),
                Err(error) => Contents::Unreadable(error.cause.to_string()),
            }),
            Location::Jdk(module) => Ok(Contents::Jdk(module.clone())),
            Location::Url(_) => Ok(Contents::Unknown),
        };
        opened.unwrap_or_else(|failure| failure)
    }
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir { _ = normal.pop() } else { normal.push(part) }
    }
    normal
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Jdk(module) => write!(f, "the JDK's {module}"),
            Location::File(path) => f.write_str(&text::path(path)),
            Location::Nested(path, inner) => write!(f, "{}!/{inner}", text::path(path)),
            Location::Url(url) => f.write_str(url),
        }
    }
}

/// What is at a location now.
pub enum Contents {
    Folder(PathBuf),
    /// `prefixes` are the folders in which to look for a file: a multi-release jar's, newest first, then the top one.
    Jar {
        jar: Jar,
        prefixes: Vec<String>,
    },
    Jdk(String),
    Missing,
    /// With the reason.
    Unreadable(String),
    Unknown,
}

impl Contents {
    fn jar(jar: Jar, top: String) -> Contents {
        let is_multi_release = |it: Manifest| it.get("Multi-Release").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let newest =
            if jar.manifest().ok().flatten().is_some_and(is_multi_release) { settings().jdk_feature } else { 0 };
        let versions = (8..=newest).rev().map(|release| format!("{top}META-INF/versions/{release}/"));
        Contents::Jar { jar, prefixes: versions.chain([top.clone()]).collect() }
    }

    /// The bytes of a file such as `META-INF/services/java.sql.Driver`.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        match self {
            Contents::Folder(folder) => {
                let stays_inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
                let path = folder.join(file);
                let is_readable =
                    stays_inside && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_ENTRY_SIZE);
                is_readable.then(|| fs::read(path).ok())?
            }
            Contents::Jar { jar, prefixes } => prefixes.iter().find_map(|it| jar.read(format!("{it}{file}")).ok()?),
            Contents::Jdk(module) => {
                let range = settings().image.find_class(module.as_bytes(), file.strip_suffix(".class")?.as_bytes())?;
                Some(settings().image_bytes.get()[range].to_vec())
            }
            _ => None,
        }
    }

    /// The class file for an internal name.
    pub fn class(&self, name: &str) -> Option<Vec<u8>> {
        self.read(&format!("{name}.class"))
    }

    /// The classes that a service file names.
    pub fn providers(&self, file: &str) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.read(file).unwrap_or_default()).into_owned();
        let names = text.lines().filter_map(|line| Some(line.split('#').next()?.trim().to_owned()));
        names.filter(|name| !name.is_empty()).collect()
    }

    /// The files of a folder or a jar, sorted.
    pub fn files(&self) -> Vec<String> {
        let mut files: Vec<String> = match self {
            Contents::Folder(folder) => {
                let is_shown = |it: &walkdir::DirEntry| it.depth() == 0 || !it.file_name().as_bytes().starts_with(b".");
                let found = WalkDir::new(folder).into_iter().filter_entry(is_shown).take(MAX_LISTED).flatten();
                let found = found.filter(|it| !it.file_type().is_dir());
                found.filter_map(|it| Some(it.path().strip_prefix(folder).ok()?.to_str()?.to_owned())).collect()
            }
            Contents::Jar { jar, prefixes } => {
                let names = jar.names().filter_map(|name| str::from_utf8(name).ok()).filter(|it| !it.ends_with('/'));
                names
                    .filter_map(|name| Some(prefixes.iter().find_map(|it| name.strip_prefix(it))?.to_owned()))
                    .collect()
            }
            _ => Vec::new(),
        };
        files.sort_unstable();
        files.dedup();
        files
    }

    pub fn manifest(&self) -> Option<Manifest> {
        if let Contents::Jar { jar, .. } = self { jar.manifest().ok()? } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::Location::{self, *};

    #[test]
    fn urls_of_files_and_of_fat_jars() {
        let nested = |inner: &str| Nested("/a b.jar".into(), inner.to_owned());
        for (url, expected) in [
            ("file:/x/../caf%C3%A9/", File("/café".into())),
            ("file:///a!/b.jar", File("/a!/b.jar".into())),
            ("jar:file:/a.jar!/", File("/a.jar".into())),
            ("jar:file:/a%20b.jar!/BOOT-INF/classes!/", nested("BOOT-INF/classes")),
            ("jar:nested:/a%20b.jar/!BOOT-INF/lib/c.jar!/", nested("BOOT-INF/lib/c.jar")),
            ("jar:war:file:/a%20b.jar*/WEB-INF/lib/c.jar!/", nested("WEB-INF/lib/c.jar")),
            ("jrt:/java.sql", Jdk("java.sql".into())),
            ("file://host/a.jar", Url("file://host/a.jar".into())),
        ] {
            assert_eq!(Location::from_url(url), expected, "{url}");
        }
    }
}
