//! Boots the class library, in the order that it needs, until there is a system class loader.

use std::sync::atomic::Ordering::{Relaxed, Release};

use class_loader::{boot_class, call_static, call_virtual, construct, initialize};
use method_area::globals;
use natives::runtime::{statics, thread_life};
use thread::exception::{self, Kind};
use thread::{Thread, Throws, Value, args};

use crate::options::Options;

const SYSTEM: &str = "java/lang/System";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";

/// Resumes instead if a start-up image is mapped. A halt means that the library has given up, and has said why.
pub fn boot(thread: &Thread) -> Throws<()> {
    let _scope = thread.scope();
    if globals().modules_are_defined.load(Relaxed) {
        return crate::image::resume(thread);
    }
    class_loader::bootstrap(thread)?;
    initialize_all(thread, &["java/lang/String", SYSTEM, "java/lang/Class"])?;
    create_main_thread(thread)?;
    describe_machine(thread)?;
    initialize_all(thread, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;

    // Properties and the standard streams.
    call_static(thread, SYSTEM, "initPhase1", "()V", &[])?;
    // These are thrown when there is no room left to initialise them in.
    initialize_all(thread, &[exception::OUT_OF_MEMORY, exception::STACK_OVERFLOW])?;
    // These initialise each other, so two threads that entered at different points could deadlock.
    initialize_all(
        thread,
        &["java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"],
    )?;

    // The module system. Its arguments ask for errors on standard output, without a stack trace.
    if call_static(thread, SYSTEM, "initPhase2", "(ZZ)I", args![false, false])?.int() != 0 {
        return Err(Kind::Halt(1).into());
    }
    globals().modules_are_defined.store(true, Release);
    if class_loader::settings().jdk_feature == 17 && natives::runtime::settings().fast_paths {
        prefer_native_reflection(thread)?;
    }

    // Any security manager, and the system class loader.
    call_static(thread, SYSTEM, "initPhase3", "()V", &[]).map(drop)
}

/// Starts the JDK's management agent, if the options ask for it.
pub fn start_agent(thread: &Thread, options: &Options) -> Throws<()> {
    if options.starts_management_agent() {
        call_static(thread, "jdk/internal/agent/Agent", "startAgent", "()V", &[])?;
    }
    Ok(())
}

fn initialize_all(thread: &Thread, names: &[&str]) -> Throws<()> {
    names.iter().try_for_each(|name| initialize(thread, boot_class(thread, name)?))
}

fn create_main_thread(thread: &Thread) -> Throws<()> {
    let (system, name) = (construct(thread, THREAD_GROUP, "()V", &[])?, thread.new_string("main")?);
    let group = construct(thread, THREAD_GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", args![system, name])?;
    thread_life::set_main_group(group);
    globals().next_java_thread_id.store(1, Relaxed);
    thread_life::adopt(thread, Some("main"), false)?;
    // The library chooses the first thread's ID itself, and the others follow it.
    let id = call_virtual(thread, thread.java_object().expect("just adopted"), "getId", "()J", &[])?.long();
    globals().next_java_thread_id.store(id as u64 + 1, Relaxed);
    Ok(())
}

/// Overwrites the placeholders from which `Unsafe` takes its constants.
fn describe_machine(thread: &Thread) -> Throws<()> {
    let constants = [
        ("ADDRESS_SIZE0", Value::from(size_of::<usize>() as i32)),
        ("PAGE_SIZE", Value::from(heap::space::PAGE as i32)),
        ("BIG_ENDIAN", Value::from(cfg!(target_endian = "big"))),
        ("UNALIGNED_ACCESS", Value::from(cfg!(target_arch = "x86_64"))),
    ];
    let set = |(name, value)| statics::set(thread, "jdk/internal/misc/UnsafeConstants", name, value);
    constants.into_iter().try_for_each(set)
}

/// Has `Method.invoke` always call the VM: the accessors that the library would generate pay off only with a compiler.
/// Later releases than 17 have a fast path for this.
///
/// The library reads its switch once, so the property is there just for that moment, unless the user has set it.
fn prefer_native_reflection(thread: &Thread) -> Throws<()> {
    const ONE_STRING: &str = "(Ljava/lang/String;)Ljava/lang/String;";
    let (name, value) = (thread.new_string("sun.reflect.inflationThreshold")?, thread.new_string("2147483647")?);
    if call_static(thread, SYSTEM, "getProperty", ONE_STRING, args![name])?.object().is_none() {
        let two_strings = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
        call_static(thread, SYSTEM, "setProperty", two_strings, args![name, value])?;
        call_static(thread, "jdk/internal/reflect/ReflectionFactory", "checkInitted", "()V", &[])?;
        call_static(thread, SYSTEM, "clearProperty", ONE_STRING, args![name])?;
    }
    Ok(())
}
