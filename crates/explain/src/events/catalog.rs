//! Gives classes, loaders, sources and delegation paths their places in the log.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::describe;
use hashbrown::{HashMap, HashSet};
use heap::{Ptr, Weak};
use method_area::{ClassRef, Holder, Loader, LoaderRef, ModuleRef, globals, injected};
use thread::Thread;

use super::{ClassRecord, Fate, Id, LoaderRecord, Log, Time, push};
use crate::location::Location;

const REMEMBERED_DOMAINS: usize = 128;
const LONGEST_PATH: usize = 64;

#[derive(Default)]
pub struct Catalog {
    loaders: HashMap<LoaderRef, Id>,
    sources: HashMap<Location, Id>,
    paths: HashMap<(Option<Id>, LoaderRef), Option<Id>>,
    /// Reading a class's source is slow, and its JDK module or its protection domain decides it.
    modules: HashMap<ModuleRef, Option<Id>>,
    domains: VecDeque<(Weak, Option<Id>)>,
}

impl Catalog {
    /// It counts as preloaded until its definition is recorded. `name` is its name, if the log has that already.
    pub fn class(&mut self, log: &mut Log, class: ClassRef, name: Option<Id>) -> Id {
        id_of(class).unwrap_or_else(|| {
            let id = self.add_class(log, class, name);
            class.log_number.store(id + 1, Relaxed);
            id
        })
    }

    fn add_class(&mut self, log: &mut Log, class: ClassRef, name: Option<Id>) -> Id {
        let record = ClassRecord {
            name: name.unwrap_or_else(|| match class.is_hidden {
                true => log.texts.add(&class.to_string()),
                false => log.texts.add_dotted(class.name()),
            }),
            loader: self.loader(log, class.loader),
            source: self.source_of(log, class),
            file_size: class.bytes.len() as u32,
            is_preloaded: true,
            fate: Fate::Alive(class),
        };
        push(&mut log.classes, record)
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

    /// Adds the sources that the boot loader noted after defining a class, and perhaps the classes that no step named.
    pub fn complete(&mut self, log: &mut Log, thread: &Thread, adds_classes: bool) {
        // Only the built-in loaders have classes in a start-up image.
        let classes =
            globals().holders().filter(|it| !it.unloadable || it.loader.get().is_none()).flat_map(|it| it.classes());
        for class in classes.filter(|it| !it.is_array() && !it.is_primitive()) {
            let _scope = thread.scope();
            let id = id_of(class).or_else(|| adds_classes.then(|| self.add_class(log, class, None)));
            log.unlisted += u32::from(id.is_none());
            if let Some(id) = id.filter(|_| class.loader.is_boot() && !class.is_trusted && !class.is_hidden) {
                log.classes[id as usize].source = Location::of(class).map(|it| add_source(&mut self.sources, log, it));
            }
        }
    }

    /// `path` and then `loader`, unless it is on the path already.
    pub fn extend(&mut self, log: &mut Log, path: Option<Id>, loader: LoaderRef) -> Option<Id> {
        self.paths.get(&(path, loader)).copied().unwrap_or_else(|| {
            let id = self.loader(log, loader);
            let stays = log.path(path).enumerate().any(|(index, it)| it == id || index == LONGEST_PATH);
            *self.paths.entry((path, loader)).or_insert(if stays {
                path
            } else {
                Some(push(&mut log.paths, (path, id)))
            })
        })
    }

    pub fn unload(&mut self, log: &mut Log, dead: &HashSet<Ptr<Holder>>, now: Time) {
        for id in dead.iter().flat_map(|holder| holder.classes()).filter_map(id_of) {
            log.classes[id as usize].fate = Fate::Unloaded(now);
        }
        for id in dead.iter().filter_map(|holder| self.loaders.remove(&holder.loader.get()?)) {
            log.loaders[id as usize].fate = Fate::Unloaded(now);
        }
        self.paths.clear();
    }
}

fn id_of(class: ClassRef) -> Option<Id> {
    class.log_number.load(Relaxed).checked_sub(1)
}

fn add_source(sources: &mut HashMap<Location, Id>, log: &mut Log, location: Location) -> Id {
    *sources.entry(location).or_insert_with_key(|location| push(&mut log.sources, location.clone()))
}
