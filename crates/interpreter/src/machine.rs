//! The state that passes from handler to handler in CPU registers, and dispatch.
//!
//! ```text
//! instruction: handler u32 | result or third operand u16 | first operand u16 | words u32...
//! ```
//! The handler is an offset in the binary, so code can be saved and mapped by the same one. A handler ends
//! by calling the next one, which the optimiser makes a jump; `.ci/check-dispatch` checks that it did.
//!
//! A [`Machine`] only ever points at an instruction that the translator made from verified bytecode, in a frame of
//! that code. So each operand exists and has the type that its handler reads it as, which is the reason for every
//! unsafe block here.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use heap::{ARRAY_LENGTH, LOCK_WORD, Object, Ptr, Ref, Stored};
use method_area::{ClassRef, Code};
use thread::{Frame, FrameHeader, Thread, Throws};

use crate::number::Number;
use crate::unwind;

pub type Register = u16;
pub type Handler = fn(*const u8, *mut u64, &'static Thread, u64, f64) -> Next;

/// How far into an instruction its site starts, and where a frame's `ip` is while the instruction is outside.
pub const SITE: usize = 0;
const WITHIN: usize = 1;
/// How far into a call the site starts that describes the frame while the callee runs.
pub const SITE_DURING_CALL: usize = 2;

#[derive(Clone, Copy)]
pub struct Machine {
    pub ip: *const u8,
    pub fp: *mut u64,
    pub thread: &'static Thread,
    /// The last result.
    pub accumulator: u64,
    /// The same, where it is a `double`: arithmetic then never leaves the floating-point unit.
    pub double: f64,
}

/// What a handler returns: nothing or, without sibling calls, the handler for a loop to call.
pub struct Next(#[cfg(not(tail_dispatch))] Option<(Handler, Machine)>);

/// Makes a handler of a closure that captures no data.
#[inline(always)]
pub fn handler<F: Fn(Machine) -> Next + Copy>(_: F) -> Handler {
    #[inline(never)]
    fn step<F: Fn(Machine) -> Next + Copy>(
        ip: *const u8,
        fp: *mut u64,
        thread: &'static Thread,
        accumulator: u64,
        double: f64,
    ) -> Next {
        conjure::<F>()(Machine { ip, fp, thread, accumulator, double })
    }
    step::<F>
}

#[inline(always)]
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a handler cannot capture data") };
    // SAFETY: the type has no data, and the caller was given a value of it.
    unsafe { std::mem::zeroed() }
}

unsafe extern "C" {
    /// The start of this binary, which the linker provides.
    #[link_name = "__ehdr_start"]
    safe static BINARY: u8;
}

/// A function as instructions hold it.
pub fn offset_of(function: *const ()) -> u32 {
    u32::try_from(function as usize - &raw const BINARY as usize).expect("the function is in this binary")
}

#[inline(always)]
fn function_at(offset: u32) -> *const () {
    (&raw const BINARY).wrapping_add(offset as usize).cast()
}

/// Leaves an instruction's usual path, which then needs no stack frame and has a jump of its own.
#[derive(Clone, Copy)]
pub struct Detour {
    handler: Handler,
    accumulator: u64,
    distance: isize,
}

impl Detour {
    /// Runs `action` outside the interpreter, with `accumulator`. It may collect, call Java or throw.
    #[inline(always)]
    pub fn new(accumulator: u64, action: impl Fn(Machine) -> Throws<Machine> + Copy) -> Self {
        std::hint::cold_path();
        Self { handler: outside(action), accumulator, distance: 0 }
    }

    /// Goes to the label in a word.
    #[inline(always)]
    pub fn branch(from: Machine, word: usize) -> Self {
        let to = from.to_label(word);
        Self { handler: to.handler(), accumulator: to.accumulator, distance: to.ip as isize - from.ip as isize }
    }

    #[inline(always)]
    pub fn take(self, machine: Machine) -> Next {
        Machine { accumulator: self.accumulator, ..machine }.advance(self.distance).jump(self.handler)
    }
}

/// A handler that runs `action` outside the interpreter, and goes on with the machine that it returns.
#[inline(always)]
pub fn outside(action: impl Fn(Machine) -> Throws<Machine> + Copy) -> Handler {
    outside_then(move |machine| action(machine).map(|next| (next, next.handler())))
}

/// As [`outside`], for an action that also chooses the next handler.
#[inline(always)]
pub fn outside_then<F: Fn(Machine) -> Throws<(Machine, Handler)> + Copy>(_: F) -> Handler {
    // Only scalars cross this call: anything in the handler's own stack frame would cost it its final jump.
    #[inline(never)]
    fn run<F: Fn(Machine) -> Throws<(Machine, Handler)> + Copy>(
        ip: *const u8,
        fp: *mut u64,
        thread: &'static Thread,
        accumulator: u64,
    ) -> (u64, Handler) {
        thread.top.set(Frame { fp, ip: ip.wrapping_add(WITHIN) });
        let _scope = thread.scope();
        let (next, handler) = conjure::<F>()(Machine { ip, fp, thread, accumulator, double: 0.0 })
            .unwrap_or_else(|exception| unwind::deliver(thread, exception).with_handler());
        thread.top.set(next.frame());
        (next.accumulator, handler)
    }
    handler(
        #[inline(always)]
        |machine| {
            let (accumulator, handler) = run::<F>(machine.ip, machine.fp, machine.thread, machine.accumulator);
            Machine::at(machine.thread, machine.thread.top.get()).holding(accumulator).jump(handler)
        },
    )
}

impl Machine {
    #[inline(always)]
    pub fn at(thread: &Thread, Frame { fp, ip }: Frame) -> Self {
        // SAFETY: a thread outlives the Java code that it runs.
        Self { ip, fp, thread: unsafe { &*std::ptr::from_ref(thread) }, accumulator: 0, double: 0.0 }
    }

    /// Runs until a handler returns [`Machine::exit`].
    pub fn run(self) {
        let _next = self.dispatch();
        #[cfg(not(tail_dispatch))]
        std::iter::successors(_next.0, |(handler, machine)| machine.call(*handler).0).for_each(drop);
    }

    #[inline(always)]
    pub fn exit(self) -> Next {
        Next(
            #[cfg(not(tail_dispatch))]
            None,
        )
    }

    #[inline(always)]
    fn call(self, handler: Handler) -> Next {
        handler(self.ip, self.fp, self.thread, self.accumulator, self.double)
    }

    #[inline(always)]
    pub fn jump(self, handler: Handler) -> Next {
        #[cfg(tail_dispatch)]
        return self.call(handler);
        #[cfg(not(tail_dispatch))]
        return Next(Some((handler, self)));
    }

    #[inline(always)]
    pub fn handler(self) -> Handler {
        // SAFETY: see the module.
        unsafe { std::mem::transmute(function_at(AtomicU32::from_ptr(self.ip.cast_mut().cast()).load(Acquire))) }
    }

    fn with_handler(self) -> (Self, Handler) {
        (self, self.handler())
    }

    #[inline(always)]
    pub fn dispatch(self) -> Next {
        self.jump(self.handler())
    }

    #[inline(always)]
    pub fn advance(self, bytes: isize) -> Self {
        Self { ip: self.ip.wrapping_offset(bytes), ..self }
    }

    /// Past an instruction of `words` words.
    #[inline(always)]
    pub fn past(self, words: usize) -> Self {
        self.advance(8 + 4 * words as isize)
    }

    /// To the label in a word.
    #[inline(always)]
    pub fn to_label(self, word: usize) -> Self {
        self.advance(self.immediate::<i32>(8 + 4 * word as isize) as isize)
    }

    /// Part of the instruction that never changes.
    #[inline(always)]
    pub fn immediate<T: Copy>(self, at: isize) -> T {
        // SAFETY: see the module.
        unsafe { *self.ip.offset(at).cast() }
    }

    #[inline(always)]
    pub fn cell(self, index: usize) -> &'static AtomicU32 {
        // SAFETY: see the module.
        unsafe { AtomicU32::from_ptr(self.ip.add(8 + 4 * index).cast_mut().cast()) }
    }

    /// A word, which linking may have written.
    #[inline(always)]
    pub fn word(self, index: usize) -> u32 {
        self.cell(index).load(Relaxed)
    }

    /// The record of the method area that a word points to.
    #[inline(always)]
    pub fn record<T>(self, index: usize) -> Ptr<T> {
        // SAFETY: see the module.
        unsafe { Ptr::from_offset(self.word(index)).unwrap_unchecked() }
    }

    /// The Rust function that a word holds.
    #[inline(always)]
    pub fn native(self, index: usize) -> crate::Native {
        // SAFETY: see the module.
        unsafe { std::mem::transmute(function_at(self.word(index))) }
    }

    /// Makes this instruction run `handler` from now on, for all threads. Its words are already in place.
    pub fn patch(self, handler: Handler) {
        // SAFETY: see the module.
        unsafe { AtomicU32::from_ptr(self.ip.cast_mut().cast()) }.store(offset_of(handler as *const ()), Release);
    }

    #[inline(always)]
    pub fn register<T: Number>(self, register: Register) -> T {
        // SAFETY: see the module.
        T::from_bits(unsafe { *self.fp.add(register.into()) })
    }

    /// The register that the instruction names at a byte offset.
    #[inline(always)]
    pub fn operand<T: Number>(self, at: isize) -> T {
        self.register(self.immediate(at))
    }

    #[inline(always)]
    pub fn set_register(self, register: Register, bits: u64) {
        // SAFETY: see the module.
        unsafe { *self.fp.add(register.into()) = bits };
    }

    #[inline(always)]
    pub fn holding(self, bits: u64) -> Self {
        Self { accumulator: bits, double: f64::from_bits(bits), ..self }
    }

    /// Puts a result in the accumulator.
    #[inline(always)]
    pub fn accumulating<T: Number>(self, value: T) -> Self {
        if T::IS_DOUBLE { self.holding(value.to_bits()) } else { Self { accumulator: value.to_bits(), ..self } }
    }

    /// Puts a result in the accumulator and in the instruction's result register.
    #[inline(always)]
    pub fn producing<T: Number>(self, value: T) -> Self {
        self.set_register(self.immediate(4), value.to_bits());
        self.accumulating(value)
    }

    #[inline(always)]
    pub fn frame(self) -> Frame {
        Frame { fp: self.fp, ip: self.ip }
    }

    pub fn code(self) -> Ptr<Code> {
        self.frame().code().expect("instructions run in frames with code")
    }

    /// Starts `code` in a new frame at `fp`, which returns to `return_ip` in this one.
    #[inline(always)]
    pub fn enter(self, fp: *mut u64, code: Option<Ptr<Code>>, return_ip: *const u8) -> Self {
        let callee = Self { fp, ip: code.map_or(std::ptr::null(), |code| code.start()), ..self };
        // SAFETY: callers have compared `fp` with the stack's limit, beyond which there is room for any frame.
        unsafe { callee.frame().header().write(FrameHeader { return_ip, caller_fp: self.fp, code }) };
        callee
    }

    /// Pops the frame.
    #[inline(always)]
    pub fn leave(self) -> Self {
        let Frame { fp, ip } = self.frame().caller();
        Self { fp, ip, ..self }
    }

    /// Pops the frame, and gives the caller a result: a call ends with the register for it.
    #[inline(always)]
    pub fn leave_with(self, bits: u64) -> Self {
        let caller = self.leave();
        caller.set_register(caller.immediate(-2), bits);
        caller.holding(bits)
    }

    /// Whether a frame at `fp` is beyond the stack's end, or another thread wants the world stopped.
    #[inline(always)]
    pub fn must_poll(self, fp: *mut u64) -> bool {
        fp as usize > self.thread.mutator.poll_limit.load(Relaxed)
    }
}

