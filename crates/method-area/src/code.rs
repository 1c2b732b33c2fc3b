//! A translated method: the record that its register code follows, and the tables that describe that code.

use heap::{Link, Slice, plain};

use crate::MethodRef;

/// Marks a [`Site::references`] that is an index into [`Code::wide_maps`].
const WIDE: u32 = 1 << 31;

plain! {
    pub struct Code {
        pub method: MethodRef,
        /// How many registers a frame needs.
        pub registers: u32,
        /// In the order of the code.
        pub sites: Slice<Site>,
        pub inlined_calls: Slice<InlinedCall>,
        /// Reference maps of large frames: a count of words, then the words.
        pub wide_maps: Slice<u32>,
        pub handlers: Slice<Handler>,
        pub loop_headers: Slice<LoopHeader>,
        /// Where the locals are, for moving a frame to a newer translation. Empty without loops.
        pub locals: Slice<LocalRegister>,
        /// For a synchronized method, the register with the locked object.
        pub lock_register: u16,
        /// Where a handler finds its exception.
        pub exception_register: u16,
        /// The translation that came next.
        pub newer: Link<Code>,
        /// How many translations came before.
        pub generation: u8,
        /// Whether the method's bytecode is all there is to it, without handlers, loops or a lock.
        pub is_inlinable: bool,
        /// Whether its frames list the monitors that they enter, because it might not exit exactly those.
        pub checks_monitors: bool,
    }

    /// An instruction that may throw, call or collect.
    #[derive(Clone, Copy)]
    pub struct Site {
        /// From the start of the instructions.
        pub offset: u32,
        pub bci: u16,
        /// 0 in the method's own code, else one more than an index into [`Code::inlined_calls`].
        pub scope: u16,
        /// A bit for each register that holds a reference; see [`Site::pack`].
        pub references: u32,
    }

    #[derive(Clone, Copy)]
    pub struct InlinedCall {
        pub method: MethodRef,
        pub caller_bci: u16,
        pub caller_scope: u16,
    }

    /// A row of the exception table, with where its handler's register code starts.
    #[derive(Clone, Copy)]
    pub struct Handler {
        pub start: u16,
        pub end: u16,
        pub catch_type: u16,
        pub bci: u16,
        pub offset: u32,
    }

    #[derive(Clone, Copy)]
    pub struct LoopHeader {
        pub offset: u32,
        pub bci: u16,
        /// Whether the loop still counts its rounds.
        pub counts: bool,
    }

    #[derive(Clone, Copy)]
    pub struct LocalRegister {
        pub local: u16,
        pub register: u16,
        pub is_reference: bool,
    }
}

impl Site {
    /// Packs a bitmap of registers into one word, adding to `wide_maps` if it does not fit.
    pub fn pack(bitmap: &[u32], wide_maps: &mut Vec<u32>) -> u32 {
        match bitmap[..bitmap.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)] {
            [] => 0,
            [word] if word & WIDE == 0 => word,
            ref words => {
                let start = wide_maps.len().saturating_sub(words.len() + 1);
                if wide_maps.get(start) == Some(&(words.len() as u32)) && wide_maps.ends_with(words) {
                    return start as u32 | WIDE;
                }
                wide_maps.push(words.len() as u32);
                wide_maps.extend(words);
                (wide_maps.len() - words.len() - 1) as u32 | WIDE
            }
        }
    }
}

impl Code {
    /// The address of the first instruction.
    #[inline(always)]
    pub fn start(&self) -> *const u8 {
        std::ptr::from_ref(self).wrapping_add(1).cast()
    }

    /// The site of the instruction that `ip` lies within or at the end of.
    #[inline]
    pub fn site_before(&self, ip: *const u8) -> &'static Site {
        let offset = (ip as usize - self.start() as usize) as u32;
        &self.sites.get()[self.sites.partition_point(|site| site.offset < offset) - 1]
    }

    /// None for the method's own scope.
    #[inline(always)]
    pub fn inlined_call(&self, scope: u16) -> Option<&'static InlinedCall> {
        scope.checked_sub(1).map(|index| &self.inlined_calls.get()[usize::from(index)])
    }

    /// The method of a scope and, if that is inlined, the scope and bytecode index of the call.
    #[inline(always)]
    pub fn scope(&self, scope: u16) -> (MethodRef, Option<(u16, u16)>) {
        let call = self.inlined_call(scope);
        (call.map_or(self.method, |call| call.method), call.map(|call| (call.caller_scope, call.caller_bci)))
    }

    /// The methods that are running at a site, with their bytecode indices, innermost first.
    #[inline]
    pub fn activations(&self, site: &Site) -> impl Iterator<Item = (MethodRef, u16)> + use<> {
        let code = heap::Ptr::of(self);
        let mut next = Some((site.scope, site.bci));
        std::iter::from_fn(move || {
            let (scope, bci) = next?;
            let method;
            (method, next) = code.scope(scope);
            Some((method, bci))
        })
    }

    /// Visits the registers that hold references at a site.
    #[inline]
    pub fn for_each_reference(&self, site: &Site, mut visit: impl FnMut(usize)) {
        let bitmap = match &self.wide_maps.get() {
            _ if site.references & WIDE == 0 => std::slice::from_ref(&site.references),
            maps => {
                let start = (site.references & !WIDE) as usize;
                &maps[start + 1..][..maps[start] as usize]
            }
        };
        for (index, mut word) in bitmap.iter().copied().enumerate() {
            while word != 0 {
                visit(index * 32 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}
