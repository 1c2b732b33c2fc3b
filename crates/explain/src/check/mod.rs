//! `--check-class-path`: loads, verifies and resolves as a run would, but initialises nothing and runs nothing.

mod everything;
mod findings;
mod listing;
mod reach;
mod references;

use std::io::{IsTerminal, Write, stderr};

use class_loader::{Missing, call_static, link, load, select_virtual};
use hashbrown::{HashMap, HashSet};
use method_area::{ClassRef, Loader, MethodRef, State};
use parser::mutf8;
use thread::{Thread, Throws};

use self::findings::{Fault, Findings, Kind, Referrer};
use self::listing::{Listing, Provider, SERVICES};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Format {
    Text,
    Json,
}

/// The findings as they are to be printed, and whether something would break.
/// With the binary name of a `main` class, only what that can reach is checked.
pub fn check_class_path(thread: &Thread, main: Option<&str>, format: Format) -> Throws<(String, bool)> {
    let loader =
        call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    let path = Listing::of(Loader::of(loader.object()));
    let mut checker = Checker::new(thread, &path);
    match main {
        Some(main) => reach::check_from(&mut checker, main),
        None => everything::check(&mut checker),
    }
    let Checker { mut findings, checked, .. } = checker;
    path.find_unusable_entries(&mut findings);
    path.find_duplicates(checked.iter().copied(), &mut findings);
    let text = match format {
        Format::Text => findings.to_text(&path.entries, checked.len(), main),
        Format::Json => findings.to_json(&path.entries, checked.len(), main),
    };
    Ok((text, findings.would_break()))
}

struct Checker<'a> {
    thread: &'a Thread,
    path: &'a Listing,
    unloadable: HashMap<Vec<u8>, Fault>,
    unlinkable: HashSet<ClassRef>,
    checked: HashSet<&'a str>,
    findings: Findings,
}

impl<'a> Checker<'a> {
    fn new(thread: &'a Thread, path: &'a Listing) -> Self {
        let (unloadable, unlinkable, checked, findings) = Default::default();
        Checker { thread, path, unloadable, unlinkable, checked, findings }
    }

    /// Asks the loader only once for a class that it fails to give.
    fn load(&mut self, name: &[u8]) -> Result<ClassRef, Fault> {
        if let Some(fault) = self.unloadable.get(name) {
            return Err(fault.clone());
        }
        load(self.thread, self.path.loader, name, Missing::NoClassDef).map_err(|exception| {
            let fault = Fault::of(&exception, name);
            self.unloadable.insert(name.to_vec(), fault.clone());
            fault
        })
    }

    /// Reports a class that is on the class path and does not load. A file in the wrong folder harms only its users.
    fn report_unloadable(&mut self, name: &[u8], fault: Fault, context: &Referrer) {
        if !fault.is_absence_of(name) {
            let how = if fault.kind == Kind::MissingClass { "as a supertype" } else { "when it is loaded" };
            self.findings.add(self.path.entry_of(name), fault, context.in_class(name, how));
        }
    }

    /// Supertypes first, so that each failure is reported for the class that has it.
    fn link(&mut self, class: ClassRef, context: &Referrer) -> bool {
        if class.state() > State::Loaded || self.unlinkable.contains(&class) {
            return class.state() > State::Loaded;
        }
        let mut direct = class.superclass.iter().chain(&*class.interfaces);
        let outcome = direct.all(|&supertype| self.link(supertype, context)).then(|| link(self.thread, class));
        if let Some(Err(exception)) = &outcome {
            let referrer = context.in_class(class.name(), "when it is verified");
            self.findings.add(self.path.entry_of(class.name()), Fault::of(exception, class.name()), referrer);
        }
        let is_linked = matches!(outcome, Some(Ok(())));
        self.unlinkable.extend((!is_linked).then_some(class));
        is_linked
    }

    /// Reports that a call of `method` on an instance of `class` would have nothing to run.
    fn report_unselectable(&mut self, class: ClassRef, method: MethodRef, is_called: bool, context: &Referrer) {
        let Err(exception) = select_virtual(class, method) else { return };
        let mut fault = Fault::of(&exception, class.name());
        if fault.kind == Kind::Unimplemented || !is_called {
            (fault.kind, fault.subject) =
                (if is_called { Kind::Unimplemented } else { Kind::Uncalled }, class.to_string());
        }
        let referrer = Referrer { place: method.to_string(), ..context.clone() };
        self.findings.add(self.path.entry_of(class.name()), fault, referrer);
    }

    fn load_provider(&mut self, provider: &Provider, context: &Referrer) -> Option<ClassRef> {
        let name = to_mutf8(&provider.name);
        match self.load(&name) {
            Ok(class) => return Some(class),
            Err(fault) if fault.is_absence_of(&name) => {
                let file = format!("{SERVICES}{}", provider.service.replace('/', "."));
                self.findings.add(Some(provider.entry), fault, Referrer { place: file, ..context.clone() });
            }
            Err(fault) => self.report_unloadable(&name, fault, context),
        }
        None
    }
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
        _ = stderr().write_all(format!("\r\x1b[K{text}").as_bytes());
    }
}
