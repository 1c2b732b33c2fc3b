//! Loading a class by name through a loader (JVMS 5.3).

use method_area::{Class, ClassRef, LoaderRef, globals};
use parser::{descriptor, mutf8};
use thread::exception::{CLASS_NOT_FOUND, ILLEGAL_ARGUMENT, NO_CLASS_DEF};
use thread::{Exception, Thread, Throws, args};

use crate::events::{Step, watch};
use crate::placeholders::{self, Stage};
use crate::{call_virtual, constraints, is_instance, load_boot};

const MAX_DIMENSIONS: usize = 255;

/// How to report a class that its loader does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    /// As `Class.forName` does.
    ClassNotFound,
    /// As resolution does.
    NoClassDef,
}

/// The class or array class that `loader` gives for an internal `name`. It is neither linked nor initialised.
#[inline]
pub fn load(thread: &Thread, loader: LoaderRef, name: &[u8], missing: Missing) -> Throws<ClassRef> {
    loader.find(name).map_or_else(|| load_unknown(thread, loader, name, missing), Ok)
}

fn load_unknown(thread: &Thread, loader: LoaderRef, name: &[u8], missing: Missing) -> Throws<ClassRef> {
    let _scope = thread.scope();
    let found = with_dimensions(name, |element| {
        let ask = || if loader.is_boot() { load_boot(thread, element) } else { ask_loader(thread, loader, element) };
        match loader.find(element) {
            None => watch(thread, Step::Load(loader, element), |&found| found, ask),
            known => Ok(known),
        }
    });
    let not_found = |class| Exception::new(class, mutf8::to_string(name));
    match (found, missing) {
        (Ok(Some(class)), _) => Ok(class),
        (Ok(None), Missing::ClassNotFound) => Err(not_found(CLASS_NOT_FOUND)),
        (Ok(None), Missing::NoClassDef) => Err(not_found(NO_CLASS_DEF)),
        (Err(cause), Missing::NoClassDef) if is_instance(thread, &cause, CLASS_NOT_FOUND) => {
            Err(not_found(NO_CLASS_DEF).caused_by(cause))
        }
        (Err(exception), _) => Err(exception),
    }
}

/// Finds `name` with `find`; or, if it names an array class, finds the element type and adds the dimensions.
fn with_dimensions(name: &[u8], find: impl FnOnce(&[u8]) -> Throws<Option<ClassRef>>) -> Throws<Option<ClassRef>> {
    let dimensions = descriptor::dimensions(name);
    let element = match &name[dimensions..] {
        _ if dimensions == 0 => return find(name),
        _ if dimensions > MAX_DIMENSIONS => None,
        [b'L', element @ .., b';'] if !element.starts_with(b"[") => find(element)?,
        &[letter] if letter != b'V' => globals().primitive(letter),
        _ => None,
    };
    Ok(element.map(|element| (0..dimensions).fold(element, |class, _| class.array_class())))
}

/// JVMS 5.3.2: runs `loader.loadClass(name)`, and records the loader as an initiating loader of the result.
fn ask_loader(thread: &Thread, loader: LoaderRef, name: &[u8]) -> Throws<Option<ClassRef>> {
    let object = loader.object().expect("not the boot loader");
    let binary_name: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let binary_name = thread.new_string_from_mutf8(&binary_name)?;
    let call_load_class = || {
        let result =
            call_virtual(thread, object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", args![binary_name])?;
        // A loader that answers with another class has, as far as the VM is concerned, not found this one.
        let class =
            result.object().map(Class::mirrored_by).filter(|class| class.name() == name && !class.is_primitive());
        class.map(|class| constraints::record_initiating_loader(loader, class)).transpose()
    };
    if loader.is_parallel_capable() {
        return call_load_class();
    }
    thread.set_awaited(Some(binary_name));
    thread.synchronized(object, || {
        thread.set_awaited(None);
        match loader.find(name) {
            None => placeholders::claim(thread, loader, name, Stage::Loading, None)
                .and_then(|_placeholder| call_load_class()),
            known => Ok(known),
        }
    })
}

/// The class or array class that `loader` has already initiated. Runs no Java code.
pub fn find_loaded(loader: LoaderRef, name: &[u8]) -> Option<ClassRef> {
    with_dimensions(name, |element| Ok(loader.find(element))).ok()?
}

/// The class for a field descriptor, or for `V`.
pub fn load_type(thread: &Thread, loader: LoaderRef, descriptor: &[u8]) -> Throws<ClassRef> {
    match descriptor {
        &[letter] => Ok(globals().primitive(letter).expect("descriptors are checked")),
        [b'L', name @ .., b';'] | name => load(thread, loader, name, Missing::NoClassDef),
    }
}

/// The class of arrays of `component`, as reflection asks for it.
pub fn array_of(component: ClassRef) -> Throws<ClassRef> {
    if component.primitive == b'V' || descriptor::dimensions(component.name()) >= MAX_DIMENSIONS {
        return Err(Exception::bare(ILLEGAL_ARGUMENT));
    }
    Ok(component.array_class())
}
