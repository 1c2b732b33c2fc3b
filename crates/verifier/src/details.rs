//! The details of a `VerifyError` from type checking, laid out as HotSpot lays them out.
//!
//! Nothing is recorded for them while all goes well: a failure brings a [`Reason`], and the rest is worked out then.

use crate::handlers::Thrown;
use crate::stack_map::Declared;
use crate::state::Verifier;
use crate::types::Type;
use parser::mutf8::to_string;
use parser::{Code, Reader, Truncated};
use std::fmt::Write;

pub enum Reason {
    Bytecode,
    /// What was found, and what it should have been assignable to.
    Mismatch(Origin, Origin),
    Invalid(Origin),
    Constant(u16),
    Local(usize),
    Overflow,
    Underflow,
    MissingFrame,
    BadJump,
    /// A declared frame is not at an instruction.
    BadFrame(Declared),
    /// The current types, or those that reach a handler with an exception, do not suit a declared frame.
    Frames(Declared, Difference, Option<(Thrown, Type)>),
}

/// A type, and where it comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    Local(usize, Type),
    Stack(usize, Type),
    Constant(u16, Type),
    Signature(Type),
    /// The instruction itself demands it.
    Rule(Type),
    /// It demands one of a family of types.
    Family(&'static str),
}

pub const REFERENCE: Origin = Origin::Family("reference type");

#[derive(Clone, Copy)]
pub enum Difference {
    StackSize,
    Local(usize),
    Stack(usize),
    Flags,
}

/// A frame as it is shown.
struct Shown {
    bci: usize,
    this_uninitialized: bool,
    locals: Vec<Type>,
    stack: Vec<Type>,
}

impl Verifier<'_> {
    /// The current types must be those from before the faulty instruction.
    pub fn details(&self, reason: &Reason, code: &Code) -> String {
        let current = |thrown, stack| self.shown(self.bci, thrown, self.declared_locals, stack);
        let here = || Some(current(self.thrown(), &self.stack));
        let in_frame = |origin| matches!(origin, Origin::Local(..) | Origin::Stack(..)).then(here).flatten();
        let mismatch = |found, wanted| format!("Type {found} is not assignable to {wanted}");
        let mut declared = None;
        let (text, current) = match *reason {
            Reason::Bytecode => ("Error exists in the bytecode".into(), None),
            Reason::Mismatch(found, wanted) => (mismatch(self.origin(found), self.origin(wanted)), in_frame(found)),
            Reason::Invalid(found) => (format!("Invalid type: {}", self.origin(found)), in_frame(found)),
            Reason::Constant(index) => (format!("Constant pool index {index} is invalid"), None),
            Reason::Local(slot) => (format!("Local index {slot} is invalid"), None),
            Reason::Overflow => ("Exceeded max stack size.".into(), here()),
            Reason::Underflow => ("Attempt to pop empty stack.".into(), here()),
            Reason::MissingFrame => ("Expected stackmap frame at this location.".into(), None),
            Reason::BadJump => ("Invalid stackmap specification.".into(), here()),
            Reason::BadFrame(frame) => ("Invalid stackmap specification.".into(), Some(self.shown_declared(frame))),
            Reason::Frames(frame, difference, ref handled) => {
                let theirs = declared.insert(self.shown_declared(frame));
                let ours = match handled {
                    Some((thrown, caught)) => current(*thrown, std::slice::from_ref(caught)),
                    None => current(self.thrown(), &self.stack),
                };
                let slot = |part: &str, index: usize, types: [&[Type]; 2]| {
                    let [a, b] = types.map(|types| self.type_name(types.get(index).copied().unwrap_or(Type::TOP)));
                    mismatch(
                        format!("{a} (current frame, {part}[{index}])"),
                        format!("{b} (stack map, {part}[{index}])"),
                    )
                };
                let text = match difference {
                    Difference::StackSize => "Current frame's stack size doesn't match stackmap.".into(),
                    Difference::Local(index) => slot("locals", index, [&ours.locals, &theirs.locals]),
                    Difference::Stack(index) => slot("stack", index, [&ours.stack, &theirs.stack]),
                    Difference::Flags => "Current frame's flags are not assignable to stack map frame's.".into(),
                };
                (text, Some(ours))
            }
        };
        let mnemonic = |&opcode: &u8| MNEMONICS.split(' ').nth(opcode.into()).unwrap_or("<illegal>");
        let bci = match *reason {
            Reason::BadJump => 0,
            Reason::Frames(_, Difference::StackSize, _) => self.bci,
            Reason::Frames(frame, ..) => frame.bci as usize,
            _ => self.bci,
        };
        let mut out = format!("@{bci}: {}\n", self.bytecode.get(bci).map_or("<invalid>", mnemonic));
        section(&mut out, "Reason", [text]);
        section(&mut out, "Current Frame", current.iter().flat_map(|frame| self.frame_lines(frame)));
        section(&mut out, "Stackmap Frame", declared.iter().flat_map(|frame| self.frame_lines(frame)));
        let rows = self.bytecode.chunks(16).chain(self.bytecode.len().is_multiple_of(16).then_some(&[][..]));
        section(&mut out, "Bytecode", rows.enumerate().map(hex_line));
        let handler =
            |it: parser::ExceptionHandler| format!("bci [{}, {}] => handler: {}", it.start, it.end, it.handler);
        section(&mut out, "Exception Handler Table", code.handlers().map(handler));
        let mut frames = Vec::new();
        _ = list_frames(&mut Reader::new(code.attributes.find("StackMapTable").unwrap_or_default()), &mut frames);
        section(&mut out, "Stackmap Table", frames);
        out
    }

    fn shown_declared(&self, Declared { bci, locals, frame }: Declared) -> Shown {
        let thrown = Thrown { locals: frame.locals, this_uninitialized: frame.this_uninitialized };
        self.shown(bci as usize, thrown, locals, &self.stacks[frame.stack.range()])
    }

    fn shown(&self, bci: usize, thrown: Thrown, declared_locals: u32, stack: &[Type]) -> Shown {
        let count = self.locals_in_use(thrown.locals, declared_locals);
        let locals = (0..count).map(|slot| self.whole_local(thrown.locals, slot)).collect();
        Shown { bci, this_uninitialized: thrown.this_uninitialized, locals, stack: stack.to_vec() }
    }

    fn frame_lines(&self, frame: &Shown) -> [String; 4] {
        let list =
            |types: &[Type]| Vec::from_iter(types.iter().map(|&it| format!(" {}", self.type_name(it)))).join(",");
        [
            format!("bci: @{}", frame.bci),
            format!("flags: {{{} }}", if frame.this_uninitialized { " flagThisUninit" } else { "" }),
            format!("locals: {{{} }}", list(&frame.locals)),
            format!("stack: {{{} }}", list(&frame.stack)),
        ]
    }

    fn origin(&self, origin: Origin) -> String {
        match origin {
            Origin::Local(slot, it) => format!("{} (current frame, locals[{slot}])", self.type_name(it)),
            Origin::Stack(slot, it) => format!("{} (current frame, stack[{slot}])", self.type_name(it)),
            Origin::Constant(index, it) => format!("{} (constant pool {index})", self.type_name(it)),
            Origin::Signature(it) => format!("{} (from method signature)", self.type_name(it)),
            Origin::Rule(it) => self.type_name(it),
            Origin::Family(name) => name.into(),
        }
    }

    fn type_name(&self, of: Type) -> String {
        const SIMPLE: [&str; 7] = ["top", "integer", "float", "long", "double", "long_2nd", "double_2nd"];
        match (of, of.created_at()) {
            (_, Some(bci)) => format!("uninitialized {bci}"),
            (Type::UNINITIALIZED_THIS, _) => "uninitializedThis".into(),
            (Type::NULL, _) => "null".into(),
            _ if of.is_object() => format!("'{}'", to_string(&self.rules.types.spelling(of))),
            _ => SIMPLE[of.0 as usize].into(),
        }
    }
}

