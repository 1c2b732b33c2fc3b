//! The boot loader (JVMS 5.3.1), and the first classes.

use std::sync::atomic::Ordering::Acquire;

use method_area::{Class, ClassRef, Loader, Package, globals, mirror};
use parser::mutf8;
use thread::exception::CLASS_FORMAT;
use thread::{Exception, Thread, Throws};

use crate::define::{Definition, define};
use crate::placeholders::{self, Stage};
use crate::{boot_class, settings};

/// Loads the classes without which no object can be made, and gives them their mirrors.
pub fn bootstrap(thread: &Thread) -> Throws<()> {
    Loader::create_boot();
    globals().object_class.set(boot_class(thread, "java/lang/Object")?);
    Class::create_basic_classes([
        boot_class(thread, "java/lang/Cloneable")?,
        boot_class(thread, "java/io/Serializable")?,
    ]);
    globals().class_class.set(boot_class(thread, "java/lang/Class")?);
    globals().string_class.set(boot_class(thread, "java/lang/String")?);
    mirror::create_for_first_classes();
    Ok(())
}

/// The boot loader's class of that internal name, if it has one.
pub fn load_boot(thread: &Thread, name: &[u8]) -> Throws<Option<ClassRef>> {
    let loader = globals().boot_loader();
    if let Some(class) = loader.find(name) {
        return Ok(Some(class));
    }
    let define_once = |bytes: &[u8], source: &str| {
        let _placeholder = placeholders::claim(thread, loader, name, Stage::Loading, None)?;
        let definition = Definition { source: Some(source), ..Definition::new(loader, Some(name), bytes) };
        loader.find(name).map_or_else(|| define(thread, &definition), Ok).map(Some)
    };
    let settings = settings();
    let module = loader.find_package(Package::name_of(name)).map(|package| package.module());
    // Until the modules are defined, there is only java.base.
    let module = module.or(globals().java_base.get().filter(|_| !globals().modules_are_defined.load(Acquire)));
    if let Some(module) = module.filter(|module| module.is_named()) {
        let own = || settings.runtime_classes.iter().find(|(own, _)| own.as_bytes() == name).map(|(_, bytes)| *bytes);
        let in_image = settings.image.find_class(&module.name, name).map(|range| &settings.image_bytes.get()[range]);
        let source =
            if settings.is_verbose() { format!("jrt:/{}", mutf8::to_string(&module.name)) } else { String::new() };
        return in_image.or_else(own).map_or(Ok(None), |bytes| define_once(bytes, &source));
    }
    let found =
        settings.boot_class_path_append.find(name).map_err(|error| Exception::new(CLASS_FORMAT, error.to_string()))?;
    let Some(found) = found else { return Ok(None) };
    let source = found.source.to_string_lossy();
    let class = define_once(&found.bytes, &source)?;
    Ok(class.inspect(|class| _ = class.package.location.get_or_init(|| class.arena().copy(source.as_bytes()))))
}
