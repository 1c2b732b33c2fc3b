//! Which instruction pushed each operand of a method, worked out from its bytecode.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use parser::bytecode::{Instruction, InvokeKind, Operator, decode};
use parser::{Code, Constant, ConstantPool, descriptor};

/// The analysis gives up once it has copied this many stack slots, which bounds its time and memory.
const MAX_SLOTS: usize = 1_000_000;

/// The state before an instruction.
#[derive(Clone, Default)]
pub struct State {
    /// For each slot, the bytecode index of the instruction that pushed it, unless that depends on the path.
    stack: Vec<Option<u16>>,
    /// A bit for each of the first local variables that has been stored to.
    written: u64,
}

impl State {
    /// The source of the slot that has `depth` slots above it.
    pub fn source(&self, depth: usize) -> Option<u16> {
        *self.stack.iter().rev().nth(depth)?
    }

    /// Whether a local variable is known to be as it was when the method was entered.
    pub fn is_untouched(&self, local: u16) -> bool {
        local < 64 && self.written >> local & 1 == 0
    }

    fn apply(&mut self, pool: ConstantPool, instruction: Instruction, bci: u16) -> Option<()> {
        let below = |slots: usize| self.stack.len().checked_sub(slots);
        match instruction {
            Instruction::Dup { slots, under } => {
                let (copied, place) = (self.stack[below(slots.into())?..].to_vec(), below((slots + under).into())?);
                self.stack.splice(place..place, copied);
            }
            Instruction::Swap => self.stack.last_chunk_mut::<2>()?.reverse(),
            _ => {
                let (popped, pushed) = stack_effect(pool, instruction)?;
                self.stack.truncate(below(popped)?);
                self.stack.extend(std::iter::repeat_n(Some(bci), pushed));
            }
        }
        if let Instruction::Store(kind, local @ ..64) = instruction {
            self.written |= ((1u64 << kind.slots()) - 1) << local;
        }
        Some(())
    }

    fn merge(&mut self, other: &State) {
        self.stack.iter_mut().zip(&other.stack).filter(|(mine, theirs)| mine != theirs).for_each(|(it, _)| *it = None);
        self.written |= other.written;
    }
}

/// The states by bytecode index, as far as is needed to reach `goal`. Each instruction is visited once, lowest first,
/// so all forward branches to it count.
pub fn analyze(pool: ConstantPool, code: &Code, goal: u16) -> HashMap<u16, State> {
    let caught = code.handlers().map(|row| (row.handler, State { stack: vec![None], written: 0 }));
    let mut states: HashMap<u16, State> = caught.chain([(0, State::default())]).collect();
    let mut pending: BinaryHeap<_> = states.keys().copied().map(Reverse).collect();
    let mut slots = 0;
    while let Some(Reverse(bci)) = pending.pop().filter(|&Reverse(bci)| bci != goal && slots < MAX_SLOTS) {
        let Ok((instruction, next)) = decode(code.bytecode, bci.into()) else { continue };
        let mut state = states[&bci].clone();
        if state.apply(pool, instruction, bci).is_none() {
            continue;
        }
        for successor in successors(instruction, next as u32) {
            slots += state.stack.len();
            if slots < MAX_SLOTS {
                states.entry(successor as u16).and_modify(|known| known.merge(&state)).or_insert_with(|| {
                    pending.push(Reverse(successor as u16));
                    state.clone()
                });
            }
        }
    }
    states
}

fn successors(instruction: Instruction, next: u32) -> Vec<u32> {
    use Instruction::*;
    match instruction {
        If(_, target) | IfCompare(_, target) | IfSame(_, target) | IfNull(_, target) => vec![next, target],
        Goto(target) | Jsr(target) => vec![target],
        Switch(switch) => switch.cases().map(|(_, target)| target).chain([switch.default]).collect(),
        Return(_) | Throw | Ret(_) => Vec::new(),
        _ => vec![next],
    }
}

/// How many slots an instruction pops and pushes. A cast leaves its operand where it is.
pub fn stack_effect(pool: ConstantPool, instruction: Instruction) -> Option<(usize, usize)> {
    use Instruction::*;
    let field = |index| descriptor::slots(pool.member_ref(index).descriptor);
    let call = |method, receiver: bool| {
        let result = descriptor::return_type(method);
        let pushed = if result == b"V" { 0 } else { descriptor::slots(result) };
        (descriptor::parameter_slots(method) + usize::from(receiver), pushed)
    };
    Some(match instruction {
        Nop | Iinc(..) | Goto(_) | Ret(_) | Return(_) | CheckCast(_) | Swap => (0, 0),
        Null | Int(_) | Float(_) | Ldc(_) | Jsr(_) | New(_) => (0, 1),
        Long(_) | Double(_) | Ldc2(_) => (0, 2),
        Load(kind, _) => (0, kind.slots()),
        Store(kind, _) => (kind.slots(), 0),
        ArrayLoad(element) => (2, element.kind().slots()),
        ArrayStore(element) => (2 + element.kind().slots(), 0),
        Pop(slots) => (slots.into(), 0),
        Dup { slots, .. } => (0, slots.into()),
        Binary(kind, Operator::Shl | Operator::Shr | Operator::Ushr) => (kind.slots() + 1, kind.slots()),
        Binary(kind, _) => (2 * kind.slots(), kind.slots()),
        Neg(kind) => (kind.slots(), kind.slots()),
        Convert(from, to) => (from.slots(), to.slots()),
        Compare { kind, .. } => (2 * kind.slots(), 1),
        Narrow(_) | NewArray(_) | NewReferenceArray(_) | ArrayLength | InstanceOf(_) => (1, 1),
        If(..) | IfNull(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, 0),
        IfCompare(..) | IfSame(..) => (2, 0),
        GetStatic(index) => (0, field(index)),
        PutStatic(index) => (field(index), 0),
        GetField(index) => (1, field(index)),
        PutField(index) => (1 + field(index), 0),
        Invoke(kind, index) => call(pool.member_ref(index).descriptor, kind != InvokeKind::Static),
        InvokeDynamic(index) => {
            let Constant::InvokeDynamic { name_and_type, .. } = pool.get(index)? else { return None };
            call(pool.name_and_type(name_and_type).1, false)
        }
        NewMultiArray(_, dimensions) => (dimensions.into(), 1),
    })
}
