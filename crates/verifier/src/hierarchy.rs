//! What verification needs to know about other classes.

use crate::{Error, Fault, Verified};
use hashbrown::HashMap;
use std::hash::Hash;
use std::iter::successors;

/// The classes and interfaces around the one being verified. Arrays are never asked about.
pub trait Hierarchy {
    /// Equal only for the same class: two loaders may each have a class of one name.
    type Class: Copy + Eq + Hash;
    type Error;

    /// The class being verified.
    fn current(&mut self) -> Self::Class;

    /// Asks the loader of the current class for `name`. Nothing else here loads a class.
    fn load(&mut self, name: &[u8]) -> Result<Self::Class, Self::Error>;

    fn name(&self, class: Self::Class) -> &[u8];

    fn is_interface(&self, class: Self::Class) -> bool;

    fn superclass(&mut self, class: Self::Class) -> Option<Self::Class>;

    /// Whether the field or method found from `class` is protected, and declared in another run-time package.
    fn is_protected_elsewhere(&self, class: Self::Class, name: &[u8], descriptor: &[u8]) -> bool;

    /// Whether `ancestor` is `class` or one of its superclasses.
    fn is_subclass(&mut self, class: Self::Class, ancestor: Self::Class) -> bool {
        successors(Some(class), |&class| self.superclass(class)).any(|class| class == ancestor)
    }

    /// The nearest proper superclass of the current class that is called `name`.
    fn superclass_named(&mut self, name: &[u8]) -> Option<Self::Class> {
        let mut class = self.current();
        loop {
            class = self.superclass(class)?;
            if self.name(class) == name {
                return Some(class);
            }
        }
    }

    /// Whether the verified class is hidden. Then only its `this_class` constant denotes it: its name, anywhere
    /// else, means whatever class the loader has of that name.
    fn current_is_hidden(&self) -> bool {
        false
    }

    /// Is told where verification failed, which not every message says.
    fn note_fault(&mut self, _method: &parser::Member, _bci: usize) {}
}

/// A class by the number that [`Erased`] gave it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ClassId(u32);

pub(crate) type AnyHierarchy<'a> = dyn Hierarchy<Class = ClassId, Error = Error> + 'a;

/// Numbers a hierarchy's classes and sets its error aside, so that the verifier need not be generic.
pub(crate) struct Erased<'h, H: Hierarchy> {
    hierarchy: &'h mut H,
    classes: Vec<H::Class>,
    ids: HashMap<H::Class, ClassId>,
    pub error: Option<H::Error>,
}

impl<'h, H: Hierarchy> Erased<'h, H> {
    pub fn new(hierarchy: &'h mut H) -> Self {
        Erased { hierarchy, classes: Vec::with_capacity(14), ids: HashMap::with_capacity(14), error: None }
    }

    fn id(&mut self, class: H::Class) -> ClassId {
        *self.ids.entry(class).or_insert_with(|| {
            self.classes.push(class);
            ClassId(self.classes.len() as u32 - 1)
        })
    }

    fn class(&self, id: ClassId) -> H::Class {
        self.classes[id.0 as usize]
    }
}

impl<H: Hierarchy> Hierarchy for Erased<'_, H> {
    type Class = ClassId;
    type Error = Error;

    fn current(&mut self) -> ClassId {
        let class = self.hierarchy.current();
        self.id(class)
    }

    fn load(&mut self, name: &[u8]) -> Verified<ClassId> {
        self.hierarchy.load(name).map(|class| self.id(class)).map_err(|error| {
            self.error = Some(error);
            Box::new(Fault::Hierarchy)
        })
    }

    fn name(&self, class: ClassId) -> &[u8] {
        self.hierarchy.name(self.class(class))
    }

    fn is_interface(&self, class: ClassId) -> bool {
        self.hierarchy.is_interface(self.class(class))
    }

    fn superclass(&mut self, class: ClassId) -> Option<ClassId> {
        self.hierarchy.superclass(self.class(class)).map(|class| self.id(class))
    }

    fn is_protected_elsewhere(&self, class: ClassId, name: &[u8], descriptor: &[u8]) -> bool {
        self.hierarchy.is_protected_elsewhere(self.class(class), name, descriptor)
    }

    fn is_subclass(&mut self, class: ClassId, ancestor: ClassId) -> bool {
        self.hierarchy.is_subclass(self.class(class), self.class(ancestor))
    }

    fn superclass_named(&mut self, name: &[u8]) -> Option<ClassId> {
        self.hierarchy.superclass_named(name).map(|class| self.id(class))
    }

    fn current_is_hidden(&self) -> bool {
        self.hierarchy.current_is_hidden()
    }

    fn note_fault(&mut self, method: &parser::Member, bci: usize) {
        self.hierarchy.note_fault(method, bci);
    }
}
