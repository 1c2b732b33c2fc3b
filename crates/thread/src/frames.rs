//! The Java stack: how frames are laid out, and how to walk them.
//!
//! ```text
//! ... caller's registers | return ip | caller's fp | code | register 0 | register 1 ...
//!                                                           ^ fp
//! ```
//! A register has 8 bytes, and holds any one value. Where Rust calls Java there is an *entry frame*, without code,
//! whose header leads on to the Java frames below.

use heap::{Ptr, Root};
use method_area::{Code, MethodRef, Site};

use crate::Thread;

/// The size of a [`FrameHeader`] in registers.
pub const FRAME_HEADER: usize = size_of::<FrameHeader>() / 8;

#[repr(C)]
pub struct FrameHeader {
    pub return_ip: *const u8,
    pub caller_fp: *mut u64,
    pub code: Option<Ptr<Code>>,
}

/// A frame of a thread that is not running Java code. It is valid until that thread goes on.
#[derive(Clone, Copy)]
pub struct Frame {
    pub fp: *mut u64,
    /// Past the start of the current instruction, and at most at its end.
    pub ip: *const u8,
}

/// A running method, which may have been inlined into another's frame.
#[derive(Clone, Copy)]
pub struct Activation {
    pub method: MethodRef,
    pub bci: u16,
}

impl Frame {
    #[inline(always)]
    pub fn header(self) -> *mut FrameHeader {
        self.fp.wrapping_sub(FRAME_HEADER).cast()
    }

    /// None for an entry frame.
    #[inline(always)]
    pub fn code(self) -> Option<Ptr<Code>> {
        // SAFETY: a frame has a header.
        unsafe { (*self.header()).code }
    }

    #[inline(always)]
    pub fn caller(self) -> Frame {
        // SAFETY: a frame has a header.
        unsafe { Frame { fp: (*self.header()).caller_fp, ip: (*self.header()).return_ip } }
    }

    /// A register that holds a reference.
    #[inline]
    pub fn root(self, register: usize) -> &'static Root {
        // SAFETY: callers take the register from the frame's own tables; the reference is its low half.
        unsafe { &*self.fp.add(register).cast() }
    }
}

/// Written out, because caller-sensitive methods and exceptions pay for each step, and `flat_map` makes those dear.
struct Activations<const WITH_BCI: bool> {
    next_frame: Frame,
    /// The code, scope and bytecode index of the call that the last activation was inlined at.
    inlined_into: Option<(Ptr<Code>, u16, u16)>,
}

impl<const WITH_BCI: bool> Iterator for Activations<WITH_BCI> {
    type Item = Activation;

    #[inline(always)]
    fn next(&mut self) -> Option<Activation> {
        while self.inlined_into.is_none() {
            let frame = Some(self.next_frame).filter(|frame| !frame.fp.is_null())?;
            self.next_frame = frame.caller();
            self.inlined_into = frame.code().map(|code| {
                let site = (WITH_BCI || !code.inlined_calls.is_empty()).then(|| code.site_before(frame.ip));
                site.map_or((code, 0, 0), |site| (code, site.scope, site.bci))
            });
        }
        let (code, scope, bci) = self.inlined_into?;
        let (method, call) = code.scope(scope);
        self.inlined_into = call.map(|(scope, bci)| (code, scope, bci));
        Some(Activation { method, bci })
    }
}

impl Thread {
    #[inline]
    pub fn java_frames(&self) -> impl Iterator<Item = (Frame, Ptr<Code>, &'static Site)> + use<> {
        let exists = |frame: &Frame| !frame.fp.is_null();
        let frames =
            std::iter::successors(Some(self.top.get()).filter(exists), move |f| Some(f.caller()).filter(exists));
        frames.filter_map(|frame| frame.code().map(|code| (frame, code, code.site_before(frame.ip))))
    }

    /// The running methods, innermost first. For another thread than the caller, the world must be stopped.
    #[inline]
    pub fn activations(&self) -> impl Iterator<Item = Activation> + use<> {
        Activations::<true> { next_frame: self.top.get(), inlined_into: None }
    }

    /// As [`Thread::activations`], but quicker for not finding out where each method is.
    #[inline]
    pub fn running_methods(&self) -> impl Iterator<Item = MethodRef> + use<> {
        Activations::<false> { next_frame: self.top.get(), inlined_into: None }.map(|it| it.method)
    }

    /// Visits this thread's roots, but not its handles. The world is stopped.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(&Root)) {
        [&self.object, &self.carrier, &self.scoped_value_cache, &self.blocked_on, &self.awaited]
            .into_iter()
            .for_each(&mut *visit);
        for (frame, code, site) in self.java_frames() {
            code.for_each_reference(site, |register| visit(frame.root(register)));
            if code.method.class.layout.unloadable {
                // A running method keeps its class. The class's own root is updated elsewhere, so this is a copy.
                let mirror = Root::default();
                mirror.set(code.method.class.layout.mirror.get());
                visit(&mirror);
            }
        }
    }
}
