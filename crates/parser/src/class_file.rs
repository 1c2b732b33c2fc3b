//! The outline of a class file (JVMS 4.1), found in one pass that checks only that it is all there.

use crate::constant_pool::{ConstantPool, tag};
use crate::{FormatError, Reader, Truncated};

/// Where `constant_pool_count` is.
const CONSTANT_COUNT: u32 = 8;

pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor_version: u16,
    pub major_version: u16,
    /// Where the tag of each constant is, by index; 0 for index 0 and for the slot after a `long` or `double`.
    pub constant_offsets: Vec<u32>,
    pub access_flags: u16,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Member>,
    pub methods: Vec<Member>,
    /// The offset of `attributes_count`, for [`ConstantPool::attributes`].
    pub attributes: u32,
}

/// A field or a method (JVMS 4.5, 4.6).
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub access_flags: u16,
    pub name_index: u16,
    pub descriptor_index: u16,
    /// The offset of `attributes_count`, for [`ConstantPool::attributes`].
    pub attributes: u32,
}

impl ClassFile<'_> {
    /// The same offsets without the bytes, so that both can be moved.
    pub fn detach(self) -> ClassFile<'static> {
        ClassFile { bytes: &[], ..self }
    }

    #[inline]
    pub fn pool(&self) -> ConstantPool<'_> {
        ConstantPool::new(self.bytes, &self.constant_offsets)
    }
}

/// Parses a class file that is trusted to be well formed, such as one of the JDK's own.
pub fn parse(bytes: &[u8]) -> Result<ClassFile<'_>, FormatError> {
    let mut input = Reader::at(bytes, CONSTANT_COUNT);
    let constant_offsets = constant_offsets(&mut input)?;
    parse_after_constants(bytes, constant_offsets, input)
}

/// As [`parse`], for a class file whose constants have been found before.
pub fn parse_again(pool: ConstantPool<'_>) -> Result<ClassFile<'_>, FormatError> {
    let last = pool.offsets.iter().rfind(|&&offset| offset != 0).ok_or(Truncated)?;
    let mut input = Reader::at(pool.bytes, *last);
    tag::contents(input.u8()?, &mut input)?;
    parse_after_constants(pool.bytes, pool.offsets.to_vec(), input)
}

fn parse_after_constants<'a>(
    bytes: &'a [u8],
    constant_offsets: Vec<u32>,
    mut input: Reader,
) -> Result<ClassFile<'a>, FormatError> {
    let [_, _, minor_version, major_version] = Reader::new(bytes).row()?;
    let [access_flags, this_class, super_class] = input.row()?;
    Ok(ClassFile {
        bytes,
        minor_version,
        major_version,
        constant_offsets,
        access_flags,
        this_class,
        super_class,
        interfaces: input.table()?.map(|[index]| index).collect(),
        fields: members(&mut input)?,
        methods: members(&mut input)?,
        attributes: input.skip_attributes()?,
    })
}

fn constant_offsets(input: &mut Reader) -> Result<Vec<u32>, FormatError> {
    let mut offsets = vec![0; usize::from(input.u16()?)];
    let mut index = 1;
    while index < offsets.len() {
        offsets[index] = input.offset();
        let tag = input.u8()?;
        tag::contents(tag, input)?.ok_or_else(|| FormatError::new(format!("Unknown constant tag {tag}")))?;
        index += tag::slots(tag);
    }
    Ok(offsets)
}

fn members(input: &mut Reader) -> Result<Vec<Member>, Truncated> {
    let count = input.u16()?;
    let mut members = Vec::with_capacity(count.into());
    for _ in 0..count {
        let [access_flags, name_index, descriptor_index] = input.row()?;
        members.push(Member { access_flags, name_index, descriptor_index, attributes: input.skip_attributes()? });
    }
    Ok(members)
}
