//! Calls and returns.
//!
//! ```text
//! call: handler | caller's registers u16 | count u16 | two words for the callee | argument registers u16... | result u16
//! ```

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use class_loader::select_virtual;
use heap::{Ptr, Ref};
use method_area::injected::MEMBER_NAME_METHOD_OFFSET;
use method_area::{ClassRef, Dispatch, Method, MethodRef};
use thread::exception::{NULL_POINTER, STACK_OVERFLOW};
use thread::{Exception, FRAME_HEADER, Throws};

use super::{Body, FIRST, Input, Op, Source, THIRD, body, first, second};
use crate::machine::{Detour, Instance, Machine, Register, offset_of, outside};
use crate::number::Number;
use crate::{Arguments, Native, tiers};

const ARGUMENTS: isize = 16;
/// Stands for any count of arguments that has no handler of its own.
const MANY: usize = usize::MAX;
/// In a profile word: the call has seen more than one class, or one that may be unloaded before the caller.
const POLYMORPHIC: u32 = 1;

/// The class of all receivers that a call has had, or 0, or [`POLYMORPHIC`].
pub type Profile = Ptr<AtomicU32>;

pub fn has_seen_nothing(profile: Profile) -> bool {
    profile.load(Relaxed) == 0
}

pub fn only_receiver(profile: Profile) -> Option<ClassRef> {
    // SAFETY: a profile takes only a class that outlives it.
    Some(profile.load(Relaxed)).filter(|&seen| seen != POLYMORPHIC).and_then(|seen| unsafe { Ptr::from_offset(seen) })
}

/// How a call finds the method to run.
#[derive(Clone, Copy)]
pub enum Callee {
    Static(MethodRef),
    /// An instance method that needs no selection.
    Special(MethodRef),
    /// Notes the receiver's class in the profile word, if there is one.
    Virtual(MethodRef, Option<Profile>),
    /// `MethodHandle.invokeBasic`, with the offsets of `MethodHandle.form` and `LambdaForm.vmentry`.
    Form {
        form: u32,
        entry: u32,
    },
    /// `MethodHandle.linkTo...`: the last argument is the `MemberName` of the method.
    Member {
        has_receiver: bool,
        selects: bool,
    },
}

#[inline(always)]
pub(super) fn argument_count(m: Machine) -> usize {
    m.immediate::<u16>(FIRST).into()
}

#[inline(always)]
pub(super) fn argument<T: Number>(m: Machine, index: usize) -> T {
    m.operand(ARGUMENTS + 2 * index as isize)
}

#[inline(always)]
pub(super) fn past_call(m: Machine, count: usize) -> Machine {
    m.advance(ARGUMENTS + (count as isize + 2) / 2 * 4)
}

#[inline(always)]
fn receiver(m: Machine) -> Option<Instance> {
    Instance::new(argument(m, 0))
}

#[inline(always)]
fn callee_fp(m: Machine) -> *mut u64 {
    m.fp.wrapping_add(usize::from(m.immediate::<u16>(THIRD)) + FRAME_HEADER)
}

#[inline(always)]
fn method_of(member_name: Ref) -> Option<MethodRef> {
    Instance::new(member_name)?.at(MEMBER_NAME_METHOD_OFFSET as usize).load()
}

#[inline(always)]
fn member(m: Machine) -> Option<MethodRef> {
    method_of(argument(m, argument_count(m) - 1))
}

/// `find` gives the method if that takes no work. `prepare` does the work, or throws, and the call is tried again.
fn call_by(
    count: usize,
    words: [u32; 2],
    find: impl Fn(Machine) -> Option<MethodRef> + Copy,
    prepare: impl Fn(Machine) -> Throws<Option<MethodRef>> + Copy,
) -> Op {
    let slowly = move |m: Machine| {
        let method = prepare(m)?.ok_or_else(|| Exception::bare(NULL_POINTER))?;
        if callee_fp(m) as usize > m.thread.mutator.stack_limit() {
            return Err(Exception::bare(STACK_OVERFLOW));
        }
        tiers::code_of(m.thread, method)?;
        m.thread.poll().map(|()| m)
    };
    macro_rules! by_count {
        ($($pattern:pat => $count:expr),*) => {
            match count {
                $($pattern => Op::stepping(words, body!(|m| {
                    enter::<{ $count }>(m, find(m)).ok_or_else(|| Detour::new(0, slowly))
                })),)*
            }
        };
    }
    by_count!(0 => 0, 1 => 1, 2 => 2, 3 => 3, 4 => 4, 5 => 5, _ => MANY)
}

#[inline(always)]
fn enter<const COUNT: usize>(m: Machine, method: Option<MethodRef>) -> Option<Machine> {
    let (code, fp) = (method?.code.get()?, callee_fp(m));
    if m.must_poll(fp) {
        return None;
    }
    let count = if COUNT == MANY { argument_count(m) } else { COUNT };
    let callee = m.enter(fp, Some(code), past_call(m, count).ip);
    (0..count).for_each(|index| callee.set_register(index as Register, argument::<i64>(m, index) as u64));
    Some(callee)
}

