//! The one reservation, and where each part of it lies.
//!
//! The base is a constant, so that what a saved image holds is valid in the next process without relocation.
//! The method area lies in the first 4 GB and is addressed in bytes; objects are addressed in units of 8 bytes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use crate::Slice;

/// The address of offset 0. Low enough to be an instruction's displacement, so that decoding a reference is free, and
/// clear of where Linux puts executables, their heaps, libraries and stacks.
pub const BASE: usize = 0x7000_0000;
pub const PAGE: usize = 4096;
pub(crate) const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
pub(crate) const HUGE_PAGE: usize = 2 * MB;
/// How much of a space comes in small pages, before the huge ones. Faulting these in costs about as much as one of those.
pub(crate) const SMALL_PAGES: usize = MB / 2;

/// One byte for each 512 bytes of the reservation; near the base so that the write barrier needs no wide constant.
pub const CARDS: usize = MB;
pub const CARD_SHIFT: usize = 9;
pub const METHOD_AREA: Range<usize> = 128 * MB..2 * GB;
const JDK_IMAGE: Range<usize> = 2 * GB..3 * GB;
pub(crate) const OBJECT_STARTS: usize = 3 * GB;
pub(crate) const MARK_BITS: usize = 3 * GB + 256 * MB;
pub(crate) const FORWARDING: usize = 3 * GB + 768 * MB;
pub(crate) const OLD: Range<usize> = 4 * GB..EDEN;
pub(crate) const EDEN: usize = 30 * GB - SMALL_PAGES;
pub(crate) const SURVIVORS: [usize; 2] = [31 * GB, 31 * GB + 512 * MB];
pub(crate) const SIZE: usize = 32 * GB;

/// The largest heap: the old space less room to take in a whole young generation.
pub const MAX_HEAP: usize = 24 * GB;

#[inline(always)]
pub const fn address(offset: usize) -> *mut u8 {
    (BASE + offset) as *mut u8
}

pub fn contains(address: usize) -> bool {
    (BASE..BASE + SIZE).contains(&address)
}

/// Reserves the address space. Pages cost nothing until they are touched. Fails on the second call in a process.
pub fn reserve() -> io::Result<()> {
    // The first pages stay unmapped, so that following offset 0 faults.
    map(CARDS..SIZE, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_FIXED_NOREPLACE, None)
}

/// Maps the JDK's `lib/modules` into the reservation, so that its classes are slices like any others.
pub fn map_jdk_image(file: &File) -> io::Result<Slice<u8>> {
    let size = file.metadata()?.len() as usize;
    if size > JDK_IMAGE.len() {
        return Err(io::Error::other("it is larger than 1 GB"));
    }
    map(JDK_IMAGE.start..JDK_IMAGE.start + size, libc::PROT_READ, libc::MAP_FIXED, Some((file, 0)))?;
    Ok(Slice::from_parts(JDK_IMAGE.start as u32, size as u32))
}

/// Gives the whole pages of `range` back to the system. They read as zero afterwards.
pub(crate) fn release(range: Range<usize>) {
    let pages = range.start.next_multiple_of(PAGE)..range.end.next_multiple_of(PAGE);
    if !pages.is_empty() {
        // Pages of a saved image would read as the file again if they were merely discarded.
        map(pages.clone(), libc::PROT_READ | libc::PROT_WRITE, libc::MAP_FIXED, None).expect("remapping our pages");
        prefer_huge_pages(pages);
    }
}

/// Asks for huge pages, which make touching a large range for the first time several times cheaper.
pub(crate) fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: advice only, on our own reservation.
    unsafe { libc::madvise(address(range.start).cast(), range.len(), libc::MADV_HUGEPAGE) };
}

/// Starts to bring the memory at `offset` into the cache.
#[inline(always)]
pub(crate) fn prefetch(offset: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint, which is harmless at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address(offset).cast())
    };
}

pub(crate) fn map(range: Range<usize>, access: i32, flags: i32, file: Option<(&File, usize)>) -> io::Result<()> {
    let (source, descriptor, position) = file.map_or((libc::MAP_ANONYMOUS, -1, 0), |(f, at)| (0, f.as_raw_fd(), at));
    let flags = flags | source | libc::MAP_PRIVATE | libc::MAP_NORESERVE;
    let wanted = address(range.start).cast();
    // SAFETY: the range is part of the reservation, which only this crate manages, or is being claimed for it.
    let got = unsafe { libc::mmap(wanted, range.len(), access, flags, descriptor, position as libc::off_t) };
    if got == wanted { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Zeroed memory outside the reservation, paid for only where it is touched: a thread's stacks.
pub struct Pages {
    start: usize,
    size: usize,
}

impl Pages {
    pub fn new(size: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a fresh mapping wherever the kernel likes.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { start: start as usize, size })
        }
    }

    #[inline]
    pub fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.size
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping that `new` made.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}
