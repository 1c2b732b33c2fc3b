//! `java.lang.invoke.MethodHandleNatives`: tying a `MemberName` to the field or method that it names.
//!
//! The library builds method handles from bytecode that it generates. All that it needs of the VM is a member's
//! offset or method, and the *reference kind* (JVMS 5.4.3.5) that says how to reach it.

use std::sync::atomic::{Ordering, fence};

use class_loader::{
    Resolver, box_value, constrain_field, is_instance, link, reflect, resolve_field, resolve_method,
    select_for_special_handle, settings, uses,
};
use heap::{Array, Object};
use method_area::injected::{MEMBER_NAME_FIELD_OFFSET, MEMBER_NAME_METHOD};
use method_area::{Annotation, Class, ClassRef, Dispatch, FieldRef, MethodRef, globals, known_fields};
use parser::mutf8;
use thread::exception::{INTERNAL, LINKAGE, NO_SUCH_FIELD, NO_SUCH_METHOD, UNSUPPORTED_OPERATION};
use thread::{Thread, Throws, Value, strings, throw};

use crate::registry::{Natives, natives};

// A `MemberName`'s flags, above the member's modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
/// From JDK 25.
const HIDDEN_MEMBER: i32 = 1 << 22;
const KIND_SHIFT: i32 = 24;

// The reference kinds of JVMS table 5.4.3.5-A.
const GET_FIELD: i32 = 1;
const GET_STATIC: i32 = 2;
const PUT_FIELD: i32 = 3;
const PUT_STATIC: i32 = 4;
const INVOKE_VIRTUAL: i32 = 5;
const INVOKE_STATIC: i32 = 6;
const INVOKE_SPECIAL: i32 = 7;
const NEW_INVOKE_SPECIAL: i32 = 8;
const INVOKE_INTERFACE: i32 = 9;

/// The mode of `MethodHandles.publicLookup()`.
const UNCONDITIONAL: i32 = 0x20;

known_fields! {
    "java/lang/invoke/MemberName" {
        CLASS: "clazz" Option<Object>,
        NAME: "name" Option<Object>,
        TYPE: "type" Option<Object>,
        FLAGS: "flags" i32,
    }
    "java/lang/invoke/MethodType" {
        RETURN_TYPE: "rtype" Option<Object>,
        PARAMETER_TYPES: "ptypes" Option<Object>,
    }
    "java/lang/invoke/CallSite" { TARGET: "target" Option<Object> }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives" => |_: &Thread| (),
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" | "staticFieldOffset" => |_: &Thread, member: Object| {
            i64::from(MEMBER_NAME_FIELD_OFFSET.get(member))
        },
        "staticFieldBase" => |_: &Thread, member: Object| CLASS.get(member),
        "getMemberVMInfo" => vm_info,
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => |_: &Thread, site: Object, target: Option<Object>| {
            fence(Ordering::Release);
            TARGET.set(site, target);
            fence(Ordering::SeqCst);
        },
        // No code depends on a call site's target, so there is nothing to forget.
        "clearCallSiteContext" => |_: &Thread, _: Option<Object>| (),
        // An assertion compares whichever constants the VM lists with the library's. Only a debug HotSpot lists any.
        "getNamedCon" => |_: &Thread, _: i32, _: Object| 0,
    }
};

/// Bytecode links each call of a signature-polymorphic method to an invoker, so only reflection and JNI get here.
pub static POLYMORPHIC: &[Natives] = &[
    Natives {
        class: "java/lang/invoke/MethodHandle",
        find: |method| {
            method.is_signature_polymorphic().then_some(|_, arguments| {
                let name = mutf8::to_string(arguments.method.name());
                throw(UNSUPPORTED_OPERATION, format!("MethodHandle.{name} cannot be invoked reflectively"))
            })
        },
    },
    Natives {
        class: "java/lang/invoke/VarHandle",
        find: |_| {
            // Earlier releases leave these unlinked.
            (settings().jdk_feature >= 25).then_some(|_, _| {
                throw(UNSUPPORTED_OPERATION, "VarHandle access mode methods cannot be invoked reflectively")
            })
        },
    },
];

