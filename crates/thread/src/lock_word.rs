//! The word in every object's header that holds its lock and its identity hash.
//!
//! ```text
//! 0                                 unlocked, no hash
//! hash:30                       01  unlocked
//! thread id:20 | extra holds:10 10  locked, no hash, nobody else wants it
//! offset of a monitor           11  anything else
//! ```
//! Every change is a compare-and-swap, so a contender can put a monitor in place of another thread's thin lock.

use heap::Ptr;

use crate::monitor::Monitor;

#[derive(Clone, Copy)]
pub enum LockWord {
    Unlocked { hash: u32 },
    Thin { owner: u32, extra_holds: u32 },
    Inflated(Ptr<Monitor>),
}

impl LockWord {
    #[inline]
    pub fn decode(word: u32) -> Self {
        match word & 3 {
            0 | 1 => Self::Unlocked { hash: word >> 2 },
            2 => Self::Thin { owner: word >> 12, extra_holds: word >> 2 & thin::MAX_EXTRA_HOLDS },
            // SAFETY: only `encode` makes such words, and a monitor is freed only after its word is replaced.
            _ => Self::Inflated(unsafe { Ptr::from_offset(word & !3).unwrap_unchecked() }),
        }
    }

    pub fn encode(self) -> u32 {
        match self {
            Self::Unlocked { hash } => hash << 2 | u32::from(hash != 0),
            Self::Thin { owner, extra_holds } => owner << 12 | extra_holds << 2 | 2,
            Self::Inflated(monitor) => monitor.offset() | 3,
        }
    }
}

/// The uncontended cases, which the interpreter runs inside its handlers.
pub mod thin {
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

    use super::LockWord;

    pub(super) const MAX_EXTRA_HOLDS: u32 = 1023;
    const ONE_HOLD: u32 = 1 << 2;
    const HOLDS: u32 = MAX_EXTRA_HOLDS * ONE_HOLD;

    pub(crate) fn locked_by(owner: u32) -> Option<u32> {
        (owner < 1 << 20).then(|| LockWord::Thin { owner, extra_holds: 0 }.encode())
    }

    /// `mine` is the thread's `thin_lock`.
    #[inline(always)]
    pub fn try_enter(word: &AtomicU32, mine: u32) -> bool {
        match word.load(Relaxed) {
            0 => word.compare_exchange(0, mine, Acquire, Relaxed).is_ok(),
            old if old & !HOLDS == mine && old & HOLDS != HOLDS => {
                word.compare_exchange(old, old + ONE_HOLD, Relaxed, Relaxed).is_ok()
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn try_exit(word: &AtomicU32, mine: u32) -> bool {
        let old = word.load(Relaxed);
        let new = if old == mine { 0 } else { old.wrapping_sub(ONE_HOLD) };
        old & !HOLDS == mine && word.compare_exchange(old, new, Release, Relaxed).is_ok()
    }

    /// The identity hash, if the word itself has one.
    #[inline(always)]
    pub fn hash(word: u32) -> Option<u32> {
        (word & 3 == 1).then_some(word >> 2)
    }
}
