//! The command line's `-ea` and `-da` options, as `Class` and `ClassLoader` ask for them.

use class_loader::{boot_class, instantiate};
use heap::Object;
use method_area::{ClassRef, globals, known_fields};
use thread::{Thread, Throws, Value};

use crate::registry::{Natives, natives};
use crate::runtime::settings;

known_fields! {
    "java/lang/AssertionStatusDirectives" {
        CLASSES: "classes" Option<Object>,
        CLASS_ENABLED: "classEnabled" Option<Object>,
        PACKAGES: "packages" Option<Object>,
        PACKAGE_ENABLED: "packageEnabled" Option<Object>,
        DEFAULT: "deflt" bool,
    }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Class" { "desiredAssertionStatus0" => desired_status }
    "java/lang/ClassLoader" { "retrieveDirectives" => retrieve_directives }
};

/// The directives for packages or for classes, in order: a name, and whether to enable.
fn directives(for_packages: bool) -> impl DoubleEndedIterator<Item = (&'static str, bool)> {
    let chosen = settings().assertion_directives.iter().filter(move |(_, is_package, _)| *is_package == for_packages);
    chosen.map(|(name, _, enable)| (name.as_str(), *enable))
}

/// The class's own directive decides, then that of the nearest package around it, then the default.
fn desired_status(_: &Thread, class: ClassRef) -> bool {
    let default = if class.loader.is_boot() { settings().system_assertions } else { settings().assertions };
    if settings().assertion_directives.is_empty() {
        return default;
    }
    let status = |name: &str, is_package| directives(is_package).rfind(|it| it.0 == name).map(|it| it.1);
    let name = class.to_string();
    let own_package = name.rsplit_once('.').map_or("", |(package, _)| package);
    let mut packages = std::iter::successors(Some(own_package), |package| Some(package.rsplit_once('.')?.0));
    status(&name, false).or_else(|| packages.find_map(|package| status(package, true))).unwrap_or(default)
}

fn retrieve_directives(thread: &Thread) -> Throws<Object> {
    let object = instantiate(thread, boot_class(thread, "java/lang/AssertionStatusDirectives")?)?;
    let boolean_array = globals().primitive(b'Z').unwrap().array_class();
    for (for_packages, names, statuses) in [(false, &CLASSES, &CLASS_ENABLED), (true, &PACKAGES, &PACKAGE_ENABLED)] {
        let rows: Vec<_> = directives(for_packages).collect();
        let texts = thread.new_object_array_from(globals().string(), &rows, |(name, _)| thread.new_string(name))?;
        let flags = thread.allocate_array(boolean_array, rows.len() as i32)?;
        rows.iter().enumerate().for_each(|(index, &(_, enable))| Value::from(enable).store_in_element(flags, index));
        names.set(object, Some(*texts));
        statuses.set(object, Some(flags));
    }
    DEFAULT.set(object, settings().assertions);
    Ok(object)
}
