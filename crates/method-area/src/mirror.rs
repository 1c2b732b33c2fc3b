//! Mirrors: the `java.lang.Class` objects.
//!
//! ```text
//!   method area                    heap
//!   Class ── layout.mirror ──────▶ java.lang.Class object, then the static fields
//!     ▲ ◀──────── MIRROR_CLASS ───────┘
//!     └────────── class word ───── each instance
//! ```

use heap::Object;

use crate::{ClassRef, globals, injected, known_fields};

known_fields! {
    "java/lang/Class" {
        CLASS_LOADER: "classLoader" Option<Object>,
        MODULE: "module" Option<Object>,
        COMPONENT_TYPE: "componentType" Option<Object>,
        pub CLASS_DATA: "classData" Option<Object>,
        // From JDK 25 the VM fills these in, instead of serving natives.
        MODIFIERS: "modifiers" u16,
        PRIMITIVE: "primitive" bool,
        PROTECTION_DOMAIN: "protectionDomain" Option<Object>,
    }
}

/// Makes the mirror of a new class, and lets the collector know of the class. Never collects.
pub fn create(class: ClassRef, protection_domain: Option<Object>) {
    if globals().string_class.get().is_some() {
        allocate(class, protection_domain);
        // The built-in loaders' mirrors are roots, and nothing but its users keeps a weak hidden class.
        if let Some(loader) = class.holder.loader.get().filter(|_| class.holder.unloadable) {
            loader.keep(class.mirror());
        }
    }
    class.join_holder();
}

/// Makes the mirrors of the classes that had to be loaded before there could be any.
pub fn create_for_first_classes() {
    let holder = &globals().boot_loader().get().holder;
    let classes: Vec<ClassRef> = holder.classes().collect();
    classes.into_iter().rev().for_each(|class| allocate(class, None));
}

/// Gives the classes that were loaded before the module system their `Module`.
pub fn set_modules_of_first_classes() {
    for class in globals().boot_loader().holder.classes() {
        MODULE.set(class.mirror(), class.module().object());
    }
}

fn allocate(class: ClassRef, protection_domain: Option<Object>) {
    let layout = &globals().class_class.get().unwrap().get().layout;
    let mirror = heap::allocate_old(layout, layout.size + class.statics_size);
    injected::MIRROR_CLASS.set(mirror, Some(class));
    injected::MIRROR_STATIC_REFERENCES.set(mirror, class.static_references);
    injected::MIRROR_PROTECTION_DOMAIN.set(mirror, protection_domain);
    CLASS_LOADER.set(mirror, class.loader.object());
    MODULE.set(mirror, class.module().object());
    COMPONENT_TYPE.set(mirror, class.component.map(|component| component.mirror()));
    if MODIFIERS.exists_in(mirror) {
        MODIFIERS.set(mirror, class.modifiers());
        PRIMITIVE.set(mirror, class.is_primitive());
        PROTECTION_DOMAIN.set(mirror, protection_domain);
    }
    class.layout.mirror.set(mirror.raw());
}
