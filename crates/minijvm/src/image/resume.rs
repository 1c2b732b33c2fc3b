//! Turns a mapped image into this run's VM.

use std::sync::atomic::Ordering::SeqCst;

use class_loader::{Observer, call_static};
use heap::{Array, Object};
use method_area::globals;
use natives::runtime::{census, locale, properties, settings, signals, statics, thread_life};
use thread::{Thread, Throws, args};

use super::STARTUP_IMAGE;

/// The properties that differ from run to run, and that the library has already copied in the image.
pub const PATCHED: [&str; 7] =
    ["java.class.path", "java.io.tmpdir", "java.library.path", "os.version", "user.dir", "user.home", "user.name"];

/// The library's own threads only ever serve the collector, so most runs need not start them.
struct WakeThreads;

impl Observer for WakeThreads {
    fn references_pending(&self) {
        thread_life::release_held_threads();
    }
}

pub fn resume(thread: &Thread) -> Throws<()> {
    let threads = statics::get(thread, STARTUP_IMAGE, "threads")?.object();
    let threads: Array<Option<Object>> = threads.and_then(Array::cast).expect("frozen with its threads");
    let mut threads = threads.iter().flatten();
    let main = threads.next().expect("the main thread comes first");
    thread_life::bind(thread, main);
    census::add(main);
    thread_life::HOLDS_NEW_THREADS.store(true, SeqCst);
    threads.try_for_each(|object| thread_life::start(thread, object))?;
    thread_life::HOLDS_NEW_THREADS.store(false, SeqCst);
    class_loader::observe(&WakeThreads);

    let (user, home) = properties::user();
    let (library_path, (_, os_version)) = (properties::library_path(), properties::operating_system());
    let directory = std::env::current_dir().unwrap_or_default();
    let defaults = [
        ["java.io.tmpdir", properties::TEMPORARY_FOLDER],
        ["java.library.path", &library_path],
        ["os.version", &os_version],
        ["user.dir", &class_path::os_text::from_os(directory)],
        ["user.home", &home],
        ["user.name", &user],
    ];
    let given = settings().properties.iter().filter(|(name, _)| !super::key::is_keyed(name));
    let texts: Vec<&str> =
        defaults.into_iter().chain(given.map(|(name, value)| [name.as_str(), value])).flatten().collect();
    let texts =
        thread.new_object_array_from(globals().string(), texts, |text| thread.new_string(&locale::decode(text)))?;
    // SAFETY: it only reads a descriptor's flags.
    let appends = |stream| unsafe { libc::fcntl(stream, libc::F_GETFL) }.max(0) & libc::O_APPEND != 0;
    let appending: i32 = (0..3).map(|stream| i32::from(appends(stream)) << stream).sum();
    let descriptor = "([Ljava/lang/String;I)Ljava/lang/ThreadGroup;";
    let group = call_static(thread, STARTUP_IMAGE, "resume", descriptor, args![texts, appending])?;
    thread_life::set_main_group(group.object().expect("the main thread has a group"));

    // The library has its handlers for these, but the process does not know yet.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        signals::handle(thread, signal, signals::JAVA_HANDLER);
    }
    Ok(())
}
