//! Verification by type checking (JVMS 4.10.1): one pass through the code. Wherever paths meet the compiler has
//! declared a frame, and each path must be assignable to it.

use crate::effects::{each_target, falls_through};
use crate::handlers::{Handlers, Thrown};
use crate::locals::Combination;
use crate::stack_map::StackMap;
use crate::state::{Frame, Verifier, malformed};
use crate::types::Type;
use crate::Verified;
use crate::hierarchy::AnyHierarchy;
use parser::bytecode::Instruction;
use parser::{ClassFile, Code};

pub fn check(class: &ClassFile, hierarchy: &mut AnyHierarchy) -> Verified {
    let (mut handlers, mut map) = (Handlers::default(), StackMap::default());
    Verifier::new(class, hierarchy, false).each_method(|verifier, code, parameter_slots| {
        handlers.read(verifier, code)?;
        verifier.check_variable_ranges(code)?;
        map.read(verifier, code.attributes.find("StackMapTable").unwrap_or_default(), parameter_slots)?;
        verifier.check_code(&mut handlers, &map)
    })
}

impl Verifier<'_> {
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

    fn check_code(&mut self, handlers: &mut Handlers, map: &StackMap) -> Verified {
        let mut frames = &map.frames[..];
        let (mut bci, mut is_reached) = (0, true);
        while bci < self.bytecode.len() {
            self.bci = bci;
            match *frames {
                [(at, frame), ref later @ ..] if at == bci => {
                    require!(self, !is_reached || self.fits(frame)?, "Instruction type does not match stack map");
                    self.restore(frame);
                    frames = later;
                }
                _ => require!(self, is_reached, "Expecting a stack map frame"),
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
        require!(self, !is_reached, "Control flow falls through code end");
        Ok(())
    }

    fn declared_frame(&self, map: &StackMap, target: u32) -> Verified<Frame> {
        let message = format_args!("Expecting a stackmap frame at branch target {}", target as i32);
        map.at(target as usize).ok_or_else(|| self.reject(message, ""))
    }

    fn check_jump(&mut self, map: &StackMap, target: u32) -> Verified {
        let (bci, offset) = (self.bci, target.wrapping_sub(self.bci as u32) as i32);
        require!(
            self,
            offset.unsigned_abs() <= 65535,
            "Illegal target of jump or branch (bci {bci} + offset {offset})"
        );
        let frame = self.declared_frame(map, target)?;
        require!(self, self.fits(frame)?, "Inconsistent stackmap frames at branch target {target}");
        Ok(())
    }

    fn check_handlers(&mut self, handlers: &mut Handlers, map: &StackMap, thrown: Thrown) -> Verified {
        handlers.reach(self.bci, thrown, |target, caught| {
            let frame = self.declared_frame(map, target.into())?;
            let fits = match self.stacks[frame.stack.range()] {
                [declared] => {
                    self.locals_fit(thrown, frame)? && self.rules.is_assignable(caught.unwrap_or(declared), declared)?
                }
                _ => false,
            };
            require!(self, fits, "Stack map does not match the one at exception handler {target}");
            Ok(())
        })
    }

    /// Whether the current types are assignable to `frame` (`frameIsAssignable` in the JVMS).
    fn fits(&mut self, frame: Frame) -> Verified<bool> {
        if self.stack.len() != frame.stack.range().len() || !self.locals_fit(self.thrown(), frame)? {
            return Ok(false);
        }
        for (&value, &declared) in self.stack.iter().zip(&self.stacks[frame.stack.range()]) {
            if !self.rules.is_assignable(value, declared)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn locals_fit(&mut self, from: Thrown, frame: Frame) -> Verified<bool> {
        // Once one slot has failed the rest load no classes. The failure ends verification, so it does no harm that
        // the forest remembers this combination as done.
        let mut fits = true;
        self.forest.combine(Combination::Assign, frame.locals, from.locals, |declared: Type, value| {
            fits = fits && self.rules.is_assignable(value, declared)?;
            Ok(declared)
        })?;
        Ok(fits && (frame.this_uninitialized || !from.this_uninitialized))
    }
}
