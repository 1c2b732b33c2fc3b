//! The instruction set of register code. Each function here defines an instruction once: it returns the [`Op`] to
//! emit, whose handler is the closure that stands in that same function.
//!
//! An operand comes from a register, the accumulator or the instruction itself. `first!`, `second!` and `third!`
//! compile a closure once for each of those, so that a handler never has to ask.

pub mod arithmetic;
pub mod arrays;
pub mod branches;
pub mod calls;
pub mod fields;
pub mod fusion;
pub mod intrinsics;
pub mod objects;

use heap::Ref;
use thread::Exception;
use thread::exception::NULL_POINTER;

use crate::machine::{Detour, Handler, Instance, Machine, Next, Register, handler};
use crate::number::Number;

/// An instruction, before it is given its result register.
#[derive(Clone, Copy)]
pub struct Op {
    pub handler: Handler,
    /// A form that leaves the result in the accumulator alone.
    pub unstored: Option<Handler>,
    /// The result or third operand, and the first operand.
    pub halves: [u16; 2],
    words: [u32; 3],
    word_count: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Register(Register),
    Accumulator,
    /// Never the first operand. As the third, it has 16 bits.
    Immediate(i32),
}

impl Input {
    pub fn bits(self) -> u32 {
        match self {
            Input::Register(register) => register.into(),
            Input::Accumulator => 0,
            Input::Immediate(value) => value as u32,
        }
    }
}

impl Op {
    #[inline(always)]
    pub fn new<const N: usize>(words: [u32; N], handler: Handler) -> Self {
        const { assert!(N <= 3) };
        let words = std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
        Self { handler, unstored: None, halves: [0; 2], words, word_count: N as u8 }
    }

    /// An instruction with a result.
    #[inline(always)]
    fn producing<const N: usize, T: Number>(words: [u32; N], compute: impl Body<T>) -> Self {
        let unstored = Some(step_handler(without_result::<N, T>(compute)));
        Self { unstored, ..Self::stepping(words, with_result::<N, T>(compute)) }
    }

    /// An instruction without a result. It leaves the accumulator as it is.
    #[inline(always)]
    fn acting<const N: usize>(words: [u32; N], act: impl Body<()>) -> Self {
        Self::stepping(words, then::<N>(act))
    }

    /// An instruction that says where to go on.
    #[inline(always)]
    fn stepping<const N: usize>(words: [u32; N], step: impl Body<Machine>) -> Self {
        Self::new(words, step_handler(step))
    }

    pub fn words(&self) -> &[u32] {
        &self.words[..self.word_count.into()]
    }
}

pub const FIRST: isize = 6;
const SECOND: isize = 8;
const THIRD: isize = 4;

/// Reads one operand from one kind of source.
trait Source: Copy {
    fn get<T: Number>(self, machine: Machine) -> T;

    /// The operand as an object, or a `NullPointerException`.
    #[inline(always)]
    fn object(self, machine: Machine) -> Result<Instance, Detour> {
        non_null(self.get(machine))
    }
}

#[derive(Clone, Copy)]
struct FromRegister<const AT: isize>;
#[derive(Clone, Copy)]
struct FromAccumulator;
#[derive(Clone, Copy)]
struct FromImmediate<const AT: isize>;

impl<const AT: isize> Source for FromRegister<AT> {
    #[inline(always)]
    fn get<T: Number>(self, machine: Machine) -> T {
        machine.operand(AT)
    }
}

impl Source for FromAccumulator {
    #[inline(always)]
    fn get<T: Number>(self, machine: Machine) -> T {
        T::from_bits(if T::IS_DOUBLE { machine.double.to_bits() } else { machine.accumulator })
    }
}

impl<const AT: isize> Source for FromImmediate<AT> {
    #[inline(always)]
    fn get<T: Number>(self, machine: Machine) -> T {
        T::from_immediate(if AT == THIRD { machine.immediate::<i16>(AT).into() } else { machine.immediate(AT) })
    }
}

