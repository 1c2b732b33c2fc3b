//! The jars and folders of the loaders that are still alive: which were used, and which have hidden copies.

use hashbrown::HashMap;

use super::{Id, Log};
use crate::location::{Contents, Location};
use crate::search_path::{Entry, SearchPath};

pub struct Place {
    pub loader: Id,
    pub entry: Entry,
    /// How many classes it has, and how many any loader defined from it.
    pub classes: u32,
    pub used: u32,
}

/// A class file of the same name as a loaded class, in another place that its loader or a relative searches.
pub struct HiddenCopy {
    pub class: Id,
    pub place: Id,
    /// Unknown if the bytes are no longer to be had.
    pub differs: Option<bool>,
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
        let mut by_name: HashMap<&[u8], Vec<Id>> = HashMap::with_capacity(log.classes.len());
        for (id, record) in (0..).zip(&log.classes).filter(|(_, it)| is_wanted(&log.texts[it.name])) {
            record.fate.alive().inspect(|class| by_name.entry(class.name()).or_default().push(id));
        }

        let mut survey = Survey::default();
        for (loader, alive) in (0..).zip(&log.loaders).filter_map(|(id, it)| Some((id, it.fate.alive()?))) {
            let is_relative =
                |other| log.ancestry(other).any(|it| it == loader) || log.ancestry(loader).any(|it| it == other);
            for entry in SearchPath::of(alive).entries {
                let (source, place, mut classes) =
                    (sources.get(&entry.location).copied(), survey.places.len() as Id, 0);
                for_each_class(&entry.contents, |name| {
                    classes += 1;
                    let namesakes = by_name.get(name.as_bytes()).map_or(&[][..], Vec::as_slice);
                    let records = namesakes.iter().map(|&id| (id, &log.classes[id as usize]));
                    if source.is_some() && records.clone().any(|(_, it)| it.source == source) {
                        return;
                    }
                    for (class, record) in records.filter(|(_, it)| is_relative(it.loader)) {
                        let differs = record.fate.alive().and_then(|used| differs(&entry.contents, name, &used.bytes));
                        // A loader that does not say where its class is from may have read this very file.
                        if record.source.is_some() || differs == Some(true) {
                            survey.hidden.push(HiddenCopy { class, place, differs });
                        }
                    }
                });
                survey.places.push(Place { loader, entry, classes, used: source.map_or(0, |it| uses[it as usize]) });
            }
        }
        survey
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
    let mut visit_file = |file: &str| file.strip_suffix(".class").filter(|it| !it.contains(['-', '.'])).map(&mut visit);
    match contents {
        // The usual jar needs neither sorting nor copies of its names.
        Contents::Jar { jar, prefixes } if prefixes == &[""] => {
            jar.names().filter_map(|name| str::from_utf8(name).ok()).for_each(|file| _ = visit_file(file));
        }
        _ => contents.files().iter().for_each(|file| _ = visit_file(file)),
    }
}
