//! Builds an image, in a child process that has forgotten all about this run but the key.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::SeqCst;

use class_loader::{call_static, materialize};
use class_path::Jdk;
use heap::snapshot::Snapshot;
use heap::{Array, Collection, Object, Ptr};
use method_area::{Class, ClassRef, globals};
use natives::runtime::thread_life;
use thread::{Thread, Throws, args, strings};

use super::file::Image;
use super::key::Key;
use super::{STARTUP_IMAGE, resume, uninitialized};
use crate::process::{self, Host, Origin};

/// The value of each patched property while building: a folder that exists, under a name that nothing else has.
const PLACEHOLDER: &str = "/./././././././.";
const TIME_LIMIT_SECONDS: u32 = 60;
const DONE: &str = "done";

/// Their initialisers look at the process, the clock or the class path.
const NEVER_INITIALIZED: &[&str] = &[
    "java/io/Console",
    "java/io/File$TempDirectory",
    "java/lang/ProcessEnvironment",
    "java/lang/ProcessHandleImpl",
    "java/lang/ProcessImpl",
    "java/lang/Shutdown",
    "java/net/InetAddress",
    "java/security/SecureRandom",
    "java/security/Security",
    "java/time/zone/ZoneRulesProvider",
    "java/util/Random",
    "java/util/SplittableRandom",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/ThreadLocalRandom",
    "java/util/concurrent/atomic/Striped64",
    "java/util/logging/LogManager",
];
/// Their instances own a descriptor or native memory.
const NEVER_INSTANTIATED: &[&str] = &[
    "java/io/FileCleanable",
    "java/io/RandomAccessFile",
    "java/nio/DirectByteBuffer$Deallocator",
    "java/util/zip/Deflater",
    "java/util/zip/Inflater",
    "sun/nio/ch/FileChannelImpl",
    "sun/nio/fs/NativeBuffer",
];

pub fn build(jdk: &Jdk, key: &Key, file: &File) -> io::Result<()> {
    let (mut reader, mut writer) = io::pipe()?;
    natives::runtime::ask_system();
    // SAFETY: the only other thread has had its answers from the system, so it holds no lock and waits for signals.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let outcome = std::panic::catch_unwind(|| boot_and_save(jdk, key, file));
        _ = outcome.map(|outcome| {
            writer.write_all(outcome.map_or_else(|error| error.to_string(), |()| DONE.into()).as_bytes())
        });
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(0) }
    } else if child < 0 {
        return Err(io::Error::last_os_error());
    }
    drop(writer);
    let mut report = String::new();
    let read = reader.read_to_string(&mut report);
    // SAFETY: it is given nowhere to write.
    unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    match read.map(|_| report.as_str())? {
        DONE => Ok(()),
        "" => Err(io::Error::other("the process that was building it ended early")),
        failure => Err(io::Error::other(failure)),
    }
}

/// Keeps the builder from the run's streams and folder, and from outliving it. Returns its standard error.
fn isolate() -> io::Result<File> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    std::env::set_current_dir("/")?;
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::alarm(TIME_LIMIT_SECONDS);
        let errors @ 0.. = libc::memfd_create(c"stderr".as_ptr(), 0) else { return Err(io::Error::last_os_error()) };
        (0..).zip([null.as_raw_fd(), null.as_raw_fd(), errors]).for_each(|(stream, file)| _ = libc::dup2(file, stream));
        Ok(File::from_raw_fd(errors))
    }
}

fn boot_and_save(jdk: &Jdk, key: &Key, file: &File) -> io::Result<()> {
    let errors = isolate()?;
    let mut options = key.options.clone();
    resume::PATCHED.iter().for_each(|name| options.set_property(name, PLACEHOLDER));
    let thread = process::set_up_from(Origin::JdkForImage, jdk, &options, Host::COMMAND)?;
    let names = warm_up(&thread, &errors).map_err(|exception| {
        let _scope = thread.scope();
        let summary = format!("{exception:?}");
        let trace = |thrown| {
            call_static(
                &thread,
                "jdk/internal/misc/Embedding",
                "stackTrace",
                "(Ljava/lang/Throwable;)Ljava/lang/String;",
                args![thrown],
            )
        };
        let trace = materialize(&thread, exception).and_then(trace).ok().and_then(|trace| trace.object());
        io::Error::other(trace.map_or(summary, strings::to_string))
    })?;
    // SAFETY: the other threads have never had an OS thread.
    unsafe { method_area::gather_names() };
    Snapshot::take(&thread.mutator, |snapshot| {
        check(snapshot).map_err(io::Error::other)?;
        Image::write(file, key, &names, snapshot)
    })
}