/// Evaluates `$op` with `$input` rebound to its [`Source`], and puts the operand in the instruction.
macro_rules! specialize {
    ($input:ident, $op:expr, $field:ident[$index:literal], $($pattern:pat => $source:expr),*) => {{
        let mut op: $crate::instructions::Op = match $input {
            $($pattern => {
                let $input = $source;
                $op
            })*
        };
        op.$field[$index] = $input.bits() as _;
        op
    }};
}

macro_rules! first {
    ($input:ident => $op:expr) => {{
        use $crate::instructions::{FIRST, FromAccumulator, FromRegister, Input, specialize};
        specialize!($input, $op, halves[1], Input::Accumulator => FromAccumulator, _ => FromRegister::<FIRST>)
    }};
}

/// The second operand is the instruction's first word.
macro_rules! second {
    ($input:ident => $op:expr) => {{
        use $crate::instructions::{FromAccumulator, FromImmediate, FromRegister, Input, SECOND, specialize};
        specialize!($input, $op, words[0], Input::Accumulator => FromAccumulator,
            Input::Register(_) => FromRegister::<SECOND>, Input::Immediate(_) => FromImmediate::<SECOND>)
    }};
}

/// The third operand lies where a result would.
macro_rules! third {
    ($input:ident => $op:expr) => {{
        use $crate::instructions::{FromAccumulator, FromImmediate, FromRegister, Input, THIRD, specialize};
        specialize!($input, $op, halves[0], Input::Accumulator => FromAccumulator,
            Input::Register(_) => FromRegister::<THIRD>, Input::Immediate(_) => FromImmediate::<THIRD>)
    }};
}

/// The body of a handler, as a closure that is sure to be inlined into it.
macro_rules! body {
    (|$machine:pat_param| $body:expr) => {
        $crate::instructions::as_body(
            #[inline(always)]
            move |$machine| $body,
        )
    };
}
use {body, first, second, specialize, third};

/// What an instruction does on its usual path. One that gives the next [`Machine`] is a *step*.
trait Body<T>: Fn(Machine) -> Result<T, Detour> + Copy {}
impl<T, F: Fn(Machine) -> Result<T, Detour> + Copy> Body<T> for F {}

#[inline(always)]
fn as_body<T, F: Fn(Machine) -> Result<T, Detour> + Copy>(body: F) -> F {
    body
}

fn with_result<const WORDS: usize, T: Number>(compute: impl Body<T>) -> impl Body<Machine> {
    body!(|m| Ok(m.producing(compute(m)?).past(WORDS)))
}

fn without_result<const WORDS: usize, T: Number>(compute: impl Body<T>) -> impl Body<Machine> {
    body!(|m| Ok(m.accumulating(compute(m)?).past(WORDS)))
}

fn then<const WORDS: usize>(act: impl Body<()>) -> impl Body<Machine> {
    body!(|m| act(m).map(|()| m.past(WORDS)))
}

#[inline(always)]
fn run_step(machine: Machine, step: impl Body<Machine>) -> Next {
    match step(machine) {
        Ok(next) => next.dispatch(),
        Err(detour) => detour.take(machine),
    }
}

#[inline(always)]
fn step_handler(step: impl Body<Machine>) -> Handler {
    handler(
        #[inline(always)]
        move |machine| run_step(machine, step),
    )
}

#[inline(always)]
fn non_null(reference: Ref) -> Result<Instance, Detour> {
    match Instance::new(reference) {
        Some(object) => Ok(object),
        None => Err(Detour::new(0, |_| Err(Exception::bare(NULL_POINTER)))),
    }
}

/// Two 32-bit values as one accumulator, to take both on a detour.
#[inline(always)]
fn pack(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn unpack(machine: Machine) -> (u32, u32) {
    (machine.accumulator as u32, (machine.accumulator >> 32) as u32)
}
