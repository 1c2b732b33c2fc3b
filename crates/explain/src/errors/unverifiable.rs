//! A class failed verification. That can depend on the classes around it, so it is tried again with hidden copies.

use std::iter::successors;

use class_loader::settings;
use method_area::{ClassRef, Method};
use parser::{CheckOptions, Constant, access, mutf8};
use thread::Activation;
use verifier::Hierarchy;

use super::evidence::Failure;
use super::explanation::Explanation;
use super::hidden::{advise_on_hidden, hidden_copies, hidden_rows};
use super::outline::{Outline, World};
use super::survey::{Place, Survey, caller_row, internal_name, package};
use crate::location::Location;

pub fn explain(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let class = failure.linked_class()?;
    let mut out = Explanation::new(failure.kind(), format_args!("the code of {class} is not type-safe"));
    survey.class_row(&mut out, "file", class, &format!("class-file version {}", class.major_version));
    if let Some(Activation { method, bci }) = fault_in(survey, class) {
        let line = method.bytecode().and_then(|code| code.line_number(bci)).map(|line| format!(", line {line}"));
        let shown = Method::describe("", method.name(), method.descriptor());
        out.row("method", shown, format_args!("at offset {bci}{}", line.unwrap_or_default()));
    }

    let places = survey.places_above(&[class.loader]);
    let shortfall = |place: &Place| verify(survey, class, Some(place)).is_err().then(|| "would fail too".to_owned());
    for suspect in suspects(class) {
        let hidden = hidden_copies(&places, suspect, shortfall);
        if hidden.iter().any(|copy| copy.shortfall.is_none()) {
            if suspect != class {
                survey.class_row(&mut out, "used", suspect, &format!("has {suspect}"));
            }
            hidden_rows(&mut out, &hidden, "would pass");
            advise_on_hidden(survey, &mut out, (suspect.loader, Location::of(suspect)), &hidden);
            break;
        }
    }
    caller_row(&mut out, "needed by", &failure.stack);
    if !out.has_help() {
        out.help(format_args!(
            "compile {class} against the classes that it runs with, or check any tool that rewrites it"
        ));
    }
    Some(out)
}

/// The class, and the loaded classes that it names.
fn suspects(class: ClassRef) -> Vec<ClassRef> {
    let pool = class.pool();
    let texts = (1..pool.len() as u16).filter_map(|index| match pool.get(index)? {
        Constant::Utf8(text) => Some(text),
        _ => None,
    });
    let in_descriptor = |part: &'static [u8]| Some(&part[part.iter().position(|&byte| byte == b'L')? + 1..]);
    let names = texts.flat_map(|text| text.split(|&byte| byte == b';').filter_map(in_descriptor).chain([text]));
    let mut all = vec![class];
    for other in names.filter_map(|name| class.loader.find(name)).flat_map(|named| named.ancestry()) {
        if !other.is_trusted && !all.contains(&other) {
            all.push(other);
        }
    }
    all
}

/// The method's name and descriptor, by their indices, and the offset.
type Fault = (u16, u16, usize);

fn fault_in(survey: &Survey, class: ClassRef) -> Option<Activation> {
    let (name, descriptor, bci) = verify(survey, class, None).err()??;
    let method = class.declared_method(class.pool().utf8(name), class.pool().utf8(descriptor))?;
    Some(Activation { method, bci: bci as u16 })
}

/// Verifies with the classes of `preferred` in use. The error has no fault if a class could not be read.
fn verify(survey: &Survey, class: ClassRef, preferred: Option<&Place>) -> Result<(), Option<Fault>> {
    let world = World { survey, loader: class.loader, preferred };
    let copy = preferred.and_then(|place| place.contents.class(&internal_name(class)));
    let bytes = copy.unwrap_or_else(|| class.bytes.to_vec());
    let (max_major_version, preview_enabled) = (settings().max_major_version(), settings().preview);
    let options = CheckOptions { name: None, max_major_version, preview_enabled };
    let file = parser::parse_checked(&bytes, &options).map_err(|_| None)?;
    let hierarchy = world.hierarchy_of(class);
    let mut classes = OnDisk { world, classes: Vec::new(), current: 0, fault: None };
    classes.current = classes.add(hierarchy).ok_or(None)?;
    verifier::verify(&file, &mut classes)
        .map_err(|failure| classes.fault.filter(|_| failure != verifier::Failure::Hierarchy(())))
}

/// A class is its position in `classes`.
struct OnDisk<'a> {
    world: World<'a>,
    /// Each with its superclass, which comes earlier: so files that extend each other make no cycle.
    classes: Vec<(Outline, Option<usize>)>,
    current: usize,
    fault: Option<Fault>,
}

impl OnDisk<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.classes.iter().position(|(class, _)| class.name == name)
    }

    /// Takes a class followed by its supertypes, and returns that class.
    fn add(&mut self, hierarchy: Vec<Outline>) -> Option<usize> {
        let name = hierarchy.first()?.name.clone();
        for class in hierarchy.into_iter().rev() {
            let superclass = class.superclass.as_deref().and_then(|name| self.find(name));
            if self.find(&class.name).is_none() {
                self.classes.push((class, superclass));
            }
        }
        self.find(&name)
    }
}

impl Hierarchy for OnDisk<'_> {
    type Class = usize;
    type Error = ();

    fn current(&mut self) -> usize {
        self.current
    }

    fn load(&mut self, name: &[u8]) -> Result<usize, ()> {
        let first = self.world.bytes(&mutf8::to_string(name)).and_then(|bytes| Outline::parse(&bytes)).ok_or(())?;
        self.add(self.world.hierarchy(first, &[])).ok_or(())
    }

    fn name(&self, class: usize) -> &[u8] {
        self.classes[class].0.name.as_bytes()
    }

    fn is_interface(&self, class: usize) -> bool {
        self.classes[class].0.is(access::INTERFACE)
    }

    fn superclass(&mut self, class: usize) -> Option<usize> {
        self.classes[class].1
    }

    fn is_protected_elsewhere(&self, class: usize, name: &[u8], descriptor: &[u8]) -> bool {
        let [name, descriptor] = [name, descriptor].map(mutf8::to_string);
        let ours = package(&self.classes[self.current].0.name);
        let mut ancestry = successors(Some(class), |&class| self.classes[class].1).map(|class| &self.classes[class].0);
        let found = ancestry.find_map(|class| Some((class, class.member(&name, &descriptor)?)));
        found.is_some_and(|(class, member)| member.is(access::PROTECTED) && package(&class.name) != ours)
    }

    fn note_fault(&mut self, method: &parser::Member, bci: usize) {
        self.fault = Some((method.name_index, method.descriptor_index, bci));
    }
}
