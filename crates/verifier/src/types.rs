//! Verification types (JVMS 4.10.1.2), each one word, so that equal types are equal numbers.

use crate::hierarchy::ClassId;
use hashbrown::HashMap;
use parser::bytecode::{Element, Kind};
use parser::{ConstantPool, descriptor};
use std::borrow::Cow;
use std::ops::Range;

/// The type of one slot. The numbers run: simple types, return addresses, uninitialized objects, null, classes and
/// arrays. So each family is a range.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type(pub u32);

const RETURN_ADDRESSES: u32 = 1 << 16;
const UNINITIALIZED: u32 = 2 << 16;
/// The first type with an entry in [`Types`].
const ENTRIES: u32 = Type::NULL.0 + 1;
const PRIMITIVES: [Element; 8] = {
    use Element::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double]
};
const LETTERS: &[u8; 8] = b"ZBCSIJFD";

impl Type {
    /// Unusable: never set, or set differently on different paths. It also stands for the result of a void method.
    pub const TOP: Type = Type(0);
    pub const INT: Type = Type(1);
    pub const FLOAT: Type = Type(2);
    pub const LONG: Type = Type(3);
    pub const DOUBLE: Type = Type(4);
    const LONG_SECOND_HALF: Type = Type(5);
    const DOUBLE_SECOND_HALF: Type = Type(6);
    pub const UNINITIALIZED_THIS: Type = Type(3 << 16);
    pub const NULL: Type = Type(Type::UNINITIALIZED_THIS.0 + 1);
    pub const OBJECT: Type = Type(ENTRIES + PRIMITIVES.len() as u32);

    /// The type of the values of a kind; for references, their most general type.
    #[inline]
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::INT,
            Kind::Long => Type::LONG,
            Kind::Float => Type::FLOAT,
            Kind::Double => Type::DOUBLE,
            Kind::Reference => Type::OBJECT,
        }
    }

    pub fn primitive_array(element: Element) -> Type {
        Type(ENTRIES + element as u32)
    }

    /// What the `new` at `bci` makes.
    pub fn uninitialized(bci: u16) -> Type {
        Type(UNINITIALIZED + u32::from(bci))
    }

    /// What a `jsr` to `entry` pushes.
    pub fn return_address(entry: u16) -> Type {
        Type(RETURN_ADDRESSES + u32::from(entry))
    }

    pub fn created_at(self) -> Option<u16> {
        self.0.wrapping_sub(UNINITIALIZED).try_into().ok()
    }

    pub fn subroutine(self) -> Option<u16> {
        self.0.wrapping_sub(RETURN_ADDRESSES).try_into().ok()
    }

    /// Any reference, even to an object whose constructor has not run.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.0 >= UNINITIALIZED
    }

    #[inline]
    pub fn is_uninitialized(self) -> bool {
        self.is_reference() & !self.is_object()
    }

    /// Null, or an initialized object or array.
    #[inline]
    pub fn is_object(self) -> bool {
        self.0 >= Type::NULL.0
    }

    /// What fills the next slot, if this is `long` or `double`.
    #[inline]
    pub fn second_half(self) -> Option<Type> {
        matches!(self, Type::LONG | Type::DOUBLE).then_some(Type(self.0 + 2))
    }

    #[inline]
    pub fn is_second_half(self) -> bool {
        matches!(self, Type::LONG_SECOND_HALF | Type::DOUBLE_SECOND_HALF)
    }

    #[inline]
    pub fn slots(self) -> usize {
        1 + usize::from(self.second_half().is_some())
    }

    /// Appends the one or two slots of a value.
    #[inline]
    pub fn append_to(self, slots: &mut Vec<Type>) {
        slots.push(self);
        if let Some(half) = self.second_half() {
            slots.push(half);
        }
    }
}

/// A part of a list that only grows.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// From `start` to the present end of `list`.
    #[inline]
    pub fn since<T>(start: usize, list: &[T]) -> Span {
        Span { start: start as u32, end: list.len() as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn first(self, count: usize) -> Span {
        Span { start: self.start, end: self.start + count as u32 }
    }
}

#[derive(Default)]
struct Entry<'a> {
    /// Empty for an array.
    name: Cow<'a, [u8]>,
    dimensions: u16,
    /// What an array of references holds.
    component: Option<Type>,
    /// The array of this type, once it has been needed.
    array: Option<Type>,
    loaded: Option<ClassId>,
}

/// The class and array types that one class file mentions. Each constant is converted when first used.
pub struct Types<'a> {
    pool: ConstantPool<'a>,
    entries: Vec<Entry<'a>>,
    by_name: HashMap<&'a [u8], Type>,
    /// Where in `converted` the types of each `Class` or descriptor are.
    by_constant: Vec<Span>,
    converted: Vec<Type>,
}

impl<'a> Types<'a> {
    pub fn new(pool: ConstantPool<'a>) -> Self {
        let expected = 16 + pool.len() / 8;
        let mut types = Types {
            pool,
            entries: Vec::with_capacity(expected),
            by_name: HashMap::with_capacity(expected),
            by_constant: vec![Span::default(); pool.len()],
            converted: Vec::with_capacity(pool.len()),
        };
        types.entries.resize_with(PRIMITIVES.len(), || Entry { dimensions: 1, ..Entry::default() });
        types.named(b"java/lang/Object");
        types
    }

