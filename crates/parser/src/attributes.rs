//! Attributes (JVMS 4.7), found by name and decoded on request. One that cannot be decoded, or that
//! is newer than the class file's version, reads as absent.

use std::collections::BTreeMap;

use crate::attribute_name::AttributeName;
use crate::reader::rows;
use crate::{ConstantPool, Reader, Truncated};

/// A view of the attributes of a class, member, record component or `Code` attribute.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub(crate) pool: ConstantPool<'a>,
    pub(crate) offset: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access_flags: u16,
}

impl InnerClass {
    /// Whether no class has two of the rows, and none is nested in itself.
    pub fn form_trees(rows: &[Self], pool: ConstantPool) -> bool {
        let name = |index| if index == 0 { &[] } else { pool.class_name(index) };
        let mut inners: Vec<u16> = rows.iter().map(|row| row.inner).collect();
        inners.sort_unstable();
        if inners.windows(2).any(|pair| pair[0] == pair[1]) {
            return false;
        }
        // Compilers name a class after the one that it is in.
        if rows.iter().all(|row| name(row.outer).len() < name(row.inner).len()) {
            return true;
        }
        let mut outers: BTreeMap<_, _> = rows.iter().rev().map(|row| (name(row.inner), name(row.outer))).collect();
        rows.iter().all(|row| {
            // Walking outwards uses up the rows, so it ends on a name that it has passed only in a circle.
            let path: Vec<_> = std::iter::successors(Some(name(row.inner)), |inner| outers.remove(inner)).collect();
            path.split_last().is_some_and(|(last, passed)| !passed.contains(last))
        })
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct BootstrapMethod {
    pub method: u16,
    pub arguments: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordComponent {
    pub name_index: u16,
    pub descriptor_index: u16,
    pub attributes: u32,
}

/// A cursor on the body of the next of `left` attributes that is called `name`. Offsets stay relative to the class
/// file. Inlined, all that is to do with the name becomes a comparison with a constant.
#[inline(always)]
fn next_named<'a>(
    pool: ConstantPool<'a>,
    input: &mut Reader<'a>,
    left: &mut u16,
    name: &str,
) -> Option<(Reader<'a>, &'a [u8])> {
    loop {
        *left = left.checked_sub(1)?;
        let (name_index, body) = input.attribute().ok()?;
        if pool.utf8(name_index) == name.as_bytes() {
            let (major_version, end) = (Reader::at(pool.bytes, 6).u16().ok()?, input.offset());
            let too_new = AttributeName::lookup(name.as_bytes()).is_some_and(|(_, since)| since > major_version);
            return (!too_new).then(|| (Reader::at(&pool.bytes[..end as usize], end - body.len() as u32), body));
        }
    }
}

impl<'a> Attributes<'a> {
    #[inline(always)]
    fn all<'n>(&self, name: &'n str) -> impl Iterator<Item = (Reader<'a>, &'a [u8])> + use<'a, 'n> {
        let mut input = Reader::at(self.pool.bytes, self.offset);
        let (pool, mut left) = (self.pool, input.u16().unwrap_or(0));
        std::iter::from_fn(move || next_named(pool, &mut input, &mut left, name))
    }

    #[inline(always)]
    fn first(&self, name: &str) -> Option<(Reader<'a>, &'a [u8])> {
        let mut input = Reader::at(self.pool.bytes, self.offset);
        let mut left = input.u16().ok()?;
        next_named(self.pool, &mut input, &mut left, name)
    }

    #[inline(always)]
    fn decode<T>(&self, name: &str, decode: impl FnOnce(&mut Reader<'a>) -> Result<T, Truncated>) -> Option<T> {
        decode(&mut self.first(name)?.0).ok()
    }

    /// The rows of all the attributes called `name`: debugging tables may come in several parts.
    fn rows<const N: usize>(&self, name: &'static str) -> impl Iterator<Item = [u16; N]> + use<'a, N> {
        self.all(name).filter_map(|(mut input, _)| input.table().ok()).flatten()
    }

    /// The body of the attribute called `name`.
    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<&'a [u8]> {
        self.first(name).map(|(_, body)| body)
    }

    pub fn code(&self) -> Option<Code<'a>> {
        self.decode("Code", |input| {
            let [max_stack, max_locals] = input.row()?;
            let length = input.u32()?;
            let bytecode = input.take(length as usize)?;
            let handler_count = usize::from(input.u16()?);
            let exception_table = input.take(8 * handler_count)?;
            let attributes = self.pool.attributes(input.offset());
            Ok(Code { max_stack, max_locals, bytecode, attributes, exception_table })
        })
    }

    /// It counts, and has been checked, only on a static field.
    pub fn constant_value(&self) -> Option<u16> {
        self.decode("ConstantValue", Reader::u16)
    }

    pub fn exceptions(&self) -> Vec<u16> {
        self.decode("Exceptions", indices).unwrap_or_default()
    }

    pub fn signature(&self) -> Option<&'a [u8]> {
        self.decode("Signature", Reader::u16).map(|index| self.pool.utf8(index))
    }

