//! `LambdaMetafactory.metafactory`: a class that implements an interface by calling a method.

use method_area::{Annotation, ClassRef, MethodRef, globals};
use parser::{Constant, access, descriptor};
use thread::exception::INTERNAL;
use thread::{Exception, Throws, args};

use super::assembler::*;
use super::{INVOKER, Linked, OBJECT, Site, Types, invoker_of};
use crate::calls::WRAPPERS;
use crate::{access::check_class, boot_class, construct, instantiate, materialize, resolve_method, settings};

// The kinds of method handle (JVMS table 5.4.3.5-A).
const INVOKE_VIRTUAL: u8 = 5;
pub const INVOKE_STATIC: u8 = 6;
const INVOKE_SPECIAL: u8 = 7;
const NEW_INVOKE_SPECIAL: u8 = 8;
const INVOKE_INTERFACE: u8 = 9;
/// Leaves room for the receiver and the appendix.
const MAX_CAPTURED_SLOTS: usize = 250;

/// The method that the lambda calls.
struct Implementation {
    method: MethodRef,
    opcode: u8,
    /// The class to name in the call.
    owner: ClassRef,
    /// With any receiver as the first parameter, and a constructor's class as the result.
    types: Types,
}

pub fn link(site: &Site) -> Linked {
    let (thread, pool) = (site.resolver.thread, site.resolver.class.pool());
    let [
        Some(Constant::MethodType(erased)),
        Some(Constant::MethodHandle { kind, reference }),
        Some(Constant::MethodType(enforced)),
        None,
    ] = [0, 1, 2, 3].map(|position| site.argument(position))
    else {
        return Ok(None);
    };
    let (factory, erased_descriptor) = (site.types(site.descriptor)?, pool.utf8(erased));
    let (interface, erased) = (factory.result, site.types(erased_descriptor)?);
    let Some(target) = implementation(site, kind, reference)? else { return Ok(None) };
    let enforced = site.types(pool.utf8(enforced))?;
    let is_usual = interface.is_interface()
        && !interface.is_subtype_of(boot_class(thread, "java/io/Serializable")?)
        && !site.name.starts_with(b"<")
        && site.name != INVOKER
        && descriptor::parameter_slots(site.descriptor) <= MAX_CAPTURED_SLOTS;
    if !is_usual || !fit_together(site, &factory.parameters, &erased, &enforced, &target)? {
        return Ok(None);
    }

    let number = if settings().jdk_feature == 17 { format!("${}", globals().new_identity()) } else { String::new() };
    let mut class = site.assembler(&format!("$$Lambda{number}"), Some(interface));
    let fields = write_construction(&mut class, site);
    let (own_name, method) = (class.name.clone(), target.method);
    if method.is_constructor() {
        class.with_class(NEW, target.owner.name()).op(DUP);
    }
    for (name, descriptor) in &fields {
        class.load(OBJECT, 0).with_member(GETFIELD, &own_name, name.as_bytes(), descriptor);
    }
    class.load_each(erased_descriptor, 1, |class, position, _| {
        convert(class, erased.parameters[position], enforced.parameters[position]);
        convert(class, enforced.parameters[position], target.types.parameters[fields.len() + position]);
    });
    class.with_member_of(
        target.opcode,
        target.owner.name(),
        target.owner.is_interface(),
        method.name(),
        method.descriptor(),
    );
    convert(&mut class, target.types.result, erased.result);
    class.return_value(descriptor::return_type(erased_descriptor)).method(access::PUBLIC, site.name, erased_descriptor);

    // The library wraps such an error too.
    let class = site.define_nestmate(class).or_else(|error| {
        let cause = materialize(thread, error)?;
        Err(Exception::thrown(construct(thread, INTERNAL, "(Ljava/lang/Throwable;)V", args![cause])?))
    })?;
    Ok(Some((invoker_of(&class), if fields.is_empty() { instantiate(thread, class)? } else { class.mirror() })))
}

fn implementation(site: &Site, kind: u8, reference: u16) -> Throws<Option<Implementation>> {
    if kind < INVOKE_VIRTUAL {
        return Ok(None);
    }
    let (caller, member) = (site.resolver.class, site.resolver.class.pool().member_ref(reference));
    let named = site.resolver.class(member.class_index)?;
    crate::link(site.resolver.thread, named)?;
    let Ok(method) = resolve_method(Some(site.resolver), named, member.name, member.descriptor) else {
        return Ok(None);
    };
    let mut types = site.types(member.descriptor)?;
    let is_usual = named.is_interface() == member.is_interface
        && !named.is_array()
        && check_class(caller, method.class).is_ok()
        && method.is_static() == (kind == INVOKE_STATIC)
        && (kind != INVOKE_SPECIAL || method.is_private() && method.class == caller && named == caller)
        && (kind != NEW_INVOKE_SPECIAL || !named.is_abstract())
        && (!method.is_protected() || method.class.package == caller.package)
        && (!method.is_varargs() || types.parameters.last().is_some_and(|last| last.is_array()))
        && !method.has(Annotation::CallerSensitive)
        && named.look_up_polymorphic_method(member.name).is_none();
    let opcode = match kind {
        INVOKE_STATIC => INVOKESTATIC,
        NEW_INVOKE_SPECIAL => INVOKESPECIAL,
        _ if named.is_interface() => INVOKEINTERFACE,
        _ => INVOKEVIRTUAL,
    };
    match kind {
        INVOKE_VIRTUAL | INVOKE_SPECIAL | INVOKE_INTERFACE => types.parameters.insert(0, named),
        NEW_INVOKE_SPECIAL => types.result = named,
        _ => {}
    }
    Ok(is_usual.then_some(Implementation { method, opcode, owner: named, types }))
}

