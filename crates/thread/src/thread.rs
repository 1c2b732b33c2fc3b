//! A Java thread: an OS thread that is attached to the VM.

use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, fence};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use crossbeam::sync::Parker;
use heap::space::Pages;
use heap::{Mutator, Object, Ref, Root, Scope};
use method_area::{globals, known_fields};
use parking_lot::Mutex;

use crate::exception::{INTERRUPTED, STACK_OVERFLOW};
use crate::{Exception, Frame, Throws, Waits, lock_word, throw};

/// Java stack beyond the limit: only a frame's start is checked, and the largest has 65,536 registers.
const FRAME_SLACK: usize = 2 * 65_536 * 8;
/// Stack of each kind that is kept for making a `StackOverflowError`.
const RESERVE: usize = 96 * 1024;
/// Native stack for the deepest Rust or C code between two checks.
const NATIVE_SLACK: usize = 128 * 1024;

known_fields! {
    "java/lang/Thread" {
        pub(crate) INTERRUPTED_FLAG: "interrupted" bool,
        OWN_STATUS: "threadStatus" i32,
        /// From JDK 21 a platform thread's status, priority and group are in a holder.
        HOLDER: "holder" Option<Object>,
    }
    "java/lang/Thread$FieldHolder" { HELD_STATUS: "threadStatus" i32 }
}

/// The values of `Thread.threadStatus`, which are JVMTI's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    TimedWaiting = 0x1A1,
    Parked = 0x291,
    TimedParked = 0x2A1,
    Blocked = 0x401,
}

#[repr(C)]
pub struct Thread {
    /// First, so that the current mutator is the current thread.
    pub mutator: Mutator,
    /// The innermost frame, saved whenever the interpreter calls out.
    pub top: Cell<Frame>,
    /// The lock word of an object that this thread has locked once.
    pub thin_lock: u32,
    /// A small number, used again once the thread has gone.
    pub id: u32,
    /// What `Thread.currentThread` returns.
    pub object: Root,
    pub carrier: Root,
    pub scoped_value_cache: Root,
    /// The object whose monitor this thread is entering or waiting on.
    pub blocked_on: Root,
    /// While it may have to wait: the mirror of a class to be initialised, or the name of one to be loaded.
    pub awaited: Root,
    /// The kernel's ID for the OS thread, once there is one.
    pub os_id: AtomicI32,
    /// Its waits to enter a monitor, and those for anything else.
    pub blocked: Waits,
    pub waited: Waits,
    java_stack: Pages,
    native_stack_limit: Cell<usize>,
    is_using_reserve: Cell<bool>,
    pub(crate) found_heap_full: Cell<bool>,
    hash_state: Cell<u32>,
    /// For `LockSupport.park`.
    parker: Parker,
    /// For `Object.wait` and `Thread.sleep`, which must not take the other's permit.
    pub(crate) waker: Parker,
    pub(crate) is_notified: AtomicBool,
    /// The two reasons to throw at the next poll.
    pub(crate) has_faulted: AtomicBool,
    pub(crate) stopped_with: Mutex<Option<Exception>>,
}

// SAFETY: other threads use only the atomics and the unparkers, or walk the stack while the world is stopped.
unsafe impl Sync for Thread {}
// SAFETY: as above.
unsafe impl Send for Thread {}

/// By id; the first is never used.
static THREADS: Mutex<Vec<Option<Arc<Thread>>>> = Mutex::new(Vec::new());

/// The bytes that threads which have ended allocated.
pub static ALLOCATED_BY_THE_DEAD: AtomicU64 = AtomicU64::new(0);

/// Keeps the calling OS thread attached until it is dropped.
pub struct Attachment(Arc<Thread>, std::marker::PhantomData<*const ()>);

impl std::ops::Deref for Attachment {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        &self.0
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        THREADS.lock()[self.id as usize] = None;
        ALLOCATED_BY_THE_DEAD.fetch_add(self.mutator.allocated() as u64, Relaxed);
        self.mutator.detach();
    }
}

