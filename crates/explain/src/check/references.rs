//! Resolves what the instructions of a method name.

use class_loader::{Resolver, describe};
use method_area::{ClassRef, Method, MethodRef};
use parser::bytecode::{Instruction, InvokeKind, decode};
use parser::{Code, Constant, descriptor, mutf8};
use thread::{Activation, Throws};

use super::Checker;
use super::findings::{Fault, Guard, Kind, Referrer};
use crate::events::site;

/// What running an instruction would lead to.
#[derive(Clone, Copy)]
pub enum Effect {
    /// The class is loaded; `ldc` of it gives the mirror.
    Load {
        class: ClassRef,
        is_literal: bool,
    },
    /// The class of this name is on the class path, and fails to load.
    FailToLoad(&'static [u8]),
    Initialize(ClassRef),
    Instantiate(ClassRef),
    Call(MethodRef),
    /// A call on an instance of the class.
    Dispatch(ClassRef, MethodRef),
    /// `Class.forName` of this literal.
    Reflect(&'static [u8]),
    /// A static initialiser has this literal.
    Mention(&'static [u8]),
}

struct Scan<'s, 'c> {
    checker: &'s mut Checker<'c>,
    method: MethodRef,
    code: Code<'static>,
    bci: u16,
    context: &'s Referrer,
    notify: &'s mut dyn FnMut(Effect, Guard),
}

impl Checker<'_> {
    /// The method may not have been verified, so no index in it is trusted.
    pub(super) fn check_method(
        &mut self,
        method: MethodRef,
        context: &Referrer,
        notify: &mut dyn FnMut(Effect, Guard),
    ) {
        let Some(code) = method.bytecode() else { return };
        let _scope = self.thread.scope();
        let mut scan = Scan { checker: self, method, code, bci: 0, context, notify };
        let (mut next, mut previous) = (0, Instruction::Nop);
        while let Ok((instruction, after)) = decode(code.bytecode, next) {
            scan.bci = next as u16;
            scan.instruction(instruction, previous);
            (next, previous) = (after, instruction);
        }
    }
}

impl Scan<'_, '_> {
    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(self.checker.thread, self.method.class)
    }

    fn constant(&self, index: u16) -> Option<Constant<'static>> {
        self.method.class.pool().get(index)
    }

    fn guard(&self) -> Guard {
        let covering = self.code.handlers().filter(|it| (it.start..it.end).contains(&self.bci) && it.catch_type != 0);
        covering.fold(self.context.guard, |guard, it| guard.and(self.method.class.pool().class_name(it.catch_type)))
    }

    fn effect(&mut self, effect: Effect) {
        let guard = self.guard();
        (self.notify)(effect, guard);
    }

    fn report(&mut self, fault: Fault) {
        let place = site(Activation { method: self.method, bci: self.bci });
        let referrer = Referrer { place, guard: self.guard(), ..self.context.clone() };
        let entry = self.checker.path.entry_of(self.method.class.name());
        self.checker.findings.add(entry, fault, referrer);
    }

    fn accept<T>(&mut self, outcome: Throws<T>) -> Option<T> {
        outcome.map_err(|exception| self.report(Fault::of(&exception, self.method.class.name()))).ok()
    }

    fn instruction(&mut self, instruction: Instruction, previous: Instruction) -> Option<()> {
        match instruction {
            Instruction::Ldc(index) | Instruction::Ldc2(index) => self.loadable(index),
            Instruction::GetField(index) => self.field(index, false, false),
            Instruction::GetStatic(index) => self.field(index, true, false),
            Instruction::PutField(index) => self.field(index, false, true),
            Instruction::PutStatic(index) => self.field(index, true, true),
            Instruction::Invoke(kind, index) => {
                let callee = self.call(kind, index)?;
                if callee.class.name() == b"java/lang/Class"
                    && callee.matches(b"forName", b"(Ljava/lang/String;)Ljava/lang/Class;")
                    && let Instruction::Ldc(literal) = previous
                    && let Constant::String(text) = self.constant(literal)?
                {
                    self.effect(Effect::Reflect(self.method.class.pool().utf8(text)));
                }
                Some(())
            }
            Instruction::InvokeDynamic(index) => self.loadable(index),
            Instruction::New(index) => self.instantiate(index),
            Instruction::NewReferenceArray(index)
            | Instruction::NewMultiArray(index, _)
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => self.class(index, false).map(drop),
            _ => None,
        }
    }

    /// Loads the class of a name or of a field descriptor, without its array dimensions.
    fn element(&mut self, name: &'static [u8], is_descriptor: bool, is_literal: bool) -> Option<()> {
        let name = match &name[descriptor::dimensions(name)..] {
            [b'L', element @ .., b';'] => element,
            element if element.len() < name.len() || is_descriptor => return Some(()),
            _ => name,
        };
        match self.checker.load(name) {
            Ok(class) => {
                self.effect(Effect::Load { class, is_literal });
                return Some(());
            }
            Err(fault) if fault.is_absence_of(name) => self.report(fault),
            Err(_) => self.effect(Effect::FailToLoad(name)),
        }
        None
    }

