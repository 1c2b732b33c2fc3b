//! How objects are laid out.
//!
//! ```text
//! instance: class u32 | lock word u32 | fields
//! array:    class u32 | lock word u32 | length u32 | unused u32 | elements
//! ```
//! The class word is the offset of a class in the method area, whose first field is its [`Layout`].

use crate::{Root, Slice, plain};

pub const LOCK_WORD: u32 = 4;
pub const HEADER_SIZE: u32 = 8;
pub const ARRAY_LENGTH: u32 = 8;
pub const ARRAY_BASE: u32 = 16;

/// What the collector reads in a `java.lang.Class` object, whose static fields follow its instance fields.
pub mod mirror {
    /// The class that the mirror stands for.
    pub const CLASS: u32 = 8;
    /// The size of the whole object.
    pub const SIZE: u32 = 12;
    /// How many of the static fields, from the first, are references.
    pub const STATIC_REFERENCES: u32 = 16;
}

/// Where the fields of `java.lang.ref.Reference` lie.
pub mod reference {
    pub const REFERENT: u32 = 8;
    pub const NEXT: u32 = 16;
    pub const DISCOVERED: u32 = 20;
}

/// The kinds of `java.lang.ref.Reference`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Shape {
    #[default]
    Instance,
    Mirror,
    PrimitiveArray,
    ReferenceArray,
    Reference(Strength),
}

plain! {
    /// What the collector knows of a class.
    #[derive(Default)]
    pub struct Layout {
        pub shape: Shape,
        /// For an array, log2 of the element size.
        pub element_shift: u8,
        /// Whether the class can be unloaded, so that its instances have to keep its mirror alive.
        pub unloadable: bool,
        /// For an instance, its size: a multiple of 8.
        pub size: u32,
        /// The offsets of the reference fields, without a `Reference`'s referent.
        pub references: Slice<u32>,
        /// Always in the old space, so a young collection never looks at the method area.
        pub mirror: Root,
    }
}

impl Layout {
    #[inline(always)]
    pub fn array_size(&self, length: u32) -> usize {
        (ARRAY_BASE as usize + ((length as usize) << self.element_shift) + 7) & !7
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.shape, Shape::PrimitiveArray | Shape::ReferenceArray)
    }
}
