//! The life of a thread: it is started by Java code or attaches itself, runs, and ends.

use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Arc, OnceLock};

use class_loader::{boot_class, call_virtual, instantiate, invoke, materialize, witness};
use heap::{Global, Object, Root};
use method_area::{Class, KnownField, globals, known_fields};
use parking_lot::Mutex;
use thread::exception::OUT_OF_MEMORY;
use thread::{Attachment, Exception, Status, Thread, Throws, args, strings, throw};

use super::carriers::{self, Carrier};
use super::{census, settings, shutdown};

pub(super) const THREAD: &str = "java/lang/Thread";
const NORMAL_PRIORITY: i32 = 5;
const SMALLEST_STACK: usize = 128 << 10;
const LARGEST_STACK: usize = 1 << 30;

known_fields! {
    "java/lang/Thread" {
        /// The `Thread::id` while the thread is alive, else 0.
        pub(super) VM_THREAD: "eetop" i64,
        NAME: "name" Option<Object>,
        OWN_PRIORITY: "priority" i32,
    }
}

/// A field of `Thread` on JDK 17, and of its holder on later releases.
struct HeldField<T>([KnownField<T>; 2]);

impl<T: heap::Stored> HeldField<T> {
    const fn new(name: &'static str) -> Self {
        Self([KnownField::new(THREAD, name), KnownField::new("java/lang/Thread$FieldHolder", name)])
    }

    fn locate(&self, object: Object) -> Option<(&KnownField<T>, Object)> {
        Thread::field_holder(object).map(|holder| (&self.0[usize::from(holder != object)], holder))
    }

    fn get(&self, object: Object) -> Option<T> {
        self.locate(object).map(|(field, holder)| field.get(holder))
    }
}

static DAEMON: HeldField<bool> = HeldField::new("daemon");
static STACK_SIZE: HeldField<i64> = HeldField::new("stackSize");
static STATUS: HeldField<i32> = HeldField::new("threadStatus");

/// The group that attaching threads join, unless they name another.
static MAIN_GROUP: OnceLock<Global> = OnceLock::new();

pub fn set_main_group(group: Object) {
    MAIN_GROUP.get_or_init(|| Global::new(group));
}

/// The VM's thread for a `java.lang.Thread` that is alive.
pub fn running_thread(object: Object) -> Option<Arc<Thread>> {
    Thread::with_id(VM_THREAD.get(object) as u32)
}

/// `threadStatus`; none for a virtual thread.
pub fn status_of(object: Object) -> Option<i32> {
    STATUS.get(object)
}

pub(super) fn has_status(object: Object) -> bool {
    STATUS.get(object).is_some_and(|status| status != 0)
}

pub(super) fn is_daemon(object: Object) -> bool {
    DAEMON.get(object) == Some(true)
}

pub(super) fn is_virtual(object: Object) -> bool {
    Class::of(object).name() == b"java/lang/ThreadBuilders$BoundVirtualThread"
}

pub fn name_of(object: Object) -> String {
    NAME.get(object).map(strings::to_string).unwrap_or_default()
}

/// The size of the Java stack for an `-Xss`: a register here has 8 bytes, and frames have temporaries too.
pub fn java_stack_size(stack_size: usize) -> usize {
    2 * stack_size.clamp(SMALLEST_STACK, LARGEST_STACK)
}

/// The size of the native stack for an `-Xss`. Recursion through reflection or class loading uses both stacks.
pub fn native_stack_size(stack_size: usize) -> usize {
    let stack_size = stack_size.clamp(SMALLEST_STACK, LARGEST_STACK);
    stack_size + (3 * stack_size).min(64 << 20) + (512 << 10)
}

/// How much of the calling thread's stack is unused.
fn native_stack_left() -> usize {
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised before they are read, and destroyed after.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) != 0 {
            return native_stack_size(0);
        }
        libc::pthread_attr_getstack(&attributes, &mut lowest, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    ((&raw const size) as usize).saturating_sub(lowest as usize)
}

/// Makes `object` the thread's `java.lang.Thread`.
pub fn bind(thread: &Thread, object: Object) {
    thread.object.set(object.raw());
    thread.carrier.set(object.raw());
    VM_THREAD.set(object, thread.id.into());
}

/// While this is set, a thread that is started is alive, but runs only after [`release_held_threads`].
pub static HOLDS_NEW_THREADS: AtomicBool = AtomicBool::new(false);
static HELD: Mutex<Vec<Box<dyn FnOnce() -> bool + Send>>> = Mutex::new(Vec::new());

pub fn release_held_threads() {
    HELD.lock().drain(..).for_each(|spawn| _ = spawn());
}

