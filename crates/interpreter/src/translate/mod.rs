//! The translator from verified bytecode to register code. It makes one pass, and the same one for hot methods, in
//! which it then also inlines calls and folds constants.

mod assembler;
mod balance;
mod blocks;
mod bytecodes;
mod calls;
mod constants;
mod control;
mod emit;
mod inlining;
mod members;
mod registers;
mod stack;
mod subroutines;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use heap::Ptr;
use method_area::{Code, Handler, InlinedCall, LocalRegister, LoopHeader, MethodRef, Site};
use parser::bytecode::{Instruction, Kind};
use parser::descriptor;
use thread::exception::{ABSTRACT_METHOD, INTERNAL};
use thread::{Thread, Throws, throw};

use self::assembler::{Assembler, Label};
use self::blocks::Outline;
use self::emit::Risk;
use self::registers::{RegisterSet, Registers};
use self::stack::{Operand, Value, kind_of};
use crate::Native;
use crate::instructions::{self, Input, arithmetic, branches, fields, objects};
use crate::linking::{self, Link};
use crate::machine::{Place, Register};

/// Stands for the locked object among a synchronized method's local variables. No variable has this index.
const LOCK: u16 = u16::MAX;

/// What a translation is for.
pub struct Plan {
    /// 0 for the first, which is not optimised.
    pub generation: u8,
    /// The headers of the loops that count their rounds. None stands for all.
    pub counted_loops: Option<Vec<u16>>,
}

/// The code's control flow is beyond this attempt.
struct Unsupported;

/// Whether the next bytecode follows from the last.
type Flow = Result<ControlFlow<()>, Unsupported>;

/// The method whose bytecode is being translated: the frame's own, or an inlined one.
struct Scope {
    method: MethodRef,
    code: parser::Code<'static>,
    /// As in [`Site::scope`].
    id: u16,
    outline: Outline,
    /// The blocks that are reached but not translated.
    waiting: BinaryHeap<Reverse<usize>>,
    block: usize,
    bci: u32,
    next: u32,
    /// Where its part of the stack starts.
    base: usize,
    exit: Option<inlining::Exit>,
}

impl Scope {
    fn new(method: MethodRef, code: parser::Code<'static>, assembler: &mut Assembler) -> Self {
        let (id, waiting, block, bci, next, base, exit) = Default::default();
        Self { method, code, id, outline: Outline::of(&code, assembler), waiting, block, bci, next, base, exit }
    }

    fn is_inlined(&self) -> bool {
        self.exit.is_some()
    }

    /// Whether a position is a parameter of an inlined method that it never writes.
    fn is_unchanging(&self, position: usize) -> bool {
        let local = position - self.base;
        self.is_inlined() && local < self.code.max_locals.into() && self.outline.written_locals >> local & 1 == 0
    }
}

struct Translator<'t> {
    thread: &'t Thread,
    method: MethodRef,
    plan: &'t Plan,
    /// Whether every reference variable is cleared on entry and shown to the collector throughout.
    is_cautious: bool,
    has_handlers: bool,
    /// As in [`Code::checks_monitors`].
    checks_monitors: bool,
    scope: Scope,
    assembler: Assembler,
    registers: Registers,
    lock_register: Option<Register>,

    stack: Vec<Value>,
    /// The registers of the variables that hold references here.
    references: RegisterSet,
    return_addresses: subroutines::ReturnAddresses,
    accumulator: emit::Accumulator,
    reads: emit::Reads,
    increment: Option<control::Increment>,
    loop_test: control::LoopTest,
    /// The scope and bytecode index of a call whose null check is left to the next instruction.
    null_check_site: Option<(u16, u16)>,

    objects: Vec<constants::KnownObject>,
    subroutines: subroutines::Subroutines,
    guard_failures: Vec<inlining::GuardFailure>,
    sites: Vec<Site>,
    wide_maps: Vec<u32>,
    inlined_calls: Vec<InlinedCall>,
    loop_headers: Vec<(Label, u16, bool)>,
}

