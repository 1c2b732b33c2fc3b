//! `Method.invoke` and `Constructor.newInstance` without method handles, from JDK 21 on.
//!
//! The library builds a method handle for each member that is called, which pays off only with a compiler. It also has
//! a *native accessor* that leaves the call to the VM. This chooses that one, and covers up the ways in which it differs.

use std::cell::Cell;

use class_loader::{boot_class, call_static, call_virtual, reflect, settings};
use heap::Object;
use method_area::{Annotation, MethodRef};
use parser::bytecode::{Instruction, decode};
use thread::{Activation, Exception, Thread, Value, args};

use super::regions::or_decline;
use crate::registry::{Natives, natives};

const FACTORY: &str = "jdk/internal/reflect/MethodHandleAccessorFactory";

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/reflect/MethodHandleAccessorFactory" {
        // The native accessor does not pass its caller on correctly, and refuses an abstract class differently.
        "useNativeAccessor" => |_: &Thread, member: Object| {
            let method = reflect::method_of(member);
            let cannot_construct = method.is_constructor() && method.class.is_abstract();
            let is_plain = !method.has(Annotation::CallerSensitive) && !cannot_construct;
            or_decline((is_plain && !IS_ASKING.get()).then_some(true))
        },
    }
};

thread_local! {
    /// Whether the library is to choose an accessor by itself.
    static IS_ASKING: Cell<bool> = const { Cell::new(false) };
}

/// What the library's usual accessor throws for a call that the native one refuses with `own`.
/// `arguments` are those of the accessor's `invoke` or `newInstance`.
#[cold]
pub fn usual_refusal(thread: &Thread, member: Object, arguments: &[Value], own: Exception) -> Exception {
    if settings().jdk_feature == 17 || IS_ASKING.replace(true) {
        return own;
    }
    let call = |accessor: Value, name, descriptor| {
        call_virtual(thread, accessor.object().unwrap(), name, descriptor, arguments)
    };
    let outcome = if reflect::method_of(member).is_constructor() {
        let descriptor = "(Ljava/lang/reflect/Constructor;)Ljdk/internal/reflect/ConstructorAccessorImpl;";
        call_static(thread, FACTORY, "newConstructorAccessor", descriptor, args![member])
            .and_then(|it| call(it, "newInstance", "([Ljava/lang/Object;)Ljava/lang/Object;"))
    } else {
        let descriptor = "(Ljava/lang/reflect/Method;Z)Ljdk/internal/reflect/MethodAccessorImpl;";
        call_static(thread, FACTORY, "newMethodAccessor", descriptor, args![member, false])
            .and_then(|it| call(it, "invoke", "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;"))
    };
    IS_ASKING.set(false);
    outcome.err().unwrap_or(own)
}

/// The name of the usual accessor's class, for a method of the native accessor that is nested in it.
fn usual_class(method: MethodRef) -> Option<&'static [u8]> {
    method.class.name().strip_suffix(b"$NativeAccessor").filter(|_| method.class.loader.is_boot())
}

/// Whether the usual accessor would have no frame in its place.
#[inline]
pub fn is_extra_frame(method: MethodRef) -> bool {
    method.is_native() && usual_class(method).is_some()
}

/// The frame that the usual accessor would have in its place, for a frame of the native one.
pub fn usual_frame(thread: &Thread, Activation { method, .. }: Activation) -> Option<Activation> {
    let class = boot_class(thread, str::from_utf8(usual_class(method)?).ok()?).ok()?;
    let method = class.declared_method(method.name(), method.descriptor())?;
    let (bytecode, mut bci) = (method.bytecode()?.bytecode, 0);
    loop {
        match decode(bytecode, bci).ok()? {
            (Instruction::Invoke(_, index), _) if class.pool().member_ref(index).name == b"invokeImpl" => {
                return Some(Activation { method, bci: bci as u16 });
            }
            (_, next) => bci = next,
        }
    }
}
