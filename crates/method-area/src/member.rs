//! Fields and methods. Their names and attributes stay in the class file's bytes.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use heap::{LazySlice, Link, Ptr, Slice, plain};
use parser::{Attributes, access, descriptor, mutf8};

use crate::{ClassRef, Code, Dispatch, globals, hash};

pub type FieldRef = Ptr<Field>;
pub type MethodRef = Ptr<Method>;

plain! {
    /// What fields and methods have in common.
    pub struct Member {
        pub class: ClassRef,
        pub access_flags: u16,
        /// The position among the class's fields or methods.
        pub index: u16,
        pub(crate) name: Slice<u8>,
        pub(crate) descriptor: Slice<u8>,
        /// Where the attributes are in the class file; 0 for a method that the VM made.
        pub(crate) attributes: u32,
    }

    pub struct Field {
        pub(crate) member: Member,
        /// In an instance or, for a static field, in the mirror.
        pub offset: u32,
    }

    pub struct Method {
        /// The newest translation, made on the first call.
        pub code: Link<Code>,
        pub dispatch: Dispatch,
        pub(crate) member: Member,
        /// The translation that counts calls. The optimised ones follow it through [`Code::newer`].
        pub first_code: Link<Code>,
        /// The class of the receivers that each virtual call has seen; see [`Method::receiver_at`].
        receivers: LazySlice<AtomicU32>,
        /// A bit for each [`Annotation`], and the top one once they have been read.
        pub(crate) annotations: AtomicU8,
    }
}

/// The annotations that the VM heeds, in the JDK's own classes.
#[derive(Clone, Copy)]
pub enum Annotation {
    Hidden,
    CallerSensitive,
    ForceInline,
    DontInline,
    Stable,
    ReservedStackAccess,
}

const ANNOTATION_TYPES: [&[u8]; 6] = [
    b"Ljdk/internal/vm/annotation/Hidden;",
    b"Ljdk/internal/reflect/CallerSensitive;",
    b"Ljdk/internal/vm/annotation/ForceInline;",
    b"Ljdk/internal/vm/annotation/DontInline;",
    b"Ljdk/internal/vm/annotation/Stable;",
    b"Ljdk/internal/vm/annotation/ReservedStackAccess;",
];
const ANNOTATIONS_READ: u8 = 0x80;

macro_rules! flag_tests {
    ($($name:ident: $flag:ident),*) => {$(
        #[inline]
        pub fn $name(&self) -> bool {
            self.access_flags & parser::access::$flag != 0
        }
    )*};
}
pub(crate) use flag_tests;

impl Member {
    flag_tests!(is_public: PUBLIC, is_private: PRIVATE, is_protected: PROTECTED, is_static: STATIC, is_final: FINAL);

    #[inline]
    pub fn name(&self) -> &'static [u8] {
        self.name.get()
    }

    #[inline]
    pub fn descriptor(&self) -> &'static [u8] {
        self.descriptor.get()
    }

    #[inline]
    pub fn matches(&self, name: &[u8], descriptor: &[u8]) -> bool {
        let own = self.name();
        // Comparing the ends first spares most members a call.
        own.len() == name.len() && own.last() == name.last() && own == name && self.descriptor() == descriptor
    }

    /// None for a method that the VM made.
    pub fn attributes(&self) -> Option<Attributes<'static>> {
        (self.attributes != 0).then(|| self.class.pool().attributes(self.attributes))
    }

    fn read_annotations(&self) -> u8 {
        let attributes = self.attributes().filter(|_| self.class.loader.is_boot_or_platform());
        let present = attributes.map(|attributes| attributes.annotation_types()).unwrap_or_default();
        (0..).zip(ANNOTATION_TYPES).map(|(bit, name)| u8::from(present.contains(&name)) << bit).sum()
    }
}

impl Deref for Field {
    type Target = Member;

    #[inline]
    fn deref(&self) -> &Member {
        &self.member
    }
}

impl Field {
    flag_tests!(is_volatile: VOLATILE);

    /// The first letter of the descriptor.
    #[inline]
    pub fn letter(&self) -> u8 {
        self.descriptor()[0]
    }

    #[inline]
    pub fn is_reference(&self) -> bool {
        matches!(self.letter(), b'L' | b'[')
    }

