//! Branches, switches, subroutines, and the polls and counters of loops.
//!
//! A label is a word with the distance from its own instruction. In a jump or branch it is the last word.

use std::sync::atomic::Ordering::Relaxed;

use heap::space;
use method_area::ClassRef;
use parser::bytecode::{Condition, Kind};

use super::{Body, FIRST, Input, Op, Source, THIRD, body, first, second};
use crate::machine::{Detour, Instance, Machine, Register};
use crate::number::Number;
use crate::tiers;

/// What a conditional branch asks of its two operands.
#[derive(Clone, Copy)]
pub struct Test {
    /// Not `Float`.
    pub kind: Kind,
    pub condition: Condition,
    /// What comparing with NaN gives.
    pub nan: i8,
}

impl Test {
    pub fn of_ints(condition: Condition) -> Self {
        Self { kind: Kind::Int, condition, nan: 0 }
    }

    pub fn negated(self) -> Self {
        use Condition::*;
        Self { condition: [Ne, Eq, Ge, Lt, Le, Gt][self.condition as usize], ..self }
    }

    /// The same test with the operands the other way round.
    pub fn mirrored(self) -> Self {
        use Condition::*;
        Self { condition: [Eq, Ne, Gt, Le, Lt, Ge][self.condition as usize], nan: -self.nan, ..self }
    }

    /// Whether it holds when comparing gives -1, 0 or 1.
    pub fn holds(self, order: i8) -> bool {
        [order == 0, order != 0, order < 0, order >= 0, order > 0, order <= 0][self.condition as usize]
    }
}

/// A function for each condition. All but `ne` are false for NaN.
pub(super) mod holds {
    macro_rules! comparisons {
        ($($name:ident),*) => {$(
            #[inline(always)]
            pub fn $name<T: PartialOrd>(a: T, b: T) -> bool {
                a.$name(&b)
            }
        )*};
    }
    comparisons!(eq, ne, lt, ge, gt, le);
}

/// Evaluates `$op` with `$holds` bound to the function that tests `$condition` on two `$type`s.
macro_rules! with_condition {
    ($condition:expr, $holds:ident: $type:ty => $op:expr) => {
        with_condition!(@arms $condition, $holds, $type, $op, Eq eq, Ne ne, Lt lt, Ge ge, Gt gt, Le le)
    };
    (@arms $condition:expr, $holds:ident, $type:ty, $op:expr, $($name:ident $function:ident),*) => {
        match $condition {
            $(Condition::$name => {
                let $holds = holds::$function::<$type>;
                $op
            })*
        }
    };
}

#[inline(always)]
fn poll_here(m: Machine) -> Result<(), Detour> {
    let stop = |m: Machine| m.thread.poll().map(|()| m);
    if m.must_poll(m.fp) { Err(Detour::new(m.accumulator, stop)) } else { Ok(()) }
}

#[inline(always)]
fn take_if(m: Machine, is_taken: bool) -> Result<Machine, Detour> {
    if is_taken { Err(Detour::branch(m, 1)) } else { Ok(m.past(2)) }
}

pub(super) fn branching<T: Number, const POLLS: bool>(
    a: impl Source,
    b: impl Source,
    holds: impl Fn(T, T) -> bool + Copy,
) -> impl Body<Machine> {
    body!(|m| {
        if POLLS {
            poll_here(m)?;
        }
        take_if(m, holds(a.get(m), b.get(m)))
    })
}

fn branch_on<T: Number, const POLLS: bool>(a: Input, b: Input, holds: impl Fn(T, T) -> bool + Copy) -> Op {
    first!(a => second!(b => Op::stepping([0, 0], branching::<T, POLLS>(a, b, holds))))
}

pub fn branch(test: Test, a: Input, b: Input) -> Op {
    match test.kind {
        Kind::Long => with_condition!(test.condition, holds: i64 => branch_on::<_, false>(a, b, holds)),
        Kind::Double if test.holds(test.nan) && test.condition != Condition::Ne => {
            with_condition!(test.negated().condition, fails: f64 => {
                branch_on::<_, false>(a, b, move |a, b| !fails(a, b))
            })
        }
        Kind::Double => with_condition!(test.condition, holds: f64 => branch_on::<_, false>(a, b, holds)),
        _ => with_condition!(test.condition, holds: i32 => branch_on::<_, false>(a, b, holds)),
    }
}

