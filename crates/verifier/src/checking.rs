//! Verification by type checking (JVMS 4.10.1): one pass through the code. Wherever paths meet the compiler has
//! declared a frame, and each path must be assignable to it.

use crate::details::{Difference, Reason};
use crate::effects::{each_target, falls_through};
use crate::handlers::{Handlers, Thrown};
use crate::hierarchy::AnyHierarchy;
use crate::locals::Combination;
use crate::stack_map::{Declared, StackMap};
use crate::state::{Frame, Verifier, malformed};
use crate::types::Type;
use crate::{Error, Fault, Verified};
use parser::bytecode::Instruction;
use parser::{ClassFile, Code};

pub fn check(class: &ClassFile, hierarchy: &mut AnyHierarchy) -> Verified {
    let (mut handlers, mut map) = (Handlers::default(), StackMap::new());
    Verifier::new(class, hierarchy, false).each_method(|verifier, code| {
        let entry = Declared { bci: 0, locals: verifier.declared_locals, frame: verifier.frame_without_stack() };
        map.frames.clear();
        let mut check = || {
            verifier.find_instructions()?;
            handlers.read(verifier, code)?;
            verifier.check_variable_ranges(code)?;
            map.read(verifier, code.attributes.find("StackMapTable").unwrap_or_default())?;
            verifier.check_code(&mut handlers, &map, usize::MAX)
        };
        check().map_err(|error| verifier.with_details(error, code, &map, entry))
    })
}

