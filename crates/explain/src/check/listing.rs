//! What the files of the class path say, before anything is loaded.

use hashbrown::HashMap;
use method_area::{ClassRef, LoaderRef, Package};
use parser::mutf8;

use super::findings::{Fault, Findings, Kind, Referrer};
use crate::events::places::for_each_class;
use crate::location::{Contents, Location};
use crate::search_path::{self, Entry, SearchPath};

pub const SERVICES: &str = "META-INF/services/";

pub struct Listing {
    pub loader: LoaderRef,
    pub entries: Vec<Entry>,
    /// For each internal name, the indices of the entries that have such a class.
    pub copies: HashMap<String, Vec<usize>>,
}

/// A line of a service file, with internal names.
pub struct Provider {
    pub entry: usize,
    pub service: String,
    pub name: String,
}

impl Listing {
    pub fn of(loader: LoaderRef) -> Listing {
        let entries = SearchPath::of(loader).entries;
        let mut copies: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for_each_class(&entry.contents, |name| copies.entry_ref(name).or_default().push(index));
        }
        Listing { loader, entries, copies }
    }

    /// The entry from which the class of this name is loaded.
    pub fn entry_of(&self, name: &[u8]) -> Option<usize> {
        Some(self.copies.get(&mutf8::to_string(name))?[0])
    }

    pub fn providers(&self) -> Vec<Provider> {
        // Some tools keep files of their own formats in that folder.
        let is_name = |it: &String| it.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
        let mut providers = Vec::new();
        for (entry, Entry { contents, .. }) in self.entries.iter().enumerate() {
            for file in contents.files().into_iter().filter(|file| file.starts_with(SERVICES)) {
                let service = file[SERVICES.len()..].replace('.', "/");
                for name in contents.providers(&file).into_iter().filter(is_name) {
                    providers.push(Provider { entry, service: service.clone(), name: name.replace('.', "/") });
                }
            }
        }
        providers
    }

    pub fn find_unusable_entries(&self, findings: &mut Findings) {
        for (index, entry) in self.entries.iter().enumerate() {
            let reason = match &entry.contents {
                Contents::Missing => "it does not exist",
                Contents::Unreadable(reason) => reason,
                _ => continue,
            };
            findings.add_plain(Some(index), Fault::new(Kind::UnusableEntry, reason.to_owned()));
        }
    }

    /// Finds the hidden copies of these classes that differ from the ones in use.
    pub fn find_duplicates<'a>(&self, names: impl Iterator<Item = &'a str>, findings: &mut Findings) {
        let loaders: Vec<LoaderRef> = search_path::ancestry(self.loader).collect();
        for name in names {
            let copies = &self.copies[name];
            // A package of the JDK's hides all classes of that package on the class path.
            let modules = loaders.iter().filter_map(|it| it.find_package(Package::name_of(name.as_bytes())));
            let in_jdk = modules.map(|package| package.module()).find(|it| it.location.get().starts_with(b"jrt:"));
            let (winner, used, hidden) = match (in_jdk.map(|it| Location::Jdk(mutf8::to_string(&it.name))), &copies[..])
            {
                (Some(module), _) => (module.to_string(), module.open().class(name), &copies[..]),
                (None, [first, hidden @ ..]) if !hidden.is_empty() => {
                    (self.entries[*first].location.to_string(), self.entries[*first].contents.class(name), hidden)
                }
                _ => continue,
            };
            for &index in hidden.iter().filter(|&&index| self.entries[index].contents.class(name) != used) {
                let referrer = Referrer { place: name.replace('/', "."), ..Referrer::default() };
                findings.add(Some(index), Fault::new(Kind::Duplicate, winner.clone()), referrer);
            }
        }
    }

    /// Says where `class` is from, and whether a hidden copy declares the member that it lacks.
    pub fn note_on_member(&self, class: ClassRef, name: &[u8], descriptor: &[u8]) -> Option<String> {
        let class_name = mutf8::to_string(class.name());
        let (&used, hidden) = self.copies.get(&class_name).filter(|_| !class.is_trusted)?.split_first()?;
        let has_it = |entry: &&Entry| {
            let bytes = entry.contents.class(&class_name).unwrap_or_default();
            parser::parse(&bytes).is_ok_and(|file| {
                let mut members = file.fields.iter().chain(&file.methods);
                members.any(|it| {
                    (file.pool().utf8(it.name_index), file.pool().utf8(it.descriptor_index)) == (name, descriptor)
                })
            })
        };
        let used = format!("{class} is from {}", self.entries[used].location);
        Some(match hidden.iter().map(|&index| &self.entries[index]).find(has_it) {
            Some(entry) => format!("{used}; the hidden copy in {} has it", entry.location),
            None => used,
        })
    }
}
