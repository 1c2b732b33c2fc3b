//! Linking an instruction to the class, field, method or constant that it names.
//!
//! Resolving early would visibly call `loadClass`. So unless the answer is at hand, the translator emits a placeholder
//! as large as the real instruction, which links when it first runs and then becomes that instruction.

use std::sync::atomic::Ordering::Relaxed;

use class_loader::{Loadable, Resolver, array_of, boot_class, initialize, select_special};
use heap::{Ptr, Ref};
use method_area::{ClassRef, Dispatch, FieldRef, MethodRef, globals};
use parser::bytecode::{self, Instruction, InvokeKind};
use parser::{Constant, MemberRef, mutf8};
use thread::{Thread, Throws};

use crate::instructions::calls::{self, Callee};
use crate::instructions::{FIRST, Input, Op, arithmetic, arrays, fields, objects};
use crate::machine::{Handler, Machine, outside_then};
use crate::{settings, tiers};

/// Some calls take two instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Loads the appendix of a dynamic call, or checks that a receiver implements an interface.
    Prelude,
    Main,
}

/// What an instruction has been linked to.
#[derive(Clone, Copy)]
pub enum Link {
    Number(u64),
    KeptObject(ClassRef, u32),
    Mirror(ClassRef),
    GetField(FieldRef),
    PutField(FieldRef),
    GetStatic(FieldRef),
    PutStatic(FieldRef),
    New(ClassRef),
    NewArray(ClassRef),
    NewArrays(ClassRef),
    CheckCast(ClassRef),
    CheckInterface(ClassRef),
    CheckOwnInterface(ClassRef),
    InstanceOf(ClassRef),
    Call(Callee),
}

impl Link {
    /// The instruction, given its first and third operands or, for a call, the count of its arguments.
    pub fn op(self, first: Input, third: Input, count: usize) -> Op {
        match self {
            Link::Number(bits) => arithmetic::number(bits),
            Link::KeptObject(class, index) => fields::kept_object(class, index),
            Link::Mirror(class) => fields::mirror(class),
            Link::GetField(field) => fields::get_field(field, first),
            Link::PutField(field) => fields::put_field(field, first, third),
            Link::GetStatic(field) => fields::get_static(field),
            Link::PutStatic(field) => fields::put_static(field, first),
            Link::New(class) => objects::new_object(class),
            Link::NewArray(class) => arrays::new_array(class, first),
            Link::NewArrays(class) => arrays::new_arrays(class),
            Link::CheckCast(class) => objects::check_cast(class, first),
            Link::CheckInterface(class) => objects::check_interface(class, first),
            Link::CheckOwnInterface(class) => objects::check_own_interface(class, first),
            Link::InstanceOf(class) => objects::instance_of(class, first),
            Link::Call(callee) => calls::call(callee, count),
        }
    }

    /// The class that must be initialised each time that this runs in `method`, unless that is already so for good.
    pub fn class_to_initialize(self, method: MethodRef) -> Option<ClassRef> {
        let class = match self {
            Link::GetStatic(field) | Link::PutStatic(field) => field.class,
            Link::Call(Callee::Static(callee)) => callee.class,
            Link::New(class) => class,
            _ => return None,
        };
        // A thread that is in a static method has been let into its class.
        let is_inside = class == method.class && method.is_static();
        (!class.is_initialized() && !is_inside).then_some(class)
    }
}

/// The handler of an instruction that is not linked yet. Its operands are in registers.
pub fn placeholder(part: Part) -> Handler {
    match part {
        Part::Prelude => outside_then(|machine| link_now(machine, Part::Prelude)),
        Part::Main => outside_then(|machine| link_now(machine, Part::Main)),
    }
}

fn link_now(machine: Machine, part: Part) -> Throws<(Machine, Handler)> {
    let thread = machine.thread;
    let thread::Activation { method, bci } = thread.activations().next().expect("an instruction is in a method");
    let code = method.bytecode().expect("only bytecode needs linking");
    let (instruction, _) = bytecode::decode(code.bytecode, bci.into()).expect("the method was verified");
    // Testing the type of a null must not load the class (JVMS 6.5), and gives the same for any class.
    let link_for_null = match instruction {
        Instruction::CheckCast(_) => Some(Link::CheckCast(globals().object())),
        Instruction::InstanceOf(_) => Some(Link::InstanceOf(globals().object())),
        _ => None,
    };
    let link_for_null = link_for_null.filter(|_| machine.operand::<Ref>(FIRST).is_null());
    let resolver = Resolver { may_load: link_for_null.is_none(), ..Resolver::new(thread, method.class) };
    let link = match (resolve(resolver, method, bci, instruction, part), link_for_null) {
        (Err(_), Some(link)) => return Ok((machine, link.op(Input::Register(0), Input::Register(0), 0).handler)),
        (link, _) => link?,
    };
    link.class_to_initialize(method).map_or(Ok(()), |class| initialize(thread, class))?;

    let op = link.op(Input::Register(0), Input::Register(0), machine.immediate::<u16>(6).into());
    op.words().iter().enumerate().for_each(|(index, &word)| machine.cell(index).store(word, Relaxed));
    // While this thread is still initialising the class, others must keep coming here to wait for it.
    if link.class_to_initialize(method).is_none() {
        machine.patch(op.handler);
        tiers::reconsider(machine.code());
    }
    Ok((machine, op.handler))
}

