//! The jars and folders of the loaders that are still alive: which were used, and which have hidden copies.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hashbrown::HashMap;
use method_area::Package;

use super::{ClassRecord, Id, Log};
use crate::location::{Contents, Location};
use crate::search_path::{Entry, SearchPath};

pub struct Place {
    pub loader: Id,
    pub entry: Entry,
    /// How many classes it has, if it is a jar with any.
    pub classes: Option<u32>,
    /// How many classes any loader defined from it.
    pub used: u32,
}

/// A class file of the same name as a loaded class, in another place that its loader or a relative searches.
pub struct HiddenCopy {
    pub class: Id,
    pub place: Id,
    pub differs: bool,
}

#[derive(Default)]
pub struct Survey {
    pub places: Vec<Place>,
    pub hidden: Vec<HiddenCopy>,
}

impl Survey {
    /// Looks for hidden copies of the classes whose names are wanted.
    pub fn of(log: &Log, is_wanted: impl Fn(&str) -> bool) -> Survey {
        let mut uses = vec![0; log.sources.len()];
        log.classes.iter().filter_map(|class| class.source).for_each(|source| uses[source as usize] += 1);
        let sources: HashMap<&Location, Id> = log.sources.iter().zip(0..).collect();
        let loaded = Loaded::of(log, is_wanted);

        let mut survey = Survey::default();
        for (loader, alive) in (0..).zip(&log.loaders).filter_map(|(id, it)| Some((id, it.fate.alive()?))) {
            let is_relative =
                |other| log.ancestry(other).any(|it| it == loader) || log.ancestry(loader).any(|it| it == other);
            for entry in SearchPath::of(alive).entries {
                let (source, place) = (sources.get(&entry.location).copied(), survey.places.len() as Id);
                let mut compare = |name: &str| {
                    let records = || loaded.named(name).map(|id| (id, &log.classes[id as usize]));
                    if source.is_some() && records().any(|(_, it)| it.source == source) {
                        return;
                    }
                    for (class, record) in records().filter(|(_, it)| is_relative(it.loader)) {
                        let differs = record.fate.alive().and_then(|used| differs(&entry.contents, name, &used.bytes));
                        // A loader that does not say where its class is from may have read this very file.
                        if differs.is_some_and(|differs| differs || record.source.is_some()) {
                            survey.hidden.push(HiddenCopy { class, place, differs: differs == Some(true) });
                        }
                    }
                };
                let mut classes = None;
                match &entry.contents {
                    // A folder can be a whole home directory, so it is asked rather than listed.
                    Contents::Folder(folder) => loaded.in_packages_of(folder).for_each(compare),
                    contents => for_each_class(contents, |name| {
                        *classes.get_or_insert(0) += 1;
                        compare(name);
                    }),
                }
                survey.places.push(Place { loader, entry, classes, used: source.map_or(0, |it| uses[it as usize]) });
            }
        }
        survey
    }
}

/// The loaded classes by internal name.
struct Loaded {
    /// The last class of each name, and for each class the one of that name before it.
    last: HashMap<&'static [u8], Id>,
    earlier: Vec<Option<Id>>,
}

impl Loaded {
    fn of(log: &Log, is_wanted: impl Fn(&str) -> bool) -> Loaded {
        let mut last = HashMap::with_capacity(log.classes.len());
        let add = |(id, record): (Id, &ClassRecord)| {
            // Only the JDK can define these, so a copy is no conflict.
            let is_wanted = |name: &str| !name.starts_with("java.") && is_wanted(name);
            last.insert(record.fate.alive().filter(|_| is_wanted(&log.texts[record.name]))?.name(), id)
        };
        let earlier = (0..).zip(&log.classes).map(add).collect();
        Loaded { last, earlier }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = Id> {
        std::iter::successors(self.last.get(name.as_bytes()).copied(), |&id| self.earlier[id as usize])
    }

    /// The names whose package has a directory in `folder`.
    fn in_packages_of(&self, folder: &Path) -> impl Iterator<Item = &'static str> {
        let mut exists = HashMap::new();
        let has_package = move |name: &&'static [u8]| {
            *exists.entry(Package::name_of(name)).or_insert_with_key(|it| folder.join(OsStr::from_bytes(it)).is_dir())
        };
        self.last.keys().copied().filter(has_package).filter_map(|name| str::from_utf8(name).ok())
    }
}

fn differs(contents: &Contents, name: &str, used: &[u8]) -> Option<bool> {
    match contents {
        Contents::Jar { jar, prefixes } if prefixes == &[""] && jar.lists(&format!("{name}.class"), used) => {
            Some(false)
        }
        _ => Some(contents.class(name)? != used),
    }
}

/// Visits the internal name of each class file in a jar or folder.
pub fn for_each_class(contents: &Contents, mut visit: impl FnMut(&str)) {
    // No class that Java source can name has a hyphen, while META-INF, BOOT-INF and module-info all do.
    let mut visit_file = |file: &str| {
        file.strip_suffix(".class").filter(|it| memchr::memchr2(b'-', b'.', it.as_bytes()).is_none()).map(&mut visit)
    };
    match contents {
        // The usual jar needs neither sorting nor copies of its names.
        Contents::Jar { jar, prefixes } if prefixes == &[""] => {
            jar.names().filter_map(|name| str::from_utf8(name).ok()).for_each(|file| _ = visit_file(file));
        }
        _ => contents.files().iter().for_each(|file| _ = visit_file(file)),
    }
}
