//! The boot loader as the class library sees it: its packages, its unnamed module and the JDK image.

use std::sync::atomic::Ordering::Relaxed;

use class_loader::{construct, settings};
use heap::Object;
use method_area::{Package, globals, mirror};
use thread::{Thread, Throws, Value, strings};

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => package_names,
        "getSystemPackageLocation" => package_location,
        "setBootLoaderUnnamedModule0" => |_: &Thread, module: Object| {
            globals().boot_loader().unnamed_module().bind(module);
            mirror::set_modules_of_first_classes();
        },
    }
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => image_buffer,
    }
};

/// The packages from which a class has been loaded, in internal form.
fn package_names(thread: &Thread) -> Throws<Object> {
    let packages = globals().boot_loader().packages();
    let names: Vec<_> = packages.filter(|it| location(it).is_some() && !it.name.is_empty()).map(|it| it.name).collect();
    Ok(*thread.new_object_array_from(globals().string(), names, |name| thread.new_string_from_mutf8(&name))?)
}

/// The URL of the package's module, or its entry of the boot class path. A proxy's package has neither.
fn location(package: &Package) -> Option<&'static [u8]> {
    let places = [package.module().location.get(), package.location.get()];
    places.into_iter().find(|place| !place.is_empty() && package.has_classes.load(Relaxed))
}

fn package_location(thread: &Thread, name: Object) -> Option<Throws<Object>> {
    let package = globals().boot_loader().find_package(&strings::to_mutf8(name))?;
    Some(thread.new_string(&String::from_utf8_lossy(location(&package)?)))
}

/// A direct buffer over the VM's own mapping of the image; null for any other file.
fn image_buffer(thread: &Thread, path: String) -> Throws<Option<Object>> {
    if crate::runtime::settings().java_home.join("lib/modules") != std::path::Path::new(&path) {
        return Ok(None);
    }
    let image = settings().image_bytes.get();
    let (descriptor, capacity) = match settings().jdk_feature {
        17 => ("(JI)V", Value::Int(image.len() as i32)),
        _ => ("(JJ)V", Value::Long(image.len() as i64)),
    };
    construct(thread, "java/nio/DirectByteBuffer", descriptor, &[Value::Long(image.as_ptr() as i64), capacity])
        .map(Some)
}
