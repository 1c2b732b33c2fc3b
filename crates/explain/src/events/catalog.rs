//! Gives classes, loaders, sources and delegation paths their places in the log.

use std::collections::VecDeque;

use class_loader::describe;
use hashbrown::{HashMap, HashSet};
use heap::{Ptr, Weak};
use method_area::{ClassRef, Holder, Loader, LoaderRef, ModuleRef, globals, injected};
use parser::mutf8;
use thread::Thread;

use super::{ClassRecord, Fate, Id, LoaderRecord, Log, Time, push};
use crate::location::Location;

const REMEMBERED_DOMAINS: usize = 128;
const LONGEST_PATH: usize = 64;

#[derive(Default)]
pub struct Catalog {
    classes: HashMap<ClassRef, Id>,
    loaders: HashMap<LoaderRef, Id>,
    sources: HashMap<Location, Id>,
    paths: HashMap<(Option<Id>, Id), Id>,
    /// Reading a class's source is slow, and its JDK module or its protection domain decides it.
    modules: HashMap<ModuleRef, Option<Id>>,
    domains: VecDeque<(Weak, Option<Id>)>,
}

impl Catalog {
    /// It counts as preloaded until its definition is recorded. `name` is its name, if the log has that already.
    pub fn class(&mut self, log: &mut Log, class: ClassRef, name: Option<Id>) -> Id {
        if let Some(&known) = self.classes.get(&class) {
            return known;
        }
        let record = ClassRecord {
            name: name.unwrap_or_else(|| log.texts.add(&mutf8::to_string(&class.binary_name()))),
            loader: self.loader(log, class.loader),
            source: self.source_of(log, class),
            file_size: class.bytes.len() as u32,
            is_preloaded: true,
            fate: Fate::Alive(class),
        };
        *self.classes.entry(class).or_insert(push(&mut log.classes, record))
    }

    pub fn loader(&mut self, log: &mut Log, loader: LoaderRef) -> Id {
        if let Some(&known) = self.loaders.get(&loader) {
            return known;
        }
        let parent = (!loader.is_boot()).then(|| self.loader(log, Loader::of(loader.parent())));
        let record = LoaderRecord { name: describe::loader(loader), parent, fate: Fate::Alive(loader) };
        *self.loaders.entry(loader).or_insert(push(&mut log.loaders, record))
    }

    fn source_of(&mut self, log: &mut Log, class: ClassRef) -> Option<Id> {
        let Catalog { sources, modules, domains, .. } = self;
        let mut read = || Some(add_source(sources, log, Location::of(class)?));
        if class.is_trusted {
            return *modules.entry(class.module()).or_insert_with(read);
        }
        // A hidden class has the domain of the class that made it, and the boot loader's have none.
        if class.is_hidden || class.loader.is_boot() {
            return None;
        }
        let domain = injected::MIRROR_PROTECTION_DOMAIN.get(class.mirror())?;
        domains.iter().find(|(known, _)| known.root().get() == domain.raw()).map(|it| it.1).unwrap_or_else(|| {
            domains.truncate(REMEMBERED_DOMAINS - 1);
            domains.push_front((Weak::new(domain), read()));
            domains[0].1
        })
    }

    /// Adds the classes that no step has named, and the sources that the boot loader noted after defining a class.
    pub fn complete(&mut self, log: &mut Log, thread: &Thread) {
        for class in globals().holders().flat_map(|it| it.classes()).filter(|it| !it.is_array() && !it.is_primitive()) {
            let _scope = thread.scope();
            let id = self.class(log, class, None) as usize;
            if class.loader.is_boot() && !class.is_trusted && !class.is_hidden {
                log.classes[id].source = Location::of(class).map(|it| add_source(&mut self.sources, log, it));
            }
        }
    }

    /// `path` and then `loader`, unless it is on the path already.
    pub fn extend(&mut self, log: &mut Log, path: Option<Id>, loader: LoaderRef) -> Option<Id> {
        let loader = self.loader(log, loader);
        if log.path(path).enumerate().any(|(index, it)| it == loader || index == LONGEST_PATH) {
            return path;
        }
        Some(*self.paths.entry((path, loader)).or_insert_with(|| push(&mut log.paths, (path, loader))))
    }

    pub fn unload(&mut self, log: &mut Log, dead: &HashSet<Ptr<Holder>>, now: Time) {
        for id in dead.iter().flat_map(|holder| holder.classes()).filter_map(|class| self.classes.remove(&class)) {
            log.classes[id as usize].fate = Fate::Unloaded(now);
        }
        for id in dead.iter().filter_map(|holder| self.loaders.remove(&holder.loader.get()?)) {
            log.loaders[id as usize].fate = Fate::Unloaded(now);
        }
    }
}

fn add_source(sources: &mut HashMap<Location, Id>, log: &mut Log, location: Location) -> Id {
    *sources.entry(location).or_insert_with_key(|location| push(&mut log.sources, location.clone()))
}