    fn class(&mut self, index: u16, is_literal: bool) -> Option<ClassRef> {
        let Constant::Class(_) = self.constant(index)? else { return None };
        if let Ok(class) = (Resolver { may_load: false, ..self.resolver() }).class(index) {
            self.effect(Effect::Load { class: class.element(), is_literal });
            return Some(class);
        }
        self.element(self.method.class.pool().class_name(index), false, is_literal)?;
        self.accept(self.resolver().class(index))
    }

    fn instantiate(&mut self, index: u16) -> Option<()> {
        self.class(index, false)?;
        let class = self.accept(self.resolver().class_to_instantiate(index))?;
        self.effect(Effect::Instantiate(class));
        Some(())
    }

    fn field(&mut self, index: u16, is_static: bool, writes: bool) -> Option<()> {
        let Constant::Fieldref { class, .. } = self.constant(index)? else { return None };
        let (named, resolver) = (self.class(class, false)?, self.resolver());
        let field = if writes {
            resolver.field_to_write(index, is_static, self.method)
        } else {
            resolver.field_to_read(index, is_static)
        };
        let field = self.accept_member(field, named, index)?;
        is_static.then(|| self.effect(Effect::Initialize(field.class)))
    }

    fn call(&mut self, kind: InvokeKind, index: u16) -> Option<MethodRef> {
        let (Constant::Methodref { class, .. } | Constant::InterfaceMethodref { class, .. }) = self.constant(index)?
        else {
            return None;
        };
        let named = self.class(class, false)?;
        let callee = self.accept_member(self.resolver().method_to_call(kind, index), named, index)?;
        let is_direct = matches!(kind, InvokeKind::Static | InvokeKind::Special) || callee.is_private();
        self.effect(if is_direct { Effect::Call(callee) } else { Effect::Dispatch(named, callee) });
        Some(callee)
    }

    /// The errors' own messages differ between releases, and some leave out the class.
    fn accept_member<T>(&mut self, outcome: Throws<T>, named: ClassRef, index: u16) -> Option<T> {
        let mut fault = match outcome {
            Ok(member) => return Some(member),
            Err(exception) => Fault::of(&exception, self.method.class.name()),
        };
        if matches!(fault.kind, Kind::MissingMethod | Kind::MissingField) {
            let parser::MemberRef { name, descriptor, .. } = self.method.class.pool().member_ref(index);
            fault.subject = match fault.kind {
                Kind::MissingMethod => Method::describe(&named.to_string(), name, descriptor),
                _ => format!(
                    "{} {}.{}",
                    descriptor::to_java(descriptor),
                    describe::dotted(named.name()),
                    mutf8::to_string(name)
                ),
            };
            fault.note = self.checker.path.note_on_member(named, name, descriptor);
        }
        self.report(fault);
        None
    }

    /// Resolves all that goes into a constant or a call site, short of running its bootstrap method.
    fn loadable(&mut self, index: u16) -> Option<()> {
        let pool = self.method.class.pool();
        match self.constant(index)? {
            Constant::Class(_) => self.class(index, true).map(drop),
            Constant::String(text) => {
                (self.method.name() == b"<clinit>").then(|| self.effect(Effect::Mention(pool.utf8(text))))
            }
            Constant::MethodType(descriptor) => self.types(pool.utf8(descriptor)),
            Constant::MethodHandle { kind, reference } => self.method_handle(kind, reference),
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                let bootstrap = self.method.class.attributes()?.bootstrap_method(bootstrap)?;
                for part in [bootstrap.method].into_iter().chain(bootstrap.arguments) {
                    // Dynamic constants can be each other's arguments, even in a cycle.
                    if !matches!(self.constant(part), Some(Constant::Dynamic { .. })) {
                        self.loadable(part);
                    }
                }
                self.types(pool.name_and_type(name_and_type).1)
            }
            _ => None,
        }
    }

    fn types(&mut self, descriptor: &'static [u8]) -> Option<()> {
        if !descriptor.starts_with(b"(") {
            return self.element(descriptor, true, false);
        }
        descriptor::parameters(descriptor)
            .chain([descriptor::return_type(descriptor)])
            .try_for_each(|it| self.element(it, true, false))
    }

    /// The kinds are those of JVMS table 5.4.3.5-A.
    fn method_handle(&mut self, kind: u8, reference: u16) -> Option<()> {
        let member = self.method.class.pool().member_ref(reference);
        match kind {
            1..=4 => self.field(reference, kind.is_multiple_of(2), kind > 2)?,
            5 => _ = self.call(InvokeKind::Virtual, reference)?,
            6 => _ = self.call(InvokeKind::Static, reference)?,
            7 => _ = self.call(InvokeKind::Special, reference)?,
            8 => _ = self.instantiate(member.class_index).and_then(|()| self.call(InvokeKind::Special, reference))?,
            _ => _ = self.call(InvokeKind::Interface, reference)?,
        }
        self.types(member.descriptor)
    }
}
