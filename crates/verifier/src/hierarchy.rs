//! The questions that verification asks about other classes.

use crate::{Error, Fault, Verified};

/// Names are those of classes and interfaces, never arrays, and resolve through the loader of the verified class.
pub trait Hierarchy {
    type Error;

    /// Loads `name`.
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, Self::Error>;

    /// Loads `name`.
    fn superclass(&mut self, name: &[u8]) -> Result<Option<Vec<u8>>, Self::Error>;

    /// Loads both classes, and says whether `ancestor` is `name` or one of its superclasses.
    fn is_subclass(&mut self, name: &[u8], ancestor: &[u8]) -> Result<bool, Self::Error>;

    /// Whether a proper superclass of the verified class is called `name`. Loads nothing.
    fn current_extends(&mut self, name: &[u8]) -> bool;

    /// Whether the field or method found from `class` is protected, and declared in another run-time package.
    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, Self::Error>;

    /// Whether the verified class is hidden. Then only its `this_class` constant denotes it: its name, anywhere
    /// else, means whatever class the loader has of that name.
    fn current_is_hidden(&self) -> bool {
        false
    }

    /// Is told where verification failed, which not every message says.
    fn note_fault(&mut self, _method: &parser::Member, _bci: usize) {}
}

/// Sets a hierarchy's error aside, so that the verifier need not be generic.
pub(crate) struct Erased<'h, H: Hierarchy> {
    pub hierarchy: &'h mut H,
    pub error: Option<H::Error>,
}

impl<H: Hierarchy> Erased<'_, H> {
    fn ask<T>(&mut self, question: impl FnOnce(&mut H) -> Result<T, H::Error>) -> Verified<T> {
        question(self.hierarchy).map_err(|error| {
            self.error = Some(error);
            Box::new(Fault::Hierarchy)
        })
    }
}

impl<H: Hierarchy> Hierarchy for Erased<'_, H> {
    type Error = Error;

    fn is_interface(&mut self, name: &[u8]) -> Verified<bool> {
        self.ask(|hierarchy| hierarchy.is_interface(name))
    }

    fn superclass(&mut self, name: &[u8]) -> Verified<Option<Vec<u8>>> {
        self.ask(|hierarchy| hierarchy.superclass(name))
    }

    fn is_subclass(&mut self, name: &[u8], ancestor: &[u8]) -> Verified<bool> {
        self.ask(|hierarchy| hierarchy.is_subclass(name, ancestor))
    }

    fn current_extends(&mut self, name: &[u8]) -> bool {
        self.hierarchy.current_extends(name)
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Verified<bool> {
        self.ask(|hierarchy| hierarchy.is_protected_elsewhere(class, name, descriptor))
    }

    fn current_is_hidden(&self) -> bool {
        self.hierarchy.current_is_hidden()
    }

    fn note_fault(&mut self, method: &parser::Member, bci: usize) {
        self.hierarchy.note_fault(method, bci);
    }
}
