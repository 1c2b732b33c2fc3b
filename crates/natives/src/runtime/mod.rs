//! The natives that face the threads, the collector and the process.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];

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
}

static SETTINGS: std::sync::OnceLock<Settings> = std::sync::OnceLock::new();

pub fn settings() -> &'static Settings {
    SETTINGS.get().expect("the natives are started")
}
