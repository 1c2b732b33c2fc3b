//! The phrases from which HotSpot builds its linkage errors. Libraries match on them, so they are kept to the letter.

use heap::Object;
use method_area::{ClassRef, Loader, LoaderRef, ModuleRef, known_fields};
use parser::{access, mutf8};
use thread::{Thread, strings};

known_fields! {
    "java/lang/ClassLoader" { NAME_AND_ID: "nameAndId" Option<Object> }
}

/// An internal name with dots for slashes.
pub fn dotted(name: &[u8]) -> String {
    mutf8::to_string(name).replace('/', ".")
}

/// `'app'`, or `com.acme.Loader @1b6d3586`.
pub fn loader(loader: LoaderRef) -> String {
    match loader.object() {
        Some(object) => {
            NAME_AND_ID.get(object).map_or_else(|| method_area::Class::of(object).to_string(), strings::to_string)
        }
        None => "'bootstrap'".to_owned(),
    }
}

pub fn kind(class: ClassRef) -> &'static str {
    if class.is_array() { "class" } else { kind_by_flags(class.access_flags) }
}

pub(crate) fn kind_by_flags(flags: u16) -> &'static str {
    match () {
        _ if flags & access::INTERFACE != 0 => "interface",
        _ if flags & access::ABSTRACT != 0 => "abstract class",
        _ => "class",
    }
}

/// `module java.base`, or `unnamed module @0x1b6d3586`.
pub fn module(module: ModuleRef) -> String {
    if module.is_named() {
        return format!("module {}", mutf8::to_string(&module.name));
    }
    let hash = Thread::current().zip(module.object()).map_or(0, |(thread, object)| thread.identity_hash(object));
    format!("unnamed module @{hash:#010x}")
}

fn module_and_loader(of: ModuleRef) -> String {
    let is_jdk = of.location.get().starts_with(b"jrt:/java.") || of.location.get().starts_with(b"jrt:/jdk.");
    let name = match of.version.get() {
        _ if !of.is_named() => "unnamed module".to_owned(),
        version if version.is_empty() || is_jdk => module(of),
        version => format!("{}@{}", module(of), mutf8::to_string(version)),
    };
    format!("{name} of loader {}", loader(of.loader))
}

/// `a.B is in unnamed module of loader 'app'`.
pub fn place(class: ClassRef) -> String {
    format!("{class} is in {}", module_and_loader(class.module()))
}

pub fn place_with_parent(class: ClassRef) -> String {
    place_with_parent_of(&class.to_string(), class.module())
}

/// The parent is named only for a loader that is not built in.
pub(crate) fn place_with_parent_of(class: &str, module: ModuleRef) -> String {
    let parent = || format!(", parent loader {}", loader(Loader::of(module.loader.parent())));
    let parent = module.loader.holder.unloadable.then(parent).unwrap_or_default();
    format!("{class} is in {}{parent}", module_and_loader(module))
}

/// Where two classes are, in one clause if they are in the same module.
pub fn places(first: ClassRef, second: ClassRef) -> String {
    places_of((&first.to_string(), first.module()), (&second.to_string(), second.module()))
}

pub(crate) fn places_of(
    (first, first_module): (&str, ModuleRef),
    (second, second_module): (&str, ModuleRef),
) -> String {
    if first_module == second_module {
        return format!("{first} and {second} are in {}", module_and_loader(first_module));
    }
    format!("{first} is in {}; {second} is in {}", module_and_loader(first_module), module_and_loader(second_module))
}

/// The message of a `ClassCastException`.
pub fn failed_cast(from: ClassRef, to: ClassRef) -> String {
    format!("class {from} cannot be cast to class {to} ({})", places(from, to))
}
