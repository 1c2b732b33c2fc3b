//! The characters of a string, in either of the forms that it can have.

use heap::{Array, NoCollection, Object};
use method_area::{Class, globals};
use thread::strings::{self, LATIN1};

use super::regions::{part, update};

#[derive(Clone, Copy)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// Evaluates an expression with the text's slice, whichever type that has.
macro_rules! with_units {
    ($text:expr, |$units:ident| $body:expr) => {
        match $text {
            Text::Latin1($units) => $body,
            Text::Utf16($units) => $body,
        }
    };
}
pub(super) use with_units;

#[inline(always)]
pub fn is_string(object: Object) -> bool {
    Some(Class::of(object)) == globals().string_class.get()
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn of(pin: &'a NoCollection, string: Object) -> Self {
        Self::coded(strings::bytes(string, pin), strings::coder(string))
    }

    #[inline(always)]
    pub fn coded(bytes: &'a [u8], coder: u8) -> Self {
        if coder == LATIN1 {
            Self::Latin1(bytes)
        } else {
            Self::Utf16(bytemuck::cast_slice(&bytes[..bytes.len() & !1]))
        }
    }

    #[inline(always)]
    pub fn len(self) -> i32 {
        with_units!(self, |units| units.len() as i32)
    }

    #[inline(always)]
    pub fn part(self, start: i32, count: i32) -> Option<Self> {
        match self {
            Self::Latin1(units) => part(units, start, count).map(Self::Latin1),
            Self::Utf16(units) => part(units, start, count).map(Self::Utf16),
        }
    }

    #[inline(always)]
    pub fn latin1(self) -> Option<&'a [u8]> {
        if let Self::Latin1(units) = self { Some(units) } else { None }
    }

    /// The coder of a string with this text.
    #[inline(always)]
    pub fn smallest_coder(self) -> u8 {
        matches!(self, Self::Utf16(units) if count_up_to(units, 0xFF) < units.len()).into()
    }

    /// As `String.compareTo`.
    #[inline(always)]
    pub fn compare(self, other: Self) -> i32 {
        let difference = match (self, other) {
            (Self::Latin1(ours), Self::Latin1(theirs)) => {
                mismatch(ours, theirs).map(|index| i32::from(ours[index]) - i32::from(theirs[index]))
            }
            _ => with_units!(self, |ours| with_units!(other, |theirs| {
                ours.iter().zip(theirs).map(|(&a, &b)| i32::from(a) - i32::from(b)).find(|&it| it != 0)
            })),
        };
        difference.unwrap_or(self.len() - other.len())
    }

    /// Copies the text into the value of a string or builder, if it fits there in length and in coder.
    #[inline(always)]
    pub fn write(self, value: Array<u8>, coder: u8, index: i32) -> Option<()> {
        match (self, coder) {
            (Self::Latin1(units), LATIN1) => update(value, index, self.len(), |place| place.copy_from_slice(units)),
            (Self::Latin1(units), _) => update(value, index, self.len(), |place| widen(units, place)),
            (Self::Utf16(_), LATIN1) if self.smallest_coder() != LATIN1 => None,
            (Self::Utf16(units), LATIN1) => update(value, index, self.len(), |place| narrow(units, place)),
            (Self::Utf16(units), _) => update(value, index, self.len(), |place| place.copy_from_slice(units)),
        }
    }
}

#[inline]
pub fn widen(source: &[u8], target: &mut [u16]) {
    target.iter_mut().zip(source).for_each(|(wide, &narrow)| *wide = narrow.into());
}

#[inline]
pub fn narrow(source: &[u16], target: &mut [u8]) {
    target.iter_mut().zip(source).for_each(|(narrow, &wide)| *narrow = wide as u8);
}

/// How many units come before the first that is above `limit`, a power of two less one.
#[inline]
pub fn count_up_to<U: Copy + Default + Ord + std::ops::BitOr<Output = U>>(units: &[U], limit: U) -> usize {
    // A whole chunk is tested without a branch, which the compiler turns into vector code.
    let is_within = |chunk: &&[U; 16]| chunk.iter().fold(U::default(), |all, &unit| all | unit) <= limit;
    let skipped = 16 * units.as_chunks().0.iter().take_while(is_within).count();
    skipped + units[skipped..].iter().take_while(|&&unit| unit <= limit).count()
}

/// The first index at which both have a byte, and not the same.
#[inline]
pub fn mismatch(ours: &[u8], theirs: &[u8]) -> Option<usize> {
    let words = ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks::<8>().0);
    let skipped = 8 * words.take_while(|(a, b)| a == b).count();
    ours[skipped..].iter().zip(&theirs[skipped..]).position(|(a, b)| a != b).map(|index| skipped + index)
}

/// The hash of strings and arrays: for each unit, 31 times the hash so far plus the unit.
#[inline]
pub fn polynomial_hash<U: Copy + Into<i32>>(initial: i32, units: &[U]) -> i32 {
    let extend =
        |hash: i32, units: &[U]| units.iter().fold(hash, |it, &unit| it.wrapping_mul(31).wrapping_add(unit.into()));
    // Chunks are hashed independently, so that their multiplications overlap.
    let (chunks, rest) = units.as_chunks::<4>();
    let join = |hash: i32, chunk: &[U; 4]| hash.wrapping_mul(31_i32.pow(4)).wrapping_add(extend(0, chunk));
    extend(chunks.iter().fold(initial, join), rest)
}