fn call_found(count: usize, words: [u32; 2], find: impl Fn(Machine) -> Option<MethodRef> + Copy) -> Op {
    call_by(count, words, find, move |m| Ok(find(m)))
}

fn select(m: Machine, resolved: Option<MethodRef>) -> Throws<Option<MethodRef>> {
    receiver(m).zip(resolved).map(|(receiver, resolved)| select_virtual(receiver.class(), resolved)).transpose()
}

#[inline(always)]
fn is_profiled(m: Machine, class: ClassRef) -> bool {
    [class.offset(), POLYMORPHIC].contains(&m.record::<AtomicU32>(1).load(Relaxed))
}

fn profile(m: Machine, class: ClassRef) {
    let seen = m.record::<AtomicU32>(1);
    let caller = m.thread.activations().next().expect("a call is in a method").method;
    let is_first = seen.load(Relaxed) == 0;
    seen.store(if is_first && caller.class.is_outlived_by(class) { class.offset() } else { POLYMORPHIC }, Relaxed);
    if is_first {
        tiers::reconsider(m.code());
    }
}

fn call_virtual(count: usize, method: MethodRef, seen: Option<Profile>) -> Op {
    let selected = |m: Machine| select(m, Some(m.record(0)));
    match (seen, method.dispatch) {
        (Some(seen), _) => call_by(
            count,
            [method.offset(), seen.offset()],
            |m| Some(receiver(m)?.class()).filter(|&class| is_profiled(m, class))?.dispatch(m.record(0)),
            move |m| {
                let method = selected(m)?;
                receiver(m).map(Instance::class).filter(|&it| !is_profiled(m, it)).inspect(|&it| profile(m, it));
                Ok(method)
            },
        ),
        (None, Dispatch::INTERFACE) => {
            call_by(count, [method.offset(), 0], |m| receiver(m)?.class().dispatch_interface(m.record(0)), selected)
        }
        (None, Dispatch { slot }) => {
            let find = |m| receiver(m)?.class().vtable_slot(Dispatch { slot: m.word(1) }).get();
            call_by(count, [method.offset(), slot], find, selected)
        }
    }
}

/// Followed by the argument registers and the result's.
pub fn call(callee: Callee, count: usize) -> Op {
    match callee {
        Callee::Static(method) => call_found(count, [method.offset(), 0], |m| Some(m.record::<Method>(0))),
        Callee::Special(method) => call_found(count, [method.offset(), 0], |m| receiver(m).map(|_| m.record(0))),
        Callee::Virtual(method, seen) => call_virtual(count, method, seen),
        Callee::Form { form, entry } => call_found(count, [form, entry], |m| {
            let form = Instance::new(receiver(m)?.at(m.word(0) as usize).load())?;
            method_of(form.at(m.word(1) as usize).load())
        }),
        Callee::Member { has_receiver: false, .. } => call_found(count, [0, 0], member),
        Callee::Member { selects: false, .. } => call_found(count, [0, 0], |m| receiver(m).and(member(m))),
        Callee::Member { .. } => {
            call_by(count, [0, 0], |m| receiver(m)?.class().dispatch(member(m)?), |m| select(m, member(m)))
        }
    }
}

pub(super) fn returning_nothing() -> impl Body<Machine> {
    body!(|m| Ok(m.leave()))
}

pub fn return_nothing() -> Op {
    Op::stepping([], returning_nothing())
}

pub(super) fn returning(value: impl Source) -> impl Body<Machine> {
    body!(|m| Ok(m.leave_with(value.get::<i64>(m).to_bits())))
}

/// An immediate is a 32-bit value.
pub fn return_value(value: Input) -> Op {
    match value {
        Input::Immediate(_) => {
            second!(value => Op::stepping([0], body!(|m| Ok(m.leave_with(value.get::<i32>(m).to_bits())))))
        }
        _ => first!(value => Op::stepping([], returning(value))),
    }
}

#[inline(always)]
fn run_native(m: Machine) -> Throws<Option<u64>> {
    m.native(0)(m.thread, Arguments { method: m.record(1), registers: m.fp })
}

/// Runs a Rust function on the frame's parameters and returns its result, unless it declines.
pub fn return_native(method: MethodRef, native: Native) -> Op {
    let run = |m: Machine| Ok(run_native(m)?.map_or(m.past(2), |bits| m.leave_with(bits)));
    Op::new([offset_of(native as *const ()), method.offset()], outside(run))
}

/// Runs a Rust function on the frame's parameters.
pub fn native(method: MethodRef, native: Native) -> Op {
    let run = |m: Machine| Ok(m.producing(run_native(m)?.expect("only fast paths decline") as i64).past(2));
    Op::new([offset_of(native as *const ()), method.offset()], outside(run))
}
