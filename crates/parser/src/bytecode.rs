//! The instruction set (JVMS chapter 6): the one place that knows opcodes.
//!
//! The 202 opcodes are mostly a few operations repeated for each type and operand size. [`decode`] folds them into
//! [`Instruction`], which the verifier and the translator both work from.

use std::sync::LazyLock;

use crate::{Reader, Truncated};

/// A computational type (JVMS 2.11.1).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    #[inline]
    pub fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }
}

/// What an array holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Element {
    /// Only in `newarray`: `baload` and `bastore` serve both kinds of array, and decode as `Byte`.
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Element {
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Element::Boolean | Element::Byte | Element::Char | Element::Short | Element::Int => Kind::Int,
            Element::Long => Kind::Long,
            Element::Float => Kind::Float,
            Element::Double => Kind::Double,
            Element::Reference => Kind::Reference,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// A decoded instruction. A `u32` is the bytecode index of a branch target, and a `u16` is the index of a local
/// variable or constant. Only verification makes them valid.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ldc(u16),
    Ldc2(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Iinc(u16, i16),
    ArrayLoad(Element),
    ArrayStore(Element),
    /// Drops this many slots.
    Pop(u8),
    /// Copies the top `slots` slots to below the `under` slots that follow them.
    Dup {
        slots: u8,
        under: u8,
    },
    Swap,
    Binary(Kind, Operator),
    Neg(Kind),
    /// From the first kind to the second.
    Convert(Kind, Kind),
    /// `i2b`, `i2c` and `i2s`.
    Narrow(Element),
    /// Gives -1, 0 or 1, and `nan` if the operands are unordered.
    Compare {
        kind: Kind,
        nan: i8,
    },
    /// Compares an `int` with zero.
    If(Condition, u32),
    IfCompare(Condition, u32),
    /// `if_acmpeq` if true, else `if_acmpne`.
    IfSame(bool, u32),
    /// `ifnull` if true, else `ifnonnull`.
    IfNull(bool, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(Element),
    NewReferenceArray(u16),
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Switch<'a> {
    pub default: u32,
    bci: u32,
    /// The first key of a `tableswitch`. A `lookupswitch` has a key before each offset instead.
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Keys and their targets. In verified code the keys ascend.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + use<'a> {
        let Switch { bci, low, words, .. } = *self;
        let width = if low.is_some() { 1 } else { 2 };
        words.chunks_exact(width).enumerate().map(move |(position, case)| {
            let key = low.map_or(i32::from_be_bytes(case[0]), |low| low + position as i32);
            (key, bci.wrapping_add(u32::from_be_bytes(case[width - 1])))
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DecodeError {
    Truncated,
    UnknownOpcode,
    /// `wide` before an instruction that has no wide form.
    BadWide,
    /// A `tableswitch` whose range, or a `lookupswitch` whose count, is negative.
    BadSwitch,
    /// A `newarray` of no primitive type.
    BadArrayType,
}

impl From<Truncated> for DecodeError {
    fn from(_: Truncated) -> Self {
        DecodeError::Truncated
    }
}

// Each family of opcodes runs through one of these lists in order.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [Element; 8] = {
    use Element::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const ARRAY_TYPES: [Element; 8] = {
    use Element::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const ARITHMETIC: [Operator; 5] = [Operator::Add, Operator::Sub, Operator::Mul, Operator::Div, Operator::Rem];
const BITWISE: [Operator; 6] =
    [Operator::Shl, Operator::Shr, Operator::Ushr, Operator::And, Operator::Or, Operator::Xor];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];

/// Where the instruction after the one at `bci` starts. This is quicker than [`decode`], and refuses the same.
#[inline(always)]
pub fn skip(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    /// 0 for the opcodes that are invalid, or whose operands have to be looked at.
    static LENGTHS: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|opcode| decode(&[opcode as u8, 0, 0, 0, 0], 0).map_or(0, |(_, length)| length as u8))
    });
    match code.get(bci).map(|&opcode| usize::from(LENGTHS[usize::from(opcode)])) {
        Some(length @ 1..) if bci + length <= code.len() => Ok(bci + length),
        _ => skip_slowly(code, bci),
    }
}

#[inline(never)]
fn skip_slowly(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    decode(code, bci).map(|(_, next)| next)
}

/// Decodes the instruction at `bci`, and says where the next one starts.
#[inline(always)]
pub fn decode(code: &[u8], bci: usize) -> Result<(Instruction<'_>, usize), DecodeError> {
    use Instruction::*;
    let bci = bci as u32;
    let mut input = Reader::at(code, bci);
    let opcode = input.u8()?;
    let nth = |first: u8| usize::from(opcode - first);
    let near = |offset: u16| bci.wrapping_add_signed((offset as i16).into());
    let instruction = match opcode {
        0 => Nop,
        1 => Null,
        2..=8 => Int(nth(2) as i32 - 1),
        9..=10 => Long(nth(9) as i64),
        11..=13 => Float(nth(11) as f32),
        14..=15 => Double(nth(14) as f64),
        16 => Int((input.u8()? as i8).into()),
        17 => Int((input.u16()? as i16).into()),
        18 => Ldc(input.u8()?.into()),
        19 => Ldc(input.u16()?),
        20 => Ldc2(input.u16()?),
        21..=25 => Load(KINDS[nth(21)], input.u8()?.into()),
        26..=45 => Load(KINDS[nth(26) / 4], nth(26) as u16 % 4),
        46..=53 => ArrayLoad(ELEMENTS[nth(46)]),
        54..=58 => Store(KINDS[nth(54)], input.u8()?.into()),
        59..=78 => Store(KINDS[nth(59) / 4], nth(59) as u16 % 4),
        79..=86 => ArrayStore(ELEMENTS[nth(79)]),
        87..=88 => Pop(nth(87) as u8 + 1),
        89..=94 => Dup { slots: nth(89) as u8 / 3 + 1, under: nth(89) as u8 % 3 },
        95 => Swap,
        96..=115 => Binary(KINDS[nth(96) % 4], ARITHMETIC[nth(96) / 4]),
        116..=119 => Neg(KINDS[nth(116)]),
        120..=131 => Binary(KINDS[nth(120) % 2], BITWISE[nth(120) / 2]),
        132 => Iinc(input.u8()?.into(), (input.u8()? as i8).into()),
        133..=144 => {
            // Each numeric kind converts to the three others.
            let (from, to) = (nth(133) / 3, nth(133) % 3);
            Convert(KINDS[from], KINDS[to + usize::from(to >= from)])
        }
        145..=147 => Narrow(ELEMENTS[5 + nth(145)]),
        148 => Compare { kind: Kind::Long, nan: 1 },
        149..=152 => Compare { kind: KINDS[2 + nth(149) / 2], nan: [-1, 1][nth(149) % 2] },
        153..=158 => If(CONDITIONS[nth(153)], near(input.u16()?)),
        159..=164 => IfCompare(CONDITIONS[nth(159)], near(input.u16()?)),
        165..=166 => IfSame(opcode == 165, near(input.u16()?)),
        167 => Goto(near(input.u16()?)),
        168 => Jsr(near(input.u16()?)),
        169 => Ret(input.u8()?.into()),
        170..=171 => Switch(switch(&mut input, bci, opcode == 170)?),
        172..=176 => Return(Some(KINDS[nth(172)])),
        177 => Return(None),
        178 => GetStatic(input.u16()?),
        179 => PutStatic(input.u16()?),
        180 => GetField(input.u16()?),
        181 => PutField(input.u16()?),
        182 => Invoke(InvokeKind::Virtual, input.u16()?),
        183 => Invoke(InvokeKind::Special, input.u16()?),
        184 => Invoke(InvokeKind::Static, input.u16()?),
        185 => Invoke(InvokeKind::Interface, input.row::<2>()?[0]),
        186 => InvokeDynamic(input.row::<2>()?[0]),
        187 => New(input.u16()?),
        188 => NewArray(*ARRAY_TYPES.get(usize::from(input.u8()?.wrapping_sub(4))).ok_or(DecodeError::BadArrayType)?),
        189 => NewReferenceArray(input.u16()?),
        190 => ArrayLength,
        191 => Throw,
        192 => CheckCast(input.u16()?),
        193 => InstanceOf(input.u16()?),
        194 => MonitorEnter,
        195 => MonitorExit,
        196 => match input.u8()? {
            opcode @ 21..=25 => Load(KINDS[usize::from(opcode - 21)], input.u16()?),
            opcode @ 54..=58 => Store(KINDS[usize::from(opcode - 54)], input.u16()?),
            132 => Iinc(input.u16()?, input.u16()? as i16),
            169 => Ret(input.u16()?),
            _ => return Err(DecodeError::BadWide),
        },
        197 => NewMultiArray(input.u16()?, input.u8()?),
        198..=199 => IfNull(opcode == 198, near(input.u16()?)),
        200 => Goto(bci.wrapping_add(input.u32()?)),
        201 => Jsr(bci.wrapping_add(input.u32()?)),
        _ => return Err(DecodeError::UnknownOpcode),
    };
    Ok((instruction, input.offset() as usize))
}

#[inline]
fn switch<'a>(input: &mut Reader<'a>, bci: u32, is_table: bool) -> Result<Switch<'a>, DecodeError> {
    input.take(3 - bci as usize % 4)?;
    let default = bci.wrapping_add(input.u32()?);
    let first = input.u32()? as i32;
    let (low, last) = if is_table { (first, input.u32()? as i32) } else { (0, first) };
    if last < low {
        return Err(DecodeError::BadSwitch);
    }
    let span = last.abs_diff(low) as usize;
    let words = input.take(if is_table { 4 * (span + 1) } else { 8 * span })?.as_chunks().0;
    Ok(Switch { default, bci, low: is_table.then_some(low), words })
}
