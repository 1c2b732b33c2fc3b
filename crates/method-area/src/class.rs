//! A class, interface, array class or primitive type.
//!
//! The record starts with the [`Layout`] that its instances' headers point to, and is followed by its vtable.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use heap::{Arena, Layout, LazySlice, Link, Object, Plain, Ptr, Slice, plain};
use parser::{Attributes, ConstantPool, access, mutf8};

use crate::member::flag_tests;
use crate::{
    Field, FieldRef, Holder, LoaderRef, Member, Method, MethodRef, ModuleRef, Package, ReferenceList, Table, hash,
    injected,
};

pub type ClassRef = Ptr<Class>;

/// How many superclasses, from `Object` down, can be tested for with one comparison.
pub const DISPLAY_SIZE: usize = 8;
/// Classes with more members than this get an index of them.
const SCANNED_MEMBERS: usize = 48;

/// How far a class has come in its life cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum State {
    Loaded,
    Linked,
    Erroneous,
    BeingInitialized,
    Initialized,
}

plain! {
    pub struct Class {
        pub layout: Layout,
        /// The objects that the class's code uses, such as its string literals. The mirror keeps them alive.
        pub constants: ReferenceList,
        /// The index of this class in the display of its subclasses, or at least [`DISPLAY_SIZE`] if it has none.
        pub display_index: u32,
        pub display: [Link<Class>; DISPLAY_SIZE],
        /// The element type's class, one dimension down, if this is an array class.
        pub component: Option<ClassRef>,
        /// Every superinterface, direct or not.
        pub all_interfaces: Slice<ClassRef>,
        /// The method selected for each interface method that has been called on this class.
        pub(crate) itable: Table<Method>,
        pub(crate) vtable_length: u32,

        pub(crate) state: AtomicU8,
        /// Whether its static fields have been given their `ConstantValue`s, if any has one.
        pub has_constant_values: AtomicBool,
        pub is_hidden: bool,
        /// Whether its bytes are in the JDK image, and so need no checking.
        pub is_trusted: bool,
        /// Whether it is one of reflection's generated accessors, which are exempt from verification and access checks.
        pub is_magic_accessor: bool,
        pub has_finalizer: bool,
        /// Whether it declares a final method that a subclass could otherwise override.
        pub has_final_methods: bool,
        /// The descriptor of a primitive type, else 0.
        pub primitive: u8,
        pub access_flags: u16,
        pub major_version: u16,
        pub minor_version: u16,
        /// The index of the class's own entry in its constant pool.
        pub this_index: u16,
        /// The thread that is running the initialiser.
        pub initializer: AtomicU32,
        /// Its number in the log of class loading, counted from 1, if there is a log and it is there.
        pub log_number: AtomicU32,

        pub(crate) name: Slice<u8>,
        /// The defining loader.
        pub loader: LoaderRef,
        pub holder: Ptr<Holder>,
        pub package: Ptr<Package>,
        pub superclass: Option<ClassRef>,
        pub interfaces: Slice<ClassRef>,
        pub nest_host: Link<Class>,
        pub(crate) array_class: Link<Class>,
        pub(crate) next_in_holder: Link<Class>,

        pub(crate) fields: LazySlice<Field>,
        pub(crate) methods: LazySlice<Method>,
        pub(crate) field_index: Table<Field>,
        pub(crate) method_index: Table<Method>,
        /// Where the last instance field ends.
        pub(crate) fields_end: u32,
        pub(crate) statics_size: u32,
        pub(crate) static_references: u32,

        /// The class file, and where its constants and its own attributes start.
        pub bytes: Slice<u8>,
        pub(crate) constant_offsets: Slice<u32>,
        pub(crate) attributes: u32,
        /// The run-time constant pool: for each entry 0, or what resolving it gave.
        pub(crate) resolved: LazySlice<AtomicU32>,
        pub call_sites: Table<CallSite>,
    }

    /// A linked `invokedynamic` instruction, or a linked call to a signature-polymorphic method.
    pub struct CallSite {
        /// None if linking failed.
        pub invoker: Option<MethodRef>,
        /// The index among the class's constants of the invoker's last argument, or of the error.
        pub appendix: u32,
    }
}