pub fn translate(thread: &Thread, method: MethodRef, plan: &Plan) -> Throws<Ptr<Code>> {
    if method.is_abstract() {
        return throw(ABSTRACT_METHOD, format!("'{method}'"));
    }
    let _scope = thread.scope();
    let body = if method.is_method_handle_intrinsic() && method.name() != b"linkToNative" {
        Body::Call(Link::Call(linking::method_handle_callee(thread, method)?))
    } else {
        match (crate::settings().bind)(method) {
            Some(native) if method.is_native() => Body::Native(native),
            fast_path => Body::Bytecode(fast_path.filter(|_| !method.is_synchronized())),
        }
    };
    let attempt = |is_cautious| Translator::new(thread, method, plan, is_cautious).translate(body);
    attempt(false).or_else(|_| attempt(true)).or_else(|_| throw(INTERNAL, format!("'{method}' is too complex to run")))
}

#[derive(Clone, Copy)]
enum Body {
    /// With any fast path to try first.
    Bytecode(Option<Native>),
    Native(Native),
    /// Passes the parameters on.
    Call(Link),
}

impl<'t> Translator<'t> {
    fn new(thread: &'t Thread, method: MethodRef, plan: &'t Plan, is_cautious: bool) -> Self {
        let code = method.bytecode().unwrap_or_default();
        let mut assembler = Assembler::with_capacity(16 + 2 * code.bytecode.len());
        let scope = Scope::new(method, code, &mut assembler);
        let (registers, lock_register, references, return_addresses, accumulator, reads) = Default::default();
        let (increment, loop_test, null_check_site, objects, subroutines, guard_failures) = Default::default();
        let (wide_maps, inlined_calls, loop_headers) = Default::default();
        Self {
            thread,
            method,
            plan,
            is_cautious: is_cautious || scope.outline.has_subroutines,
            has_handlers: code.handlers().len() > 0,
            checks_monitors: scope.outline.has_monitors
                && !method.class.is_trusted
                && !balance::is_balanced(&code, &scope.outline),
            scope,
            assembler,
            registers,
            lock_register,
            stack: Vec::with_capacity(code.max_stack.into()),
            references,
            return_addresses,
            accumulator,
            reads,
            increment,
            loop_test,
            null_check_site,
            objects,
            subroutines,
            guard_failures,
            sites: Vec::with_capacity(2 + code.bytecode.len() / 3),
            wide_maps,
            inlined_calls,
            loop_headers,
        }
    }

    fn translate(mut self, body: Body) -> Result<Ptr<Code>, Unsupported> {
        let method = self.method;
        let result = descriptor::return_type(method.descriptor())[0];
        self.receive_parameters(matches!(body, Body::Call(_)));
        match body {
            Body::Call(link) => {
                self.emit_call(Some(link), self.registers.count() as usize, result);
                self.leave_frame(kind_of(result));
            }
            Body::Native(native) if method.is_synchronized() => {
                self.lock();
                let op = instructions::calls::native(method, native);
                self.produce_typed(op, Risk::Collects, if result == b'V' { b'I' } else { result });
                self.leave_frame(kind_of(result));
            }
            Body::Native(native) => {
                _ = self.emit_last(instructions::calls::return_native(method, native), Risk::Collects)
            }
            Body::Bytecode(fast_path) => {
                fast_path.map(|native| self.emit(instructions::calls::return_native(method, native), Risk::Collects));
                let counts_calls = self.plan.generation == 0 && crate::settings().optimize;
                counts_calls.then(|| self.emit(branches::count_call(), Risk::Collects));
                method.is_synchronized().then(|| self.lock());
                self.is_cautious.then(|| self.clear_locals());
                self.translate_blocks()?;
                self.translate_guard_failures();
            }
        }
        if self.registers.has_overflowed() {
            Err(Unsupported)
        } else {
            Ok(self.finish(matches!(body, Body::Bytecode(None))))
        }
    }

