//! Verification by type inference (JVMS 4.10.2), for class files without stack maps: a data-flow analysis that merges
//! types where paths meet, and follows the code again from there until nothing changes.

use crate::Verified;
use crate::effects::{each_target, falls_through};
use crate::handlers::{Handlers, Thrown};
use crate::hierarchy::AnyHierarchy;
use crate::locals::Combination;
use crate::state::{Frame, Verifier};
use crate::subroutines::Chains;
use crate::types::{Span, Type};
use hashbrown::HashMap;
use parser::bytecode::{Instruction, Kind};
use parser::{ClassFile, Code};
use std::collections::BTreeSet;
use std::mem::{replace, take};

/// The words of saved types (256 MiB) at which a method is refused. Only code built to exhaust memory comes near it.
const MEMORY_LIMIT: usize = 1 << 26;

/// The deepest operand stack that is saved at an instruction where no paths meet.
const SHALLOW: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct State {
    frame: Frame,
    /// The subroutines in progress.
    chain: Span,
}

#[derive(Default)]
struct Subroutine {
    /// Each `jsr` to it, with the instruction that follows.
    callers: Vec<(usize, usize)>,
    /// Its one `ret`, once that has been reached.
    exit: Option<usize>,
}

/// What is known of the method's joins: the instructions at which a state is kept.
#[derive(Default)]
struct Flow {
    is_join: Vec<bool>,
    states: HashMap<usize, State>,
    /// The joins whose state has changed since the code was last followed from them.
    changed: BTreeSet<usize>,
    subroutines: HashMap<u16, Subroutine>,
    chains: Chains,
    /// The operand stack that was saved last, which the next may well equal.
    last_stack: Span,
    /// The subroutines that the handlers were last shown.
    last_chain: Span,
    /// The last instruction that has been reached.
    furthest: usize,
    /// Whether a class has been widened to another at a join that the code was followed from already.
    has_widened: bool,
    /// Whether a state is kept between the joins too. HotSpot always keeps them, and comparing one with a widened
    /// state can load a class. So a method that widens is started again in this slower way.
    keeps_all: bool,
}

pub fn infer(class: &ClassFile, hierarchy: &mut AnyHierarchy) -> Verified {
    let (mut handlers, mut flow) = (Handlers::default(), Flow::default());
    let mut verifier = Verifier::new(class, hierarchy, true);
    verifier.rules.meet_superclasses()?;
    verifier.each_method(|verifier, code| {
        flow.survey(verifier, code)?;
        require!(verifier, code.handlers().len() == 0 || code.max_stack > 0, "Stack size too large");
        handlers.read(verifier, code)?;
        let entry = verifier.frame_without_stack();
        flow.iterate(verifier, &mut handlers, entry, false)?;
        if flow.has_widened { flow.iterate(verifier, &mut handlers, entry, true) } else { Ok(()) }
    })?;
    verifier.rules.load_inherited_names()
}

impl Flow {
    /// Checks the static constraints on every instruction, reachable or not, and finds the joins.
    fn survey(&mut self, verifier: &mut Verifier, code: &Code) -> Verified {
        use Instruction::*;
        verifier.find_instructions()?;
        self.is_join.clear();
        self.is_join.resize(code.bytecode.len(), false);
        self.subroutines = HashMap::new();
        self.is_join[0] = true;
        code.handlers().for_each(|entry| self.is_join[usize::from(entry.handler)] = true);
        let mut bci = 0;
        while bci < code.bytecode.len() {
            let (instruction, next) = verifier.decode(bci)?;
            verifier.check_operands(instruction)?;
            each_target(instruction, |target| {
                if !verifier.is_instruction(target as usize) {
                    let what = if matches!(instruction, Switch(_)) {
                        "branch in tableswitch"
                    } else {
                        "target of jump or branch"
                    };
                    return Err(verifier.reject("", format_args!("Illegal {what}")));
                }
                self.is_join[target as usize] = true;
                Ok(())
            })?;
            require!(verifier, used_slots(instruction).end <= verifier.max_locals, "Illegal local variable number");
            // A return combines the states at these two, so both are kept.
            self.is_join[bci] |= matches!(instruction, Jsr(_) | Ret(_));
            if let Jsr(entry) = instruction {
                self.subroutines.entry(entry as u16).or_default().callers.push((bci, next));
            }
            bci = next;
        }
        Ok(())
    }

