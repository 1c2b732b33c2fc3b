//! A thread's `JNIEnv`, and its passage between the VM and C code.
//!
//! In C code a thread is safe for the collector, and each JNI function makes it running again. The exception is a
//! critical region: there it stays running, so no collection can start and the arrays that C holds stay in place.

use std::cell::{Cell, OnceCell, RefCell, RefMut};

use heap::{Object, Ref};
use method_area::LoaderRef;
use thread::exception::Kind;
use thread::{Exception, Thread, Throws, Value};

use crate::abi::Returned;
use crate::functions::{TABLE, Table};
use crate::references::{Locals, Reference};

/// What a `JNIEnv *` points to. It has no destructor, since C code often detaches a thread in one of its own.
#[repr(C)]
pub struct Env {
    functions: &'static Table,
    innermost: Cell<*const Visit>,
    /// The thread, while there is a visit. It is quicker to find here than through `Thread::current`.
    thread: Cell<*const Thread>,
}

impl Env {
    /// The reference must not outlive the JNI function that asks for it.
    #[inline(always)]
    pub fn visit(&self) -> &'static Visit {
        // SAFETY: whoever makes a visit the innermost keeps it in place until it no longer is.
        unsafe { self.innermost.get().as_ref() }.expect("a JNI function was called on a thread that is not attached")
    }

    /// Runs the VM's side of a JNI function.
    #[inline(always)]
    pub fn in_vm<R>(&self, action: impl FnOnce(&'static Thread, &Visit) -> R) -> R {
        let visit = self.visit();
        // SAFETY: the thread stays attached during the visit.
        let thread = unsafe { &*self.thread.get() };
        if visit.critical.get() == 0 {
            thread.mutator.become_running();
        }
        let result = action(thread, visit);
        if visit.critical.get() == 0 {
            thread.mutator.become_safe();
        }
        result
    }
}

thread_local! {
    static ENV: Env = const { Env { functions: &TABLE, innermost: Cell::new(std::ptr::null()), thread: Cell::new(std::ptr::null()) } };
}

/// The calling thread's `JNIEnv *`.
#[inline(always)]
pub fn pointer() -> u64 {
    ENV.with(|env| std::ptr::from_ref(env) as u64)
}

/// One stay of a thread in C code: a call of a native method, or the whole life of a thread that attached itself.
#[derive(Default)]
pub struct Visit {
    /// Where `FindClass` looks, if not in the system class loader.
    pub loader: Option<LoaderRef>,
    pub pending: RefCell<Option<Exception>>,
    /// Most visits never need it.
    locals: OnceCell<Box<RefCell<Locals>>>,
    /// How many critical regions are open.
    pub critical: Cell<u32>,
}

impl Visit {
    /// See [`Env::visit`].
    #[inline(always)]
    pub fn current() -> &'static Visit {
        ENV.with(Env::visit)
    }

    #[inline(always)]
    pub fn innermost() -> *const Visit {
        ENV.with(|env| env.innermost.get())
    }

    /// Makes it the innermost visit of the calling thread, and returns the one before.
    ///
    /// # Safety
    /// It stays in place, and `thread` attached, until another takes over.
    #[inline(always)]
    pub unsafe fn begin(&self, thread: &Thread) -> *const Visit {
        ENV.with(|env| {
            env.thread.set(thread);
            env.innermost.replace(self)
        })
    }

    /// # Safety
    /// `visit` is null, or stays in place until another takes over.
    #[inline(always)]
    pub unsafe fn make_innermost(visit: *const Visit) {
        ENV.with(|env| env.innermost.set(visit));
    }

    pub fn locals(&self) -> RefMut<'_, Locals> {
        self.locals.get_or_init(Box::default).borrow_mut()
    }

    /// Takes the pending exception. C code cannot take a halt.
    pub fn catch(&self) -> Option<Exception> {
        self.pending.borrow_mut().take_if(|exception| !matches!(exception.kind(), Kind::Halt(_)))
    }
}

/// Runs C code that may use JNI. Its local references last until the caller's scope ends.
#[inline(always)]
pub fn in_c<R>(thread: &Thread, loader: Option<LoaderRef>, code: impl FnOnce() -> R) -> Throws<R> {
    thread.check_native_stack()?;
    let visit = Visit { loader, ..Visit::default() };
    // SAFETY: the outer visit takes over again below.
    let outer = unsafe { visit.begin(thread) };
    thread.mutator.become_safe();
    let result = code();
    if visit.critical.get() == 0 {
        thread.mutator.become_running();
    }
    // SAFETY: its owner is further out on this stack.
    unsafe { Visit::make_innermost(outer) };
    // Testing first saves most visits a call of the destructor.
    if let Some(locals) = visit.locals.into_inner() {
        drop(locals);
    }
    visit.pending.into_inner().map_or(Ok(result), Err)
}

/// As [`Env::in_vm`], for the calling thread.
#[inline(always)]
pub fn in_vm<R>(action: impl FnOnce(&'static Thread, &Visit) -> R) -> R {
    // SAFETY: it lasts as long as the thread. `ENV.with` would keep a large action from being inlined.
    unsafe { &*(pointer() as *const Env) }.in_vm(action)
}

/// As [`in_vm`], with a scope. An object becomes a local reference, and an exception becomes pending.
#[inline(always)]
pub fn serve(on_failure: i32, function: impl FnOnce(&Thread) -> Throws<Value>) -> Returned {
    in_vm(|thread, visit| {
        let scope = thread.scope();
        let result = function(thread).map(|value| (value.to_bits(), matches!(value, Value::Reference(_))));
        drop(scope);
        Returned::from(match result {
            // SAFETY: there has been no safepoint since the handle was read.
            Ok((bits, true)) => unsafe {
                let object = Ref(bits as u32);
                visit
                    .locals
                    .get()
                    .map_or_else(|| Reference::local(Object::new(object)), |it| it.borrow_mut().add(object))
                    .0
            },
            Ok((bits, false)) => bits,
            Err(exception) => {
                visit.pending.replace(Some(exception));
                on_failure as u64
            }
        })
    })
}