fn section(out: &mut String, title: &str, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        _ = if index == 0 { writeln!(out, "  {title}:\n    {line}") } else { writeln!(out, "    {line}") };
    }
}

fn hex_line((row, bytes): (usize, &[u8])) -> String {
    let pair = |pair: &[u8]| String::from_iter(pair.iter().map(|byte| format!("{byte:02x}")));
    format!("{:07x}: {:39}", row * 16, Vec::from_iter(bytes.chunks(2).map(pair)).join(" "))
}

/// The entries of a `StackMapTable` as they are written, for as far as it can be read.
fn list_frames(input: &mut Reader, lines: &mut Vec<String>) -> Result<(), Truncated> {
    let types = |input: &mut Reader, count: u16| {
        const SIMPLE: [&str; 7] = ["Top", "Integer", "Float", "Double", "Long", "Null", "UninitializedThis"];
        let names = (0..count).map(|_| match input.u8()? {
            tag @ 0..7 => Ok(SIMPLE[usize::from(tag)].to_owned()),
            7 => Ok(format!("Object[#{}]", input.u16()?)),
            _ => Ok(format!("Uninitialized[#{}]", input.u16()?)),
        });
        names.collect::<Result<Vec<_>, Truncated>>().map(|names| names.join(","))
    };
    let counted = |input: &mut Reader| input.u16().and_then(|count| types(input, count));
    let mut earliest = 0;
    for _ in 0..input.u16()? {
        let kind = input.u8()?;
        let bci = earliest + usize::from(if kind < 128 { u16::from(kind % 64) } else { input.u16()? });
        lines.push(match kind {
            0..64 => format!("same_frame(@{bci})"),
            64..128 => format!("same_locals_1_stack_item_frame(@{bci},{})", types(input, 1)?),
            128..247 => return Ok(()),
            247 => format!("same_locals_1_stack_item_extended(@{bci},{})", types(input, 1)?),
            248..251 => format!("chop_frame(@{bci},{})", 251 - kind),
            251 => format!("same_frame_extended(@{bci})"),
            252..255 => format!("append_frame(@{bci},{})", types(input, (kind - 251).into())?),
            255 => format!("full_frame(@{bci},{{{}}},{{{}}})", counted(input)?, counted(input)?),
        });
        earliest = bci + 1;
    }
    Ok(())
}

/// The names of the opcodes, in order.
const MNEMONICS: &str = "\
    nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0 \
    fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0 iload_1 \
    iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 dload_2 dload_3 \
    aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore lstore fstore \
    dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 fstore_1 fstore_2 \
    fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore fastore dastore \
    aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub \
    lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr \
    lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s \
    lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt \
    if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn \
    return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
    multianewarray ifnull ifnonnull goto_w jsr_w";
