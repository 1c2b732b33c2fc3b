//! `java.lang.Module`: the library tells the VM of each module, and of what it reads and exports.

use std::sync::atomic::Ordering::Relaxed;

use class_loader::describe;
use heap::{Array, Object, Ptr};
use method_area::{Class, Loader, LoaderRef, Module, Package, globals, known_fields, mirror};
use parking_lot::Mutex;
use parser::mutf8;
use thread::exception::{ILLEGAL_ARGUMENT, ILLEGAL_STATE};
use thread::{Thread, Throws, strings, throw};

use super::names;
use crate::registry::{Natives, natives};

known_fields! {
    "java/lang/Module" {
        NAME: "name" Option<Object>,
        LOADER: "loader" Option<Object>,
    }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Module" {
        "defineModule0" => define_module,
        "addReads0" => |_: &Thread, from: Object, to: Option<Object>| match to {
            Some(to) => Module::of(from).add_reads(Module::of(to)),
            None => Module::of(from).reads_all_unnamed.store(true, Relaxed),
        },
        "addExports0" => |_: &Thread, from: Object, package: Object, to: Object| {
            export(from, package, |package| package.export_to(Module::of(to)))
        },
        "addExportsToAll0" => |_: &Thread, from: Object, package: Object| {
            export(from, package, |package| package.is_exported_to_all.store(true, Relaxed))
        },
        "addExportsToAllUnnamed0" => |_: &Thread, from: Object, package: Object| {
            export(from, package, |package| package.is_exported_to_all_unnamed.store(true, Relaxed))
        },
    }
};

fn define_module(
    thread: &Thread,
    object: Object,
    is_open: bool,
    version: Option<Object>,
    location: Option<Object>,
    packages: Option<Array<Option<Object>>>,
) -> Throws<()> {
    static DEFINING: Mutex<()> = Mutex::new(());
    let Some(name) = NAME.get(object).map(strings::to_mutf8) else {
        return throw(ILLEGAL_ARGUMENT, "Module name cannot be null");
    };
    let loader = Loader::of(LOADER.get(object));
    let packages: Vec<Vec<u8>> = {
        let _scope = thread.scope();
        packages.into_iter().flat_map(Array::iter).flatten().map(names::internal).collect()
    };

    let _defining = DEFINING.lock();
    // The VM needed a record of java.base long before the library could describe it.
    let java_base = globals().java_base.get().filter(|base| *base.name == *name && base.object().is_none());
    if java_base.is_none() {
        check_new_module(loader, &name, &packages)?;
    }
    let module = java_base.unwrap_or_else(|| Module::create(loader, &name, is_open));
    for (field, text) in [(&module.version, version), (&module.location, location)] {
        text.inspect(|&text| field.set(loader.holder.arena.copy(&strings::to_mutf8(text))));
    }
    // Binding comes first, because a class that is defined in one of the packages needs the object.
    module.bind(object);
    packages.iter().for_each(|package| _ = loader.package(package, module));
    if java_base.is_some() {
        mirror::set_modules_of_first_classes();
    }
    Ok(())
}

fn check_new_module(loader: LoaderRef, name: &[u8], packages: &[Vec<u8>]) -> Throws<()> {
    let is_reserved = |package: &&Vec<u8>| *package == b"java" || package.starts_with(b"java/");
    if let Some(object) = loader.object().filter(|_| !loader.is_boot_or_platform())
        && let Some(package) = packages.iter().find(is_reserved)
    {
        let (class, package) = (Class::of(object), describe::dotted(package));
        let message = format!("Class loader (instance of): {class} tried to define prohibited package name: {package}");
        return throw(ILLEGAL_ARGUMENT, message);
    }
    let shown = mutf8::to_string(name);
    if loader.find_module(name).is_some() {
        return throw(ILLEGAL_STATE, format!("Module {shown} is already defined"));
    }
    let Some(taken) = packages.iter().find_map(|package| loader.find_package(package)) else { return Ok(()) };
    let owner = match taken.module() {
        owner if owner.is_named() => format!("another module, {},", mutf8::to_string(&owner.name)),
        _ => "the unnamed module".to_owned(),
    };
    let package = mutf8::to_string(&taken.name);
    throw(
        ILLEGAL_STATE,
        format!("Package {package} for module {shown} is already in {owner} defined to the class loader"),
    )
}

/// Runs `widen` on a package of the module `from`, unless that exports everything anyway.
fn export(from: Object, name: Object, widen: impl FnOnce(Ptr<Package>)) -> Throws<()> {
    let (module, name) = (Module::of(from), names::internal(name));
    match module.loader.find_package(&name).filter(|package| package.module() == module) {
        _ if module.is_open => {}
        Some(package) => widen(package),
        None => {
            let [package, module] = [&*name, module.name.get()].map(mutf8::to_string);
            return throw(ILLEGAL_ARGUMENT, format!("Package {package} not found in from_module {module}"));
        }
    }
    Ok(())
}
