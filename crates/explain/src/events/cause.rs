//! Reads from a thread's stack which code is asking for a class, and how.

use hashbrown::HashMap;
use method_area::{ClassRef, MethodRef};
use parser::bytecode::{Instruction, InvokeKind, decode};
use parser::mutf8;
use thread::{Activation, Thread};

use super::{Cause, Id, Reason, Texts};

/// How far below JDK code to look for the program's.
const MAX_DEPTH: usize = 128;

/// Classes that pass a request on, by how their names start.
const GO_BETWEENS: [&[u8]; 10] = [
    b"java/lang/Class",
    b"java/lang/System$",
    b"java/lang/invoke/",
    b"java/lang/reflect/",
    b"java/net/URLClassLoader",
    b"java/security/AccessController",
    b"jdk/internal/loader/",
    b"jdk/internal/misc/Unsafe",
    b"jdk/internal/reflect/",
    b"sun/reflect/",
];
/// Parts of the names of the methods in which a loader does its work.
const LOADER_METHODS: [&str; 5] = ["loadClass", "LoadClass", "findClass", "findLoadedClass", "defineClass"];

/// One call or instruction, for as long as its frame has not moved on.
#[derive(Clone, Copy, PartialEq)]
pub struct Anchor {
    frame: usize,
    method: MethodRef,
    bci: u16,
    /// How many methods were running above it.
    height: usize,
}

impl Anchor {
    /// Whether `later` is the same call made again, rather than a request from further inside it.
    pub fn is_repeated_by(self, later: Anchor) -> bool {
        later.height <= self.height && Anchor { height: self.height, ..later } == self
    }

    pub fn is_on_stack(self, thread: &Thread) -> bool {
        anchors(thread).take_while(|it| it.frame >= self.frame).any(|it| Anchor { height: self.height, ..it } == self)
    }
}

fn anchors(thread: &Thread) -> impl Iterator<Item = Anchor> {
    let all = thread
        .java_frames()
        .flat_map(|(frame, code, site)| code.activations(site).map(move |it| (frame.fp.addr(), it)));
    all.enumerate().map(|(height, (frame, (method, bci)))| Anchor { frame, method, bci, height })
}

/// An instruction, and the go-between that it calls if it does.
type Action = (MethodRef, u16, Option<MethodRef>);

/// The texts that have been made for places in code. It is emptied when classes are unloaded.
#[derive(Default)]
pub struct Causes {
    actions: HashMap<Option<Action>, (Id, bool)>,
    origins: HashMap<(MethodRef, u16), Id>,
}

impl Causes {
    /// `is_load` tells resolving an instruction from running it.
    pub fn read(&mut self, thread: &Thread, texts: &mut Texts, is_load: bool) -> (Cause, Option<Anchor>) {
        let mut stack = anchors(thread).take(MAX_DEPTH);
        let (mut caller, mut callee) = (stack.next(), None);
        if caller.is_some_and(|top| top.method.is_native()) {
            for outer in stack.by_ref() {
                callee = caller.replace(outer).map(|it| it.method).filter(|it| !it.is_hidden()).or(callee);
                if !is_go_between(outer.method) {
                    break;
                }
            }
        }
        let key = caller.map(|it| (it.method, it.bci, callee));
        let (subject, is_instruction) = *self.actions.entry(key).or_insert_with(|| {
            let (text, is_instruction) = key.map_or(("the VM itself".to_owned(), false), describe);
            (texts.add(&text), is_instruction)
        });
        let is_own = |it: &Anchor| !is_jdk(it.method.class) && !it.method.is_hidden();
        let origin =
            caller.filter(|it| !is_own(it)).and_then(|_| stack.find(is_own)).map(|Anchor { method, bci, .. }| {
                *self.origins.entry((method, bci)).or_insert_with(|| texts.add(&site(Activation { method, bci })))
            });
        let reason = if is_load && is_instruction { Reason::Resolution } else { Reason::Plain };
        (Cause { reason, subject, origin }, caller)
    }
}

fn is_jdk(class: ClassRef) -> bool {
    class.is_trusted || class.is_magic_accessor || class.loader.is_boot() && class.module().is_named()
}

fn is_go_between(method: MethodRef) -> bool {
    let (class, name) = (method.class, method.name());
    let is_library = is_jdk(class) && GO_BETWEENS.iter().any(|start| class.name().starts_with(start));
    let is_loader = || class.ancestry().any(|it| it.name() == b"java/lang/ClassLoader");
    is_library && name != b"<clinit>"
        || class.is_hidden
        || is_loader() && str::from_utf8(name).is_ok_and(|name| LOADER_METHODS.iter().any(|part| name.contains(part)))
}

/// `getstatic in Shop.total, line 12` or `Class.forName in Shop.open, line 5`, and whether it is the first kind.
fn describe((method, bci, callee): Action) -> (String, bool) {
    let instruction = method.bytecode().and_then(|code| Some(decode(code.bytecode, bci.into()).ok()?.0));
    let site = site(Activation { method, bci });
    match (callee, instruction.and_then(mnemonic)) {
        (Some(callee), _) if matches!(instruction, Some(Instruction::Invoke(..))) => {
            let class = callee.class.name().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            (mutf8::to_string(&[class, b".", callee.name(), b" in "].concat()) + &site, false)
        }
        (_, Some(mnemonic)) => ([mnemonic, " in ", &site].concat(), true),
        _ => (["the VM itself, in ", &site].concat(), false),
    }
}

/// Only for the instructions that name a class.
fn mnemonic(instruction: Instruction) -> Option<&'static str> {
    Some(match instruction {
        Instruction::Ldc(_) | Instruction::Ldc2(_) => "ldc",
        Instruction::GetStatic(_) => "getstatic",
        Instruction::PutStatic(_) => "putstatic",
        Instruction::GetField(_) => "getfield",
        Instruction::PutField(_) => "putfield",
        Instruction::Invoke(InvokeKind::Virtual, _) => "invokevirtual",
        Instruction::Invoke(InvokeKind::Special, _) => "invokespecial",
        Instruction::Invoke(InvokeKind::Static, _) => "invokestatic",
        Instruction::Invoke(InvokeKind::Interface, _) => "invokeinterface",
        Instruction::InvokeDynamic(_) => "invokedynamic",
        Instruction::New(_) => "new",
        Instruction::NewReferenceArray(_) => "anewarray",
        Instruction::NewMultiArray(..) => "multianewarray",
        Instruction::CheckCast(_) => "checkcast",
        Instruction::InstanceOf(_) => "instanceof",
        _ => return None,
    })
}

/// `Shop.total, line 12`, or `Shop.total` if the class has no line numbers.
pub fn site(Activation { method, bci }: Activation) -> String {
    let name = mutf8::to_string(&[&method.class.binary_name(), &b"."[..], method.name()].concat());
    match method.bytecode().and_then(|code| code.line_number(bci)) {
        Some(line) => format!("{name}, line {line}"),
        None => name,
    }
}
