//! Class loaders as the VM sees them, and the holders in which classes live and die together.
//!
//! The collector needs no special knowledge to keep classes alive. An instance keeps its mirror, the mirror keeps its
//! `ClassLoader`, and that keeps its [`ReferenceList`], which has the mirrors of all that it defined or depends on.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap::{Arena, Array, Link, Object, Plain, Ptr, Ref, Root, plain};
use parking_lot::Mutex;

use crate::{Class, ClassRef, KnownField, Module, ModuleRef, Package, Symbol, Table, globals, injected, known_fields};

pub type LoaderRef = Ptr<Loader>;

known_fields! {
    "java/lang/ClassLoader" {
        PARENT: "parent" Option<Object>,
        PARALLEL_LOCK_MAP: "parallelLockMap" Option<Object>,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LoaderKind {
    Boot,
    Platform,
    Application,
    /// Holds one accessor that core reflection generated.
    Reflection,
    Other,
}

// SAFETY: a plain enumeration.
unsafe impl Plain for LoaderKind {}

plain! {
    /// Objects that the VM keeps on behalf of a class or a loader, by index, in an array in the old space.
    #[derive(Default)]
    pub struct ReferenceList {
        pub array: Root,
        length: AtomicU32,
    }

    /// An arena and the classes in it: those of one loader, or one weak hidden class.
    pub struct Holder {
        pub arena: Arena,
        /// See [`Holder::code_arena`].
        code: Arena,
        pub unloadable: bool,
        /// The loader that this holder is a part of. Empty for a weak hidden class's.
        pub loader: Link<Loader>,
        pub(crate) classes: Link<Class>,
        pub(crate) next: Link<Holder>,
    }

    pub struct Loader {
        pub holder: Holder,
        pub kind: LoaderKind,
        /// The `ClassLoader` object first, unless this is the boot loader.
        pub references: ReferenceList,
        /// The classes for which this is an initiating loader (JVMS 5.3), by the symbol of their name.
        dictionary: Table<Class>,
        /// The identities of the other holders that `references` keeps alive.
        dependencies: Table<Loader>,
        pub(crate) packages: Table<Package>,
        pub(crate) named_modules: Table<Module>,
        pub(crate) unnamed_module: Link<Module>,
        pub identity: u32,
    }
}

static LIST_WRITERS: Mutex<()> = Mutex::new(());
static CREATING: Mutex<()> = Mutex::new(());

impl ReferenceList {
    fn elements(&self) -> Option<Array<Option<Object>>> {
        Array::cast(Object::read(&self.array)?)
    }

    pub fn get(&self, index: u32) -> Option<Object> {
        self.elements()?.get(index as usize)
    }

    /// Appends `object` and returns its index. `owner` is the field that keeps the array alive.
    pub(crate) fn push(&self, owner: Option<(Object, &KnownField<Option<Object>>)>, object: Option<Object>) -> u32 {
        let object_array = globals().object().array_class();
        let _writer = LIST_WRITERS.lock();
        let index = self.length.load(Acquire);
        let old = self.elements();
        let elements = old.filter(|old| old.len() > index as usize).unwrap_or_else(|| {
            let new = Array::cast(heap::allocate_old(&object_array.layout, (index * 2).max(4))).unwrap();
            old.inspect(|old| old.copy_to(0, new, 0, old.len()));
            owner.inspect(|(owner, field)| field.set(*owner, Some(*new)));
            self.array.set(new.raw());
            new
        });
        elements.set(index as usize, object);
        self.length.store(index + 1, Release);
        index
    }
}

impl Holder {
    fn new(arena: Arena, unloadable: bool) -> Self {
        Self {
            arena,
            code: Arena::default(),
            unloadable,
            loader: Link::default(),
            classes: Link::default(),
            next: Link::default(),
        }
    }

    /// A holder for one weak hidden class. Creating that class's mirror makes it known to the collector.
    pub fn for_hidden_class() -> Ptr<Holder> {
        Arena::default().into_owner(|arena| Holder::new(arena, true))
    }

    /// Where translated code goes. Apart from the classes it fills fewer pages, but a loader that may die stays small.
    pub fn code_arena(&self) -> &Arena {
        if self.unloadable { &self.arena } else { &self.code }
    }

    pub(crate) fn register(&self) {
        globals().holders.push(Ptr::of(self), &self.next);
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassRef> + use<> {
        std::iter::successors(self.classes.get(), |class| class.next_in_holder.get())
    }

    /// Visits the references that this holder has into the heap.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(&Root)) {
        self.loader.get().inspect(|loader| visit(&loader.references.array));
        for class in self.classes() {
            visit(&class.layout.mirror);
            visit(&class.constants.array);
        }
    }

    /// Frees every holder that the collector found dead, after showing it to `farewell`.
    ///
    /// # Safety
    /// The world is stopped and `is_live` is the result of a full marking.
    pub unsafe fn sweep(is_live: &dyn Fn(Ref) -> bool, farewell: impl FnOnce(&[Ptr<Holder>])) {
        let witness = |holder: &Holder| match holder.loader.get() {
            Some(loader) => loader.references.array.get(),
            None => holder.classes.get().unwrap().layout.mirror.get(),
        };
        let (dead, live): (Vec<_>, Vec<_>) = globals().holders().partition(|h| h.unloadable && !is_live(witness(h)));
        if dead.is_empty() {
            return;
        }
        farewell(&dead);
        globals().holders.set(None);
        live.iter().rev().for_each(|holder| holder.register());
        for holder in dead {
            // SAFETY: nothing live refers to the holder, and dictionary keys are offsets of symbols.
            unsafe {
                for (symbol, _) in holder.loader.get().iter().flat_map(|loader| loader.dictionary.iter()) {
                    Symbol::release(Ptr::from_offset(symbol).unwrap());
                }
                holder.arena.free();
            }
        }
    }
}

impl Loader {
    fn create(kind: LoaderKind) -> LoaderRef {
        let loader = Arena::default().into_owner(|arena| Loader {
            holder: Holder::new(arena, matches!(kind, LoaderKind::Reflection | LoaderKind::Other)),
            kind,
            references: ReferenceList::default(),
            dictionary: Table::default(),
            dependencies: Table::default(),
            packages: Table::default(),
            named_modules: Table::default(),
            unnamed_module: Link::default(),
            identity: globals().new_identity(),
        });
        loader.holder.loader.set(loader);
        loader.holder.register();
        loader.unnamed_module.set(Module::create(loader, b"", true));
        loader
    }

    /// Makes the boot loader and its first module.
    pub fn create_boot() {
        let loader = Self::create(LoaderKind::Boot);
        globals().boot_loader.set(loader);
        globals().java_base.set(Module::create(loader, b"java.base", false));
    }

    /// The record of a `ClassLoader`, made on first use; null stands for the boot loader.
    #[inline]
    pub fn of(object: Option<Object>) -> LoaderRef {
        object.map_or_else(
            || globals().boot_loader(),
            |object| Self::existing(object).unwrap_or_else(|| Self::adopt(object)),
        )
    }

    /// The record of a `ClassLoader`, if it has been needed yet.
    #[inline]
    pub fn existing(object: Object) -> Option<LoaderRef> {
        injected::LOADER_RECORD.get(object)
    }

    fn adopt(object: Object) -> LoaderRef {
        let _creating = CREATING.lock();
        Self::existing(object).unwrap_or_else(|| {
            let class = Class::of(object);
            let loader = Self::create(match (class.loader.kind, class.name()) {
                (LoaderKind::Boot, b"jdk/internal/loader/ClassLoaders$PlatformClassLoader") => LoaderKind::Platform,
                (LoaderKind::Boot, b"jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
                (LoaderKind::Boot, b"jdk/internal/reflect/DelegatingClassLoader") => LoaderKind::Reflection,
                _ => LoaderKind::Other,
            });
            loader.references.push(Some((object, &injected::LOADER_REFERENCES)), Some(object));
            std::sync::atomic::fence(Release);
            injected::LOADER_RECORD.set(object, Some(loader));
            loader
        })
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// Whether this loader is the JDK's own, so that its classes are privileged.
    pub fn is_boot_or_platform(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    /// The `ClassLoader` object; none for the boot loader.
    pub fn object(&self) -> Option<Object> {
        if self.is_boot() { None } else { self.references.get(0) }
    }

    pub fn parent(&self) -> Option<Object> {
        PARENT.get(self.object()?)
    }

    pub fn is_parallel_capable(&self) -> bool {
        self.object().is_none_or(|object| PARALLEL_LOCK_MAP.get(object).is_some())
    }

    pub fn named_modules(&self) -> impl Iterator<Item = ModuleRef> + use<> {
        self.named_modules.iter().map(|(_, module)| module)
    }

    pub fn unnamed_module(&self) -> ModuleRef {
        self.unnamed_module.get().unwrap()
    }

    /// Keeps `object` alive as long as this loader, and returns its index in `references`.
    pub fn keep(&self, object: Object) -> u32 {
        self.references.push(self.object().map(|owner| (owner, &injected::LOADER_REFERENCES)), Some(object))
    }

    /// The class of this name that this loader has initiated. Takes no lock.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<ClassRef> {
        self.dictionary.get(Symbol::find(name)?.offset())
    }

    /// Records this as an initiating loader of `class`, unless it has another of that name, which is then returned.
    pub fn record(&self, class: ClassRef) -> ClassRef {
        let (this, definer) = (Ptr::of(self), class.loader);
        if definer != this && definer.holder.unloadable && self.dependencies.get(definer.identity).is_none() {
            self.keep(definer.object().unwrap());
            self.dependencies.add(&self.holder.arena, definer.identity, definer);
        }
        let symbol = Symbol::intern(class.name());
        let retained = || {
            symbol.retain();
            class
        };
        self.dictionary.find_or_add(&self.holder.arena, symbol.offset(), |_| true, retained)
    }

    pub fn initiated_classes(&self) -> impl Iterator<Item = ClassRef> + use<> {
        self.dictionary.iter().map(|(_, class)| class)
    }
}

impl Class {
    /// Keeps `object` alive as long as this class, and returns its index in `constants`.
    pub fn keep(&self, object: Option<Object>) -> u32 {
        self.constants.push(Some((self.mirror(), &injected::MIRROR_CONSTANTS)), object)
    }

    /// How many objects this class keeps.
    pub fn kept(&self) -> u32 {
        self.constants.length.load(Relaxed)
    }
}