impl Thread {
    /// Makes a thread with `stack_size` bytes for Java frames. The caller is running, or no thread is attached yet.
    ///
    /// The collector visits its roots from now on, so it can be given its `Thread` object before an OS thread takes it
    /// on with [`Thread::attach`]. If none does, [`Thread::abandon`] it.
    pub fn create(stack_size: usize) -> io::Result<Arc<Thread>> {
        let java_stack = Pages::new(stack_size + RESERVE + FRAME_SLACK)?;
        let mutator = Mutator::new(java_stack.addresses().start + stack_size)?;
        let mut threads = THREADS.lock();
        let id = (1..).find(|&id| threads.get(id).is_none_or(Option::is_none)).unwrap();
        let thin_lock = lock_word::thin::locked_by(id as u32).filter(|_| has_mappings_for(id));
        let thread = Arc::new(Thread {
            mutator,
            top: Cell::new(Frame { fp: std::ptr::null_mut(), ip: std::ptr::null() }),
            thin_lock: thin_lock.ok_or_else(|| io::Error::other("too many threads"))?,
            id: id as u32,
            object: Root::default(),
            carrier: Root::default(),
            scoped_value_cache: Root::default(),
            blocked_on: Root::default(),
            awaited: Root::default(),
            os_id: AtomicI32::new(0),
            blocked: Waits::default(),
            waited: Waits::default(),
            java_stack,
            native_stack_limit: Cell::new(0),
            is_using_reserve: Cell::new(false),
            found_heap_full: Cell::new(false),
            hash_state: Cell::new(method_area::hash(globals().hash_seed.fetch_add(1, Relaxed)) | 1),
            parker: Parker::new(),
            waker: Parker::new(),
            is_notified: AtomicBool::new(false),
            has_faulted: AtomicBool::new(false),
            stopped_with: Mutex::new(None),
        });
        let length = threads.len().max(id + 1);
        threads.resize(length, None);
        threads[id] = Some(thread.clone());
        Ok(thread)
    }

    pub fn abandon(&self) {
        THREADS.lock()[self.id as usize] = None;
    }

    /// Makes this the calling OS thread's Java thread, running. `native_stack` is how much of its stack is left.
    pub fn attach(self: Arc<Self>, native_stack: usize) -> Attachment {
        assert!(Mutator::current().is_null(), "the OS thread is already attached");
        self.native_stack_limit.set(stack_pointer().saturating_sub(native_stack) + RESERVE + NATIVE_SLACK);
        // SAFETY: it only asks.
        self.os_id.store(unsafe { libc::gettid() }, Relaxed);
        // SAFETY: the attachment keeps the thread alive, stays on this OS thread, and detaches it.
        unsafe { self.mutator.attach() };
        Attachment(self, std::marker::PhantomData)
    }