fn kind_of(member: Object) -> i32 {
    FLAGS.get(member) >> KIND_SHIFT & 0xF
}

fn set_field(member: Object, field: FieldRef, is_setter: bool) {
    let kind = match (field.is_static(), is_setter) {
        (false, false) => GET_FIELD,
        (true, false) => GET_STATIC,
        (false, true) => PUT_FIELD,
        (true, true) => PUT_STATIC,
    };
    let trust = if reflect::is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    FLAGS.set(member, i32::from(reflect::field_modifiers(field)) | IS_FIELD | trust | kind << KIND_SHIFT);
    CLASS.set(member, Some(field.class.mirror()));
    MEMBER_NAME_FIELD_OFFSET.set(member, field.offset);
}

/// A method's flags as a `MemberName` has them, without a reference kind.
pub fn method_flags(method: MethodRef) -> i32 {
    let mut flags = i32::from(reflect::method_modifiers(method));
    flags |= if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    if method.has(Annotation::CallerSensitive) {
        flags |= CALLER_SENSITIVE;
    }
    if settings().jdk_feature >= 25 && method.is_hidden() {
        flags |= HIDDEN_MEMBER;
    }
    flags
}

/// Ties `member` to `method`, which was found in `named`. A call that needs no selection becomes `invokeSpecial`.
pub fn set_method(member: Object, named: ClassRef, method: MethodRef, may_dispatch: bool) {
    let (kind, class) = match method.dispatch {
        _ if method.is_static() => (INVOKE_STATIC, method.class),
        _ if !may_dispatch => (INVOKE_SPECIAL, method.class),
        Dispatch::DIRECT => (INVOKE_SPECIAL, method.class),
        Dispatch::INTERFACE if named.is_interface() => (INVOKE_INTERFACE, method.class),
        // The library expects the class of a virtual call not to be an interface.
        Dispatch::INTERFACE => (INVOKE_VIRTUAL, named),
        _ => (INVOKE_VIRTUAL, method.class),
    };
    FLAGS.set(member, method_flags(method) | kind << KIND_SHIFT);
    CLASS.set(member, Some(class.mirror()));
    MEMBER_NAME_METHOD.set(member, Some(if kind == INVOKE_VIRTUAL { named.as_inherited(method) } else { method }));
}

/// Fills in `member` from a `Field`, `Method` or `Constructor`. Signature-polymorphic methods are left to the library.
fn init(_: &Thread, member: Object, reflected: Object) {
    if Class::of(reflected).name() == b"java/lang/reflect/Field" {
        set_field(member, reflect::field_of(reflected), false);
    } else if let method = reflect::method_of(reflected)
        && !method.is_signature_polymorphic()
    {
        set_method(member, method.class, method, true);
    }
}

/// Fills in what a stack frame's `MemberName` was made without.
fn expand(thread: &Thread, member: Object) -> Throws<()> {
    let Some(method) = MEMBER_NAME_METHOD.get(member) else { return throw(INTERNAL, "nothing to expand") };
    if CLASS.get(member).is_none() {
        CLASS.set(member, Some(method.class.mirror()));
    }
    for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor())] {
        if field.get(member).is_none() {
            field.set(member, Some(thread.intern_mutf8(text)?));
        }
    }
    Ok(())
}

/// Resolves `member` as an instruction in `caller` would be. A speculative attempt answers null instead of failing.
fn resolve(
    thread: &Thread,
    member: Object,
    caller: Option<ClassRef>,
    lookup_mode: i32,
    is_speculative: bool,
) -> Throws<Option<Object>> {
    if MEMBER_NAME_METHOD.get(member).is_some() {
        return Ok(Some(member));
    }
    let resolve = || {
        let Some(reference) = Reference::of(member) else { return unresolvable(member) };
        link(thread, reference.named)?;
        // The public lookup's class is only a stand-in, whose loader must not be constrained.
        let constrained = caller.filter(|_| lookup_mode & UNCONDITIONAL == 0);
        if FLAGS.get(member) & IS_FIELD == 0 {
            return reference.resolve_method(thread, member, caller, constrained.is_some());
        }
        // The library checks access to fields, and whether they are static.
        let field = resolve_field(None, reference.named, &reference.name, &reference.descriptor)?;
        constrained.map(|caller| constrain_field(caller, field)).transpose()?;
        set_field(member, field, matches!(kind_of(member), PUT_FIELD | PUT_STATIC));
        Ok(())
    };
    match resolve() {
        Err(error) if is_speculative && is_instance(thread, &error, LINKAGE) => Ok(None),
        result => result.map(|()| Some(member)),
    }
}

