//! The record from which the whole method area is reached.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use heap::{Arena, Block, Link, Root, plain};

use crate::{Class, ClassRef, Holder, Loader, LoaderRef, Method, Module, Symbol, Table};

/// The descriptors of the primitive types and `void`, with their names.
pub(crate) const PRIMITIVES: [(u8, &str); 9] = [
    (b'Z', "boolean"),
    (b'B', "byte"),
    (b'C', "char"),
    (b'S', "short"),
    (b'I', "int"),
    (b'J', "long"),
    (b'F', "float"),
    (b'D', "double"),
    (b'V', "void"),
];

plain! {
    pub struct Globals {
        pub(crate) symbols: Table<Symbol>,
        pub(crate) boot_loader: Link<Loader>,
        /// Every holder of classes, newest first.
        pub(crate) holders: Link<Holder>,
        pub java_base: Link<Module>,
        /// Whether the boot layer is defined, so that modules limit what can be loaded and accessed.
        pub modules_are_defined: AtomicBool,
        pub object_class: Link<Class>,
        pub class_class: Link<Class>,
        pub string_class: Link<Class>,
        pub(crate) primitives: [Link<Class>; 9],
        /// The methods that stand for `invokeBasic` and the `linkTo` family, one for each descriptor.
        pub(crate) method_handle_intrinsics: Table<Method>,
        /// The natives that have set up C's static variables, which a process that starts from an image lacks.
        pub native_initializers: Table<Method>,
        /// The methods that concatenate strings, one for each descriptor.
        pub concatenations: Table<Method>,
        /// The table of interned strings, and how many of its slots are taken.
        pub interned_strings: Root,
        pub interned_count: AtomicU32,
        /// The counter from which the class library takes thread IDs, by address, from JDK 21 on.
        pub next_java_thread_id: AtomicU64,
        /// Seeds each thread's identity hashes.
        pub hash_seed: AtomicU32,
        next_identity: AtomicU32,
    }
}

#[inline(always)]
pub fn globals() -> &'static Globals {
    // SAFETY: this is the only caller, and every field is valid as zeroes.
    unsafe { Block::first() }
}

impl Globals {
    #[inline]
    pub fn boot_loader(&self) -> LoaderRef {
        self.boot_loader.get().expect("the boot loader comes first")
    }

    pub fn boot_arena(&self) -> &'static Arena {
        &self.boot_loader().get().holder.arena
    }

    /// The class of a primitive type or `void`, by its descriptor.
    #[inline]
    pub fn primitive(&self, descriptor: u8) -> Option<ClassRef> {
        self.primitives[PRIMITIVES.iter().position(|&(letter, _)| letter == descriptor)?].get()
    }

    pub fn primitive_named(&self, name: &str) -> Option<ClassRef> {
        self.primitives[PRIMITIVES.iter().position(|&(_, known)| known == name)?].get()
    }

    #[inline]
    pub fn object(&self) -> ClassRef {
        self.object_class.get().expect("Object is loaded first")
    }

    #[inline]
    pub fn string(&self) -> ClassRef {
        self.string_class.get().expect("String is loaded at boot")
    }

    pub fn holders(&self) -> impl Iterator<Item = heap::Ptr<Holder>> + use<> {
        std::iter::successors(self.holders.get(), |holder| holder.next.get())
    }

    /// A number that, unlike an offset, is never given out again.
    pub fn new_identity(&self) -> u32 {
        self.next_identity.fetch_add(1, Relaxed) + 1
    }
}
