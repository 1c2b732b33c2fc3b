//! Fields of JDK classes that the VM reads and writes, found by name on first use, and the fields that it adds.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use heap::{Object, Stored};

use crate::Class;

/// Declares [`KnownField`]s: `"java/lang/String" { VALUE: "value" Option<Object>, CODER: "coder" u8 }`.
#[macro_export]
macro_rules! known_fields {
    ($($class:literal { $($(#[$meta:meta])* $vis:vis $constant:ident: $name:literal $type:ty),* $(,)? })*) => {$($(
        $(#[$meta])*
        $vis static $constant: $crate::KnownField<$type> = $crate::KnownField::new($class, $name);
    )*)*};
}

/// An instance field of a JDK class. It must be used only on instances of that class.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    offset: AtomicU32,
    value: PhantomData<fn() -> T>,
}

const UNKNOWN: u32 = 0;
const ABSENT: u32 = 1;

impl<T: Stored> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, offset: AtomicU32::new(UNKNOWN), value: PhantomData }
    }

    const fn at(offset: u32) -> Self {
        Self { class: "", name: "", offset: AtomicU32::new(offset), value: PhantomData }
    }

    /// Whether this release of the JDK has the field.
    #[inline]
    pub fn exists_in(&self, object: Object) -> bool {
        match self.offset.load(Relaxed) {
            UNKNOWN => self.resolve(object),
            offset => offset != ABSENT,
        }
    }

    #[cold]
    fn resolve(&self, object: Object) -> bool {
        let class = Class::of(object).ancestry().find(|class| class.name() == self.class.as_bytes());
        let class = class.unwrap_or_else(|| panic!("a {} is not a {}", Class::of(object), self.class));
        let field = class.fields().find(|field| field.name() == self.name.as_bytes() && !field.is_static());
        let has_type = field.is_none_or(|field| (field.size(), field.is_reference()) == (T::SIZE, T::IS_REFERENCE));
        assert!(has_type, "{}.{} has another type", self.class, self.name);
        self.offset.store(field.map_or(ABSENT, |field| field.offset), Relaxed);
        field.is_some()
    }

    #[inline]
    pub fn offset(&self, object: Object) -> usize {
        assert!(self.exists_in(object), "{} has no field {}", self.class, self.name);
        self.offset.load(Relaxed) as usize
    }

    #[inline]
    pub fn get(&self, object: Object) -> T {
        // SAFETY: the field was found in the class, with this type.
        unsafe { object.load(self.offset(object)) }
    }

    #[inline]
    pub fn set(&self, object: Object, value: T) {
        // SAFETY: as for `get`.
        unsafe { object.store(self.offset(object), value) }
    }

    /// Sets the field in those releases that have it.
    pub fn set_if_present(&self, object: Object, value: T) {
        if self.exists_in(object) {
            self.set(object, value);
        }
    }
}

/// Fields that the VM puts before the declared ones of a few JDK classes. Java code cannot see them.
pub mod injected {
    use std::ops::Range;

    use heap::{Object, Ptr, mirror};

    use super::KnownField;
    use crate::{Class, Loader, Method, Module};

    pub static MIRROR_CLASS: KnownField<Option<Ptr<Class>>> = KnownField::at(mirror::CLASS);
    pub(crate) static MIRROR_STATIC_REFERENCES: KnownField<u32> = KnownField::at(mirror::STATIC_REFERENCES);
    pub(crate) static MIRROR_CONSTANTS: KnownField<Option<Object>> = KnownField::at(20);
    pub static MIRROR_PROTECTION_DOMAIN: KnownField<Option<Object>> = KnownField::at(24);
    pub static MIRROR_SIGNERS: KnownField<Option<Object>> = KnownField::at(28);
    /// What later uses of a class report as the cause, once its initialiser has failed.
    pub static MIRROR_INITIALIZATION_ERROR: KnownField<Option<Object>> = KnownField::at(32);

    pub(crate) static LOADER_RECORD: KnownField<Option<Ptr<Loader>>> = KnownField::at(8);
    pub(crate) static LOADER_REFERENCES: KnownField<Option<Object>> = KnownField::at(12);

    pub(crate) static MODULE_RECORD: KnownField<Option<Ptr<Module>>> = KnownField::at(8);

    pub const MEMBER_NAME_METHOD_OFFSET: u32 = 8;
    /// The method that a resolved `MemberName` calls, or dispatches on. Its `clazz` keeps that alive.
    pub static MEMBER_NAME_METHOD: KnownField<Option<Ptr<Method>>> = KnownField::at(MEMBER_NAME_METHOD_OFFSET);
    /// The offset of the field that a resolved `MemberName` names.
    pub static MEMBER_NAME_FIELD_OFFSET: KnownField<u32> = KnownField::at(12);

    /// The bytes that hold a boot class's injected references, which come after its other injected fields.
    pub(crate) fn references_in(class_name: &[u8]) -> Option<Range<u32>> {
        match class_name {
            b"java/lang/Class" => Some(20..36),
            b"java/lang/ClassLoader" => Some(12..16),
            b"java/lang/Module" => Some(12..12),
            b"java/lang/invoke/MemberName" => Some(16..16),
            _ => None,
        }
    }
}
