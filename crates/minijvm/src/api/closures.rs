//! Rust closures as the bodies of `native` methods.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use class_loader::load_type;
use interpreter::Native;
use method_area::MethodRef;
use parking_lot::RwLock;
use parser::descriptor;
use thread::exception::{ILLEGAL_ARGUMENT, NO_SUCH_METHOD};
use thread::{Thread, Throws, throw};

use super::threads::{enter, leave};
use super::values::{Typed, converted, for_each_arity};
use super::{Class, Error, FromJava, Result, ToJava, members};

type Body = dyn Fn(&Thread, &[Typed]) -> Throws<Typed> + Send + Sync;

/// By the method's offset, which is not used again because the class is held too.
static BODIES: RwLock<BTreeMap<u32, (Arc<Body>, Class)>> = RwLock::new(BTreeMap::new());

/// A closure that takes up to ten [`FromJava`] values, and returns a [`Result`] of a [`ToJava`] value.
/// `Signature` is always inferred.
pub trait NativeClosure<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    const ARITY: usize;

    #[doc(hidden)]
    fn run(&self, thread: &Thread, arguments: &[Typed]) -> Throws<Typed>;
}

macro_rules! closure {
    ($($type:ident $index:tt)*) => {
        impl<Closure, R: ToJava, $($type: FromJava),*> NativeClosure<(R, $($type),*)> for Closure
        where
            Closure: Fn($($type),*) -> Result<R> + Send + Sync + 'static,
        {
            const ARITY: usize = <[usize]>::len(&[$($index),*]);

            fn run(&self, thread: &Thread, _arguments: &[Typed]) -> Throws<Typed> {
                let _converted = ($($type::from_java(thread, _arguments[$index])?,)*);
                run_outside(thread, || self($(_converted.$index),*))?.to_java(thread)
            }
        }
    };
}
for_each_arity!(closure);

fn run_outside<R>(thread: &Thread, closure: impl FnOnce() -> Result<R>) -> Throws<R> {
    // A panic must not unwind through Java frames. Its payload is the embedder's to drop, too.
    let caught = || {
        catch_unwind(AssertUnwindSafe(closure)).map_err(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            format!("a native method panicked: {}", message.unwrap_or("no message"))
        })
    };
    leave(thread, caught)
        .or_else(|message| throw("java/lang/RuntimeException", message))?
        .map_err(Error::into_exception)
}

pub fn register<Signature, C: NativeClosure<Signature>>(class: &Class, name: &str, closure: C) -> Result<()> {
    let method = enter(|_| native_method(class, name, C::ARITY))?;
    let body: Arc<Body> = Arc::new(move |thread, arguments| closure.run(thread, arguments));
    // Dropping the closure that was there runs the embedder's code, so the lock is released first.
    let _replaced = BODIES.write().insert(method.offset(), (body, class.clone()));
    Ok(())
}

fn native_method(class: &Class, name: &str, arity: usize) -> Throws<MethodRef> {
    let class = class.record();
    if class.loader.is_boot_or_platform() {
        return throw(ILLEGAL_ARGUMENT, format!("{class} is the JDK's, so its native methods cannot be replaced"));
    }
    let suits = |method: &MethodRef| method.is_native() && letters(*method).count() == arity;
    match Vec::from_iter(members::declared(class, name).filter(suits)) {
        methods if methods.len() > 1 => {
            throw(ILLEGAL_ARGUMENT, format!("{class}.{name} is ambiguous: name one of {}", members::list(methods)))
        }
        methods => methods.first().copied().map_or_else(
            || {
                throw(
                    NO_SUCH_METHOD,
                    format!("{class} has no native method {name} for a closure of {arity} parameters"),
                )
            },
            Ok,
        ),
    }
}

/// The first letter of the type of any receiver, and of each parameter.
fn letters(method: MethodRef) -> impl Iterator<Item = u8> {
    let receiver = (!method.is_static()).then_some(b'L');
    receiver.into_iter().chain(descriptor::parameters(method.descriptor()).map(|parameter| parameter[0]))
}

/// A closure may be registered after the method's first call, so the application's natives look on every call.
pub fn bind(method: MethodRef) -> Option<Native> {
    if method.is_native() && !method.class.loader.is_boot_or_platform() { Some(call) } else { natives::bind(method) }
}

fn call(thread: &Thread, arguments: interpreter::Arguments) -> Throws<Option<u64>> {
    let method = arguments.method;
    let body = BODIES.read().get(&method.offset()).map(|(body, _)| body.clone());
    let Some(body) = body else { return jni::call_native(thread, arguments) };
    let values: Vec<Typed> = letters(method).zip(arguments.values()).map(|(it, value)| Typed::new(it, value)).collect();
    let result = body(thread, &values);
    // If the closure has been replaced meanwhile, this drops it.
    leave(thread, || drop(body));
    match descriptor::return_type(method.descriptor()) {
        b"V" => result.map(|_| Some(0)),
        wanted => Ok(Some(converted(thread, result?, load_type(thread, method.class.loader, wanted)?)?.to_bits())),
    }
}
