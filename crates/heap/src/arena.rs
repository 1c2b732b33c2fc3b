//! Memory of the method area: blocks of power-of-two sizes, and arenas that bump through blocks and die as a whole.
//!
//! The allocator's own state is the first thing in the method area, so it is saved and mapped with the rest.
//! Allocation never collects and never fails: whoever defines a class checks [`method_area_has_room`] first.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::Mutex;

use crate::space::{MB, METHOD_AREA, PAGE, address};
use crate::{Plain, Ptr, Slice, plain};

const MOST_IN_USE: usize = 1024 * MB;
const MARGIN: usize = 256 * MB;
const SMALLEST_BLOCK: usize = 32;
const FIRST_ARENA_BLOCK: usize = 1024;
const LARGEST_ARENA_BLOCK: usize = 128 * 1024;
/// An arena's block starts with the offset of the block before it and its own size.
const BLOCK_HEADER: usize = 8;
/// The allocator's state, then the record that [`Block::first`] gives out.
const RESERVED: usize = PAGE;

plain! {
    struct Blocks {
        carved: AtomicU32,
        in_use: AtomicU32,
        /// For each power of two, a list linked through the first word of each free block.
        free: [AtomicU32; 32],
    }

    /// Hands out zeroed memory that stays until the arena is freed.
    #[derive(Default)]
    pub struct Arena {
        /// The next free offset, and in the high half the end of its block.
        window: AtomicU64,
        newest_block: AtomicU32,
        size: AtomicU32,
    }
}

static LOCK: Mutex<()> = Mutex::new(());

fn blocks() -> &'static Blocks {
    // SAFETY: the start of the method area is kept for it, and all zeroes is its initial state.
    unsafe { &*address(METHOD_AREA.start).cast() }
}

fn word(offset: usize) -> &'static AtomicU32 {
    // SAFETY: callers pass the aligned start of a block that they own.
    unsafe { &*address(offset).cast() }
}

/// Bytes of the method area that are in live blocks.
pub fn method_area_in_use() -> usize {
    blocks().in_use.load(Relaxed) as usize
}

/// Whether `bytes` more would stay within `limit`, and leave addresses for what loaded classes add as they run.
pub fn method_area_has_room(bytes: usize, limit: usize) -> bool {
    // Free blocks are never merged or split, so the addresses that are taken can far exceed the bytes in use.
    let carved = blocks().carved.load(Relaxed) as usize;
    method_area_in_use() + bytes <= limit.min(MOST_IN_USE) && carved + bytes + MARGIN <= METHOD_AREA.len()
}

/// How many bytes of the method area have ever been used.
pub(crate) fn extent() -> usize {
    RESERVED + blocks().carved.load(Relaxed) as usize
}

/// Has new blocks come from `offset` on, and never from the free lists.
pub(crate) fn skip_to(offset: usize) {
    blocks().carved.store((offset - METHOD_AREA.start - RESERVED) as u32, Relaxed);
    blocks().free.iter().for_each(|list| list.store(0, Relaxed));
}

/// Records that are allocated and freed one at a time.
pub struct Block;

impl Block {
    /// The one record at a fixed place, from which all others are reached.
    ///
    /// # Safety
    /// All callers agree on `T`, and all zeroes is a valid `T`.
    #[inline(always)]
    pub unsafe fn first<T: Plain>() -> &'static T {
        const OFFSET: usize = size_of::<Blocks>().next_multiple_of(64);
        const { assert!(OFFSET + size_of::<T>() <= RESERVED) };
        // SAFETY: the place is reserved, and the caller vouches for the type.
        unsafe { &*address(METHOD_AREA.start + OFFSET).cast() }
    }

    /// Allocates the record that `make` builds from a copy of `bytes`, which share its block.
    pub fn allocate<T: Plain>(bytes: &[u8], make: impl FnOnce(Slice<u8>) -> T) -> Ptr<T> {
        let offset = Self::take(size_of::<T>() + bytes.len());
        // SAFETY: the block is fresh and has room for both.
        unsafe { place(offset, make(place_slice(offset + size_of::<T>(), bytes))) }
    }

    /// # Safety
    /// `record` came from [`Block::allocate`] with `bytes` bytes, and nothing refers to it any more.
    pub unsafe fn free<T>(record: Ptr<T>, bytes: usize) {
        Self::give_back(record.offset() as usize, size_of::<T>() + bytes);
    }

    fn rounded(size: usize) -> usize {
        size.max(SMALLEST_BLOCK).next_power_of_two()
    }

    fn take(size: usize) -> usize {
        let size = Self::rounded(size);
        let guard = LOCK.lock();
        let blocks = blocks();
        blocks.in_use.fetch_add(size as u32, Relaxed);
        let list = &blocks.free[size.ilog2() as usize];
        let reused = list.load(Relaxed) as usize;
        if reused == 0 {
            let offset = METHOD_AREA.start + RESERVED + blocks.carved.fetch_add(size as u32, Relaxed) as usize;
            assert!(offset + size <= METHOD_AREA.end, "the method area is exhausted");
            return offset;
        }
        list.store(word(reused).load(Relaxed), Relaxed);
        drop(guard);
        // SAFETY: the block has just left the free list.
        unsafe { address(reused).write_bytes(0, size) };
        reused
    }

    fn give_back(offset: usize, size: usize) {
        let size = Self::rounded(size);
        let _guard = LOCK.lock();
        blocks().in_use.fetch_sub(size as u32, Relaxed);
        word(offset).store(blocks().free[size.ilog2() as usize].swap(offset as u32, Relaxed), Relaxed);
    }
}