    pub fn size(&self) -> usize {
        size_of_type(self.letter()) as usize
    }

    pub fn has(&self, annotation: Annotation) -> bool {
        self.read_annotations() >> annotation as u8 & 1 != 0
    }
}

pub(crate) fn size_of_type(letter: u8) -> u32 {
    match letter {
        b'Z' | b'B' => 1,
        b'C' | b'S' => 2,
        b'J' | b'D' => 8,
        _ => 4,
    }
}

impl Deref for Method {
    type Target = Member;

    #[inline]
    fn deref(&self) -> &Member {
        &self.member
    }
}

impl Method {
    flag_tests!(is_abstract: ABSTRACT, is_native: NATIVE, is_synchronized: SYNCHRONIZED, is_varargs: VARARGS);

    pub(crate) fn new(member: Member, dispatch: Dispatch) -> Self {
        let (code, first_code, receivers, annotations) = Default::default();
        Self { code, dispatch, member, first_code, receivers, annotations }
    }

    /// The profile word of the call at `bci`. Calls are at least three bytes apart.
    pub fn receiver_at(&self, bci: u16) -> &'static AtomicU32 {
        let length = || self.bytecode().map_or(0, |code| code.bytecode.len() / 3);
        let make = || self.class.arena().collect((0..length()).map(|_| AtomicU32::new(0)));
        &self.receivers.get_or_init(make)[usize::from(bci / 3)]
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == b"<init>"
    }

    pub fn bytecode(&self) -> Option<parser::Code<'static>> {
        self.attributes()?.code()
    }

    pub fn has(&self, annotation: Annotation) -> bool {
        if self.annotations.load(Relaxed) == 0 {
            self.annotations.store(self.read_annotations() | ANNOTATIONS_READ, Relaxed);
        }
        self.annotations.load(Relaxed) >> annotation as u8 & 1 != 0
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        self.class.is_hidden || self.is_method_handle_intrinsic() || self.has(Annotation::Hidden)
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.is_native()
            && self.is_varargs()
            && self.class.loader.is_boot()
            && matches!(self.class.name(), b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
            && self.descriptor().starts_with(b"([Ljava/lang/Object;)")
    }

    /// Whether this is `invokeBasic` or one of the `linkTo` family, for one descriptor.
    pub fn is_method_handle_intrinsic(&self) -> bool {
        self.member.attributes == 0
    }

    /// This signature-polymorphic method for calls with `descriptor`, if the VM rather than the library implements it.
    pub fn method_handle_intrinsic(&self, descriptor: &[u8]) -> Option<MethodRef> {
        let name = self.name();
        (name == b"invokeBasic" || name.starts_with(b"linkTo")).then(|| {
            // Only the basic types matter, which keeps the number of these small.
            let erase = |part: &[u8]| {
                if matches!(part[0], b'L' | b'[') { b"Ljava/lang/Object;".to_vec() } else { part.to_vec() }
            };
            let parameters: Vec<u8> = descriptor::parameters(descriptor).flat_map(erase).collect();
            let erased = [b"(", &*parameters, b")", &erase(descriptor::return_type(descriptor))].concat();
            let arena = globals().boot_arena();
            let make = || {
                let access_flags = self.access_flags & !access::VARARGS | access::SYNTHETIC;
                let member = Member { access_flags, descriptor: arena.copy(&erased), attributes: 0, ..self.member };
                arena.allocate(Method::new(member, Dispatch::DIRECT))
            };
            let intrinsics = &globals().method_handle_intrinsics;
            intrinsics.find_or_add(arena, hash((name, &erased)), |method| method.matches(name, &erased), make)
        })
    }

    /// A method as error messages show it: `void a.B.c(int, java.lang.String)`. `class` may be empty.
    pub fn describe(class: &str, name: &[u8], descriptor: &[u8]) -> String {
        let parameters: Vec<String> = descriptor::parameters(descriptor).map(descriptor::to_java).collect();
        let (result, name) = (descriptor::to_java(descriptor::return_type(descriptor)), mutf8::to_string(name));
        format!("{result} {class}{}{name}({})", if class.is_empty() { "" } else { "." }, parameters.join(", "))
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Self::describe(&self.class.to_string(), self.name(), self.descriptor()))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.class, mutf8::to_string(self.name()))
    }
}
