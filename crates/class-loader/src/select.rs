//! Selecting the method that a call runs (JVMS 5.4.6, and `invokespecial`), with the errors when there is none.

use method_area::{ClassRef, Method, MethodRef, NoSelection};
use parser::bytecode::{Instruction, InvokeKind, decode};
use parser::mutf8;
use thread::exception::{ABSTRACT_METHOD, ILLEGAL_ACCESS, INCOMPATIBLE_CHANGE};
use thread::{Activation, Exception, Thread, Throws, throw};

use crate::{describe, settings};

/// The method that a virtual or interface call of `resolved` runs on an instance of `receiver`.
#[inline]
pub fn select_virtual(receiver: ClassRef, resolved: MethodRef) -> Throws<MethodRef> {
    if !receiver.is_subtype_of(resolved.class) {
        let message = format!("Class {receiver} does not implement the requested interface {}", resolved.class);
        return throw(INCOMPATIBLE_CHANGE, message);
    }
    receiver.select(resolved).map_err(|failure| explain(failure, receiver, resolved))
}

/// The method that `invokespecial` runs in `current`, where it resolved to a method of `named`.
pub fn select_special(current: ClassRef, named: ClassRef, resolved: MethodRef) -> Throws<MethodRef> {
    let is_super_call =
        !resolved.is_constructor() && !named.is_interface() && current != named && current.is_subtype_of(named);
    let start = current.superclass.filter(|_| is_super_call && !current.is_magic_accessor).unwrap_or(named);
    let (name, descriptor) = (resolved.name(), resolved.descriptor());
    let declared =
        start.ancestry().find_map(|class| class.declared_method(name, descriptor).filter(|it| !it.is_static()));
    let selected = match declared.filter(|method| !start.is_interface() || method.class == start || method.is_public())
    {
        Some(method) if method.is_abstract() => Err(NoSelection::Abstract(Some(method))),
        Some(method) => Ok(method),
        None => start.default_method(name, descriptor),
    };
    selected.map_err(|failure| match failure {
        NoSelection::Abstract(None) if has_default_methods(start) => still_abstract(start, resolved),
        NoSelection::Abstract(selected) => {
            Exception::new(ABSTRACT_METHOD, format!("'{}'", selected.unwrap_or(resolved)))
        }
        failure => explain(failure, start, resolved),
    })
}

fn has_default_methods(class: ClassRef) -> bool {
    class.all_interfaces.iter().flat_map(|it| it.methods()).any(|method| !method.is_abstract() && !method.is_static())
}

/// HotSpot's words for a class that has some default methods, but none for this one.
fn still_abstract(class: ClassRef, method: MethodRef) -> Exception {
    let method = mutf8::to_string(&[class.name(), b".", method.name(), method.descriptor()].concat());
    Exception::new(ABSTRACT_METHOD, format!("Method {method} is abstract"))
}

/// Until JDK 25, HotSpot's `invokeinterface` finds no method at all where default methods fail to give one.
fn reports_on_defaults() -> bool {
    let is_interface_call = || {
        let Activation { method, bci } = Thread::current()?.activations().next()?;
        let (instruction, _) = decode(method.bytecode()?.bytecode, bci.into()).ok()?;
        Some(matches!(instruction, Instruction::Invoke(InvokeKind::Interface, _)))
    };
    settings().jdk_feature >= 25 || is_interface_call() == Some(false)
}

fn explain(failure: NoSelection, receiver: ClassRef, resolved: MethodRef) -> Exception {
    let with_modifier = |method: MethodRef, class: &str| {
        let modifier = if method.is_abstract() { "abstract " } else { "" };
        format!("'{modifier}{}'", Method::describe(class, method.name(), method.descriptor()))
    };
    match failure {
        NoSelection::Conflict(_) if !reports_on_defaults() => explain(NoSelection::Abstract(None), receiver, resolved),
        NoSelection::Abstract(None) if has_default_methods(receiver) && reports_on_defaults() => {
            still_abstract(receiver, resolved)
        }
        NoSelection::Abstract(selected) => {
            let (method, kind, class) = (with_modifier(resolved, ""), describe::kind(resolved.class), resolved.class);
            let selected = selected.filter(|&selected| selected != resolved);
            let detail =
                selected.map(|it| format!(" Selected method is {}.", with_modifier(it, &it.class.to_string())));
            let message = format!(
                "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                 {method} of {kind} {class}.{}",
                detail.unwrap_or_default()
            );
            Exception::new(ABSTRACT_METHOD, message)
        }
        NoSelection::Conflict(methods) => {
            let names = methods
                .iter()
                .map(|method| mutf8::to_string(&[b" ", method.class.name(), b".", method.name()].concat()));
            Exception::new(INCOMPATIBLE_CHANGE, format!("Conflicting default methods:{}", names.collect::<String>()))
        }
        NoSelection::NotPublic(method) => Exception::new(
            ILLEGAL_ACCESS,
            format!("'{}'", Method::describe(&receiver.to_string(), method.name(), method.descriptor())),
        ),
    }
}