/// The linkage invariants that `LambdaMetafactory` documents.
fn fit_together(
    site: &Site,
    captured: &[ClassRef],
    erased: &Types,
    enforced: &Types,
    target: &Implementation,
) -> Throws<bool> {
    let (wanted, given) = (&target.types.parameters, &enforced.parameters);
    if given.len() != erased.parameters.len() || wanted.len() != captured.len() + given.len() {
        return Ok(false);
    }
    let has_receiver = matches!(target.opcode, INVOKEVIRTUAL | INVOKEINTERFACE);
    let mut fits = given.iter().zip(&erased.parameters).all(|(&given, &erased)| given.is_subtype_of(erased));
    fits &= enforced.result.is_subtype_of(erased.result);
    for (position, (&given, &wanted)) in captured.iter().chain(given).zip(wanted).enumerate() {
        fits &= match position {
            0 if has_receiver => given.is_subtype_of(wanted),
            _ if position < captured.len() => given == wanted,
            _ => is_adaptable(site, given, wanted)?,
        };
    }
    let (result, wanted) = (target.types.result, enforced.result);
    // A result that is a reference is only checked when the lambda is called.
    let is_cast = !result.is_primitive() && (!wanted.is_primitive() || unwrapped(result).is_none());
    Ok(fits && (wanted.primitive == b'V' || is_cast || is_adaptable(site, result, wanted)?))
}

fn is_adaptable(site: &Site, from: ClassRef, to: ClassRef) -> Throws<bool> {
    Ok(match (from.primitive, to.primitive) {
        (b'V', _) => false,
        (0, 0) => from.is_subtype_of(to),
        (from, 0) => boot_class(site.resolver.thread, wrapper(from))?.is_subtype_of(to),
        (0, to) => unwrapped(from).is_some_and(|from| widens(from, to)),
        (from, to) => widens(from, to),
    })
}

/// JLS 5.1.2, or no change.
fn widens(from: u8, to: u8) -> bool {
    let rank = |letter| b"BSIJFD".iter().position(|&it| it == letter);
    from == to || rank(if from == b'C' { b'S' } else { from }).zip(rank(to)).is_some_and(|(from, to)| from < to)
}

pub fn wrapper(primitive: u8) -> &'static str {
    WRAPPERS.iter().find(|(letter, _)| *letter == primitive).expect("a primitive type").1
}

fn unwrapped(class: ClassRef) -> Option<u8> {
    WRAPPERS.iter().find(|(_, name)| name.as_bytes() == class.name()).map(|(letter, _)| *letter)
}

/// Adapts the value on top of the stack.
fn convert(class: &mut Assembler, from: ClassRef, to: ClassRef) {
    match (from.primitive, to.primitive) {
        (b'V', _) | (_, b'V') => {}
        (0, 0) if from == to || to == globals().object() => {}
        (0, 0) => _ = class.with_class(CHECKCAST, to.name()),
        (from, 0) => {
            let wrapper = wrapper(from).as_bytes();
            class.with_member(INVOKESTATIC, wrapper, b"valueOf", &[b"(", &[from][..], b")L", wrapper, b";"].concat());
        }
        (0, primitive) => {
            let inner = unwrapped(from).unwrap_or(primitive);
            let owner = match unwrapped(from) {
                None if !b"ZC".contains(&primitive) => b"java/lang/Number",
                _ => wrapper(inner).as_bytes(),
            };
            let inner = globals().primitive(inner).expect("a primitive type");
            class.with_class(CHECKCAST, owner);
            class.with_member(INVOKEVIRTUAL, owner, &[inner.name(), b"Value"].concat(), &[b'(', b')', inner.primitive]);
            convert(class, inner, to);
        }
        (b'J', b'F') => _ = class.op(L2F),
        (b'J', b'D') => _ = class.op(L2D),
        (b'F', b'D') => _ = class.op(F2D),
        (from, to) if from == to => {}
        (_, b'J') => _ = class.op(I2L),
        (_, b'F') => _ = class.op(I2F),
        (_, b'D') => _ = class.op(I2D),
        _ => {}
    }
}

/// Writes the fields for what is captured, the constructor and the invoker. Returns the fields' names and types.
fn write_construction(class: &mut Assembler, site: &Site) -> Vec<(String, &'static [u8])> {
    let (own_name, result) = (class.name.clone(), descriptor::return_type(site.descriptor));
    let fields: Vec<_> =
        (1..).map(|number| format!("arg${number}")).zip(descriptor::parameters(site.descriptor)).collect();
    let constructor = [&site.descriptor[..site.descriptor.len() - result.len()], b"V"].concat();
    class.load(OBJECT, 0).with_member(INVOKESPECIAL, b"java/lang/Object", b"<init>", b"()V");
    let mut slot = 1;
    for (name, of_type) in &fields {
        class.field(access::PRIVATE | access::FINAL, name.as_bytes(), of_type);
        class.load(OBJECT, 0).load(of_type, slot).with_member(PUTFIELD, &own_name, name.as_bytes(), of_type);
        slot += descriptor::slots(of_type);
    }
    class.return_value(b"V").method(access::PRIVATE, b"<init>", &constructor);

    if fields.is_empty() {
        // The one instance is the appendix.
        class.load(OBJECT, 0);
    } else {
        class.with_class(NEW, &own_name).op(DUP).load_each(site.descriptor, 0, |_, _, _| ());
        class.with_member(INVOKESPECIAL, &own_name, b"<init>", &constructor);
    }
    class.return_value(OBJECT).method(access::PRIVATE | access::STATIC, INVOKER, &site.invoker_descriptor());
    fields
}
