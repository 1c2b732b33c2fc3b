//! The exception table, swept along the code so that the work is not that of every handler at every instruction.
//!
//! Each covered instruction can pass its locals to the handler. That only needs looking at again when they change.

use crate::Verified;
use crate::details::{Origin, Reason};
use crate::locals::Locals;
use crate::state::{Verifier, malformed};
use crate::types::Type;
use parser::Code;

/// How often a method's handlers may be shown changed types. It takes thousands of handlers at once to come near this.
const MOST_VISITS: usize = 1 << 22;

struct Handler {
    start: usize,
    end: usize,
    target: u16,
    caught: Type,
}

/// What an instruction that throws passes on, apart from the exception.
#[derive(Clone, Copy, PartialEq)]
pub struct Thrown {
    pub locals: Locals,
    pub this_uninitialized: bool,
}

#[derive(Default)]
pub struct Handlers {
    by_start: Vec<Handler>,
    /// How many of them the sweep has passed the start of.
    started: usize,
    /// The distinct targets of the handlers that have started, until they are seen to have ended. Each has
    /// the type that the first of them catches.
    open: Vec<(u16, Type)>,
    /// By target, the furthest end of those handlers; 0 if the target is not open.
    open_until: Vec<usize>,
    /// What the open targets have last been shown.
    shown: Option<Thrown>,
    visits: usize,
}

impl Handlers {
    /// Checks the table (JVMS 4.10.1.6), and starts a sweep of it.
    pub fn read(&mut self, verifier: &mut Verifier, code: &Code) -> Verified {
        self.rewind();
        self.by_start.clear();
        self.visits = 0;
        for entry in code.handlers() {
            let (start, end, target) = (entry.start.into(), entry.end.into(), entry.handler);
            let inferring = verifier.rules.inferring;
            let faults = [
                (!verifier.is_instruction(start), "range", "start_pc", entry.start),
                (!verifier.is_boundary(end), "range", "end_pc", entry.end),
                (!verifier.is_instruction(target.into()) || inferring && target == 0, "handler", "handler_pc", target),
            ];
            match faults.into_iter().find(|fault| fault.0) {
                Some((_, part, ..)) if inferring => {
                    return Err(malformed(format_args!("Illegal exception table {part}")));
                }
                Some((.., part, bci)) => return Err(malformed(format_args!("Illegal exception table {part} {bci}"))),
                None => {}
            }
            let rules = &mut verifier.rules;
            let caught = if entry.catch_type == 0 { rules.throwable } else { rules.types.class(entry.catch_type) };
            // HotSpot loads this now, since there may be no memory for it when the handler is needed.
            if !inferring && entry.catch_type != 0 && caught == rules.throwable {
                rules.class_of(caught)?;
            }
            if !rules.is_assignable(caught, rules.throwable)? {
                let reason =
                    Reason::Mismatch(Origin::Constant(entry.catch_type, caught), Origin::Rule(rules.throwable));
                let checking = format_args!("Catch type is not a subclass of Throwable in exception handler {target}");
                verifier.bci = target.into();
                return Err(verifier.fault(reason, checking, "catch_type not a subclass of Throwable"));
            }
            self.by_start.push(Handler { start, end, target, caught });
            self.open_until.resize(self.open_until.len().max(usize::from(target) + 1), 0);
        }
        self.by_start.sort_by_key(|handler| handler.start);
        Ok(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_start.is_empty()
    }

    #[inline]
    pub fn is_overworked(&self) -> bool {
        self.visits > MOST_VISITS
    }

    /// Lets the sweep start again from the beginning of the code.
    pub fn rewind(&mut self) {
        self.started = 0;
        self.open.drain(..).for_each(|(target, _)| self.open_until[usize::from(target)] = 0);
    }

    /// Makes the next [`Self::reach`] visit every open target, changed or not.
    pub fn forget(&mut self) {
        self.shown = None;
    }

    /// Visits the targets that cover `bci` and have not seen `thrown`. It gives a type that is caught there,
    /// and whether this is the first visit for the handler that catches it. Between rewinds, `bci` must not decrease.
    pub fn reach(
        &mut self,
        bci: usize,
        thrown: Thrown,
        mut visit: impl FnMut(u16, Type, bool) -> Verified,
    ) -> Verified {
        let mut stale = 0;
        if self.shown.replace(thrown) != Some(thrown) {
            self.open.retain(|&(target, _)| {
                let until = &mut self.open_until[usize::from(target)];
                *until = if *until > bci { *until } else { 0 };
                *until != 0
            });
            stale = self.open.len();
            self.visits += stale;
        }
        while let Some(handler) = self.by_start.get(self.started).filter(|handler| handler.start <= bci) {
            self.started += 1;
            self.visits += 1;
            if handler.end > bci {
                visit(handler.target, handler.caught, true)?;
                let until = &mut self.open_until[usize::from(handler.target)];
                if *until == 0 {
                    self.open.push((handler.target, handler.caught));
                }
                *until = handler.end.max(*until);
            }
        }
        self.open[..stale].iter().try_for_each(|&(target, caught)| visit(target, caught, false))
    }
}
