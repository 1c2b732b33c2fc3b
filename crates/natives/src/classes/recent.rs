//! What `Class.forName` has lately found again, for each thread. A name is often a constant, so the very same `String`
//! comes back, and until the next collection its address stands for its text.

use std::cell::RefCell;

use heap::{Object, Ref};
use method_area::{ClassRef, LoaderRef};

const SLOTS: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
struct Question {
    name: Ref,
    loader: LoaderRef,
    collections: u32,
}

thread_local! {
    /// Empty until there is something to remember.
    static ANSWERS: RefCell<Vec<Option<(Question, ClassRef)>>> = const { RefCell::new(Vec::new()) };
}

/// `find` must not collect.
#[inline(always)]
pub fn find_or(loader: LoaderRef, name: Object, find: impl FnOnce() -> Option<ClassRef>) -> Option<ClassRef> {
    let question = Question { name: name.raw(), loader, collections: heap::collections_so_far() };
    let slot = (question.name.0.wrapping_mul(0x9E37_79B9) >> 16) as usize % SLOTS;
    let remembered = ANSWERS.try_with(|answers| match answers.borrow().get(slot) {
        Some(&Some((asked, class))) if asked == question => Some(class),
        _ => None,
    });
    remembered.ok().flatten().or_else(|| {
        let class = find()?;
        _ = ANSWERS.try_with(|answers| {
            let mut answers = answers.borrow_mut();
            answers.resize(SLOTS, None);
            answers[slot] = Some((question, class));
        });
        Some(class)
    })
}
