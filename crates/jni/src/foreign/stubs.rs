//! Function pointers that carry a word of context, as C's cannot.
//!
//! All stubs are the same two instructions, which read their operands one page further on. So a page of them is
//! written once, and no memory is ever both writable and executable.

use std::io;

use heap::space::{PAGE, Pages};
use parking_lot::Mutex;

use crate::abi::{STUB_SIZE, stub};

static UNUSED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

fn operands(stub: usize) -> *mut [usize; 2] {
    (stub + PAGE) as _
}

/// The address of a function that hands `context` and its own arguments on to a [`receiver`](crate::abi::receiver).
pub fn allocate(context: usize, receiver: usize) -> io::Result<usize> {
    let mut unused = UNUSED.lock();
    if unused.is_empty() {
        let pages = Pages::new(2 * PAGE)?;
        let start = pages.addresses().start;
        // SAFETY: the first page is new, and nothing else refers to it.
        unsafe {
            (start as *mut [[u8; STUB_SIZE]; PAGE / STUB_SIZE]).write([stub(PAGE as u32); _]);
            if libc::mprotect(start as _, PAGE, libc::PROT_READ | libc::PROT_EXEC) != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        std::mem::forget(pages);
        unused.extend((start..start + PAGE).step_by(STUB_SIZE));
    }
    let stub = unused.pop().expect("just filled");
    // SAFETY: the page after a stub's is writable, and stays mapped.
    unsafe { operands(stub).write([context, receiver]) };
    Ok(stub)
}

/// Returns the stub's context.
///
/// # Safety
/// The stub comes from [`allocate`].
pub unsafe fn free(stub: usize) -> usize {
    // SAFETY: the caller's promise.
    let [context, _] = unsafe { operands(stub).replace([0; 2]) };
    UNUSED.lock().push(stub);
    context
}