/// Returns the names of the properties that the library may have read.
fn warm_up(thread: &Thread, errors: &File) -> Throws<Vec<String>> {
    let _scope = thread.scope();
    crate::boot::boot(thread)?;
    let mut warnings = vec![0; errors.metadata().map_or(0, |file| file.len() as usize)];
    _ = errors.read_exact_at(&mut warnings, 0);
    let patched = thread.new_object_array_from(globals().string(), resume::PATCHED, |name| thread.new_string(name))?;
    let arguments = args![patched, thread.new_array_from(&warnings)?];
    call_static(thread, STARTUP_IMAGE, "warmUp", "([Ljava/lang/String;[B)V", arguments)?;
    let held = Thread::all().len();
    thread_life::HOLDS_NEW_THREADS.store(false, SeqCst);
    call_static(thread, "jdk/internal/misc/WarmUp", "threads", "()V", &[])?;
    while Thread::all().len() > held {
        thread.blocking(std::thread::yield_now);
    }
    gather_launch_code(thread)?;
    call_static(thread, STARTUP_IMAGE, "tidy", "()V", &[])?;
    let names = property_names(thread);
    uninitialized::forget(thread)?;
    uninitialized::prepare(thread)?;
    // No other thread runs, so this one does the work of those that clean up after the collector.
    loop {
        thread.mutator.collect(Collection::Full);
        if heap::pending_references().get().is_null() {
            break;
        }
        let _scope = thread.scope();
        call_static(thread, "java/lang/ref/Reference", "processPendingReferences", "()V", &[])?;
        call_static(thread, STARTUP_IMAGE, "runCleaners", "()V", &[])?;
    }
    let threads = Thread::all().into_iter().filter_map(|thread| thread.java_object());
    let class = class_loader::boot_class(thread, "java/lang/Thread")?;
    let threads = thread.new_object_array_from(class, threads.collect::<Vec<_>>(), Ok)?;
    call_static(thread, STARTUP_IMAGE, "freeze", "([Ljava/lang/Thread;)V", args![threads])?;
    Ok(names)
}

/// Translates the code that every program runs once more, so that it shares a few pages.
fn gather_launch_code(thread: &Thread) -> Throws<()> {
    let earlier =
        Vec::from_iter(uninitialized::translated_methods().map(|it| (it, it.first_code.get(), it.code.get())));
    earlier.iter().for_each(|&(method, ..)| uninitialized::discard_code(method));
    call_static(thread, STARTUP_IMAGE, "rehearseLaunch", "()V", &[])?;
    // The main thread ends as an attached one does.
    let attach = || thread_life::attach(Some("warm-up"), true).map(thread_life::detach);
    thread.blocking(|| _ = std::thread::spawn(attach).join());
    let launch = Vec::from_iter(uninitialized::translated_methods().filter_map(|method| method.code.get()));
    for (method, first_code, code) in earlier.into_iter().filter(|(method, ..)| method.first_code.get().is_none()) {
        method.first_code.set(first_code);
        method.code.set(code);
    }
    // Optimised code has its callees inside it, and keeps no profile.
    if class_loader::settings().fast_paths {
        let first = launch.into_iter().filter(|code| code.generation == 0 && code.method.bytecode().is_some());
        first.for_each(|code| interpreter::promote(thread, code));
    }
    Ok(())
}

/// To read a property, code must first have resolved a literal with its name, which is then an interned string.
fn property_names(thread: &Thread) -> Vec<String> {
    let _scope = thread.scope();
    let table: Array<Option<Object>> = Object::read(&globals().interned_strings).and_then(Array::cast).expect("booted");
    let texts = table.iter().flatten().filter(|&entry| entry != *table).map(strings::to_string);
    let is_name =
        |text: &String| text.contains('.') && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it));
    // The boot only copies these, on platforms that have defaults for them.
    let is_for_proxies =
        |text: &String| text.ends_with("roxyHost") || text.ends_with("roxyHosts") || text.ends_with("roxyPort");
    texts.filter(|text| is_name(text) && !is_for_proxies(text)).collect()
}

/// Refuses an image that has caught something of this process, as it might on a JDK that has changed.
fn check(snapshot: &Snapshot) -> Result<(), String> {
    let is_among = |class: &ClassRef, names: &[&str]| names.iter().any(|name| name.as_bytes() == class.name());
    let mut classes = globals().holders().flat_map(|holder| holder.classes());
    if let Some(class) = classes.find(|class| class.is_initialized() && is_among(class, NEVER_INITIALIZED)) {
        return Err(format!("the warm-up initialised {class}"));
    }
    // SAFETY: every layout is the first field of a class.
    let mut instances =
        snapshot.objects().filter_map(|layout| unsafe { Ptr::<Class>::from_offset(Ptr::of(layout).offset()) });
    if let Some(class) = instances.find(|class| is_among(class, NEVER_INSTANTIATED)) {
        return Err(format!("the warm-up left a {class} behind"));
    }
    match memchr::memmem::find(snapshot.parts[1], PLACEHOLDER.as_bytes()) {
        Some(_) => Err("the library keeps a copy of a property that differs from run to run".into()),
        None => Ok(()),
    }
}