    /// The calling thread, if it is attached. The reference must not outlive the attachment.
    #[inline]
    pub fn current() -> Option<&'static Thread> {
        // SAFETY: only threads attach mutators, and the mutator is a thread's first field.
        unsafe { Mutator::current().cast::<Thread>().as_ref() }
    }

    pub fn with_id(id: u32) -> Option<Arc<Thread>> {
        THREADS.lock().get(id as usize)?.clone()
    }

    pub fn all() -> Vec<Arc<Thread>> {
        THREADS.lock().iter().flatten().cloned().collect()
    }

    /// Opens a scope for local handles. No handle made inside it may be used after it.
    #[inline(always)]
    pub fn scope(&self) -> Scope<'_> {
        self.mutator.scope()
    }

    /// Runs `action`, which must not touch objects, while other threads are free to collect.
    #[inline]
    pub fn blocking<R>(&self, action: impl FnOnce() -> R) -> R {
        self.mutator.blocking(action)
    }

    /// Where the first frame's header goes.
    pub fn stack_base(&self) -> *mut u64 {
        self.java_stack.addresses().start as *mut u64
    }

    /// Call this in any recursion that Java code or class files control.
    #[inline]
    pub fn check_native_stack(&self) -> Throws<()> {
        if stack_pointer() < self.native_stack_limit.get() { Err(Exception::bare(STACK_OVERFLOW)) } else { Ok(()) }
    }

    #[inline]
    pub fn is_using_reserve(&self) -> bool {
        self.is_using_reserve.get()
    }

    /// Runs `action` with more stack and with allocations that cannot fail, to report that either has run out.
    pub fn with_reserve<R>(&self, action: impl FnOnce() -> R) -> R {
        if self.is_using_reserve.replace(true) {
            return action();
        }
        let (java, native) = (self.mutator.stack_limit(), self.native_stack_limit.get());
        self.mutator.set_stack_limit(java + RESERVE);
        self.native_stack_limit.set(native - RESERVE);
        let result = action();
        self.mutator.set_stack_limit(java);
        self.native_stack_limit.set(native);
        self.is_using_reserve.set(false);
        self.found_heap_full.set(false);
        result
    }

    /// A new identity hash: 30 bits, never 0.
    pub(crate) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> 2).max(1)
    }

    /// The `java.lang.Thread`; none during the first steps of boot.
    #[inline]
    pub fn java_object(&self) -> Option<Object> {
        Object::read(&self.object)
    }

    /// The object that has a `java.lang.Thread`'s `threadStatus`, `priority`, `daemon` and `group`, if any does.
    pub fn field_holder(java_thread: Object) -> Option<Object> {
        if HOLDER.exists_in(java_thread) { HOLDER.get(java_thread) } else { Some(java_thread) }
    }

    pub fn set_status(&self, status: Status) {
        let _scope = self.scope();
        if let Some((thread, holder)) = self.java_object().and_then(|it| Some((it, Self::field_holder(it)?))) {
            if holder == thread { &OWN_STATUS } else { &HELD_STATUS }.set(holder, status as i32);
        }
    }

    /// Shows `status`, and `object` as what holds the thread up, while `action` runs.
    pub(crate) fn while_in<R>(&self, status: Status, object: Option<Object>, action: impl FnOnce() -> R) -> R {
        self.blocked_on.set(object.map_or(Ref::NULL, Object::raw));
        self.set_status(status);
        let result = if status == Status::Blocked { &self.blocked } else { &self.waited }.record(action);
        self.set_status(Status::Runnable);
        self.blocked_on.set(Ref::NULL);
        result
    }

    pub fn is_interrupted(&self) -> bool {
        let _scope = self.scope();
        fence(SeqCst);
        self.java_object().is_some_and(|object| INTERRUPTED_FLAG.get(object))
    }

    /// Clears the interrupt status, and returns what it was.
    pub(crate) fn take_interrupt(&self) -> bool {
        let was = self.is_interrupted();
        self.java_object().filter(|_| was).inspect(|&object| INTERRUPTED_FLAG.set(object, false));
        was
    }

    /// Wakes the thread to see its interrupt status, which the class library has set.
    pub fn interrupt(&self) {
        self.waker.unparker().unpark();
        self.unpark();
    }

    pub fn unpark(&self) {
        self.parker.unparker().unpark();
    }

    /// `LockSupport.park`.
    pub fn park(&self, deadline: Option<Instant>) {
        let deadline = if self.is_interrupted() { Some(Instant::now()) } else { deadline };
        let status = if deadline.is_some() { Status::TimedParked } else { Status::Parked };
        self.while_in(status, None, || self.block_on(&self.parker, deadline));
    }

    /// `Thread.sleep`; without a deadline, until interrupted.
    pub fn sleep(&self, deadline: Option<Instant>) -> Throws<()> {
        self.while_in(Status::Sleeping, None, || self.wait_until(deadline, || false));
        if self.take_interrupt() { throw(INTERRUPTED, "sleep interrupted") } else { Ok(()) }
    }

    /// Blocks until the deadline, an interrupt, or `is_done` after a wake-up.
    pub(crate) fn wait_until(&self, deadline: Option<Instant>, is_done: impl Fn() -> bool) {
        while !is_done() && !self.is_interrupted() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            self.block_on(&self.waker, deadline);
        }
    }

    fn block_on(&self, parker: &Parker, deadline: Option<Instant>) {
        self.blocking(|| deadline.map_or_else(|| parker.park(), |deadline| parker.park_deadline(deadline)));
    }
}

/// Whether the kernel lets a process have the mappings of so many threads. Running out of them is fatal anywhere else.
fn has_mappings_for(threads: usize) -> bool {
    const EACH: usize = 6;
    const SPARE: usize = 4096;
    static MOST: LazyLock<Option<usize>> =
        LazyLock::new(|| std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok());
    threads < 1000 || MOST.is_none_or(|most| threads * EACH + SPARE <= most)
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)) as usize
}
