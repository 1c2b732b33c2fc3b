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
    receiver.select(resolved).map_err(|failure| explain(failure, receiver, resolved, Route::of_call(resolved)))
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
            let missing = selected.unwrap_or(resolved);
            without_body(if is_super_call { missing.class } else { named }, missing)
        }
        failure => explain(failure, start, resolved, Route::Instruction),
    })
}

/// As [`select_special`], for a method handle, whose use of an interface no verifier has checked.
pub fn select_for_special_handle(current: ClassRef, named: ClassRef, resolved: MethodRef) -> Throws<MethodRef> {
    if named.is_interface() && current != named && !current.interfaces.contains(&named) {
        let place = if settings().jdk_feature >= 25 { "not in a direct" } else { "in an indirect" };
        let message = format!("Interface method reference: '{resolved}', is {place} superinterface of {current}");
        return throw(INCOMPATIBLE_CHANGE, message);
    }
    select_special(current, named, resolved)
}

fn without_body(class: ClassRef, method: MethodRef) -> Exception {
    Exception::new(
        ABSTRACT_METHOD,
        format!("'{}'", Method::describe(&class.to_string(), method.name(), method.descriptor())),
    )
}

fn has_default_methods(class: ClassRef) -> bool {
    class.all_interfaces.iter().flat_map(|it| it.methods()).any(|method| !method.is_abstract() && !method.is_static())
}

/// HotSpot's words for a class that has some default methods, but none for this one.
fn still_abstract(class: ClassRef, method: MethodRef) -> Exception {
    let method = mutf8::to_string(&[class.name(), b".", method.name(), method.descriptor()].concat());
    Exception::new(ABSTRACT_METHOD, format!("Method {method} is abstract"))
}

/// How a call was made. HotSpot words its errors differently for each way.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Instruction,
    InterfaceInstruction,
    Handle,
    InterfaceHandle,
    /// From JNI, or from reflection on JDK 17.
    Native,
}

impl Route {
    fn of_call(resolved: MethodRef) -> Self {
        let Some(Activation { method, bci }) = Thread::current().and_then(|it| it.activations().next()) else {
            return Route::Instruction;
        };
        let handle = if resolved.is_named_in_interface() { Route::InterfaceHandle } else { Route::Handle };
        match method.bytecode().and_then(|code| decode(code.bytecode, bci.into()).ok()) {
            Some((Instruction::Invoke(InvokeKind::Interface, _), _)) => Route::InterfaceInstruction,
            Some((Instruction::Invoke(InvokeKind::Static, _), _)) => handle,
            None if method.class.name().ends_with(b"$NativeAccessor") => handle,
            None => Route::Native,
            Some(_) => Route::Instruction,
        }
    }
}

fn explain(failure: NoSelection, receiver: ClassRef, resolved: MethodRef, route: Route) -> Exception {
    // Until JDK 25, HotSpot's itables have no method at all where default methods fail to give one.
    let reports_on_defaults =
        settings().jdk_feature >= 25 || !matches!(route, Route::InterfaceInstruction | Route::InterfaceHandle);
    let with_modifier = |method: MethodRef, class: &str| {
        let modifier = if method.is_abstract() { "abstract " } else { "" };
        format!("'{modifier}{}'", Method::describe(class, method.name(), method.descriptor()))
    };
    match failure {
        NoSelection::Conflict(_) if !reports_on_defaults => {
            explain(NoSelection::Abstract(None), receiver, resolved, route)
        }
        NoSelection::Abstract(None) if has_default_methods(receiver) && reports_on_defaults => {
            still_abstract(receiver, resolved)
        }
        NoSelection::Abstract(_) if route == Route::InterfaceHandle => Exception::bare(ABSTRACT_METHOD),
        NoSelection::NotPublic(_) if route == Route::InterfaceHandle => Exception::bare(ILLEGAL_ACCESS),
        NoSelection::Abstract(selected) if route == Route::Handle => {
            let missing = selected.unwrap_or(resolved);
            let (method, kind, class) = (with_modifier(missing, ""), describe::kind(missing.class), missing.class);
            Exception::new(
                ABSTRACT_METHOD,
                format!("Missing implementation of resolved method {method} of {kind} {class}."),
            )
        }
        NoSelection::Abstract(Some(selected)) if route == Route::Native && !resolved.class.is_interface() => {
            without_body(receiver, selected)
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
