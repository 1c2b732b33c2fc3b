//! Whether a method evidently keeps to structured locking (JVMS 2.11.10), so that nothing need check it as it runs.
//!
//! It does if it locks and unlocks the objects in local variables, in nested order and without assigning to those
//! variables meanwhile, and if no return or exception can leave it in between. Compilers write such code.

use parser::bytecode::{Instruction, Kind};

use super::blocks::{Outline, decode};

/// Bounds the work. A method that nests deeper is checked as it runs.
const DEEPEST: usize = 16;

/// Two local variables that have the same object, or one twice. Scala locks a copy of `this`, and unlocks either.
type Variables = [u16; 2];

struct Balance<'a> {
    code: &'a parser::Code<'static>,
    outline: &'a Outline,
    /// For each block that has been reached, the variables whose objects are locked as it starts, outermost first.
    held: Vec<Option<Vec<Variables>>>,
    waiting: Vec<usize>,
}

pub fn is_balanced(code: &parser::Code<'static>, outline: &Outline) -> bool {
    let mut balance = Balance { code, outline, held: vec![None; outline.blocks.len()], waiting: Vec::new() };
    balance.follow_all().is_some()
}

/// Each step gives `None` as soon as there is doubt.
impl Balance<'_> {
    fn follow_all(&mut self) -> Option<()> {
        self.reach(0, &[])?;
        while let Some(block) = self.waiting.pop() {
            self.follow(block)?;
        }
        Some(())
    }

    fn reach(&mut self, bci: u32, held: &[Variables]) -> Option<()> {
        let block = self.outline.index_of(bci)?;
        let known = self.held[block].get_or_insert_with(|| {
            self.waiting.push(block);
            held.to_vec()
        });
        (known == held).then_some(())
    }

    fn reach_handlers(&mut self, bci: u32, held: &[Variables]) -> Option<()> {
        for handler in self.code.handlers().filter(|it| (it.start.into()..it.end.into()).contains(&bci)) {
            self.reach(handler.handler.into(), held)?;
            if handler.catch_type == 0 {
                return Some(());
            }
        }
        held.is_empty().then_some(())
    }

    fn follow(&mut self, block: usize) -> Option<()> {
        use Instruction::*;
        let (mut bci, mut held) = (self.outline.blocks[block].bci, self.held[block].clone()?);
        let end = self.outline.blocks.get(block + 1).map_or(u32::MAX, |next| next.bci);
        // What has the value on top of the stack.
        let (mut on_top, mut previous): (Option<Variables>, _) = (None, None);
        // An error in resolving a catch type is thrown at the start of its handler.
        if self.code.handlers().any(|it| u32::from(it.handler) == bci && it.catch_type != 0) {
            self.reach_handlers(bci, &held)?;
        }
        let mut has_reached_handlers = false;
        while bci != end {
            let (instruction, next) = decode(self.code.bytecode, bci);
            // Kotlin and Scala leave these outside the handler that unlocks.
            let cannot_throw = matches!(instruction, Nop | Load(..) | Store(..) | Pop(_) | MonitorExit)
                || matches!(instruction, Goto(to) if to > bci);
            if !cannot_throw && !std::mem::replace(&mut has_reached_handlers, true) {
                self.reach_handlers(bci, &held)?;
            }
            has_reached_handlers &= !matches!(instruction, MonitorEnter | MonitorExit);
            match instruction {
                MonitorEnter => held.push(on_top.filter(|_| held.len() < DEEPEST)?),
                MonitorExit => held.pop()?.contains(&on_top?[0]).then_some(())?,
                Store(kind, local)
                    if held.iter().flatten().any(|it| usize::from(it.wrapping_sub(local)) < kind.slots()) =>
                {
                    None?
                }
                If(_, to) | IfCompare(_, to) | IfSame(_, to) | IfNull(_, to) => self.reach(to, &held)?,
                Goto(to) => return self.reach(to, &held),
                Switch(switch) => {
                    let mut targets = switch.cases().map(|(_, to)| to).chain([switch.default]);
                    return targets.try_for_each(|to| self.reach(to, &held));
                }
                Return(_) => return held.is_empty().then_some(()),
                Throw => return Some(()),
                Jsr(_) | Ret(_) => return None,
                _ => {}
            }
            on_top = match (previous, instruction) {
                (_, Load(Kind::Reference, local)) => Some([local; 2]),
                (_, Dup { slots: 1, under: 0 }) => on_top,
                (Some(Dup { slots: 1, under: 0 }), Store(Kind::Reference, copy)) => {
                    let is_this = on_top == Some([0; 2]) && self.outline.written_locals & 1 == 0;
                    Some([copy, if is_this { 0 } else { copy }])
                }
                _ => None,
            };
            (bci, previous) = (next, Some(instruction));
        }
        self.reach(end, &held)
    }
}