impl Verifier<'_> {
    #[cold]
    fn with_details(&mut self, mut error: Error, code: &Code, map: &StackMap, entry: Declared) -> Error {
        if let Fault::Verify { reason, details, .. } = &mut *error {
            // The faulty instruction may have taken its operands, so the code before it is gone through again.
            let bci = self.bci;
            self.adopt(entry);
            _ = self.check_code(&mut Handlers::default(), map, bci);
            self.bci = bci;
            *details = self.details(reason, code);
        }
        error
    }

    fn check_variable_ranges(&self, code: &Code) -> Verified {
        code.local_variables().try_for_each(|variable| {
            let (start, length) = (usize::from(variable.start), usize::from(variable.length));
            if !self.is_instruction(start) {
                Err(malformed(format_args!("Illegal local variable table start_pc {start}")))
            } else if !self.is_boundary(start + length) {
                Err(malformed(format_args!("Illegal local variable table length {length}")))
            } else {
                Ok(())
            }
        })
    }

    /// Goes as far as the instruction at `stop`.
    fn check_code(&mut self, handlers: &mut Handlers, map: &StackMap, stop: usize) -> Verified {
        let mut frames = &map.frames[..];
        let (mut bci, mut is_reached) = (0, true);
        while bci < self.bytecode.len() {
            self.bci = bci;
            match *frames {
                [declared, ref later @ ..] if declared.bci as usize == bci => {
                    if is_reached && let Some(difference) = self.difference(declared.frame)? {
                        let reason = Reason::Frames(declared, difference, None);
                        return Err(self.fault(reason, "Instruction type does not match stack map", ""));
                    }
                    self.adopt(declared);
                    frames = later;
                }
                [] => require!(self, is_reached, "Expecting a stack map frame"),
                _ => require!(self, is_reached, "Expecting a stack map frame"; Reason::MissingFrame),
            }
            if bci == stop {
                return Ok(());
            }
            let before = self.thrown();
            let (instruction, next) = self.decode(bci)?;
            self.execute(instruction)?;
            each_target(instruction, |target| self.check_jump(map, target))?;
            if !handlers.is_empty() {
                self.check_handlers(handlers, map, before)?;
                // A constructor may throw when its object is initialized in part, so a handler must suit both states.
                if matches!(instruction, Instruction::Invoke(..)) && self.locals != before.locals {
                    self.check_handlers(handlers, map, Thrown { locals: self.locals, ..before })?;
                }
            }
            (bci, is_reached) = (next, falls_through(instruction));
        }
        self.bci = bci;
        require!(self, !is_reached, "Control flow falls through code end");
        Ok(())
    }

    fn adopt(&mut self, declared: Declared) {
        self.restore(declared.frame);
        self.declared_locals = declared.locals;
    }

    fn declared_frame(&self, map: &StackMap, target: u32) -> Verified<Declared> {
        let message = format_args!("Expecting a stackmap frame at branch target {}", target as i32);
        map.at(target).ok_or_else(|| self.fault(Reason::MissingFrame, message, ""))
    }

    fn check_jump(&mut self, map: &StackMap, target: u32) -> Verified {
        let (bci, offset) = (self.bci, target.wrapping_sub(self.bci as u32) as i32);
        require!(
            self,
            offset.unsigned_abs() <= 65535,
            "Illegal target of jump or branch (bci {bci} + offset {offset})";
            Reason::BadJump
        );
        let declared = self.declared_frame(map, target)?;
        let Some(difference) = self.difference(declared.frame)? else { return Ok(()) };
        let message = format_args!("Inconsistent stackmap frames at branch target {target}");
        Err(self.fault(Reason::Frames(declared, difference, None), message, ""))
    }

    fn check_handlers(&mut self, handlers: &mut Handlers, map: &StackMap, thrown: Thrown) -> Verified {
        require!(self, !handlers.is_overworked(), "Method is too complex to verify");
        handlers.reach(self.bci, thrown, |target, caught, is_new| {
            let declared = self.declared_frame(map, target.into())?;
            let difference = match self.stacks[declared.frame.stack.range()] {
                [expected] => match self.local_difference(thrown, declared.frame)? {
                    None if is_new && !self.rules.is_assignable(caught, expected)? => Some(Difference::Stack(0)),
                    difference => difference.or(flag_difference(thrown, declared.frame)),
                },
                _ => Some(Difference::StackSize),
            };
            let Some(difference) = difference else { return Ok(()) };
            let message = format_args!("Stack map does not match the one at exception handler {target}");
            Err(self.fault(Reason::Frames(declared, difference, Some((thrown, caught))), message, ""))
        })
    }

    /// What keeps the current types from being assignable to `frame` (`frameIsAssignable` in the JVMS).
    fn difference(&mut self, frame: Frame) -> Verified<Option<Difference>> {
        if self.stack.len() != frame.stack.range().len() {
            return Ok(Some(Difference::StackSize));
        }
        if let Some(difference) = self.local_difference(self.thrown(), frame)? {
            return Ok(Some(difference));
        }
        for (slot, (&value, &declared)) in self.stack.iter().zip(&self.stacks[frame.stack.range()]).enumerate() {
            if !self.rules.is_assignable(value, declared)? {
                return Ok(Some(Difference::Stack(slot)));
            }
        }
        Ok(flag_difference(self.thrown(), frame))
    }

    fn local_difference(&mut self, from: Thrown, frame: Frame) -> Verified<Option<Difference>> {
        // Once one slot has failed the rest load no classes.
        let mut misfit = None;
        self.forest.combine(Combination::Assign, frame.locals, from.locals, |declared: Type, value| {
            if misfit.is_none() && !self.rules.is_assignable(value, declared)? {
                misfit = Some((declared, value));
            }
            Ok(declared)
        })?;
        Ok(misfit.map(|misfit| {
            self.forest.forget_combinations();
            let is_misfit = |&slot: &usize| {
                let (declared, value) = (self.forest.get(frame.locals, slot), self.forest.get(from.locals, slot));
                (declared, value) == misfit || declared == value && self.whole_local(from.locals, slot) != value
            };
            Difference::Local((0..self.max_locals).find(is_misfit).unwrap_or_default())
        }))
    }
}

fn flag_difference(from: Thrown, frame: Frame) -> Option<Difference> {
    (from.this_uninitialized && !frame.this_uninitialized).then_some(Difference::Flags)
}
