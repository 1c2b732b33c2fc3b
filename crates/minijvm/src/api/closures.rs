//! Rust closures as the bodies of `native` methods.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};

use class_loader::load_type;
use hashbrown::HashMap;
use interpreter::{Arguments, Native};
use method_area::{ClassRef, MethodRef};
use parking_lot::Mutex;
use parser::descriptor;
use thread::exception::{ILLEGAL_ARGUMENT, NO_SUCH_METHOD};
use thread::{Thread, Throws, throw};

use super::threads::{enter, leave};
use super::values::{Typed, converted, for_each_arity};
use super::{Class, Error, FromJava, Result, ToJava, members};

type Body = dyn Fn(&Thread, Arguments) -> Throws<Option<u64>> + Send + Sync;

/// Each body holds its class, so no other method takes the place of a key.
type Bodies = Arc<HashMap<MethodRef, Arc<Body>>>;

static BODIES: LazyLock<Mutex<Bodies>> = LazyLock::new(Mutex::default);
/// Older bodies that threads have let go of. Dropping one may run the embedder's code, so that is left to `register`.
static RETIRED: Mutex<Vec<Bodies>> = Mutex::new(Vec::new());
static REGISTRATIONS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The bodies after that many registrations. With this a call writes nothing that threads share.
    static SEEN: RefCell<Option<(usize, Rc<Snapshot>)>> = const { RefCell::new(None) };
}

/// A closure that takes up to ten [`FromJava`] values, and returns a [`Result`] of a [`ToJava`] value.
/// `Signature` is always inferred.
pub trait NativeClosure<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    const ARITY: usize;

    #[doc(hidden)]
    fn run(&self, thread: &Thread, passed: Passed) -> Throws<Typed>;
}

/// The arguments of a call, and the first letter of the type of each.
pub struct Passed<'a> {
    arguments: Arguments,
    letters: &'a [u8],
}

impl Passed<'_> {
    #[inline(always)]
    fn get<T: FromJava>(&self, thread: &Thread, index: usize) -> Throws<T> {
        let letter = self.letters[index];
        // SAFETY: the method has an argument of this type here.
        let read = |letter| Typed::new(letter, unsafe { self.arguments.get(index, letter) });
        // With a constant letter, the usual case needs no conversion at all.
        if letter == T::LETTER { T::from_java(thread, read(T::LETTER)) } else { T::from_java(thread, read(letter)) }
    }
}

macro_rules! closure {
    ($($type:ident $index:tt)*) => {
        impl<Closure, R: ToJava, $($type: FromJava),*> NativeClosure<(R, $($type),*)> for Closure
        where
            Closure: Fn($($type),*) -> Result<R> + Send + Sync + 'static,
        {
            const ARITY: usize = <[usize]>::len(&[$($index),*]);

            #[inline]
            fn run(&self, thread: &Thread, _passed: Passed) -> Throws<Typed> {
                let _converted = ($(_passed.get::<$type>(thread, $index)?,)*);
                run_outside(thread, || self($(_converted.$index),*))?.to_java(thread)
            }
        }
    };
}
for_each_arity!(closure);

#[inline]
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
    let (class, letters, result_type) = (class.clone(), Vec::from_iter(letters(method)), OnceLock::<ClassRef>::new());
    let returned = descriptor::return_type(method.descriptor());
    let body = move |thread: &Thread, arguments: Arguments| {
        let result = closure.run(thread, Passed { arguments, letters: &letters })?;
        if returned == b"V" || returned == [result.letter] {
            return Ok(Some(result.value.to_bits()));
        }
        let wanted = match result_type.get() {
            Some(&known) => known,
            None => {
                load_type(thread, class.record().loader, returned).map(|found| *result_type.get_or_init(|| found))?
            }
        };
        Ok(Some(converted(thread, result, wanted)?.to_bits()))
    };
    // Dropping a closure that is replaced runs the embedder's code, so that waits until the lock is released.
    _ = SEEN.try_with(RefCell::take);
    let _retired = std::mem::take(&mut *RETIRED.lock());
    let mut bodies = BODIES.lock();
    let _replaced = Arc::make_mut(&mut bodies).insert(method, Arc::new(body));
    REGISTRATIONS.fetch_add(1, Relaxed);
    drop(bodies);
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

fn call(thread: &Thread, arguments: Arguments) -> Throws<Option<u64>> {
    let is_current = |seen: usize| seen == REGISTRATIONS.load(Relaxed);
    let seen = SEEN.try_with(|seen| seen.borrow().as_ref().filter(|it| is_current(it.0)).map(|it| it.1.clone()));
    let snapshot = seen.ok().flatten().unwrap_or_else(look_again);
    match snapshot.0.as_ref().and_then(|bodies| bodies.get(&arguments.method)) {
        Some(body) => body(thread, arguments),
        None => jni::call_native(thread, arguments),
    }
}

#[cold]
fn look_again() -> Rc<Snapshot> {
    let bodies = BODIES.lock();
    let snapshot = Rc::new(Snapshot(Some(bodies.clone())));
    _ = SEEN.try_with(|seen| seen.replace(Some((REGISTRATIONS.load(Relaxed), snapshot.clone()))));
    snapshot
}

struct Snapshot(Option<Bodies>);

impl Drop for Snapshot {
    fn drop(&mut self) {
        RETIRED.lock().extend(self.0.take().and_then(Arc::into_inner).map(Arc::new));
    }
}
