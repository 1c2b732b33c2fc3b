//! Run-time modules and packages (JVMS 5.3.6).
//!
//! Modules of different loaders name each other by identity, so an edge to an unloaded module is harmless.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use heap::{LazySlice, Link, Object, Ptr, Slice, plain};

use crate::{Loader, LoaderRef, Table, globals, hash, injected, known_fields};

pub type ModuleRef = Ptr<Module>;

known_fields! {
    "java/lang/ClassLoader" { UNNAMED_MODULE: "unnamedModule" Option<Object> }
    "java/lang/Module" { MODULE_LOADER: "loader" Option<Object> }
}

plain! {
    pub struct Module {
        /// Empty for an unnamed module.
        pub name: Slice<u8>,
        pub version: LazySlice<u8>,
        pub location: LazySlice<u8>,
        pub loader: LoaderRef,
        /// Whether it exports all its packages to everyone.
        pub is_open: bool,
        pub reads_all_unnamed: AtomicBool,
        identity: u32,
        /// One more than the index of the `Module` object among the loader's references, or 0.
        object: AtomicU32,
        reads: Table<Module>,
    }

    /// A run-time package: two classes are in the same one exactly if they point to the same record.
    pub struct Package {
        /// In internal form, such as `java/lang`.
        pub name: Slice<u8>,
        module: Link<Module>,
        pub is_exported_to_all: AtomicBool,
        pub is_exported_to_all_unnamed: AtomicBool,
        /// Whether a class has been defined in it.
        pub has_classes: AtomicBool,
        /// The entry of the boot class path that its first class came from, if one did.
        pub location: LazySlice<u8>,
        exports: Table<Package>,
    }
}

impl Module {
    pub fn create(loader: LoaderRef, name: &[u8], is_open: bool) -> ModuleRef {
        let module = loader.holder.arena.allocate(Module {
            name: loader.holder.arena.copy(name),
            version: LazySlice::default(),
            location: LazySlice::default(),
            loader,
            is_open,
            reads_all_unnamed: AtomicBool::new(false),
            identity: globals().new_identity(),
            object: AtomicU32::new(0),
            reads: Table::default(),
        });
        if module.is_named() {
            loader.named_modules.find_or_add(&loader.holder.arena, hash(name), |it| *it.name == *name, || module);
        }
        module
    }

    /// The record of a `java.lang.Module`.
    pub fn of(object: Object) -> ModuleRef {
        injected::MODULE_RECORD.get(object).unwrap_or_else(|| Loader::of(MODULE_LOADER.get(object)).unnamed_module())
    }

    /// Ties the record to its `java.lang.Module`.
    pub fn bind(&self, object: Object) {
        injected::MODULE_RECORD.set(object, Some(Ptr::of(self)));
        self.object.store(self.loader.keep(object) + 1, Release);
    }

    /// The `java.lang.Module`. The boot loader's modules have none until the module system is initialised.
    pub fn object(&self) -> Option<Object> {
        match self.object.load(Acquire) {
            0 => UNNAMED_MODULE.get(self.loader.object()?),
            index => self.loader.references.get(index - 1),
        }
    }

    pub fn is_named(&self) -> bool {
        !self.name.is_empty()
    }

    pub fn add_reads(&self, other: ModuleRef) {
        self.reads.add(&self.loader.holder.arena, other.identity, Ptr::of(self));
    }

    pub fn reads(&self, other: ModuleRef) -> bool {
        !self.is_named()
            || other.identity == self.identity
            || Some(other) == globals().java_base.get()
            || !other.is_named() && self.reads_all_unnamed.load(Relaxed)
            || self.reads.get(other.identity).is_some()
    }
}

impl Package {
    pub fn module(&self) -> ModuleRef {
        self.module.get().unwrap()
    }

    pub fn export_to(&self, module: ModuleRef) {
        self.exports.add(&self.module().loader.holder.arena, module.identity, Ptr::of(self));
    }

    pub fn is_exported_to(&self, module: ModuleRef) -> bool {
        self.module().is_open
            || self.module() == module
            || self.is_exported_to_all.load(Relaxed)
            || !module.is_named() && self.is_exported_to_all_unnamed.load(Relaxed)
            || self.exports.get(module.identity).is_some()
    }

    /// The package part of a class's internal name.
    pub fn name_of(class_name: &[u8]) -> &[u8] {
        &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    }
}

impl Loader {
    pub fn find_module(&self, name: &[u8]) -> Option<ModuleRef> {
        self.named_modules.find(hash(name), |module| *module.name == *name)
    }

    pub fn find_package(&self, name: &[u8]) -> Option<Ptr<Package>> {
        self.packages.find(hash(name), |package| *package.name == *name)
    }

    /// This loader's package of that name, which becomes `module`'s if it is new.
    pub fn package(&self, name: &[u8], module: ModuleRef) -> Ptr<Package> {
        let arena = &self.holder.arena;
        let make = || {
            let package = arena.allocate(Package {
                name: arena.copy(name),
                module: Link::default(),
                is_exported_to_all: AtomicBool::new(false),
                is_exported_to_all_unnamed: AtomicBool::new(false),
                has_classes: AtomicBool::new(false),
                location: LazySlice::default(),
                exports: Table::default(),
            });
            package.module.set(module);
            package
        };
        self.packages.find_or_add(arena, hash(name), |package| *package.name == *name, make)
    }

    pub fn packages(&self) -> impl Iterator<Item = Ptr<Package>> + use<> {
        self.packages.iter().map(|(_, package)| package)
    }
}
