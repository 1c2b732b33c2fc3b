//! A cursor over the big-endian items that class files are made of (JVMS 4).

use nom::IResult;
use nom::number::complete::{be_u8, be_u16, be_u32, be_u64};

/// The bytes ended in the middle of an item.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Truncated;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a [u8],
    end: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::at(bytes, 0)
    }

    #[inline]
    pub fn at(bytes: &'a [u8], offset: u32) -> Self {
        Self { rest: bytes.get(offset as usize..).unwrap_or_default(), end: bytes.len() }
    }

    /// How far the cursor is from the start of the bytes.
    #[inline]
    pub fn offset(&self) -> u32 {
        (self.end - self.rest.len()) as u32
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn read<T>(&mut self, item: impl FnOnce(&'a [u8]) -> IResult<&'a [u8], T, ()>) -> Result<T, Truncated> {
        let (rest, value) = item(self.rest).map_err(|_| Truncated)?;
        self.rest = rest;
        Ok(value)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.read(be_u8)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.read(be_u16)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.read(be_u32)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Truncated> {
        self.read(be_u64)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.rest.split_off(..length).ok_or(Truncated)
    }

    /// A row of `N` two-byte items.
    #[inline]
    pub fn row<const N: usize>(&mut self) -> Result<[u16; N], Truncated> {
        self.take(2 * N).map(row)
    }

    /// A two-byte count, then that many rows.
    #[inline]
    pub fn table<const N: usize>(&mut self) -> Result<impl ExactSizeIterator<Item = [u16; N]> + use<'a, N>, Truncated> {
        let count = usize::from(self.u16()?);
        self.take(count * 2 * N).map(rows)
    }

    /// An attribute (JVMS 4.7): the index of its name, and its body.
    #[inline]
    pub(crate) fn attribute(&mut self) -> Result<(u16, &'a [u8]), Truncated> {
        let (name, length) = (self.u16()?, self.u32()?);
        Ok((name, self.take(length as usize)?))
    }

    /// Steps over a table of attributes, and returns where it starts.
    #[inline]
    pub(crate) fn skip_attributes(&mut self) -> Result<u32, Truncated> {
        let start = self.offset();
        for _ in 0..self.u16()? {
            self.attribute()?;
        }
        Ok(start)
    }
}

#[inline]
fn row<const N: usize>(bytes: &[u8]) -> [u16; N] {
    std::array::from_fn(|column| u16::from_be_bytes([bytes[2 * column], bytes[2 * column + 1]]))
}

#[inline]
pub(crate) fn rows<const N: usize>(bytes: &[u8]) -> impl ExactSizeIterator<Item = [u16; N]> {
    bytes.chunks_exact(2 * N).map(row)
}