/// Resolves what the instruction at `bci` in `method` names, with the checks that JVMS 6.5 lists for its opcode.
pub fn resolve(resolver: Resolver, method: MethodRef, bci: u16, instruction: Instruction, part: Part) -> Throws<Link> {
    Ok(match instruction {
        Instruction::Ldc(index) | Instruction::Ldc2(index) => match method.class.pool().get(index) {
            Some(Constant::Class(_)) => Link::Mirror(resolver.class(index)?),
            _ => match resolver.constant(index)? {
                Loadable::Number(bits) => Link::Number(bits),
                Loadable::Object(kept) => Link::KeptObject(method.class, kept),
            },
        },
        Instruction::GetField(index) => Link::GetField(resolver.field_to_read(index, false)?),
        Instruction::GetStatic(index) => Link::GetStatic(resolver.field_to_read(index, true)?),
        Instruction::PutField(index) => Link::PutField(resolver.field_to_write(index, false, method)?),
        Instruction::PutStatic(index) => Link::PutStatic(resolver.field_to_write(index, true, method)?),
        Instruction::New(index) => Link::New(resolver.class_to_instantiate(index)?),
        Instruction::NewReferenceArray(index) => Link::NewArray(array_of(resolver.class(index)?)?),
        Instruction::NewMultiArray(index, _) => Link::NewArrays(resolver.class(index)?),
        Instruction::CheckCast(index) => Link::CheckCast(resolver.class(index)?),
        Instruction::InstanceOf(index) => Link::InstanceOf(resolver.class(index)?),
        Instruction::InvokeDynamic(index) => match (resolver.dynamic_call(method, bci, index)?, part) {
            (call, Part::Prelude) => Link::KeptObject(method.class, call.appendix),
            (call, Part::Main) => Link::Call(Callee::Static(call.invoker)),
        },
        Instruction::Invoke(kind, index) => call(resolver, method, bci, kind, index, part)?,
        _ => unreachable!("the instruction names nothing"),
    })
}

fn call(resolver: Resolver, caller: MethodRef, bci: u16, kind: InvokeKind, index: u16, part: Part) -> Throws<Link> {
    let method = resolver.method_to_call(kind, index)?;
    let named = || resolver.named_class(index);
    Ok(match (kind, part) {
        // An itable has a method only for classes that implement the method's own interface.
        (InvokeKind::Interface, Part::Prelude) => match named()? {
            named if named == method.class && method.dispatch == Dispatch::INTERFACE => {
                Link::CheckInterface(globals().object())
            }
            named => Link::CheckInterface(named),
        },
        (InvokeKind::Special, Part::Prelude) => Link::CheckOwnInterface(caller.class),
        (_, Part::Prelude) => Link::KeptObject(caller.class, resolver.polymorphic_call(index)?.appendix),
        _ if method.is_method_handle_intrinsic() => Link::Call(method_handle_callee(resolver.thread, method)?),
        _ if method.is_signature_polymorphic() => {
            Link::Call(Callee::Special(resolver.polymorphic_call(index)?.invoker))
        }
        (InvokeKind::Static, _) => Link::Call(Callee::Static(method)),
        (InvokeKind::Special, _) if method.is_constructor() || method.is_private() => {
            Link::Call(Callee::Special(method))
        }
        (InvokeKind::Special, _) => Link::Call(Callee::Special(select_special(caller.class, named()?, method)?)),
        _ if method.dispatch == Dispatch::DIRECT => Link::Call(Callee::Special(method)),
        _ => {
            let profile = settings().optimize.then(|| Ptr::of(caller.receiver_at(bci)));
            Link::Call(Callee::Virtual(named()?.as_inherited(method), profile))
        }
    })
}

/// Whether a call in `class` is one, such as `invokeExact`, that the library links and gives an appendix.
pub fn takes_appendix(thread: &Thread, class: ClassRef, member: &MemberRef) -> bool {
    let named = class.pool().class_name(member.class_index);
    // Only the boot loader defines these classes, and loading one runs no Java code.
    let is_handle = named.starts_with(b"java/lang/invoke/") && named.ends_with(b"Handle");
    let declared = || boot_class(thread, &mutf8::to_string(named)).ok()?.look_up_polymorphic_method(member.name);
    is_handle && member.name != b"invokeBasic" && declared().is_some_and(|method| !method.is_static())
}

/// What a call of `invokeBasic` or of one of the `linkTo` family does.
pub fn method_handle_callee(thread: &Thread, intrinsic: MethodRef) -> Throws<Callee> {
    let offset = |class: ClassRef, name: &[u8]| class.fields().find(|field| field.name() == name).map(|it| it.offset);
    Ok(match intrinsic.name() {
        b"invokeBasic" => {
            let entry = offset(boot_class(thread, "java/lang/invoke/LambdaForm")?, b"vmentry");
            let (form, entry) = offset(intrinsic.class, b"form").zip(entry).expect("the JDK has these fields");
            Callee::Form { form, entry }
        }
        b"linkToStatic" => Callee::Member { has_receiver: false, selects: false },
        b"linkToSpecial" => Callee::Member { has_receiver: true, selects: false },
        b"linkToVirtual" | b"linkToInterface" => Callee::Member { has_receiver: true, selects: true },
        // `linkToNative` is an ordinary native method.
        _ => Callee::Static(intrinsic),
    })
}