/// A reference that an instruction has just read, and that is not null. It is not kept across a safepoint.
#[derive(Clone, Copy)]
pub struct Instance(Ref);

impl Instance {
    #[inline(always)]
    pub fn new(reference: Ref) -> Option<Self> {
        (!reference.is_null()).then_some(Self(reference))
    }

    /// For a reference that the VM knows to be set.
    #[inline(always)]
    pub fn known(reference: Ref) -> Self {
        Self(reference)
    }

    #[inline(always)]
    pub fn reference(self) -> Ref {
        self.0
    }

    /// A handle, which can be kept across a safepoint.
    #[inline]
    pub fn handle(self) -> Object {
        // SAFETY: the reference has just been read.
        unsafe { Object::new(self.0).unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn class(self) -> ClassRef {
        // SAFETY: every object starts with its class.
        unsafe { Ptr::from_offset(self.0.constant(0)).unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn length(self) -> u32 {
        // SAFETY: see the module.
        unsafe { self.0.constant(ARRAY_LENGTH) }
    }

    #[inline(always)]
    pub fn lock_word(self) -> &'static AtomicU32 {
        // SAFETY: every object has one.
        unsafe { self.0.word(LOCK_WORD) }
    }

    #[inline(always)]
    pub fn at(self, offset: usize) -> Place {
        Place(self.0.address(offset))
    }
}

/// A field or an array element, or the memory that `Unsafe` was pointed at.
#[derive(Clone, Copy)]
pub struct Place(pub *mut u8);

impl Place {
    /// As strong as a volatile read: on x86-64 that is free.
    #[inline(always)]
    pub fn load<T: Stored>(self) -> T {
        // SAFETY: see the module.
        let value = unsafe { T::load(self.0) };
        fence(Acquire);
        value
    }

    #[inline(always)]
    pub fn store<T: Stored>(self, value: T) {
        fence(Release);
        // SAFETY: see the module.
        unsafe { value.store(self.0) };
    }

    /// The place as `AtomicU32` or `AtomicU64`.
    #[inline(always)]
    pub fn atomic<T: Sync>(self) -> &'static T {
        // SAFETY: see the module.
        unsafe { &*self.0.cast() }
    }
}
