//! `--check-class-path`: loads, verifies and resolves as a run would, but initialises nothing and runs nothing.

mod findings;
mod reach;
mod references;

use std::io::{IsTerminal, Write, stderr};

use class_loader::{Missing, call_static, link, load, select_virtual};
use hashbrown::{HashMap, HashSet};
use method_area::{ClassRef, Loader, LoaderRef, MethodRef};
use parser::mutf8;
use thread::{Thread, Throws};

use self::findings::{Fault, Findings, Kind, Referrer};
use crate::events::places::for_each_class;
use crate::location::Contents;
use crate::search_path::{Entry, SearchPath};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Format {
    Text,
    Json,
}

/// The findings as they are to be printed, and whether something would break.
/// With the binary name of a `main` class, only what that can reach is checked.
pub fn check_class_path(thread: &Thread, main: Option<&str>, format: Format) -> Throws<(String, bool)> {
    let descriptor = "()Ljava/lang/ClassLoader;";
    let loader =
        Loader::of(call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", descriptor, &[])?.object());
    let entries = SearchPath::of(loader).entries;
    let mut checker = Checker::new(thread, loader, &entries);
    match main {
        Some(main) => reach::check_from(&mut checker, main),
        None => checker.check_all(),
    }
    checker.check_entries();
    let Checker { findings, checked, .. } = checker;
    let text = match format {
        Format::Text => findings.to_text(&entries, checked.len(), main),
        Format::Json => findings.to_json(&entries, checked.len(), main),
    };
    Ok((text, findings.would_break()))
}

struct Checker<'a> {
    thread: &'a Thread,
    loader: LoaderRef,
    entries: &'a [Entry],
    /// For each internal name, the indices of the entries that have such a class.
    copies: HashMap<String, Vec<usize>>,
    unloadable: HashMap<Vec<u8>, Fault>,
    unlinkable: HashSet<ClassRef>,
    checked: HashSet<String>,
    findings: Findings,
}

