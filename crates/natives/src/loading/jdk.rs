//! A fast path for the JDK's classes that are not the boot loader's.

use class_loader::protection::has_security_manager;
use class_loader::{Definition, define, settings};
use hashbrown::HashMap;
use heap::{Object, Ptr};
use interpreter::Fast;
use method_area::{ClassRef, Loader, Package, injected};
use parking_lot::Mutex;
use thread::{Thread, Throws};

use crate::classes::names;
use crate::registry::{Natives, natives};
use crate::runtime;

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/loader/BuiltinClassLoader" { "findClassInModuleOrNull" => find_in_module }
};

/// For each package of the platform and application loaders, a class that the library has defined in it.
static FIRST_CLASSES: Mutex<Option<HashMap<Ptr<Package>, ClassRef>>> = Mutex::new(None);

/// Defines a class of the JDK image, unless it is the first of its package.
fn find_in_module(thread: &Thread, loader: Object, _module: Object, name: Object) -> Throws<Fast<ClassRef>> {
    let (loader, name) = (Loader::of(Some(loader)), names::internal(name));
    let is_patched = || runtime::settings().properties.iter().any(|(name, _)| name.starts_with("jdk.module.patch."));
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