/// `Thread.start0`.
pub fn start(_: &Thread, object: Object) -> Throws<()> {
    let no_thread = || {
        throw(
            OUT_OF_MEMORY,
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )
    };
    if let Some(carrier) = is_virtual(object).then(Carrier::take_idle).flatten() {
        bind(&carrier.thread, object);
        carrier.thread.set_status(Status::Runnable);
        carrier.resume();
        return Ok(());
    }
    let stack_size = STACK_SIZE.get(object).filter(|&size| size > 0).map_or(settings().stack_size, |it| it as usize);
    let Ok(started) = Thread::create(java_stack_size(stack_size)) else { return no_thread() };
    bind(&started, object);
    started.set_status(Status::Runnable);
    if !is_virtual(object) {
        census::add(object);
    }
    if !is_daemon(object) {
        shutdown::add_user_thread(&started);
    }
    let (moved, native_stack) = (started.clone(), native_stack_size(stack_size));
    let builder = std::thread::Builder::new().name(name_of(object).replace('\0', "")).stack_size(native_stack);
    let spawn = move || builder.spawn(move || run(moved, native_stack)).is_ok();
    if HOLDS_NEW_THREADS.load(SeqCst) {
        HELD.lock().push(Box::new(spawn));
    } else if !spawn() {
        census::remove(object);
        VM_THREAD.set(object, 0);
        STATUS.locate(object).inspect(|(status, holder)| status.set(*holder, 0));
        shutdown::remove_user_thread(&started);
        started.abandon();
        return no_thread();
    }
    Ok(())
}

fn run(thread: Arc<Thread>, native_stack: usize) {
    let _attachment = thread.clone().attach(native_stack);
    loop {
        let scope = thread.scope();
        let object = thread.java_object().expect("bound when it was started");
        if let Err(exception) = call_virtual(&thread, object, "run", "()V", &[]) {
            report_uncaught(&thread, exception);
        }
        end(&thread);
        let is_carrier = is_virtual(object);
        drop(scope);
        if !(is_carrier && carriers::await_work(&thread)) {
            return;
        }
    }
}

/// Gives an exception that has ended the thread's work to its `UncaughtExceptionHandler`.
pub fn report_uncaught(thread: &Thread, exception: Exception) {
    let (Some(object), Ok(throwable)) = (thread.java_object(), materialize(thread, exception)) else { return };
    witness::tell(|it| it.uncaught(throwable));
    let handled =
        call_virtual(thread, object, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V", args![throwable]);
    if let Some(failure) = handled.err().and_then(|failure| materialize(thread, failure).ok()) {
        let (class, name) = (Class::of(failure), name_of(object));
        _ = writeln!(
            std::io::stderr(),
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
        );
    }
    witness::tell(|it| it.conclude(thread));
}

/// Ends the `java.lang.Thread`, and wakes those who join it.
pub fn end(thread: &Thread) {
    let _scope = thread.scope();
    if let Some(object) = thread.java_object() {
        // Nobody is left to hear of a failure.
        _ = call_virtual(thread, object, "exit", "()V", &[]);
        census::remove(object);
        _ = thread.synchronized(object, || {
            thread.set_status(Status::Terminated);
            fence(SeqCst);
            VM_THREAD.set(object, 0);
            thread.notify(object, true)
        });
    }
    shutdown::remove_user_thread(thread);
}

/// Attaches the calling OS thread, running, but as yet without a `java.lang.Thread`.
pub fn attach_bare() -> std::io::Result<Attachment> {
    Ok(Thread::create(java_stack_size(settings().stack_size))?.attach(native_stack_left()))
}

/// Gives an attached thread a new `java.lang.Thread` in the main group. The VM does not wait for it to end.
pub fn adopt(thread: &Thread, name: Option<&str>, daemon: bool) -> Throws<()> {
    adopt_into(thread, None, name, daemon)
}

fn adopt_into(thread: &Thread, group: Option<&Root>, name: Option<&str>, daemon: bool) -> Throws<()> {
    let _scope = thread.scope();
    let group = group.and_then(Object::read).unwrap_or_else(|| MAIN_GROUP.get().expect("made at boot").get());
    let class = boot_class(thread, THREAD)?;
    // The constructor takes the current thread for its parent, so the object must be that already.
    let object = instantiate(thread, class)?;
    bind(thread, object);
    OWN_PRIORITY.set_if_present(object, NORMAL_PRIORITY);
    let (descriptor, name) = match name {
        Some(name) => ("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", Some(thread.new_string(name)?)),
        None => ("(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", None),
    };
    let constructor = class.declared_method(b"<init>", descriptor.as_bytes()).expect("a public constructor");
    invoke(thread, constructor, args![object, group, name])?;
    DAEMON.locate(object).inspect(|(field, holder)| field.set(*holder, daemon));
    census::add(object);
    thread.set_status(Status::Runnable);
    // On JDK 17 a group lists its threads, and `System` adds the one that boots.
    if class_loader::settings().jdk_feature == 17 && globals().modules_are_defined.load(SeqCst) {
        call_virtual(thread, group, "add", "(Ljava/lang/Thread;)V", args![object])?;
    }
    Ok(())
}

/// Attaches the calling OS thread in the main group. It is running afterwards.
pub fn attach(name: Option<&str>, daemon: bool) -> Option<Attachment> {
    attach_into(None, name, daemon)
}

/// JNI's `AttachCurrentThread`.
pub fn attach_into(group: Option<&Root>, name: Option<&str>, daemon: bool) -> Option<Attachment> {
    let thread = attach_bare().ok()?;
    adopt_into(&thread, group, name, daemon).ok()?;
    if !daemon {
        shutdown::add_user_thread(&thread);
    }
    Some(thread)
}

/// JNI's `DetachCurrentThread`, for a thread that is running.
pub fn detach(thread: Attachment) {
    end(&thread);
}