impl Class {
    flag_tests!(is_public: PUBLIC, is_final: FINAL, is_interface: INTERFACE, is_abstract: ABSTRACT);

    /// The class of `object`.
    #[inline(always)]
    pub fn of(object: Object) -> ClassRef {
        Self::with_layout(object.layout())
    }

    #[inline(always)]
    pub fn with_layout(layout: Ptr<Layout>) -> ClassRef {
        // SAFETY: every layout is the first field of a class.
        unsafe { Ptr::from_offset(layout.offset()).unwrap_unchecked() }
    }

    /// The class that a `java.lang.Class` object stands for.
    #[inline]
    pub fn mirrored_by(mirror: Object) -> ClassRef {
        assert!(mirror.layout().shape == heap::Shape::Mirror, "not a Class object");
        injected::MIRROR_CLASS.get(mirror).unwrap()
    }

    /// The `java.lang.Class` object, which also holds the static fields.
    #[inline]
    pub fn mirror(&self) -> Object {
        Object::read(&self.layout.mirror).expect("classes have mirrors once Class is loaded")
    }

    /// In internal form: `java/lang/String`, `[I`, `int`, or `a/Hidden+0x0000000000000001`.
    #[inline]
    pub fn name(&self) -> &'static [u8] {
        self.name.get()
    }

    /// What `Class.getName` returns, in modified UTF-8.
    pub fn binary_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.element().is_hidden {
            name.iter_mut().rfind(|byte| **byte == b'+').into_iter().for_each(|plus| *plus = b'/');
        }
        name
    }

    pub fn descriptor(&self) -> Vec<u8> {
        match self.primitive {
            0 if self.is_array() => self.name().to_vec(),
            0 => [b"L", self.name(), b";"].concat(),
            letter => vec![letter],
        }
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.component.is_some()
    }

    #[inline]
    pub fn is_primitive(&self) -> bool {
        self.primitive != 0
    }

    /// The class without its array dimensions.
    pub fn element(&self) -> ClassRef {
        self.component.map_or(Ptr::of(self), |component| component.element())
    }

    pub fn module(&self) -> ModuleRef {
        self.package.module()
    }

    pub fn arena(&self) -> &'static Arena {
        &self.holder.get().arena
    }

    #[inline]
    pub fn state(&self) -> State {
        use State::*;
        [Loaded, Linked, Erroneous, BeingInitialized, Initialized][usize::from(self.state.load(Acquire))]
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Acquire) == State::Initialized as u8
    }

    pub fn set_state(&self, state: State) {
        self.state.store(state as u8, Release);
    }

    /// Moves from `Loaded` to `Linked`, unless another thread has already taken the class there or further.
    pub fn set_linked(&self) {
        self.state.fetch_max(State::Linked as u8, Release);
    }

    /// This class, then its superclasses.
    #[inline]
    pub fn ancestry(&self) -> impl Iterator<Item = ClassRef> + use<> {
        std::iter::successors(Some(Ptr::of(self)), |class| class.superclass)
    }

    /// Whether a value of this class is an instance of `target` (JVMS 6.5, `checkcast`).
    #[inline(always)]
    pub fn is_subtype_of(&self, target: ClassRef) -> bool {
        self.quickly_subtype_of(target).unwrap_or_else(|| self.slowly_subtype_of(target))
    }

    /// As [`Class::is_subtype_of`], without making a call: `None` for an array or very deep `target`.
    #[inline(always)]
    pub fn quickly_subtype_of(&self, target: ClassRef) -> Option<bool> {
        if std::ptr::eq(self, target.get()) {
            Some(true)
        } else if let Some(ancestor) = self.display.get(target.display_index as usize) {
            Some(ancestor.get() == Some(target))
        } else if target.is_interface() {
            Some(self.all_interfaces.contains(&target))
        } else {
            None
        }
    }

    fn slowly_subtype_of(&self, target: ClassRef) -> bool {
        match target.component {
            Some(wanted) => self.component.is_some_and(|component| component.is_subtype_of(wanted)),
            None => self.ancestry().any(|ancestor| ancestor == target),
        }
    }

    /// Whether `other` stays loaded for as long as this class does, whatever else refers to it.
    pub fn is_outlived_by(&self, other: ClassRef) -> bool {
        !other.holder.unloadable || other.holder == self.holder || other.holder.loader.get() == Some(self.loader)
    }

    /// The constant pool as the class file has it. Empty for an array class or a primitive type.
    #[inline]
    pub fn pool(&self) -> ConstantPool<'static> {
        ConstantPool::new(self.bytes.get(), self.constant_offsets.get())
    }

    /// The tag of a constant (JVMS table 4.4-B), if there is one at `index`.
    pub fn constant_tag(&self, index: u16) -> Option<u8> {
        let offset = self.constant_offsets.get().get(usize::from(index)).filter(|&&offset| offset != 0)?;
        Some(self.bytes[*offset as usize])
    }

    /// The run-time constant pool's word for an entry.
    #[inline]
    pub fn resolved(&self, index: u16) -> &'static AtomicU32 {
        let make = || self.arena().collect(self.constant_offsets.iter().map(|_| AtomicU32::new(0)));
        &self.resolved.get_or_init(make)[usize::from(index)]
    }

    /// None for an array class or a primitive type.
    pub fn attributes(&self) -> Option<Attributes<'static>> {
        (self.attributes != 0).then(|| self.pool().attributes(self.attributes))
    }

    /// This class's own row in its `InnerClasses` attribute.
    pub fn inner_class_entry(&self) -> Option<parser::InnerClass> {
        let pool = self.pool();
        self.inner_classes().into_iter().find(|row| pool.class_name(row.inner) == pool.class_name(self.this_index))
    }

    /// The rows of the `InnerClasses` attribute. Like HotSpot, this ignores one that is ambiguous or circular.
    pub fn inner_classes(&self) -> Vec<parser::InnerClass> {
        let rows = self.attributes().map(|attributes| attributes.inner_classes()).unwrap_or_default();
        if self.is_trusted || parser::InnerClass::form_trees(&rows, self.pool()) { rows } else { Vec::new() }
    }

    /// What `Class.getModifiers` returns.
    pub fn modifiers(&self) -> u16 {
        match self.component {
            Some(component) => {
                let visibility = component.modifiers() & (access::PUBLIC | access::PRIVATE | access::PROTECTED);
                visibility | access::ABSTRACT | access::FINAL
            }
            None => {
                let own = || self.access_flags | self.attributes().map_or(0, |it| it.synthetic_flag());
                let flags = self.inner_class_entry().map_or_else(own, |row| row.access_flags);
                // Old compilers left `abstract` off interfaces.
                flags & 0x761F | if flags & access::INTERFACE != 0 { access::ABSTRACT } else { 0 }
            }
        }
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = FieldRef> + use<> {
        self.fields.get().iter().map(Ptr::of)
    }

    pub fn methods(&self) -> impl ExactSizeIterator<Item = MethodRef> + use<> {
        self.methods.get().iter().map(Ptr::of)
    }

    pub fn field_at(&self, index: usize) -> Option<FieldRef> {
        self.fields.get().get(index).map(Ptr::of)
    }

    pub fn method_at(&self, index: usize) -> Option<MethodRef> {
        self.methods.get().get(index).map(Ptr::of)
    }

    pub fn declared_field(&self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        self.declared(self.fields.get(), &self.field_index, name, descriptor)
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        self.declared(self.methods.get(), &self.method_index, name, descriptor)
    }

    #[inline]
    fn declared<T>(&self, members: &[T], index: &Table<T>, name: &[u8], descriptor: &[u8]) -> Option<Ptr<T>>
    where
        T: Plain + Deref<Target = Member>,
    {
        if members.len() <= SCANNED_MEMBERS {
            return members.iter().find(|member| member.matches(name, descriptor)).map(Ptr::of);
        }
        let key = |member: &T| hash((member.name(), member.descriptor()));
        let has = |member: &T| index.find(key(member), |found| found == Ptr::of(member)).is_some();
        let find = || index.find(hash((name, descriptor)), |member| member.matches(name, descriptor));
        find().or_else(|| {
            // Members are added in order, so the index is whole once it has the last.
            if !has(members.last()?) {
                index.reserve(self.arena(), members.len());
                for member in members {
                    index.find_or_add(self.arena(), key(member), |found| found == Ptr::of(member), || Ptr::of(member));
                }
            }
            find()
        })
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&mutf8::to_string(&self.binary_name()))
    }
}