impl Arena {
    pub fn allocate<T: Plain>(&self, record: T) -> Ptr<T> {
        self.allocate_with_tail(record, 0)
    }

    /// Allocates a record that is directly followed by `tail` zeroed bytes.
    pub fn allocate_with_tail<T: Plain>(&self, record: T, tail: usize) -> Ptr<T> {
        // SAFETY: the memory is fresh and large enough.
        unsafe { place(self.bump(size_of::<T>() + tail), record) }
    }

    /// Allocates a record that owns the arena in which it lives.
    pub fn into_owner<T: Plain>(self, make: impl FnOnce(Arena) -> T) -> Ptr<T> {
        let offset = self.bump(size_of::<T>());
        // SAFETY: the memory is fresh and large enough.
        unsafe { place(offset, make(self)) }
    }

    pub fn copy<T: Plain + Copy>(&self, items: &[T]) -> Slice<T> {
        // SAFETY: the memory is fresh and large enough.
        unsafe { place_slice(self.bump(size_of_val(items)), items) }
    }

    pub fn collect<T: Plain>(&self, items: impl ExactSizeIterator<Item = T>) -> Slice<T> {
        let room = items.len();
        let offset = self.bump(room * size_of::<T>());
        let mut length = 0;
        for item in items.take(room) {
            // SAFETY: the memory is fresh, and `take` keeps within it.
            unsafe { address(offset).cast::<T>().add(length).write(item) };
            length += 1;
        }
        Slice::from_parts(offset as u32, length as u32)
    }

    /// Frees every block.
    ///
    /// # Safety
    /// Nothing that was allocated here, which may include the arena itself, is used again.
    pub unsafe fn free(&self) {
        let mut block = self.newest_block.load(Relaxed) as usize;
        while block != 0 {
            let (before, size) = (word(block).load(Relaxed), word(block + 4).load(Relaxed));
            Block::give_back(block, size as usize);
            block = before as usize;
        }
    }

    #[inline]
    fn bump(&self, size: usize) -> usize {
        let size = size.next_multiple_of(8) as u64;
        let fits = |window: u64| (u64::from(window as u32) + size <= window >> 32).then_some(window + size);
        match self.window.fetch_update(Relaxed, Relaxed, fits) {
            Ok(window) => window as u32 as usize,
            Err(_) => self.bump_in_new_block(size as usize),
        }
    }

    #[cold]
    fn bump_in_new_block(&self, size: usize) -> usize {
        // Blocks grow with the arena: a loader of one class stays small.
        let usual = (self.size.load(Relaxed) as usize / 2).clamp(FIRST_ARENA_BLOCK, LARGEST_ARENA_BLOCK);
        let block_size = Block::rounded(usual.max(BLOCK_HEADER + size));
        let block = Block::take(block_size);
        word(block).store(self.newest_block.swap(block as u32, Relaxed), Relaxed);
        word(block + 4).store(block_size as u32, Relaxed);
        self.size.fetch_add(block_size as u32, Relaxed);
        let window = ((block + block_size) as u64) << 32 | (block + BLOCK_HEADER + size) as u64;
        let room = |window: u64| (window >> 32) as u32 - window as u32;
        let _ = self.window.fetch_update(Relaxed, Relaxed, |old| (room(window) > room(old)).then_some(window));
        block + BLOCK_HEADER
    }
}

unsafe fn place<T: Plain>(offset: usize, record: T) -> Ptr<T> {
    const { assert!(align_of::<T>() <= 8) };
    // SAFETY: the caller owns the memory.
    unsafe {
        address(offset).cast::<T>().write(record);
        Ptr::of(&*address(offset).cast())
    }
}

unsafe fn place_slice<T: Plain + Copy>(offset: usize, items: &[T]) -> Slice<T> {
    // SAFETY: the caller owns the memory.
    unsafe { address(offset).cast::<T>().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    Slice::from_parts(offset as u32, items.len() as u32)
}
