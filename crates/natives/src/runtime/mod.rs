//! The natives that face the threads, the collector and the process.

mod carriers;
pub mod census;
mod jar_limit;
pub mod locale;
pub mod machine;
pub mod management;
mod numbers;
mod object;
mod perf;
pub mod properties;
mod references;
mod shutdown;
pub mod signals;
pub mod statics;
mod system;
mod thread;
pub mod thread_dump;
pub mod thread_life;
mod vm;

pub use management::flags::table as flag_table;
pub use shutdown::{EXIT_WATCHER, Exit, await_last_thread, check_not_halted, halt, run_shutdown_hooks};

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[
    object::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    numbers::NATIVES,
    references::NATIVES,
    vm::NATIVES,
    properties::NATIVES,
    signals::NATIVES,
    shutdown::NATIVES,
    perf::NATIVES,
    machine::NATIVES,
    management::NATIVES,
    management::collections::NATIVES,
    management::flags::NATIVES,
    management::memory::NATIVES,
    management::snapshots::NATIVES,
    management::threads::NATIVES,
    management::thresholds::NATIVES,
];

/// Checks that run before a method's bytecode, with or without fast paths.
pub static GUARDS: &[&[Natives]] = &[jar_limit::GUARDS, crate::loading::deferred::GUARDS];

pub struct Settings {
    pub java_home: std::path::PathBuf,
    pub fast_paths: bool,
    /// The most frames that a stack trace records. 0 means all.
    pub max_stack_trace_depth: u32,
    pub helpful_null_pointer_messages: bool,
    /// Whether `assert` is on for classes that no directive names, and for those of the boot loader.
    pub assertions: bool,
    pub system_assertions: bool,
    /// A class or package name with dots, whether it is a package's, and whether to enable. The later wins.
    pub assertion_directives: Vec<(String, bool, bool)>,
    /// System properties, which take the place of the VM's defaults.
    pub properties: Vec<(String, String)>,
    pub vm_arguments: Vec<String>,
    /// `-Xms`, if it was given.
    pub initial_heap: Option<u64>,
    /// `-Xss`, for threads that ask for no size of their own.
    pub stack_size: usize,
    /// What `Runtime.availableProcessors` reports, if not what the machine has.
    pub processor_count: Option<u32>,
    pub explicit_gc: bool,
    /// Whether Java code may handle the signals that end a process.
    pub handle_signals: bool,
    /// Whether the process belongs to another program, so that halting must not end it.
    pub is_embedded: bool,
}

static SETTINGS: std::sync::OnceLock<Settings> = std::sync::OnceLock::new();

pub fn start(settings: Settings) {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
}

pub fn settings() -> &'static Settings {
    SETTINGS.get().expect("the natives are started")
}

/// Asks the system the slow questions that every run has, so that another thread can do that ahead of time.
pub fn ask_system() {
    machine::memory();
    std::sync::LazyLock::force(&properties::ACCOUNT);
}
