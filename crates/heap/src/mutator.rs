//! A thread as the collector sees it: its allocation buffer and its handles.

use std::cell::Cell;
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use crate::generations::{self, Collection};
use crate::space::{MB, Pages};
use crate::{ARRAY_LENGTH, HEADER_SIZE, Layout, Object, Ptr, Ref, Root, safepoint};

const HANDLE_STACK_SIZE: usize = 32 * MB;

#[repr(C)]
pub struct Mutator {
    /// The interpreter polls when its frame pointer is above this: the end of the Java stack, or 0 to make it.
    pub poll_limit: AtomicUsize,
    /// The free part of the allocation buffer, as offsets. It is zeroed.
    buffer_top: AtomicUsize,
    buffer_end: Cell<usize>,
    handles_top: Cell<*mut Root>,
    handles: Pages,
    stack_limit: Cell<usize>,
    /// The bytes allocated so far, less `buffer_top`. Held while the buffer changes, so any thread can add the two.
    allocated_base: Mutex<isize>,
    pub(crate) pins: Cell<isize>,
    /// Only under the stress switch.
    pub(crate) collects_at_poll: Cell<bool>,
    pub(crate) running: AtomicBool,
    pub(crate) is_alerted: AtomicBool,
}

// SAFETY: the cells are used by the mutator's own thread, and by others only while the world is stopped.
unsafe impl Sync for Mutator {}
// SAFETY: as above.
unsafe impl Send for Mutator {}

thread_local! {
    static CURRENT: Cell<*const Mutator> = const { Cell::new(std::ptr::null()) };
}

/// Frees the local handles made during its life.
pub struct Scope<'m>(&'m Mutator, *mut Root);

impl Drop for Scope<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.handles_top.set(self.1);
    }
}

impl Mutator {
    pub fn new(stack_limit: usize) -> io::Result<Self> {
        let handles = Pages::new(HANDLE_STACK_SIZE)?;
        Ok(Self {
            poll_limit: AtomicUsize::new(stack_limit),
            buffer_top: AtomicUsize::new(0),
            buffer_end: Cell::new(0),
            allocated_base: Mutex::new(0),
            handles_top: Cell::new(handles.addresses().start as *mut Root),
            handles,
            stack_limit: Cell::new(stack_limit),
            pins: Cell::new(0),
            collects_at_poll: Cell::new(false),
            running: AtomicBool::new(false),
            is_alerted: AtomicBool::new(false),
        })
    }

    /// Makes this the calling thread's mutator, running.
    ///
    /// # Safety
    /// The mutator stays where it is until this thread calls [`Mutator::detach`].
    pub unsafe fn attach(&self) {
        CURRENT.set(self);
        // SAFETY: the caller's promise.
        safepoint::join(unsafe { &*std::ptr::from_ref(self) });
    }

    pub fn detach(&self) {
        safepoint::leave(self);
        CURRENT.set(std::ptr::null());
    }

    /// The calling thread's mutator, or null.
    #[inline(always)]
    pub fn current() -> *const Mutator {
        CURRENT.get()
    }

    #[inline(always)]
    fn with_current<R>(action: impl FnOnce(&Mutator) -> R) -> R {
        // SAFETY: an attached mutator stays in place.
        action(unsafe { CURRENT.get().as_ref() }.expect("the thread is not attached to the VM"))
    }

    #[inline(always)]
    pub(crate) fn push_handle(reference: Ref) -> NonNull<Root> {
        Self::with_current(|mutator| {
            let top = mutator.handles_top.get();
            assert!((top as usize) < mutator.handles.addresses().end, "too many handles: a loop needs a scope");
            // SAFETY: `top` is inside the handle stack.
            unsafe {
                (*top).set(reference);
                mutator.handles_top.set(top.add(1));
                NonNull::new_unchecked(top)
            }
        })
    }

    #[inline(always)]
    pub(crate) fn pin(change: isize) {
        Self::with_current(|mutator| mutator.pins.set(mutator.pins.get() + change));
    }

    /// Opens a scope for local handles. No handle made inside it may be used after it.
    #[inline(always)]
    pub fn scope(&self) -> Scope<'_> {
        Scope(self, self.handles_top.get())
    }

    pub(crate) fn handles(&self) -> &[Root] {
        let start = self.handles.addresses().start as *const Root;
        // SAFETY: the used part of the handle stack.
        unsafe { std::slice::from_raw_parts(start, self.handles_top.get().offset_from_unsigned(start)) }
    }

    pub fn stack_limit(&self) -> usize {
        self.stack_limit.get()
    }

    /// Moves the end of the Java stack. Only the mutator's own thread may.
    pub fn set_stack_limit(&self, limit: usize) {
        // If the exchange fails a poll is being asked for, and the new limit is installed after it.
        let _ = self.poll_limit.compare_exchange(self.stack_limit.replace(limit), limit, SeqCst, SeqCst);
    }

    /// How many bytes it has allocated in all.
    pub fn allocated(&self) -> usize {
        let base = self.allocated_base.lock();
        self.buffer_top.load(Relaxed).wrapping_add_signed(*base)
    }

    pub(crate) fn count_unbuffered(&self, size: usize) {
        *self.allocated_base.lock() += size as isize;
    }

    pub(crate) fn replace_buffer(&self, free: std::ops::Range<usize>) {
        let mut base = self.allocated_base.lock();
        *base += self.buffer_top.swap(free.start, Relaxed) as isize - free.start as isize;
        self.buffer_end.set(free.end);
    }

    /// Takes `size` zeroed bytes from the buffer if it has them. Never collects.
    #[inline(always)]
    pub fn bump(&self, size: usize) -> Option<Ref> {
        let top = self.buffer_top.load(Relaxed);
        (top + size <= self.buffer_end.get()).then(|| {
            self.buffer_top.store(top + size, Relaxed);
            Ref::at(top)
        })
    }

    /// Allocates a zeroed instance, or an array of `length` elements. `None` if the heap is full.
    #[inline]
    pub fn allocate(&self, layout: &Layout, length: u32) -> Option<Object> {
        let size = if layout.is_array() { layout.array_size(length) } else { layout.size as usize };
        let object = self.bump(size).or_else(|| generations::allocate_slowly(self, size))?;
        // SAFETY: the memory is fresh and has the layout's size.
        unsafe {
            object.word(0).store(Ptr::of(layout).offset(), Relaxed);
            if layout.is_array() {
                object.word(ARRAY_LENGTH).store(length, Relaxed);
            }
            Object::new(object)
        }
    }

    /// A shallow copy of anything but a mirror. `None` if the heap is full.
    pub fn duplicate(&self, object: Object) -> Option<Object> {
        let layout = object.layout();
        // SAFETY: the length is read only from an array, and the copy has the original's size.
        unsafe {
            let copy =
                self.allocate(&layout, if layout.is_array() { object.raw().constant(ARRAY_LENGTH) } else { 0 })?;
            let body = HEADER_SIZE as usize..copy.size();
            copy.raw().address(body.start).copy_from_nonoverlapping(object.raw().address(body.start), body.len());
            if !copy.raw().is_young() {
                copy.raw().remember(body);
            }
            Some(copy)
        }
    }

    pub fn collect(&self, collection: Collection) {
        self.stop_the_world(|mutators| generations::collect(mutators, collection, 0));
    }

    /// Collects if [`allocate_old`](crate::allocate_old), which cannot, has filled the old space.
    /// Returns whether the heap has room.
    pub fn collect_if_due(&self) -> bool {
        generations::collect_if_due(self)
    }
}