impl<'a> Checker<'a> {
    fn new(thread: &'a Thread, loader: LoaderRef, entries: &'a [Entry]) -> Self {
        let mut copies: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for_each_class(&entry.contents, |name| copies.entry_ref(name).or_default().push(index));
        }
        let (unloadable, unlinkable, checked, findings) = Default::default();
        Checker { thread, loader, entries, copies, unloadable, unlinkable, checked, findings }
    }

    /// The entry from which the class of this name is loaded.
    fn entry_of(&self, name: &[u8]) -> Option<usize> {
        Some(self.copies.get(&mutf8::to_string(name))?[0])
    }

    /// Asks the loader only once for a class that it fails to give.
    fn load(&mut self, name: &[u8]) -> Result<ClassRef, Fault> {
        if let Some(fault) = self.unloadable.get(name) {
            return Err(fault.clone());
        }
        load(self.thread, self.loader, name, Missing::NoClassDef).map_err(|exception| {
            let fault = Fault::of(&exception, name);
            self.unloadable.insert(name.to_vec(), fault.clone());
            fault
        })
    }

    fn check_all(&mut self) {
        let mut names: Vec<(usize, String)> =
            self.copies.iter().map(|(name, copies)| (copies[0], name.clone())).collect();
        names.sort_unstable();
        for (index, names) in names.chunk_by(|first, second| first.0 == second.0).map(|it| (it[0].0, it)) {
            progress(&format!("checking {} of {}", index + 1, self.entries.len()));
            names.iter().for_each(|(_, name)| self.check_class(name));
        }
        progress("");
        for provider in self.providers() {
            _ = self.load_provider(&provider, &Referrer::default());
        }
    }

    fn check_class(&mut self, name: &str) {
        let _scope = self.thread.scope();
        self.checked.insert(name.to_owned());
        let (name, context) = (to_mutf8(name), Referrer::default());
        let class = match self.load(&name) {
            Ok(class) if class.loader == self.loader && !class.is_trusted => class,
            Ok(_) => return,
            Err(fault) => return self.report_unloadable(&name, fault, &context),
        };
        self.link(class, &context);
        class.methods().for_each(|method| self.check_method(method, &context, &mut |_, _| {}));
        if !class.is_abstract() && !class.is_interface() {
            let inherited =
                supertypes(class).filter(|it| it.is_abstract() || it.is_interface()).flat_map(|it| it.methods());
            inherited.filter(|method| method.is_abstract()).for_each(|method| _ = self.select(class, method, &context));
        }
    }

    /// Reports a class that is on the class path and does not load. A file in the wrong folder harms only its users.
    fn report_unloadable(&mut self, name: &[u8], fault: Fault, context: &Referrer) {
        if !fault.is_absence_of(name) {
            let how = if fault.kind == Kind::MissingClass { "as a supertype" } else { "when it is loaded" };
            self.findings.add(self.entry_of(name), fault, context.in_class(name, how));
        }
    }

    /// Supertypes first, so that each failure is reported for the class that has it.
    fn link(&mut self, class: ClassRef, context: &Referrer) -> bool {
        if class.state() > method_area::State::Loaded || self.unlinkable.contains(&class) {
            return !self.unlinkable.contains(&class);
        }
        let mut direct = class.superclass.iter().chain(&*class.interfaces);
        let outcome = direct.all(|&supertype| self.link(supertype, context)).then(|| link(self.thread, class));
        if let Some(Err(exception)) = &outcome {
            let referrer = context.in_class(class.name(), "when it is verified");
            self.findings.add(self.entry_of(class.name()), Fault::of(exception, class.name()), referrer);
        }
        matches!(outcome, Some(Ok(()))) || !self.unlinkable.insert(class)
    }

    /// The method that a call of `resolved` runs on an instance of `class`.
    fn select(&mut self, class: ClassRef, resolved: MethodRef, context: &Referrer) -> Option<MethodRef> {
        let report = |exception| {
            let fault = Fault::of(&exception, class.name());
            let fault = if fault.kind == Kind::Unimplemented {
                Fault { subject: resolved.to_string(), ..fault }
            } else {
                fault
            };
            self.findings.add(self.entry_of(class.name()), fault, context.in_class(class.name(), "which inherits it"));
        };
        select_virtual(class, resolved).map_err(report).ok()
    }

    /// What the service files list.
    fn providers(&self) -> Vec<Provider> {
        let mut providers = Vec::new();
        for (entry, Entry { contents, .. }) in self.entries.iter().enumerate() {
            for file in contents.files().into_iter().filter(|file| file.starts_with(SERVICES)) {
                let text = String::from_utf8_lossy(&contents.read(&file).unwrap_or_default()).into_owned();
                let names = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
                // Some tools keep files of their own formats in that folder.
                let names =
                    names.filter(|it| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || "._$".contains(c)));
                let service = file[SERVICES.len()..].replace('.', "/");
                providers.extend(names.map(|name| Provider {
                    entry,
                    service: service.clone(),
                    name: name.replace('.', "/"),
                }));
            }
        }
        providers
    }

    fn load_provider(&mut self, provider: &Provider, context: &Referrer) -> Option<ClassRef> {
        let name = to_mutf8(&provider.name);
        let fault = match self.load(&name) {
            Ok(class) => return Some(class),
            Err(fault) => fault,
        };
        if fault.is_absence_of(&name) {
            let file = format!("{SERVICES}{}", provider.service.replace('/', "."));
            self.findings.add(Some(provider.entry), fault, Referrer { place: file, ..context.clone() });
        } else {
            self.report_unloadable(&name, fault, context);
        }
        None
    }

    /// Finds the entries that are of no use, and the checked classes that hide different ones.
    fn check_entries(&mut self) {
        for (index, entry) in self.entries.iter().enumerate() {
            let reason = match &entry.contents {
                Contents::Missing => "it does not exist",
                Contents::Unreadable(reason) => reason,
                _ => continue,
            };
            self.findings.add_plain(Some(index), Fault::new(Kind::UnusableEntry, reason.to_owned()));
        }
        for name in &self.checked {
            let Some(copies) = self.copies.get(name) else { continue };
            let in_jdk = jdk_module_of(name);
            let (used, hidden) = match &in_jdk {
                Some(module) => (Contents::Jdk(module.clone()).class(name), &copies[..]),
                None if copies.len() > 1 => (self.entries[copies[0]].contents.class(name), &copies[1..]),
                None => continue,
            };
            for &index in hidden.iter().filter(|&&index| self.entries[index].contents.class(name) != used) {
                let winner = in_jdk
                    .as_ref()
                    .map_or_else(|| self.entries[copies[0]].location.to_string(), |it| format!("the JDK's {it}"));
                let referrer = Referrer { place: name.replace('/', "."), ..Referrer::default() };
                self.findings.add(Some(index), Fault::new(Kind::Duplicate, winner), referrer);
            }
        }
    }

    /// Says so if a hidden copy of `class` declares the member that the copy in use lacks.
    fn look_in_hidden_copies(&self, class: ClassRef, name: &[u8], descriptor: &[u8]) -> Option<String> {
        let class_name = mutf8::to_string(class.name());
        let (&used, hidden) = self.copies.get(&class_name).filter(|_| !class.is_trusted)?.split_first()?;
        let has_it = |entry: &&Entry| {
            let bytes = entry.contents.class(&class_name).unwrap_or_default();
            parser::parse(&bytes).is_ok_and(|file| {
                let is_it = |it: &parser::Member| {
                    [it.name_index, it.descriptor_index].map(|at| file.pool().utf8(at)) == [name, descriptor]
                };
                file.fields.iter().chain(&file.methods).any(is_it)
            })
        };
        let used = format!("{class} is from {}", self.entries[used].location);
        Some(match hidden.iter().map(|&index| &self.entries[index]).find(has_it) {
            Some(entry) => format!("{used}; the hidden copy in {} has it", entry.location),
            None => used,
        })
    }
}

const SERVICES: &str = "META-INF/services/";

struct Provider {
    entry: usize,
    service: String,
    name: String,
}

/// A package of the JDK's hides all classes of that package on the class path.
fn jdk_module_of(name: &str) -> Option<String> {
    let package = method_area::Package::name_of(name.as_bytes());
    let modules = crate::search_path::loaders().into_iter().filter_map(|it| Some(it.find_package(package)?.module()));
    modules.filter(|it| it.location.get().starts_with(b"jrt:")).map(|it| mutf8::to_string(&it.name)).next()
}

fn to_mutf8(name: &str) -> Vec<u8> {
    mutf8::from_utf16(&name.encode_utf16().collect::<Vec<_>>())
}

/// `class` itself first.
fn supertypes(class: ClassRef) -> impl Iterator<Item = ClassRef> {
    class.ancestry().chain(class.all_interfaces.get().iter().copied())
}

fn progress(text: &str) {
    if stderr().is_terminal() {
        _ = write!(stderr(), "\r\x1b[K{text}");
    }
}
