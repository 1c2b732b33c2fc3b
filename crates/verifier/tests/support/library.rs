//! A stand-in for class loading: the class under test is alone in a loader whose parent has the JDK and some others.

use class_path::{Jdk, JdkImage};
use hashbrown::HashMap;
use minijvm_verifier::{Failure, Hierarchy, verify};
use parser::mutf8::to_string;
use parser::{CheckOptions, ClassFile, FormatErrorKind, access};
use std::collections::BTreeSet;
use std::iter::successors;

/// What became of a class file.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Verdict {
    /// The simple name of the error's class; empty if the class linked.
    pub error: String,
    /// The error's message, with `|` for each line break.
    pub message: String,
    /// The classes that verification asked the loader for.
    pub loaded: BTreeSet<String>,
}

pub fn options(jdk: &Jdk) -> CheckOptions<'static> {
    CheckOptions { name: None, max_major_version: 44 + jdk.feature, preview_enabled: false }
}

pub fn image_classes(image: &JdkImage) -> Vec<&[u8]> {
    image.class_names().map(|(module, name)| &image.bytes()[image.find_class(module, &name).unwrap()]).collect()
}

pub struct Library<'a> {
    classes: HashMap<Vec<u8>, ClassFile<'a>>,
    pub options: CheckOptions<'static>,
}

impl<'a> Library<'a> {
    /// Of several classes with one name, the first counts.
    pub fn new(files: impl IntoIterator<Item = &'a [u8]>, options: CheckOptions<'static>) -> Self {
        let mut classes = HashMap::new();
        for class in files.into_iter().flat_map(parser::parse) {
            classes.entry(class.pool().class_name(class.this_class).to_vec()).or_insert(class);
        }
        Library { classes, options }
    }

    pub fn loader<'l>(&'l self, current: &'l ClassFile<'l>) -> Loader<'l> {
        Loader { library: self, current, loaded: None, is_hidden: false }
    }

    pub fn judge(&self, bytes: &[u8]) -> Verdict {
        let verdict = |error: &str, message: &str| Verdict {
            error: error.to_owned(),
            message: message.replace('\n', "|").replace('\t', " "),
            loaded: BTreeSet::new(),
        };
        let class = match parser::parse_checked(bytes, &self.options) {
            Ok(class) => class,
            Err(error) if error.kind == FormatErrorKind::NoClassDefFound => return verdict("NoClassDefFoundError", ""),
            Err(error) => return verdict(&format!("{:?}Error", error.kind), &error.message),
        };
        let mut loader = Loader { loaded: Some(BTreeSet::new()), ..self.loader(&class) };
        match verify(&class, &mut loader) {
            Ok(()) => Verdict { loaded: loader.loaded.unwrap(), ..Verdict::default() },
            Err(Failure::Verify(message)) => verdict("VerifyError", &message),
            Err(Failure::ClassFormat(message)) => verdict("ClassFormatError", &message),
            Err(Failure::Hierarchy(missing)) => verdict("NoClassDefFoundError", &missing),
        }
    }
}

pub struct Loader<'l> {
    library: &'l Library<'l>,
    current: &'l ClassFile<'l>,
    loaded: Option<BTreeSet<String>>,
    pub is_hidden: bool,
}

fn name_of<'c>(class: &'c ClassFile) -> &'c [u8] {
    class.pool().class_name(class.this_class)
}

/// The name of a class in the library, or `None` for the class under test.
type Class<'l> = Option<&'l [u8]>;

impl<'l> Loader<'l> {
    fn file(&self, class: Class) -> &'l ClassFile<'l> {
        class.map_or(self.current, |name| &self.library.classes[name])
    }

    fn is_in_library(&self) -> bool {
        let known = self.library.classes.get(name_of(self.current));
        known.is_some_and(|known| known.bytes.as_ptr() == self.current.bytes.as_ptr())
    }

    fn parent(&self, class: Class) -> Option<Class<'l>> {
        let file = self.file(class);
        let name = name_of(self.library.classes.get(file.pool().class_name(file.super_class))?);
        Some((name != name_of(self.current) || !self.is_in_library()).then_some(name))
    }
}

impl<'l> Hierarchy for Loader<'l> {
    type Class = Class<'l>;
    type Error = String;

    fn current(&mut self) -> Class<'l> {
        None
    }

    fn load(&mut self, name: &[u8]) -> Result<Class<'l>, String> {
        let current = self.current;
        if name == name_of(current) && !self.is_hidden {
            return Ok(None);
        }
        let mut supertypes = current.interfaces.iter().chain([&current.super_class]);
        if let Some(loaded) = &mut self.loaded
            && supertypes.all(|&index| current.pool().class_name(index) != name)
        {
            loaded.insert(to_string(name));
        }
        self.library.classes.get(name).map(|class| Some(name_of(class))).ok_or_else(|| to_string(name))
    }

    fn name(&self, class: Class) -> &[u8] {
        name_of(self.file(class))
    }

    fn is_interface(&self, class: Class) -> bool {
        self.file(class).access_flags & access::INTERFACE != 0
    }

    fn superclass(&mut self, class: Class) -> Option<Class<'l>> {
        self.parent(class)
    }

    fn is_protected_elsewhere(&self, class: Class, name: &[u8], descriptor: &[u8]) -> bool {
        let found = successors(Some(class), |&class| self.parent(class)).map(|it| self.file(it)).find_map(|class| {
            let (pool, members) =
                (class.pool(), if descriptor.starts_with(b"(") { &class.methods } else { &class.fields });
            let member = members
                .iter()
                .find(|m| pool.utf8(m.name_index) == name && pool.utf8(m.descriptor_index) == descriptor)?;
            Some((class, member.access_flags & access::PROTECTED != 0))
        });
        // A class that is part of the library shares a run-time package with its neighbours there.
        let package = |class| name_of(class).rsplitn(2, |&byte| byte == b'/').nth(1);
        found.is_some_and(|(class, is_protected)| {
            is_protected && !(self.is_in_library() && package(class) == package(self.current))
        })
    }

    fn current_is_hidden(&self) -> bool {
        self.is_hidden
    }
}