    /// Goes on until nothing changes, or until it is clear that all states should have been kept.
    fn iterate(&mut self, verifier: &mut Verifier, handlers: &mut Handlers, entry: Frame, keeps_all: bool) -> Verified {
        let (is_join, mut subroutines) = (take(&mut self.is_join), take(&mut self.subroutines));
        subroutines.values_mut().for_each(|subroutine| subroutine.exit = None);
        *self = Flow { is_join, subroutines, keeps_all, ..Flow::default() };
        handlers.rewind();
        self.merge(verifier, State { frame: entry, chain: Span::default() }, 0)?;
        // Rounds go forwards through the code, which is the order that the handlers are swept in.
        let mut position = 0;
        while let Some(&join) = self.changed.range(position..).next().or(self.changed.first())
            && (keeps_all || !self.has_widened)
        {
            if join < position {
                handlers.rewind();
            }
            self.changed.remove(&join);
            position = self.follow(verifier, handlers, join)?;
        }
        Ok(())
    }

    /// Follows the code from a join up to the next, or until control leaves. Returns where it stopped.
    fn follow(&mut self, verifier: &mut Verifier, handlers: &mut Handlers, mut bci: usize) -> Verified<usize> {
        let State { frame, mut chain } = self.states[&bci];
        verifier.restore(frame);
        loop {
            self.furthest = self.furthest.max(bci);
            let before = verifier.thrown();
            let (instruction, next) = verifier.decode(bci)?;
            verifier.execute(instruction)?;
            let is_constructor = matches!(instruction, Instruction::Invoke(..)) && verifier.locals != before.locals;
            self.throw(verifier, handlers, before, chain)?;
            if !chain.range().is_empty() {
                let initialized = is_constructor.then(|| verifier.forest.differences(before.locals, verifier.locals));
                for slot in used_slots(instruction).chain(initialized.unwrap_or_default()) {
                    chain = self.chains.mark(&mut verifier.forest, chain, slot);
                    self.check_memory(verifier)?;
                }
            }
            // A constructor may throw when its object is initialized in part, so a handler must suit both states.
            if is_constructor {
                self.throw(verifier, handlers, Thrown { locals: verifier.locals, ..before }, chain)?;
            }
            match instruction {
                Instruction::Jsr(entry) => self.call(verifier, chain, entry as u16)?,
                Instruction::Ret(slot) => self.return_through(verifier, chain, slot)?,
                _ => {
                    if falls_through(instruction) {
                        require!(verifier, next < self.is_join.len(), "Falling off the end of the code");
                        self.is_join[next] |= self.keeps_all && verifier.stack.len() <= SHALLOW;
                        if self.is_join[next] {
                            self.jump(verifier, chain, next)?;
                        }
                    }
                    each_target(instruction, |target| self.jump(verifier, chain, target as usize))?;
                }
            }
            self.check_memory(verifier)?;
            if !falls_through(instruction) || self.is_join[next] {
                return Ok(next);
            }
            bci = next;
        }
    }

    #[inline]
    fn check_memory(&self, verifier: &Verifier) -> Verified {
        let size = verifier.forest.size() + verifier.stacks.len() + self.chains.size();
        require!(verifier, size < MEMORY_LIMIT, "Method is too complex to verify");
        Ok(())
    }

    #[inline]
    fn throw(&mut self, verifier: &mut Verifier, handlers: &mut Handlers, thrown: Thrown, chain: Span) -> Verified {
        if handlers.is_empty() {
            return Ok(());
        }
        require!(verifier, !handlers.is_overworked(), "Method is too complex to verify");
        if replace(&mut self.last_chain, chain) != chain {
            handlers.forget();
        }
        handlers.reach(verifier.bci, thrown, |target, caught, is_new| {
            let stack = if is_new {
                verifier.stacks.push(caught);
                Span::since(verifier.stacks.len() - 1, &verifier.stacks)
            } else {
                self.states[&usize::from(target)].frame.stack
            };
            let frame = Frame { locals: thrown.locals, this_uninitialized: thrown.this_uninitialized, stack };
            self.merge(verifier, State { frame, chain }, target.into())
        })
    }

    /// Passes the current types to `target`.
    fn jump(&mut self, verifier: &mut Verifier, chain: Span, target: usize) -> Verified {
        if verifier.stacks[self.last_stack.range()] != verifier.stack {
            let start = verifier.stacks.len();
            verifier.stacks.extend_from_slice(&verifier.stack);
            self.last_stack = Span::since(start, &verifier.stacks);
        }
        let frame = Frame { stack: self.last_stack, ..verifier.frame_without_stack() };
        self.merge(verifier, State { frame, chain }, target)
    }