    pub fn source_file(&self) -> Option<&'a [u8]> {
        self.decode("SourceFile", Reader::u16).map(|index| self.pool.utf8(index))
    }

    /// `ACC_SYNTHETIC` if there is the attribute that old class files have for it.
    pub fn synthetic_flag(&self) -> u16 {
        self.find("Synthetic").map_or(0, |_| crate::access::SYNTHETIC)
    }

    pub fn inner_classes(&self) -> Vec<InnerClass> {
        let rows = self.rows("InnerClasses");
        rows.map(|[inner, outer, name, access_flags]| InnerClass { inner, outer, name, access_flags }).collect()
    }

    /// The enclosing class, and the name and type of the enclosing method or 0. HotSpot heeds it only beside `InnerClasses`.
    pub fn enclosing_method(&self) -> Option<(u16, u16)> {
        self.find("InnerClasses")?;
        self.decode("EnclosingMethod", Reader::row::<2>).map(Into::into)
    }

    pub fn nest_host(&self) -> Option<u16> {
        self.decode("NestHost", Reader::u16)
    }

    pub fn nest_members(&self) -> Vec<u16> {
        self.decode("NestMembers", indices).unwrap_or_default()
    }

    pub fn permitted_subclasses(&self) -> Option<Vec<u16>> {
        self.decode("PermittedSubclasses", indices)
    }

    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod> {
        self.decode("BootstrapMethods", |input| {
            input.u16()?;
            for _ in 0..index {
                let [_, argument_count] = input.row()?;
                input.take(2 * usize::from(argument_count))?;
            }
            Ok(BootstrapMethod { method: input.u16()?, arguments: indices(input)? })
        })
    }

    pub fn record_components(&self) -> Option<Vec<RecordComponent>> {
        self.decode("Record", |input| {
            let components = (0..input.u16()?).map(|_| {
                let [name_index, descriptor_index] = input.row()?;
                Ok(RecordComponent { name_index, descriptor_index, attributes: input.skip_attributes()? })
            });
            components.collect()
        })
    }

    /// The name index and access flags of each parameter. The format check leaves these to reflection.
    pub fn method_parameters(&self) -> Option<Vec<(u16, u16)>> {
        self.decode("MethodParameters", |input| (0..input.u8()?).map(|_| Ok((input.u16()?, input.u16()?))).collect())
    }

    /// The descriptors of the run-time visible annotations, up to the first that is malformed.
    pub fn annotation_types(&self) -> Vec<&'a [u8]> {
        let mut types = Vec::new();
        self.decode("RuntimeVisibleAnnotations", |input| {
            for _ in 0..input.u16()? {
                types.push(self.pool.utf8(input.u16()?));
                skip_element_values(input)?;
            }
            Ok(())
        });
        types
    }
}

fn indices(input: &mut Reader) -> Result<Vec<u16>, Truncated> {
    Ok(input.table()?.map(|[index]| index).collect())
}

/// Steps over the element-value pairs of an annotation (JVMS 4.7.16.1), however deeply they nest.
fn skip_element_values(input: &mut Reader) -> Result<(), Truncated> {
    // For each open annotation or array: how many values are left, and whether each has a name.
    let (mut left, mut named) = (input.u16()?, true);
    let mut enclosing = Vec::new();
    loop {
        while left == 0 {
            let Some(outer) = enclosing.pop() else { return Ok(()) };
            (left, named) = outer;
        }
        left -= 1;
        if named {
            input.u16()?;
        }
        let tag = input.u8()?;
        if matches!(tag, b'e' | b'@') {
            input.u16()?;
        }
        let last = input.u16()?;
        if matches!(tag, b'@' | b'[') {
            enclosing.push((left, named));
            (left, named) = (last, tag == b'@');
        }
    }
}

/// A method's `Code` attribute (JVMS 4.7.3).
#[derive(Clone, Copy, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub attributes: Attributes<'a>,
    exception_table: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ExceptionHandler {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    /// 0 catches everything.
    pub catch_type: u16,
}

/// A row of the `LocalVariableTable` (JVMS 4.7.13).
#[derive(Clone, Copy, Debug)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name_index: u16,
    pub slot: u16,
}

impl<'a> Code<'a> {
    #[inline]
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + use<'a> {
        let rows = rows(self.exception_table);
        rows.map(|[start, end, handler, catch_type]| ExceptionHandler { start, end, handler, catch_type })
    }

    /// The line of the first entry that starts at `bci`, or else of the last that starts nearest before it.
    pub fn line_number(&self, bci: u16) -> Option<u16> {
        let earlier = || self.attributes.rows("LineNumberTable").filter(|&[start, _]| start <= bci);
        let entry = earlier().find(|&[start, _]| start == bci).or_else(|| earlier().max_by_key(|&[start, _]| start));
        entry.map(|[_, line]| line)
    }

    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable> + use<'a> {
        let rows = self.attributes.rows("LocalVariableTable");
        rows.map(|[start, length, name_index, _, slot]| LocalVariable { start, length, name_index, slot })
    }

    /// The name of the variable in `slot`.
    pub fn local_variable_name(&self, slot: u16, bci: u16) -> Option<&'a [u8]> {
        let mut variables = self.local_variables();
        let variable = variables.find(|v| v.slot == slot && v.start <= bci && bci - v.start < v.length)?;
        Some(self.attributes.pool.utf8(variable.name_index))
    }
}
