//! How the spaces grow and shrink.
//!
//! Each full collection gives the old space a budget in proportion to what is live. Eden doubles while young
//! collections are costly, up to a share of that budget. Together with the survivor spaces they stay within `-Xmx`.

use std::time::Duration;

use crate::generations::{Generations, settings};
use crate::space::{self, EDEN, MB, OLD, PAGE, SURVIVORS};

/// Fits in a processor's last cache.
const FIRST_EDEN: usize = 8 * MB;
/// What eden may grow to however little is live.
const MODEST_EDEN: usize = 48 * MB;
const LARGEST_EDEN: usize = 960 * MB;
/// How much the old space may grow, at least, between full collections.
const OLD_HEADROOM: usize = 48 * MB;

fn smallest_eden() -> usize {
    (settings().max_heap / 16).clamp(MB / 8, FIRST_EDEN)
}

/// The heap is full when more than this is live.
pub fn old_limit() -> usize {
    settings().max_heap.saturating_sub(smallest_eden())
}

impl Generations {
    pub fn survivor_size(&self) -> usize {
        self.eden_size / 4
    }

    /// Sets the budget, with room for `wanted` more bytes if they fit, and gives back the memory beyond it.
    pub fn plan_old_space(&mut self, wanted: usize) {
        let live = Some(self.old_size() + wanted).filter(|&live| live <= old_limit()).unwrap_or(self.old_size());
        let headroom = (live * 3 / 4).max(OLD_HEADROOM).max((settings().min_heap * 3 / 4).saturating_sub(live));
        // Near the limit, a third of what is free is left for the young generation.
        self.old_budget = (live + headroom.min(settings().max_heap.saturating_sub(live) * 2 / 3)).min(old_limit());
        let kept = (OLD.start + self.old_budget).max(self.old_top).next_multiple_of(PAGE);
        space::release(kept..self.old_untouched);
        self.old_untouched = self.old_untouched.min(kept);
        self.resize_eden(self.eden_size.max(settings().min_heap / 4));
    }

    /// A young collection is costly if it took more than 1% of the time that the program `ran` before it.
    pub fn plan_eden(&mut self, ran: Duration, pause: Duration) {
        self.costly_collections += u32::from(pause * 100 > ran && settings().stress.is_none());
        // Touching memory for the first time is dear, so a small heap has to show that it goes on allocating.
        let patience = if self.eden_size < self.old_size() / 2 { 1 } else { 8 };
        if self.costly_collections >= patience {
            self.costly_collections = 0;
            self.resize_eden(self.eden_size * 2);
        }
    }

    fn resize_eden(&mut self, wanted: usize) {
        let room = settings().max_heap.saturating_sub(self.old_budget) * 2 / 3;
        let most = (self.old_budget / 3).clamp(MODEST_EDEN, LARGEST_EDEN).min(room);
        let size = wanted.min(most).max(smallest_eden()).next_multiple_of(4 * PAGE);
        // Only a full collection lowers the bounds, and it leaves the young generation empty.
        if size < self.eden_size {
            space::release(EDEN + size..self.eden_untouched);
            self.eden_untouched = self.eden_untouched.min(EDEN + size);
            SURVIVORS.iter().for_each(|start| space::release(start + size / 4..start + self.survivor_size()));
        }
        self.eden_size = size;
    }
}
