//! When methods are translated.
//!
//! The first translation is quick, and counts calls and the rounds of loops. Once either is hot the method is
//! translated again, with what has been resolved and seen since. That can repeat, because code that had not run yet
//! may get hot later.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use heap::Ptr;
use method_area::{Code, LoopHeader, MethodRef};
use thread::{Frame, Thread, Throws};

use crate::machine::Machine;
use crate::translate::{Plan, translate};

pub const HOT_ROUNDS: u32 = 512;
/// A loop that has made this many rounds has shown what it does, and stops counting in the next translation.
const TELLING_ROUNDS: u32 = 16;
const LAST_GENERATION: u8 = 24;

/// Call counters, shared by address. They are not in the code, so that running saved code leaves its pages clean.
static CALLS: [AtomicU8; 1 << 13] = [const { AtomicU8::new(0) }; 1 << 13];

/// Whether the method that starts at `ip` has just become hot.
#[inline(always)]
pub fn count_call(ip: *const u8) -> bool {
    let counter = &CALLS[(ip as usize >> 3) % CALLS.len()];
    let calls = counter.load(Relaxed).wrapping_add(1);
    counter.store(calls, Relaxed);
    calls == 0
}

/// The code that a call of `method` runs. Making the first links its class, and runs nothing.
#[inline]
pub fn code_of(thread: &Thread, method: MethodRef) -> Throws<Ptr<Code>> {
    method.code.get().map_or_else(|| translate_first(thread, method), Ok)
}

fn translate_first(thread: &Thread, method: MethodRef) -> Throws<Ptr<Code>> {
    class_loader::link(thread, method.class)?;
    let plan = Plan { generation: 0, counted_loops: None };
    Ok(method.code.set_once(method.first_code.set_once(translate(thread, method, &plan)?)))
}

fn newest(code: Ptr<Code>) -> Ptr<Code> {
    std::iter::successors(Some(code), |code| code.newer.get()).last().unwrap_or(code)
}

fn header_at(code: &Code, bci: u16) -> Option<&'static LoopHeader> {
    code.loop_headers.get().iter().find(|header| header.bci == bci)
}

/// Translates the method of `code` again, unless that has been done since `code` was the one to call.
pub fn promote(thread: &Thread, code: Ptr<Code>) {
    if code.method.code.get() == Some(code) {
        optimize(thread, newest(code), None);
    }
}

fn optimize(thread: &Thread, last: Ptr<Code>, hot_loop: Option<u16>) -> Ptr<Code> {
    let rounds = |header: &LoopHeader| {
        Machine::at(thread, Frame { fp: std::ptr::null_mut(), ip: last.start() })
            .advance(header.offset as isize)
            .word(0)
    };
    let generation = last.generation + 1;
    let is_untold =
        |header: &&LoopHeader| header.counts && Some(header.bci) != hot_loop && rounds(header) < TELLING_ROUNDS;
    let may_improve = generation < LAST_GENERATION;
    let counted_loops =
        Some(last.loop_headers.iter().filter(is_untold).filter(|_| may_improve).map(|it| it.bci).collect());
    let plan = Plan { generation, counted_loops };
    let translated = (generation <= LAST_GENERATION).then(|| translate(thread, last.method, &plan).ok()).flatten();
    let code = translated.map_or(last, |code| last.newer.set_once(code));
    code.method.code.set(code);
    code
}

/// Notes that optimised code has run into something that its translation did not know. Calls are counted anew.
pub fn reconsider(code: Ptr<Code>) {
    if (1..LAST_GENERATION / 2).contains(&code.generation) && code.method.code.get() == Some(code) {
        code.method.code.set(code.method.first_code.get());
    }
}

/// Moves a frame that is at the head of a hot loop to code in which that loop is optimised.
pub fn move_to_optimized_loop(machine: Machine) -> Option<Machine> {
    let old = machine.code();
    let site = old.site_before(machine.thread.top.get().ip);
    let mut new = newest(old);
    if header_at(&new, site.bci)?.counts {
        new = optimize(machine.thread, new, Some(site.bci));
    }
    let header = header_at(&new, site.bci).filter(|_| new != old)?;

    // A reference that the collector has not been keeping up to date is dead, and must not move.
    let mut is_current = vec![false; old.registers as usize];
    old.for_each_reference(site, |register| is_current[register] = true);
    let value_of = |local: &method_area::LocalRegister| {
        let key = (local.local, local.is_reference);
        let was = old.locals[old.locals.binary_search_by_key(&key, |it| (it.local, it.is_reference)).ok()?];
        (!was.is_reference || is_current[usize::from(was.register)]).then(|| machine.register::<i64>(was.register))
    };
    let values: Vec<i64> = new.locals.iter().map(|local| value_of(local).unwrap_or(0)).collect();
    let caller = machine.leave();
    let moved = caller.enter(machine.fp, Some(new), caller.ip).advance(header.offset as isize);
    new.locals.iter().zip(values).for_each(|(local, value)| moved.set_register(local.register, value as u64));
    Some(moved)
}