    fn receive_parameters(&mut self, pushes: bool) {
        let receiver = (!self.method.is_static()).then_some(Kind::Reference);
        let mut index = 0;
        for kind in
            receiver.into_iter().chain(descriptor::parameters(self.method.descriptor()).filter_map(|it| kind_of(it[0])))
        {
            let register = self.registers.local(index, kind == Kind::Reference);
            if kind == Kind::Reference {
                self.references.insert(register);
            }
            if pushes {
                self.push(Value::new(kind, Operand::Register(register)));
            }
            index += kind.slots() as u16;
        }
    }

    fn lock(&mut self) {
        let lock = self.registers.fresh();
        if self.method.is_static() {
            self.emit_into(lock, fields::mirror(self.method.class));
        } else {
            self.emit_copy(lock, arithmetic::copy(Input::Register(0)));
        }
        self.references.insert(lock);
        self.lock_register = Some(lock);
        self.emit(objects::monitor_enter(Input::Register(lock), self.checks_monitors), Risk::Collects);
    }

    /// Also gives every variable its registers now, so that no call's frame overlaps one that is used later.
    fn clear_locals(&mut self) {
        for (_, instruction, _) in blocks::instructions(self.scope.code.bytecode) {
            let Instruction::Store(kind, index) = instruction else { continue };
            self.registers.local(index, false);
            let register = self.registers.local(index, kind == Kind::Reference);
            if kind == Kind::Reference && !self.references.contains(register) {
                self.references.insert(register);
                self.emit_copy(register, arithmetic::set(0));
            }
        }
    }

    fn finish(mut self, is_only_bytecode: bool) -> Ptr<Code> {
        let (arena, outline, code) =
            (self.method.class.holder.get().code_arena(), &self.scope.outline, self.scope.code);
        let size = 4 * self.assembler.finish(self.plan.generation > 0).len();
        let handlers =
            code.handlers().filter_map(|parser::ExceptionHandler { start, end, handler: bci, catch_type }| {
                let block = Some(&outline.blocks[outline.index_of(bci.into())?]).filter(|block| block.is_translated)?;
                Some(Handler { start, end, catch_type, bci, offset: self.assembler.offset_of(block.label) })
            });
        let handlers: Vec<Handler> = handlers.collect();
        let header = |&(label, bci, counts)| LoopHeader { offset: self.assembler.offset_of(label), bci, counts };
        let lock = self.lock_register.map(|register| LocalRegister { local: LOCK, register, is_reference: true });
        let locals: Vec<LocalRegister> =
            self.registers.locals().chain(lock).take_while(|_| outline.has_loops).collect();
        let is_simple = !outline.has_loops && !outline.has_subroutines && !self.has_handlers && !outline.has_monitors;
        // Natives find the access control context and the scoped values in the frames of these methods.
        let is_inspected =
            self.method.class.loader.is_boot() && matches!(self.method.name(), b"executePrivileged" | b"runWith");
        let record = Code {
            method: self.method,
            exception_register: if handlers.is_empty() { 0 } else { self.registers.home(0) },
            registers: self.registers.count(),
            sites: arena.copy(&self.sites),
            inlined_calls: arena.copy(&self.inlined_calls),
            wide_maps: arena.copy(&self.wide_maps),
            handlers: arena.copy(&handlers),
            loop_headers: arena.collect(self.loop_headers.iter().map(header)),
            locals: arena.copy(&locals),
            lock_register: self.lock_register.unwrap_or(0),
            checks_monitors: self.checks_monitors,
            newer: Default::default(),
            generation: self.plan.generation,
            is_inlinable: is_only_bytecode && is_simple && !is_inspected && lock.is_none(),
        };
        let code = arena.allocate_with_tail(record, size);
        let words = self.assembler.words().iter().enumerate();
        words.for_each(|(index, &word)| Place(code.start().wrapping_add(4 * index).cast_mut()).store(word));
        code
    }
}