    fn merge(&mut self, verifier: &mut Verifier, new: State, target: usize) -> Verified {
        let mut merged = new;
        if let Some(&known) = self.states.get(&target) {
            merged.frame.stack = merge_stacks(verifier, known.frame.stack, new.frame.stack)?;
            let mut has_widened = merged.frame.stack != known.frame.stack;
            // As on HotSpot, once one slot has to be widened the rest are merged without asking whether they fit.
            let mut all_fit = true;
            let merge = |known, new| {
                all_fit = all_fit && verifier.rules.is_assignable(new, known)?;
                let merged = if all_fit { known } else { verifier.rules.merge(known, new)? };
                has_widened |= merged != known && merged.is_object() && known != Type::NULL;
                Ok(merged)
            };
            merged.frame.locals =
                verifier.forest.combine(Combination::Merge, known.frame.locals, new.frame.locals, merge)?;
            self.has_widened |= has_widened && target <= self.furthest;
            merged.frame.this_uninitialized |= known.frame.this_uninitialized;
            merged.chain = self.chains.merge(&mut verifier.forest, known.chain, new.chain)?;
            if merged == known {
                return Ok(());
            }
        }
        self.states.insert(target, merged);
        self.changed.insert(target);
        self.check_memory(verifier)
    }

    fn call(&mut self, verifier: &mut Verifier, chain: Span, entry: u16) -> Verified {
        require!(verifier, self.chains.depth_of(chain, entry).is_none(), "Recursive call to jsr entry");
        // What the subroutine returns to this caller depends on the caller's state too.
        self.changed.extend(self.subroutines[&entry].exit);
        verifier.substitute(forget_uninitialized);
        let chain = self.chains.enter(chain, entry);
        self.jump(verifier, chain, entry.into())
    }

    fn return_through(&mut self, verifier: &mut Verifier, chain: Span, slot: u16) -> Verified {
        let address = verifier.forest.get(verifier.locals, slot.into());
        let Some(entry) = address.subroutine() else {
            return Err(verifier.bad_local(Kind::Reference, slot.into(), address));
        };

        let subroutine = self.subroutines.entry(entry).or_default();
        require!(
            verifier,
            *subroutine.exit.get_or_insert(verifier.bci) == verifier.bci,
            "Multiple returns to single jsr"
        );
        let Some(depth) = self.chains.depth_of(chain, entry) else {
            return Err(verifier.reject("", "Illegal return from subroutine"));
        };
        verifier.substitute(forget_uninitialized);
        let (left, used) = (verifier.locals, self.chains.used_slots(&verifier.forest, chain, depth));
        for (jsr, next) in subroutine.callers.clone() {
            require!(verifier, next < self.is_join.len(), "Falling off the end of the code");
            if let Some(caller) = self.states.get(&jsr) {
                let forest = &mut verifier.forest;
                let keep = |locals, &slot| forest.with(locals, slot, &[forest.get(left, slot)]);
                verifier.locals = used.iter().fold(caller.frame.locals, keep);
                self.jump(verifier, chain.first(depth), next)?;
            }
        }
        Ok(())
    }
}

/// The locals that an instruction reads or writes.
fn used_slots(instruction: Instruction) -> std::ops::Range<usize> {
    match instruction {
        Instruction::Load(kind, slot) | Instruction::Store(kind, slot) => slot.into()..usize::from(slot) + kind.slots(),
        Instruction::Iinc(slot, _) | Instruction::Ret(slot) => slot.into()..usize::from(slot) + 1,
        _ => 0..0,
    }
}

/// New objects cannot enter or leave a subroutine uninitialized: two from the same `new` could be confused.
fn forget_uninitialized(value: Type) -> Type {
    if value.created_at().is_some() { Type::TOP } else { value }
}

/// Gives `known` itself if nothing changes.
fn merge_stacks(verifier: &mut Verifier, known: Span, new: Span) -> Verified<Span> {
    let stacks = &mut verifier.stacks;
    if known == new || stacks[known.range()] == stacks[new.range()] {
        return Ok(known);
    }
    let (expected, found) = (known.range().len(), new.range().len());
    require!(verifier, expected == found, "Inconsistent stack height {found} != {expected}");
    let mut all_fit = true;
    for (ours, theirs) in known.range().zip(new.range()).rev() {
        let (ours, theirs) = (stacks[ours], stacks[theirs]);
        all_fit = all_fit && (ours != Type::TOP || theirs == ours) && verifier.rules.is_assignable(theirs, ours)?;
    }
    if all_fit {
        return Ok(known);
    }
    let start = stacks.len();
    stacks.extend_from_within(known.range());
    for (ours, theirs) in (start..start + found).zip(new.range()).rev() {
        verifier.stacks[ours] = verifier.rules.merge(verifier.stacks[theirs], verifier.stacks[ours])?;
        require!(verifier, verifier.stacks[ours] != Type::TOP, "Mismatched stack types");
    }
    let merged = Span::since(start, &verifier.stacks);
    Ok(if verifier.stacks[merged.range()] == verifier.stacks[known.range()] { known } else { merged })
}
