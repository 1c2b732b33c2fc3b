//! `java.lang.Class`: finding a class by name, and the plain facts about one.

use class_loader::{Missing, initialize, load, protection, reflect, settings};
use heap::Object;
use method_area::{Class, ClassRef, Loader, globals, injected, known_fields};
use thread::exception::CLASS_NOT_FOUND;
use thread::{Exception, Thread, Throws};

use super::names;
use crate::registry::{Natives, natives};

/// The bits that JVMS table 4.1-B assigns, but for `ACC_MODULE`.
const CLASS_FLAGS: u16 = 0x7631;

known_fields! {
    "java/lang/Class" { NAME: "name" Option<Object> }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Class" {
        "registerNatives" => |_: &Thread| (),
        "forName0" => for_name0,
        "getPrimitiveClass" => primitive_class,
        "initClassName" => init_class_name,
        "isInstance" => |_: &Thread, class: ClassRef, object: Option<Object>| {
            object.is_some_and(|object| Class::of(object).is_subtype_of(class))
        },
        "isAssignableFrom" => |_: &Thread, class: ClassRef, other: ClassRef| other.is_subtype_of(class),
        "isInterface" => |_: &Thread, class: ClassRef| class.is_interface(),
        "isArray" => |_: &Thread, class: ClassRef| class.is_array(),
        "isPrimitive" => |_: &Thread, class: ClassRef| class.is_primitive(),
        "isHidden" => |_: &Thread, class: ClassRef| class.is_hidden,
        "isRecord0" => |_: &Thread, class: ClassRef| reflect::is_record(class),
        "getSuperclass" => |_: &Thread, class: ClassRef| class.superclass.filter(|_| !class.is_interface()),
        "getInterfaces0" => |thread: &Thread, class: ClassRef| {
            reflect::mirrors(thread, class.interfaces.iter().copied().map(Ok))
        },
        "getModifiers" => |_: &Thread, class: ClassRef| i32::from(class.modifiers()),
        "getClassAccessFlagsRaw0" => access_flags,
        "getClassFileVersion0" => class_file_version,
        "getProtectionDomain0" => |_: &Thread, class: ClassRef| protection::protection_domain(class),
        "getSigners" => |thread: &Thread, mirror: Object| {
            injected::MIRROR_SIGNERS.get(mirror).map(|signers| thread.duplicate(signers))
        },
        "setSigners" => set_signers,
        "getGenericSignature0" => |thread: &Thread, class: ClassRef| {
            reflect::generic_signature(thread, class.attributes())
        },
        "getRawAnnotations" => |thread: &Thread, class: ClassRef| reflect::annotations(thread, class.attributes()),
        "getRawTypeAnnotations" => |thread: &Thread, class: ClassRef| {
            reflect::type_annotations(thread, class.attributes())
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => access_flags,
    }
};

/// `Class.forName0`: finds a class through `loader`, and initialises it if asked.
fn for_name0(
    thread: &Thread,
    name: Object,
    should_initialize: bool,
    loader: Option<Object>,
    caller: Option<ClassRef>,
) -> Throws<ClassRef> {
    let loader = Loader::of(loader);
    let class = match names::find_known_string(loader, name) {
        Some(class) => class,
        None => load(thread, loader, &names::from_binary_name(name)?, Missing::ClassNotFound)?,
    };
    if protection::has_security_manager(thread, loader) {
        protection::check_package(thread, class, loader, caller.and_then(protection::protection_domain))?;
    }
    if should_initialize {
        initialize(thread, class)?;
    }
    Ok(class)
}

fn primitive_class(_: &Thread, name: String) -> Throws<ClassRef> {
    globals().primitive_named(&name).ok_or_else(|| Exception::new(CLASS_NOT_FOUND, name))
}

fn init_class_name(thread: &Thread, class: ClassRef) -> Throws<Object> {
    thread.intern_mutf8(&class.binary_name()).inspect(|&name| NAME.set(class.mirror(), Some(name)))
}

/// The class file's own flags. Unlike the modifiers, they owe nothing to the `InnerClasses` attribute.
fn access_flags(_: &Thread, class: ClassRef) -> i32 {
    (class.access_flags & CLASS_FLAGS).into()
}

fn class_file_version(_: &Thread, class: ClassRef) -> i32 {
    match class.element() {
        element if element.is_primitive() => settings().max_major_version().into(),
        element => i32::from(element.minor_version) << 16 | i32::from(element.major_version),
    }
}

fn set_signers(_: &Thread, class: ClassRef, signers: Option<Object>) {
    if !class.is_array() && !class.is_primitive() {
        injected::MIRROR_SIGNERS.set(class.mirror(), signers);
    }
}
