//! The constant pool (JVMS 4.4), decoded entry by entry on request.

use crate::{Attributes, Reader, Truncated};

/// The tags of table 4.4-B.
pub(crate) mod tag {
    use crate::{Reader, Truncated};

    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELDREF: u8 = 9;
    pub const METHODREF: u8 = 10;
    pub const INTERFACE_METHODREF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;

    /// Reads what follows a tag, unless the tag is unknown.
    #[inline]
    pub fn contents<'a>(tag: u8, input: &mut Reader<'a>) -> Result<Option<&'a [u8]>, Truncated> {
        let length = match tag {
            UTF8 => input.u16()?.into(),
            CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => 2,
            METHOD_HANDLE => 3,
            INTEGER | FLOAT | FIELDREF..=NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => 4,
            LONG | DOUBLE => 8,
            _ => return Ok(None),
        };
        input.take(length).map(Some)
    }

    /// How many indices a constant takes up (JVMS 4.4.5).
    #[inline]
    pub fn slots(tag: u8) -> usize {
        if matches!(tag, LONG | DOUBLE) { 2 } else { 1 }
    }
}

/// An entry of the pool. Its `u16`s are indices of other entries, except `bootstrap`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(u16),
    String(u16),
    Fieldref { class: u16, name_and_type: u16 },
    Methodref { class: u16, name_and_type: u16 },
    InterfaceMethodref { class: u16, name_and_type: u16 },
    NameAndType { name: u16, descriptor: u16 },
    MethodHandle { kind: u8, reference: u16 },
    MethodType(u16),
    Dynamic { bootstrap: u16, name_and_type: u16 },
    InvokeDynamic { bootstrap: u16, name_and_type: u16 },
    Module(u16),
    Package(u16),
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_interface: bool,
}

/// A view of a class file's constants.
///
/// [`get`](Self::get) takes any index. The other accessors are for indices known to be of the right kind: given
/// another, they return nonsense, though they do not panic.
#[derive(Clone, Copy, Default)]
pub struct ConstantPool<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) offsets: &'a [u32],
}

impl<'a> ConstantPool<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], offsets: &'a [u32]) -> Self {
        Self { bytes, offsets }
    }

    /// One more than the highest index.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.len() <= 1
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index)).filter(|&&offset| offset != 0)?;
        let mut input = Reader::at(self.bytes, offset);
        Some((input.u8().ok()?, input))
    }

    /// The tag at `index`, or 0 if no constant is there.
    #[inline]
    pub(crate) fn tag(&self, index: u16) -> u8 {
        self.entry(index).map_or(0, |(tag, _)| tag)
    }

    /// The indices that the entry holds.
    #[inline]
    pub(crate) fn links<const N: usize>(&self, index: u16) -> [u16; N] {
        self.entry(index).and_then(|(_, mut input)| input.row().ok()).unwrap_or([0; N])
    }

    #[inline(always)]
    pub fn get(&self, index: u16) -> Option<Constant<'a>> {
        let (tag, input) = self.entry(index)?;
        decode(tag, input).ok()
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> &'a [u8] {
        self.entry(index).and_then(|(_, input)| text(input).ok()).unwrap_or_default()
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> &'a [u8] {
        let [name] = self.links(index);
        self.utf8(name)
    }

    #[inline]
    pub fn name_and_type(&self, index: u16) -> (&'a [u8], &'a [u8]) {
        let [name, descriptor] = self.links(index);
        (self.utf8(name), self.utf8(descriptor))
    }

    #[inline]
    pub fn member_ref(&self, index: u16) -> MemberRef<'a> {
        let [class_index, name_and_type] = self.links(index);
        let (name, descriptor) = self.name_and_type(name_and_type);
        MemberRef { class_index, name, descriptor, is_interface: self.tag(index) == tag::INTERFACE_METHODREF }
    }

    /// The table of attributes whose count is at `offset`.
    #[inline]
    pub fn attributes(&self, offset: u32) -> Attributes<'a> {
        Attributes { pool: *self, offset }
    }
}

#[inline]
fn text(mut input: Reader<'_>) -> Result<&[u8], Truncated> {
    let length = input.u16()?;
    input.take(length.into())
}

#[inline(always)]
fn decode(tag: u8, mut input: Reader<'_>) -> Result<Constant<'_>, Truncated> {
    use Constant::*;
    Ok(match tag {
        tag::UTF8 => Utf8(text(input)?),
        tag::INTEGER => Integer(input.u32()? as i32),
        tag::FLOAT => Float(f32::from_bits(input.u32()?)),
        tag::LONG => Long(input.u64()? as i64),
        tag::DOUBLE => Double(f64::from_bits(input.u64()?)),
        tag::CLASS => Class(input.u16()?),
        tag::STRING => String(input.u16()?),
        tag::FIELDREF => Fieldref { class: input.u16()?, name_and_type: input.u16()? },
        tag::METHODREF => Methodref { class: input.u16()?, name_and_type: input.u16()? },
        tag::INTERFACE_METHODREF => InterfaceMethodref { class: input.u16()?, name_and_type: input.u16()? },
        tag::NAME_AND_TYPE => NameAndType { name: input.u16()?, descriptor: input.u16()? },
        tag::METHOD_HANDLE => MethodHandle { kind: input.u8()?, reference: input.u16()? },
        tag::METHOD_TYPE => MethodType(input.u16()?),
        tag::DYNAMIC => Dynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
        tag::INVOKE_DYNAMIC => InvokeDynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
        tag::MODULE => Module(input.u16()?),
        tag::PACKAGE => Package(input.u16()?),
        _ => return Err(Truncated),
    })
}
