//! Finding the Rust function for a Java method.

use interpreter::Native;
use method_area::MethodRef;

/// The natives, or the fast paths, of one JDK class.
pub struct Natives {
    pub class: &'static str,
    pub find: fn(MethodRef) -> Option<Native>,
}

/// Declares the Rust functions for the methods of JDK classes.
///
/// ```text
/// pub static NATIVES: &[Natives] = natives! {
///     "java/lang/Object" {
///         "hashCode" => hash_code,
///         "wait" | "wait0" => wait,                   // renamed between releases
///         "registerNatives" => |_: &Thread| (),
///     }
/// };
/// ```
/// The first entry that has the method's name and whose function fits its parameters is taken, so overloads and
/// signatures that differ between releases are simply listed one after the other. Where Rust types cannot tell
/// overloads apart, a name goes on with the start of the descriptor: `"append(I)"`.
///
/// A call that a function declines goes to the method's bytecode or, if it is native, to the JDK's C function.
macro_rules! natives {
    ($($class:literal { $($($name:literal)|+ => $function:expr),* $(,)? })*) => {
        &[$($crate::registry::Natives {
            class: $class,
            find: |method| {
                use interpreter::NativeFunction;
                $(if ($($crate::registry::is_named(method, $name))||+) && NativeFunction::fits(&$function, method) {
                    return Some(|thread, arguments| {
                        // SAFETY: the function fits the method that it is bound to.
                        match unsafe { NativeFunction::call(&$function, thread, arguments) } {
                            Ok(None) if arguments.method.is_native() => jni::call_native(thread, arguments),
                            outcome => outcome,
                        }
                    });
                })*
                None
            },
        }),*]
    };
}
pub(crate) use natives;

#[inline(never)]
pub fn is_named(method: MethodRef, pattern: &str) -> bool {
    pattern.as_bytes().strip_prefix(method.name()).is_some_and(|rest| method.descriptor().starts_with(rest))
}

pub fn find(tables: &[&[Natives]], method: MethodRef) -> Option<Native> {
    let classes = tables.iter().copied().flatten();
    classes.filter(|natives| natives.class.as_bytes() == method.class.name()).find_map(|natives| (natives.find)(method))
}