fn unresolvable(member: Object) -> Throws<()> {
    match FLAGS.get(member) & IS_FIELD {
        0 => throw(NO_SUCH_METHOD, "method resolution failed"),
        _ => throw(NO_SUCH_FIELD, "field resolution failed"),
    }
}

/// The symbolic reference in a `MemberName`.
struct Reference {
    named: ClassRef,
    name: Vec<u8>,
    descriptor: Vec<u8>,
}

impl Reference {
    fn of(member: Object) -> Option<Self> {
        let named = Some(Class::mirrored_by(CLASS.get(member)?)).filter(|class| !class.is_primitive())?;
        let name = Some(strings::to_mutf8(NAME.get(member)?)).filter(|name| name != b"<clinit>")?;
        let named = if named.is_array() { globals().object() } else { named };
        Some(Self { named, name, descriptor: descriptor_of(TYPE.get(member)?)? })
    }

    fn resolve_method(&self, thread: &Thread, member: Object, caller: Option<ClassRef>, constrain: bool) -> Throws<()> {
        let (named, kind) = (self.named, kind_of(member));
        let call = uses::call_of(kind);
        uses::check_class_for(call, named)?;
        let resolve_for = |caller: Option<ClassRef>| {
            resolve_method(caller.map(|caller| Resolver::new(thread, caller)), named, &self.name, &self.descriptor)
        };
        let mut method = resolve_for(caller.filter(|_| constrain))?;
        if !constrain && !method.is_public() && caller.is_some() {
            method = resolve_for(caller)?;
        }
        if method.is_signature_polymorphic() {
            return unresolvable(member);
        }
        uses::check_method_for(call, method)?;
        if kind == INVOKE_SPECIAL && !method.is_method_handle_intrinsic() {
            method = select_for_special_handle(caller.unwrap_or(named), named, method)?;
        }
        set_method(member, named, method, !matches!(kind, INVOKE_SPECIAL | NEW_INVOKE_SPECIAL));
        Ok(())
    }
}

/// The descriptor for a `Class`, a `MethodType` or a `String`.
fn descriptor_of(member_type: Object) -> Option<Vec<u8>> {
    match Class::of(member_type).name() {
        b"java/lang/Class" => Some(Class::mirrored_by(member_type).descriptor()),
        b"java/lang/String" => Some(strings::to_mutf8(member_type)),
        b"java/lang/invoke/MethodType" => {
            let types = Array::<Option<Object>>::cast(PARAMETER_TYPES.get(member_type)?)?;
            let parameters: Vec<Vec<u8>> = types.iter().map(|it| descriptor_of(it?)).collect::<Option<_>>()?;
            Some([b"(", &*parameters.concat(), b")", &*descriptor_of(RETURN_TYPE.get(member_type)?)?].concat())
        }
        _ => None,
    }
}

/// For the library's assertions: a field's offset and class, or a method's dispatch slot, if it has one, and itself.
fn vm_info(thread: &Thread, member: Object) -> Throws<Object> {
    let (index, target) = match (MEMBER_NAME_METHOD.get(member), kind_of(member)) {
        (None, _) => (MEMBER_NAME_FIELD_OFFSET.get(member).into(), CLASS.get(member)),
        (Some(method), INVOKE_VIRTUAL | INVOKE_INTERFACE) => (method.dispatch.slot.into(), Some(member)),
        (Some(_), _) => (-1, Some(member)),
    };
    let index = box_value(thread, b'J', Value::Long(index))?;
    Ok(*thread.new_object_array_from(globals().object(), [index, target], Ok)?)
}
