//! The loaders' places, opened once for each error, and the rows that say where something is.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use method_area::{ClassRef, LoaderKind, LoaderRef, globals};
use natives::stack::describe;
use parser::mutf8;
use thread::Activation;

use super::evidence::{Attempt, Stack, loader_with};
use super::explanation::{Explanation, clauses};
use crate::location::Location;
use crate::search_path::{Entry, Role, SearchPath, ancestry};
use crate::text;

#[derive(Default)]
pub struct Survey(RefCell<HashMap<LoaderRef, Rc<SearchPath>>>);

/// An entry of a loader's search path.
#[derive(Clone)]
pub struct Place {
    pub loader: LoaderRef,
    path: Rc<SearchPath>,
    index: usize,
}

impl std::ops::Deref for Place {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.path.entries[self.index]
    }
}

impl Place {
    /// `class path entry 2`, or `URL 1 of loader 'plugin' @1b6d3586`.
    pub fn position(&self) -> String {
        match (&self.role, self.loader.kind) {
            (Role::Source | Role::Field(_), _) => text::loader(self.loader),
            (role, LoaderKind::Application | LoaderKind::Boot) => role.to_string(),
            (role @ Role::Url(_), _) => format!("{role} of {}", text::loader(self.loader)),
            (role, _) => format!("{role}, {}", text::loader(self.loader)),
        }
    }
}

/// `the class path`, or the loader's name.
pub fn path_name(loader: LoaderRef) -> String {
    if loader.kind == LoaderKind::Application { "the class path".to_owned() } else { text::loader(loader) }
}

pub fn internal_name(class: ClassRef) -> String {
    mutf8::to_string(class.name())
}

/// Every loader's class with this binary name, oldest loader first.
pub fn classes_named(name: &str) -> Vec<ClassRef> {
    let is_named = |class: &ClassRef| class.name().len() == name.len() && class.binary_name() == name.as_bytes();
    let mut classes: Vec<ClassRef> = globals().holders().flat_map(|it| it.classes()).filter(is_named).collect();
    classes.sort_by_key(|class| class.loader.identity);
    classes
}

pub fn file_name(location: Option<&Location>) -> String {
    location.map_or_else(|| "(its loader named no file)".to_owned(), Location::to_string)
}

pub fn file_of(class: ClassRef) -> String {
    file_name(Location::of(class).as_ref())
}

impl Survey {
    pub fn places(&self, loader: LoaderRef) -> Vec<Place> {
        let path = self.0.borrow_mut().entry(loader).or_insert_with(|| Rc::new(SearchPath::of(loader))).clone();
        (0..path.entries.len()).map(|index| Place { loader, path: path.clone(), index }).collect()
    }

    /// The places of these loaders and their parents, each once, parents first.
    pub fn places_above(&self, loaders: &[LoaderRef]) -> Vec<Place> {
        let mut all: Vec<LoaderRef> = Vec::new();
        for &loader in loaders {
            let new: Vec<LoaderRef> = ancestry(loader).filter(|it| !all.contains(it)).collect();
            all.extend(new.into_iter().rev());
        }
        all.into_iter().flat_map(|loader| self.places(loader)).collect()
    }

    /// Where `location` is among a loader's places, or else just the loader.
    pub fn position(&self, loader: LoaderRef, location: Option<&Location>) -> String {
        match self.places(loader).iter().find(|place| Some(&place.location) == location) {
            Some(place) => place.position(),
            None if matches!(location, Some(Location::Jdk(_))) => {
                format!("JDK {}", class_loader::settings().jdk_feature)
            }
            None => text::loader(loader),
        }
    }

    /// A row with the file that `class` came from.
    pub fn class_row(&self, out: &mut Explanation, label: &str, class: ClassRef, remark: &str) {
        let position = self.position(class.loader, Location::of(class).as_ref());
        out.row(label, file_of(class), clauses(&[&position, remark]));
    }

    pub fn attempt_row(&self, out: &mut Explanation, label: &str, attempt: &Attempt, remark: &str) {
        let position = loader_with(attempt.loader).map(|loader| self.position(loader, attempt.location.as_ref()));
        out.row(label, file_name(attempt.location.as_ref()), clauses(&[&position.unwrap_or_default(), remark]));
    }
}

/// A row with a line of code and the file that it is in.
pub fn frame_row(out: &mut Explanation, label: &str, frame: Activation, remark: &str) {
    let class = frame.method.class;
    let file = Location::of(class).filter(|_| !class.is_trusted).map(|file| format!("in {file}"));
    out.row(label, describe(frame), clauses(&[&file.unwrap_or_default(), remark]));
}

/// A row with the code of the program that was running, and the method that it had called.
pub fn caller_row(out: &mut Explanation, label: &str, stack: &Stack) {
    if let Some((caller, callee)) = stack.caller() {
        // The VM itself calls a loader, for an instruction that names a class.
        let named = |callee: &Activation| called_name(caller).is_some_and(|name| name == callee.method.name());
        let through = callee.filter(named).map(|callee| {
            let class = callee.method.class.to_string();
            format!("through {}.{}", simple(&class), mutf8::to_string(callee.method.name()))
        });
        frame_row(out, label, caller, &through.unwrap_or_default());
    } else if stack.is_in_launcher() {
        out.row(label, "the launcher", "");
    } else if let Some(outermost) = stack.frames().last() {
        frame_row(out, label, outermost, "");
    }
}

fn called_name(frame: Activation) -> Option<&'static [u8]> {
    let parser::bytecode::Instruction::Invoke(_, index) = super::evidence::instruction_of(frame)? else { return None };
    Some(frame.method.class.pool().member_ref(index).name)
}

/// A name without its package.
pub fn simple(name: &str) -> &str {
    name.rsplit(['.', '/']).next().unwrap_or_default()
}

pub fn package(name: &str) -> &str {
    name.rsplit_once(['.', '/']).map_or("", |(package, _)| package)
}

pub fn dotted(name: &str) -> String {
    name.replace('/', ".")
}
