//! Bytecode verification (JVMS 4.10). So far only the interface: no method is checked yet.

#![forbid(unsafe_code)]

/// What the verifier needs to know about other classes. Names are resolved through the verified class's loader.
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
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Failure<E> {
    /// The message of a `VerifyError`.
    Verify(String),
    /// The message of a `ClassFormatError`: some attributes are not read until verification.
    ClassFormat(String),
    /// A class that was needed could not be loaded.
    Hierarchy(E),
}

/// Verifies the methods of a class that [`parser::parse_checked`] accepted.
pub fn verify<H: Hierarchy>(_class: &parser::ClassFile, _hierarchy: &mut H) -> Result<(), Failure<H::Error>> {
    Ok(())
}
