//! The `StackMapTable` attribute (JVMS 4.7.4): the frames that the compiler declares, each as a change to the last.

use crate::details::Reason;
use crate::locals::Locals;
use crate::state::{Frame, Verifier, malformed};
use crate::types::{Span, Type};
use crate::{Error, Fault, Verified};
use parser::bytecode::{Instruction, decode};
use parser::{Constant, Reader, Truncated};

#[derive(Clone, Copy)]
pub struct Declared {
    pub bci: u32,
    /// How many slots of the locals it gives.
    pub locals: u32,
    pub frame: Frame,
}

pub struct StackMap {
    /// In the order of their bytecode indices.
    pub frames: Vec<Declared>,
    /// The slots of the locals that the last frame declared.
    declared: Vec<Type>,
}

impl From<Truncated> for Error {
    fn from(_: Truncated) -> Self {
        unreadable("access beyond the end of attribute")
    }
}

#[cold]
fn unreadable(why: &'static str) -> Error {
    Box::new(Fault::Unreadable(why))
}

/// The table can be read, but does not suit its method.
#[cold]
fn unsuitable(why: &str) -> Error {
    malformed(format_args!("StackMapTable format error: {why}"))
}

impl StackMap {
    pub fn new() -> Self {
        StackMap { frames: Vec::with_capacity(32), declared: Vec::with_capacity(32) }
    }

    #[inline]
    pub fn at(&self, bci: u32) -> Option<Declared> {
        self.frames.binary_search_by_key(&bci, |declared| declared.bci).ok().map(|position| self.frames[position])
    }

    /// Adds the frames of the method that `verifier` has just entered. An empty `table` has none.
    pub fn read(&mut self, verifier: &mut Verifier, table: &[u8]) -> Verified {
        if table.is_empty() {
            return Ok(());
        }
        self.declared.clear();
        self.declared
            .extend((0..verifier.declared_locals as usize).map(|slot| verifier.forest.get(verifier.locals, slot)));
        let input = &mut Reader::new(table);
        let mut frame = verifier.frame_without_stack();
        // The first slot that holds `uninitializedThis`, which tells whether a chop removes the last of them.
        let mut this_slot = frame.this_uninitialized.then_some(0);
        let mut earliest = 0;
        for _ in 0..input.u16()? {
            let kind = input.u8()?;
            let delta = if kind < 128 { u16::from(kind % 64) } else { input.u16()? };
            let stack_items = match kind {
                0..64 | 251 => 0,
                64..128 | 247 => 1,
                128..247 => return Err(unreadable("reserved frame type")),
                248..251 => {
                    frame.locals = self.chop(verifier, frame.locals, 251 - kind)?;
                    this_slot = this_slot.filter(|&slot| slot < self.declared.len());
                    frame.this_uninitialized = this_slot.is_some();
                    0
                }
                252.. => {
                    let is_full = kind == 255;
                    if is_full {
                        self.declared.clear();
                        (frame.locals, frame.this_uninitialized, this_slot) = (Locals::default(), false, None);
                    }
                    let (first, count) =
                        (self.declared.len(), if is_full { input.u16()? } else { (kind - 251).into() });
                    for _ in 0..count {
                        read_type(verifier, input)?.append_to(&mut self.declared);
                    }
                    check_size(self.declared.len(), verifier.max_locals)?;
                    let added = &self.declared[first..];
                    frame.locals = verifier.forest.with(frame.locals, first, added);
                    if let Some(position) = added.iter().position(|&local| local == Type::UNINITIALIZED_THIS) {
                        this_slot.get_or_insert(first + position);
                        frame.this_uninitialized = true;
                    }
                    if is_full { input.u16()? } else { 0 }
                }
            };
            let start = verifier.stacks.len();
            for _ in 0..stack_items {
                let item = read_type(verifier, input)?;
                frame.this_uninitialized |= item == Type::UNINITIALIZED_THIS;
                item.append_to(&mut verifier.stacks);
            }
            frame.stack = Span::since(start, &verifier.stacks);
            check_size(frame.stack.range().len(), verifier.max_stack)?;
            let bci = earliest + usize::from(delta);
            let declared = Declared { bci: bci as u32, locals: self.declared.len() as u32, frame };
            require!(verifier, verifier.is_instruction(bci), "StackMapTable error: bad offset"; Reason::BadFrame(declared));
            self.frames.push(declared);
            earliest = bci + 1;
        }
        if input.is_empty() { Ok(()) } else { Err(unreadable("wrong attribute size")) }
    }

    fn chop(&mut self, verifier: &mut Verifier, locals: Locals, count: u8) -> Verified<Locals> {
        let before = self.declared.len();
        for _ in 0..count {
            if self.declared.pop().ok_or_else(|| unsuitable("bad chop"))?.is_second_half() {
                self.declared.pop();
            }
        }
        let left = self.declared.len();
        Ok(verifier.forest.with(locals, left, &[Type::TOP; 6][..before - left]))
    }
}

fn check_size(slots: usize, limit: usize) -> Verified {
    if slots <= limit { Ok(()) } else { Err(unsuitable("bad type array size")) }
}

#[inline]
fn read_type(verifier: &mut Verifier, input: &mut Reader) -> Verified<Type> {
    const SIMPLE: [Type; 7] =
        [Type::TOP, Type::INT, Type::FLOAT, Type::DOUBLE, Type::LONG, Type::NULL, Type::UNINITIALIZED_THIS];
    match input.u8()? {
        tag @ 0..7 => Ok(SIMPLE[usize::from(tag)]),
        7 => {
            let index = input.u16()?;
            let Some(Constant::Class(_)) = verifier.pool.get(index) else { return Err(unreadable("bad class index")) };
            Ok(verifier.rules.types.class(index))
        }
        8 => {
            let bci = input.u16()?;
            match decode(verifier.bytecode, bci.into()) {
                Ok((Instruction::New(_), _)) if verifier.is_instruction(bci.into()) => Ok(Type::uninitialized(bci)),
                _ => Err(unsuitable("bad offset for Uninitialized")),
            }
        }
        _ => Err(unreadable("bad verification type")),
    }
}
