//! The symbol table: one record for each name that is in some loader's dictionary.
//!
//! Dictionaries are keyed by symbol, and a name without a symbol is in none of them. Looking up interns nothing, so
//! failed look-ups leave nothing behind, and a symbol goes when the last dictionary that has it is unloaded.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use heap::{Block, Ptr, Slice, plain};

use crate::{globals, hash};

plain! {
    pub struct Symbol {
        text: Slice<u8>,
        uses: AtomicU32,
    }
}

impl Symbol {
    #[inline]
    pub fn find(name: &[u8]) -> Option<Ptr<Symbol>> {
        globals().symbols.find(hash(name), |symbol| *symbol.text == *name)
    }

    /// The symbol for `name`. It stays until as many [`Symbol::release`]s as [`Symbol::retain`]s have happened.
    pub(crate) fn intern(name: &[u8]) -> Ptr<Symbol> {
        let make = || Block::allocate(name, |text| Symbol { text, uses: AtomicU32::new(0) });
        globals().symbols.find_or_add(globals().boot_arena(), hash(name), |symbol| *symbol.text == *name, make)
    }

    pub(crate) fn retain(&self) {
        self.uses.fetch_add(1, Relaxed);
    }

    /// # Safety
    /// The world is stopped, and the use that is given up is gone for good.
    pub(crate) unsafe fn release(symbol: Ptr<Symbol>) {
        if symbol.uses.fetch_sub(1, Relaxed) == 1 {
            globals().symbols.remove(hash(symbol.text.get()), symbol);
            // SAFETY: no dictionary has it, and no thread keeps a symbol across a safepoint.
            unsafe { Block::free(symbol, symbol.text.len()) };
        }
    }
}
