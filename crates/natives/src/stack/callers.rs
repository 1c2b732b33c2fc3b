//! On whose behalf code runs: the caller of a caller-sensitive method, access control contexts and scoped values.

use class_loader::protection::protection_domain;
use class_loader::{boot_class, instantiate};
use heap::{Array, Object};
use method_area::{Annotation, Class, ClassRef, MethodRef, known_fields};
use thread::exception::INTERNAL;
use thread::{Frame, Thread, Throws, throw};

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/reflect/Reflection" { "getCallerClass" => caller_class }
    "java/lang/SecurityManager" { "getClassContext" => class_context }
    "java/security/AccessController" {
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |thread: &Thread| INHERITED_CONTEXT.get(thread.java_object()?),
        "getProtectionDomain" => |_: &Thread, class: ClassRef| protection_domain(class),
        "ensureMaterializedForStackWalk" => |_: &Thread, _: Option<Object>| (),
    }
    "java/lang/Thread" { "findScopedValueBindings" => scoped_value_bindings }
};

known_fields! {
    "java/lang/Thread" { INHERITED_CONTEXT: "inheritedAccessControlContext" Option<Object> }
    "java/security/AccessControlContext" {
        DOMAINS: "context" Option<Object>,
        PRIVILEGED_CONTEXT: "privilegedContext" Option<Object>,
        IS_PRIVILEGED: "isPrivileged" bool,
        IS_AUTHORIZED: "isAuthorized" bool,
    }
}

fn is_boot_class(class: ClassRef, name: &str) -> bool {
    class.name() == name.as_bytes() && class.loader.is_boot()
}

/// Whether a method only passes on a call that was made through reflection or a method handle.
#[inline]
fn is_go_between(method: MethodRef) -> bool {
    (method.class.loader.is_boot() || method.class.is_magic_accessor) && is_library_go_between(method)
}

fn is_library_go_between(method: MethodRef) -> bool {
    const COMPILED: &[u8] = b"Ljava/lang/invoke/LambdaForm$Compiled;";
    let is_lambda_form = || method.attributes().is_some_and(|it| it.annotation_types().contains(&COMPILED));
    method.name() == b"invoke" && is_boot_class(method.class, "java/lang/reflect/Method")
        || method.class.ancestry().any(|class| is_boot_class(class, "jdk/internal/reflect/MethodAccessorImpl"))
        || method.is_method_handle_intrinsic()
        || method.class.loader.is_boot() && method.is_hidden() && is_lambda_form()
}

fn caller_class(thread: &Thread) -> Throws<Option<ClassRef>> {
    let mut methods = thread.running_methods().skip(1);
    if methods.next().is_some_and(|asker| !asker.has(Annotation::CallerSensitive)) {
        return throw(INTERNAL, "CallerSensitive annotation expected at frame 1");
    }
    Ok(methods.find(|&method| !is_go_between(method)).map(|method| method.class))
}

fn class_context(thread: &Thread, _: Object) -> Throws<Array<Option<Object>>> {
    let methods = thread.activations().map(|it| it.method);
    let methods: Vec<_> = methods.filter(|&method| !method.is_native() && !is_go_between(method)).collect();
    thread.new_object_array_from(boot_class(thread, "java/lang/Class")?, methods, |method| Ok(method.class.mirror()))
}

/// The innermost frame of such a method. The library marks the methods whose arguments the VM reads with a call to
/// `ensureMaterializedForStackWalk`, and they are never inlined.
fn innermost_frame(thread: &Thread, is_wanted: impl Fn(MethodRef) -> bool) -> Option<Frame> {
    let exists = |frame: &Frame| !frame.fp.is_null();
    let mut frames =
        std::iter::successors(Some(thread.top.get()).filter(exists), |it| Some(it.caller()).filter(exists));
    frames.find(|frame| frame.code().is_some_and(|code| is_wanted(code.method)))
}

/// A reference argument, if the frame still has it. The receiver is the first.
fn argument(frame: Frame, index: usize) -> Option<Object> {
    let (code, mut is_live) = (frame.code()?, false);
    code.for_each_reference(code.site_before(frame.ip), |register| is_live |= register == index);
    is_live.then(|| Object::read(frame.root(index)))?
}

/// The protection domains on the stack, down to the caller of the innermost `doPrivileged`.
fn stack_context(thread: &Thread) -> Throws<Option<Object>> {
    // The JDK "loaded" the library with all its privileges, whoever's code happens to need it first.
    if jni::is_opening_deferred_library() {
        return Ok(None);
    }
    let grants =
        |it: MethodRef| it.name() == b"executePrivileged" && is_boot_class(it.class, "java/security/AccessController");
    let privileged = innermost_frame(thread, grants);
    let [context, caller] = [1, 2].map(|index| privileged.and_then(|frame| argument(frame, index)));

    let classes = thread.activations().take_while(|it| !grants(it.method)).map(|it| it.method.class);
    let mut domains: Vec<Object> =
        classes.chain(caller.map(Class::mirrored_by)).filter_map(protection_domain).collect();
    domains.dedup();
    if domains.is_empty() && privileged.is_some() && context.is_none() {
        return Ok(None);
    }
    let result = instantiate(thread, boot_class(thread, "java/security/AccessControlContext")?)?;
    if !domains.is_empty() {
        let class = boot_class(thread, "java/security/ProtectionDomain")?;
        DOMAINS.set(result, Some(*thread.new_object_array_from(class, domains, Ok)?));
    }
    PRIVILEGED_CONTEXT.set(result, context);
    IS_PRIVILEGED.set(result, privileged.is_some());
    IS_AUTHORIZED.set(result, true);
    Ok(Some(result))
}

/// The library asks when a stack overflow has made it lose track of the bindings.
fn scoped_value_bindings(thread: &Thread) -> Option<Object> {
    let binds = |method: MethodRef| {
        let classes = ["java/lang/Thread", "java/lang/ScopedValue$Carrier"];
        method.name() == b"runWith" && classes.iter().any(|name| is_boot_class(method.class, name))
    };
    argument(innermost_frame(thread, binds)?, 1)
}
