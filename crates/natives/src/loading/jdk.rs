//! Fast paths for the built-in loaders' searches of the JDK's modules.

use std::sync::atomic::Ordering::Acquire;

use class_loader::protection::has_security_manager;
use class_loader::{Definition, define, settings};
use hashbrown::HashMap;
use heap::{Object, Ptr};
use interpreter::Fast;
use method_area::{Class, ClassRef, Loader, ModuleRef, Package, globals, injected};
use parking_lot::Mutex;
use thread::{Thread, Throws, Value, strings};

use crate::classes::names;
use crate::registry::{Natives, natives};
use crate::runtime::{self, statics};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/loader/BuiltinClassLoader" {
        "findClassInModuleOrNull" => find_in_module,
        "findMiscResource" => find_in_no_module,
    }
};

/// For each package of the platform and application loaders, a class that the library has defined in it.
static FIRST_CLASSES: Mutex<Option<HashMap<Ptr<Package>, ClassRef>>> = Mutex::new(None);

fn is_patched() -> bool {
    runtime::settings().properties.iter().any(|(name, _)| name.starts_with("jdk.module.patch."))
}

/// A resource of the class path is first looked for in every module of every built-in loader, nearly always in vain.
fn find_in_no_module(thread: &Thread, loader: Object, name: Object) -> Throws<Fast<Value>> {
    let is_boot = Class::of(loader).name().ends_with(b"$BootClassLoader");
    let (loader, name) = (Loader::of((!is_boot).then_some(loader)), strings::to_mutf8(name));
    // The modules without a location are those made for proxies.
    let lacks_it = |module: ModuleRef| match module.location.get() {
        [] => true,
        location => location.starts_with(b"jrt:") && !settings().image.has_resource(&module.name, &name),
    };
    if globals().modules_are_defined.load(Acquire) && !is_patched() && loader.named_modules().all(lacks_it) {
        return statics::get(thread, "java/util/Collections", "EMPTY_LIST").map(Fast::Done);
    }
    Ok(Fast::Declined)
}

/// Defines a class of the JDK image, unless it is the first of its package.
fn find_in_module(thread: &Thread, loader: Object, _module: Object, name: Object) -> Throws<Fast<ClassRef>> {
    let (loader, name) = (Loader::of(Some(loader)), names::internal(name));
    let find = || {
        let package = loader.find_package(Package::name_of(&name))?;
        let module = Some(package.module()).filter(|module| module.location.get().starts_with(b"jrt:"))?;
        let mut known = FIRST_CLASSES.lock();
        let known = known.get_or_insert_default();
        let search =
            || loader.holder.classes().find(|class| class.package == package && class.is_trusted && !class.is_array());
        let sibling = known.get(&package).copied().or_else(search)?;
        known.insert(package, sibling);
        Some((sibling, module.location.get(), settings().image.find_class(&module.name, &name)?))
    };
    let is_usual = !loader.holder.unloadable && !has_security_manager(thread, loader) && !is_patched();
    let Some((sibling, location, range)) = is_usual.then(find).flatten() else { return Ok(Fast::Declined) };
    let definition = Definition {
        protection_domain: injected::MIRROR_PROTECTION_DOMAIN.get(sibling.mirror()),
        source: str::from_utf8(location).ok(),
        ..Definition::new(loader, Some(&name), &settings().image_bytes.get()[range])
    };
    define(thread, &definition).map(Fast::Done)
}
