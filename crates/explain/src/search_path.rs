//! The places in which a loader looks for classes, and the copies of a class that are there.
//!
//! The JDK's loaders keep their places in known fields. Of any other loader the VM knows only the URLs and files that
//! its fields hold and where its classes came from, and [`Role`] says so.

use std::fmt;
use std::path::Path;

use class_loader::settings;
use heap::Object;
use method_area::{Class, ClassRef, Loader, LoaderKind, LoaderRef, globals};
use parser::mutf8;
use thread::Value;

use crate::location::{Contents, Location};
use crate::peek;

/// Why a place is among a loader's.
#[derive(Clone, PartialEq, Debug)]
pub enum Role {
    /// With its position, counted from 1.
    ClassPath(usize),
    BootClassPath(usize),
    Url(usize),
    /// The `Class-Path` attribute of this jar names it.
    NamedBy(Location),
    Module(String),
    /// This field of a custom loader holds it.
    Field(String),
    /// A custom loader has defined classes from it.
    Source,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Role::ClassPath(position) => write!(f, "class path entry {position}"),
            Role::BootClassPath(position) => write!(f, "boot class path entry {position}"),
            Role::Url(position) => write!(f, "URL {position}"),
            Role::NamedBy(jar) => write!(f, "in the Class-Path of {jar}"),
            Role::Module(name) => write!(f, "module {name}"),
            Role::Field(name) => write!(f, "in the field {name}"),
            Role::Source => f.write_str("a source of classes"),
        }
    }
}

pub struct Entry {
    pub location: Location,
    pub role: Role,
    pub contents: Contents,
}

/// One loader's own places, in its order and without the JDK's modules. It holds nothing of the VM's.
#[derive(Default)]
pub struct SearchPath {
    pub entries: Vec<Entry>,
}

/// `loader`, its parent and so on, ending with the boot loader.
pub fn ancestry(loader: LoaderRef) -> impl Iterator<Item = LoaderRef> {
    std::iter::successors(Some(loader), |loader| (!loader.is_boot()).then(|| Loader::of(loader.parent())))
}

/// Every loader that has defined or initiated a class and is not yet unloaded, oldest first.
pub fn loaders() -> Vec<LoaderRef> {
    let all = globals().holders().filter_map(|holder| holder.loader.get());
    let mut loaders: Vec<LoaderRef> = all.filter(|loader| loader.kind != LoaderKind::Reflection).collect();
    loaders.reverse();
    loaders
}

pub fn is_closed(loader: LoaderRef) -> bool {
    let closed = || peek::value(peek::object(loader.object()?, "ucp")?, "closed");
    closed().is_some_and(|closed| closed.int() != 0)
}

impl SearchPath {
    /// Opens every jar, so it is worth keeping.
    pub fn of(loader: LoaderRef) -> SearchPath {
        let mut path = SearchPath::default();
        let mut modules: Vec<_> = loader.packages().map(|it| it.module()).filter(|it| it.is_named()).collect();
        modules.sort_by_key(|module| module.name.get());
        modules.dedup();
        for module in modules.iter().filter(|module| module.location.get().starts_with(b"file:")) {
            let location = Location::from_url(&mutf8::to_string(module.location.get()));
            path.add(location, Role::Module(mutf8::to_string(&module.name)));
        }
        let Some(object) = loader.object() else {
            for (position, entry) in (1..).zip(settings().boot_class_path_append.entries()) {
                path.add(Location::file(entry), Role::BootClassPath(position));
            }
            return path;
        };
        let urls = peek::object(object, "ucp.path").map(peek::elements).unwrap_or_default();
        let role = if loader.kind == LoaderKind::Application { Role::ClassPath } else { Role::Url };
        for (position, url) in (1..).zip(urls.into_iter().filter_map(peek::url)) {
            path.add_url(&url, role(position));
        }
        if !Class::of(object).loader.is_boot() {
            path.add_what_is_held(object);
            let defined = loader.holder.classes().filter(|class| !class.is_array());
            let mut sources: Vec<Location> = defined.filter_map(source_of).collect();
            sources.reverse();
            sources.into_iter().for_each(|source| path.add(source, Role::Source));
        }
        path
    }

    /// A `URLClassLoader` tells a folder from a jar by the final slash alone.
    fn add_url(&mut self, url: &str, role: Role) {
        let location = Location::from_url(url);
        let fault = match &location {
            Location::File(path) if path.is_dir() && !url.ends_with('/') => {
                "it is a folder, but its URL has no final /"
            }
            Location::File(path) if path.is_file() && url.starts_with("file:") && url.ends_with('/') => {
                "it is a file, but its URL has a final /"
            }
            _ => return self.add(location, role),
        };
        self.entries.push(Entry { location, role, contents: Contents::Unreadable(fault.to_owned()) });
    }

    fn add(&mut self, location: Location, role: Role) {
        if self.entry_at(&location).is_some() {
            return;
        }
        let contents = location.open();
        let follows_manifest = matches!(role, Role::ClassPath(_) | Role::Url(_) | Role::NamedBy(_));
        let manifest = contents.manifest().filter(|_| follows_manifest);
        self.entries.push(Entry { location: location.clone(), role, contents });
        let (Location::File(jar), Some(manifest)) = (&location, manifest) else { return };
        let folder = jar.parent().unwrap_or(jar).to_string_lossy().replace('%', "%25");
        for name in manifest.get("Class-Path").unwrap_or_default().split_ascii_whitespace() {
            let url = match name {
                _ if name.starts_with("file:") => name.to_owned(),
                _ if name.starts_with('/') => format!("file:{name}"),
                "." | ".." => format!("file:{folder}/{name}/"),
                _ => format!("file:{folder}/{name}"),
            };
            self.add_url(&url, Role::NamedBy(location.clone()));
        }
    }

    fn add_what_is_held(&mut self, loader: Object) {
        for field in peek::fields(loader).filter(|field| !field.class.loader.is_boot()) {
            let Some(held) = Value::of_field(loader, &field).object() else { continue };
            for location in [held].into_iter().chain(peek::elements(held)).filter_map(location_in) {
                self.add(location, Role::Field(mutf8::to_string(field.name())));
            }
        }
    }

    pub fn entry_at(&self, location: &Location) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.location == *location)
    }

    /// Each entry that has the class of this internal name, with its bytes. All but the first are hidden.
    pub fn copies(&self, name: &str) -> impl Iterator<Item = (&Entry, Vec<u8>)> {
        self.entries.iter().filter_map(move |entry| Some((entry, entry.contents.class(name)?)))
    }
}

/// As [`Location::of`], unless the loader named the class file itself, which is no place to search.
fn source_of(class: ClassRef) -> Option<Location> {
    Location::of(class)
        .filter(|it| !matches!(it, Location::File(path) if path.extension().is_some_and(|it| it == "class")))
}

/// The place that a `URL`, `File`, `Path` or `JarFile` stands for.
fn location_in(object: Object) -> Option<Location> {
    let file = match Class::of(object).name() {
        b"java/net/URL" => return Some(Location::from_url(&peek::url(object)?)),
        b"java/io/File" => peek::string(object, "path")?,
        b"java/util/jar/JarFile" | b"java/util/zip/ZipFile" => {
            peek::string(object, "name").or_else(|| peek::string(object, "filePath"))?
        }
        b"sun/nio/fs/UnixPath" => String::from_utf8(heap::Array::cast(peek::object(object, "path")?)?.to_vec()).ok()?,
        _ => return None,
    };
    Some(Location::file(Path::new(&file)))
}