/// A branch on `int`s or references that closes a loop, and so polls.
pub fn branch_back(condition: Condition, a: Input, b: Input) -> Op {
    with_condition!(condition, holds: i32 => branch_on::<_, true>(a, b, holds))
}

pub(super) fn counting(limit: impl Source, holds: impl Fn(i32, i32) -> bool + Copy) -> impl Body<Machine> {
    body!(|m| {
        poll_here(m)?;
        let value = m.operand::<i32>(FIRST).wrapping_add(m.immediate::<i16>(THIRD).into());
        m.set_register(m.immediate(FIRST), value.to_bits());
        take_if(m, holds(value, limit.get(m)))
    })
}

/// The end of a counted loop: adds `step` to `counter`, and branches on its new value.
pub fn step_and_branch_back(condition: Condition, counter: Register, step: i16, limit: Input) -> Op {
    let op = with_condition!(condition, holds: i32 => second!(limit => Op::stepping([0, 0], counting(limit, holds))));
    Op { halves: [step as u16, counter], ..op }
}

pub(super) fn guarding(object: impl Source) -> impl Body<Machine> {
    body!(|m| match Instance::new(object.get(m)) {
        Some(object) if object.class().offset() == m.word(0) => Ok(m.past(2)),
        _ => {
            std::hint::cold_path();
            Err(Detour::branch(m, 1))
        }
    })
}

/// Branches unless `object` is an instance of exactly `class`.
pub fn unless_class_is(object: Input, class: ClassRef) -> Op {
    first!(object => Op::stepping([class.offset(), 0], guarding(object)))
}

pub(super) fn jumping() -> impl Body<Machine> {
    body!(|m| Ok(m.to_label(0)))
}

pub fn jump() -> Op {
    Op::stepping([0], jumping())
}

pub(super) fn jumping_back() -> impl Body<Machine> {
    body!(|m| poll_here(m).map(|()| m.to_label(0)))
}

pub fn jump_back() -> Op {
    Op::stepping([0], jumping_back())
}

pub fn poll() -> Op {
    Op::acting([], poll_here)
}

/// Followed by `count` labels for the keys from `low` on, then the default one.
pub fn table_switch(key: Input, low: i32, count: usize) -> Op {
    first!(key => Op::stepping([low as u32, count as u32], body!(|m| {
        let index = (key.get::<i32>(m) as u32).wrapping_sub(m.word(0)).min(m.word(1));
        Ok(m.to_label(2 + index as usize))
    })))
}

/// Followed by `count` ascending keys, a label for each, then the default one. `count` is not 0.
pub fn lookup_switch(key: Input, count: usize) -> Op {
    first!(key => Op::stepping([count as u32], body!(|m| {
        let (key, count) = (key.get::<i32>(m), m.word(0) as usize);
        let (mut index, mut span) = (0, count);
        while span > 1 {
            let half = span / 2;
            index += if m.word(1 + index + half) as i32 <= key { half } else { 0 };
            span -= half;
        }
        Ok(m.to_label(1 + count + if m.word(1 + index) as i32 == key { index } else { count }))
    })))
}

/// Gives the place of its label, for [`jump_to`].
pub fn return_address() -> Op {
    Op::producing([0], body!(|m| Ok((m.to_label(0).ip as usize - space::BASE) as i32)))
}

pub fn jump_to(address: Input) -> Op {
    first!(address => Op::stepping([], body!(|m| {
        poll_here(m)?;
        Ok(Machine { ip: space::address(address.get::<i32>(m) as usize), ..m })
    })))
}

/// Starts a method that is yet to be optimised.
pub fn count_call() -> Op {
    let promote = |m: Machine| {
        tiers::promote(m.thread, m.code());
        Ok(m.past(0))
    };
    Op::acting([], body!(|m| if tiers::count_call(m.ip) { Err(Detour::new(0, promote)) } else { Ok(()) }))
}

/// Starts a loop that is yet to be optimised. Its word is the rounds so far.
pub fn count_round() -> Op {
    let count = body!(|m| {
        let rounds = m.word(0).wrapping_add(1);
        m.cell(0).store(rounds, Relaxed);
        let promote = |m: Machine| Ok(tiers::move_to_optimized_loop(m).unwrap_or(m.past(1)));
        if rounds.is_multiple_of(tiers::HOT_ROUNDS) { Err(Detour::new(0, promote)) } else { Ok(()) }
    });
    Op::acting([0], count)
}