    /// The class that the loader has under this name.
    pub fn named(&mut self, name: &'a [u8]) -> Type {
        let new = || add(&mut self.entries, Entry { name: name.into(), ..Entry::default() });
        *self.by_name.entry(name).or_insert_with(new)
    }

    /// As [`Self::named`], if the name has been used.
    pub fn find(&self, name: &[u8]) -> Option<Type> {
        self.by_name.get(name).copied()
    }

    /// A class that its name does not denote.
    pub fn unnamed(&mut self, name: Vec<u8>, loaded: Option<ClassId>) -> Type {
        add(&mut self.entries, Entry { name: name.into(), loaded, ..Entry::default() })
    }

    /// Makes a `Class` constant denote a class that no name does.
    pub fn hide(&mut self, index: u16) {
        let hidden = self.unnamed(self.pool.class_name(index).into(), None);
        self.converted.push(hidden);
        self.by_constant[usize::from(index)] = Span::since(self.converted.len() - 1, &self.converted);
    }

    pub fn loaded(&mut self, class: Type) -> &mut Option<ClassId> {
        &mut self.entries[(class.0 - ENTRIES) as usize].loaded
    }

    pub fn array_of(&mut self, component: Type) -> Type {
        let index = (component.0 - ENTRIES) as usize;
        self.entries[index].array.unwrap_or_else(|| {
            let dimensions = self.entries[index].dimensions + 1;
            let array = add(&mut self.entries, Entry { dimensions, component: Some(component), ..Entry::default() });
            *self.entries[index].array.insert(array)
        })
    }

    #[inline]
    fn entry(&self, of: Type) -> Option<&Entry<'a>> {
        self.entries.get(of.0.wrapping_sub(ENTRIES) as usize)
    }

    pub fn name(&self, class: Type) -> &[u8] {
        self.entry(class).map_or(&[], |entry| &entry.name)
    }

    /// The name of a class, or the descriptor of an array type.
    pub fn spelling(&self, of: Type) -> Vec<u8> {
        let element = std::iter::successors(Some(of), |&array| self.component(array)).last().unwrap_or(of);
        let brackets = vec![b'['; self.dimensions(of).into()];
        match LETTERS.get((element.0 - ENTRIES) as usize) {
            Some(&letter) => [&brackets[..], &[letter]].concat(),
            None if brackets.is_empty() => self.name(of).to_vec(),
            None => [&brackets[..], b"L", self.name(element), b";"].concat(),
        }
    }

    #[inline]
    pub fn dimensions(&self, of: Type) -> u16 {
        self.entry(of).map_or(0, |entry| entry.dimensions)
    }

    #[inline]
    pub fn is_array(&self, of: Type) -> bool {
        self.dimensions(of) > 0
    }

    /// What `array` holds, if it is an array of references.
    #[inline]
    pub fn component(&self, array: Type) -> Option<Type> {
        self.entry(array)?.component
    }

    /// The type that a `Class` constant names.
    #[inline]
    pub fn class(&mut self, index: u16) -> Type {
        let span = self.convert(index, |types| {
            let name = types.pool.class_name(index);
            let class = if name.starts_with(b"[") { types.field(name) } else { types.named(name) };
            types.converted.push(class);
        });
        self.converted[span.start as usize]
    }

    /// The parameters of a descriptor, as positions for [`Self::parameter`], and its result. A field descriptor is
    /// all result.
    #[inline]
    pub fn descriptor(&mut self, index: u16) -> (Range<usize>, Type) {
        let span = self.convert(index, |types| {
            let mut text = types.pool.utf8(index);
            if text.starts_with(b"(") {
                let mut length = b"()".len();
                for parameter in descriptor::parameters(text) {
                    length += parameter.len();
                    let parameter = types.field(parameter);
                    types.converted.push(parameter);
                }
                text = &text[length..];
            }
            let result = types.field(text);
            types.converted.push(result);
        });
        let last = span.end as usize - 1;
        (span.start as usize..last, self.converted[last])
    }

    #[inline]
    pub fn parameter(&self, position: usize) -> Type {
        self.converted[position]
    }

    #[inline]
    fn convert(&mut self, index: u16, append: impl FnOnce(&mut Self)) -> Span {
        let index = usize::from(index);
        if self.by_constant[index].end == 0 {
            let start = self.converted.len();
            append(self);
            self.by_constant[index] = Span::since(start, &self.converted);
        }
        self.by_constant[index]
    }

    fn field(&mut self, field: &'a [u8]) -> Type {
        let mut dimensions = descriptor::dimensions(field);
        let mut result = match &field[dimensions..] {
            [b'L', name @ .., b';'] => self.named(name),
            letter => {
                let position = LETTERS.iter().position(|known| Some(known) == letter.first());
                let Some(element) = position.map(|position| PRIMITIVES[position]) else { return Type::TOP };
                if dimensions == 0 {
                    return Type::of(element.kind());
                }
                dimensions -= 1;
                Type::primitive_array(element)
            }
        };
        for _ in 0..dimensions {
            result = self.array_of(result);
        }
        result
    }
}

fn add<'a>(entries: &mut Vec<Entry<'a>>, entry: Entry<'a>) -> Type {
    entries.push(entry);
    Type(ENTRIES + entries.len() as u32 - 1)
}
