//! Describes a VM to build. The command line fills this in, and so may a program that embeds the VM.

use std::path::PathBuf;

/// How to build a VM. Sizes are in bytes, and `None` leaves the choice to the VM.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Folders and jars, separated by `:`, with wildcards already expanded.
    pub class_path: String,
    /// The class path that was set before this one, which an explanation may point to.
    pub replaced_class_path: String,
    /// Folders and jars that the boot loader searches after the JDK image.
    pub boot_class_path_append: Vec<PathBuf>,
    /// Each name once. Module options are here too, as the `jdk.module.*` properties that the JDK reads as it boots.
    pub properties: Vec<(String, String)>,

    pub max_heap: Option<u64>,
    pub initial_heap: Option<u64>,
    /// The memory that the default heap is a share of, if not the machine's.
    pub max_ram: Option<u64>,
    /// The heap's limit as a share of the machine's memory, where `max_heap` gives none.
    pub max_ram_percentage: Option<f64>,
    pub thread_stack_size: Option<u64>,
    pub max_direct_memory: Option<u64>,
    pub max_metaspace: Option<u64>,
    /// What `Runtime.availableProcessors` reports.
    pub processor_count: Option<u32>,
    /// The most frames that a stack trace records. 0 means all.
    pub max_stack_trace_depth: u32,

    /// Whether `assert` is on for classes that no directive names, unless the boot loader defined them.
    pub assertions: bool,
    /// The same for the boot loader's classes.
    pub system_assertions: bool,
    /// In the order given. Of two that name the same class or package, the later wins.
    pub assertion_directives: Vec<AssertionDirective>,

    /// Accept class files that use preview features.
    pub preview: bool,
    /// Have a `NullPointerException` say what was null.
    pub helpful_null_pointer_messages: bool,
    pub on_out_of_memory: crate::out_of_memory::OnOutOfMemory,
    /// Whether `System.gc` collects.
    pub explicit_gc: bool,
    /// Whether `finalize` methods run.
    pub finalization: bool,
    /// Whether signals run shutdown hooks and dump threads.
    pub handle_signals: bool,

    pub verbose_class: bool,
    pub verbose_gc: bool,
    /// Print the limits that the options have come to, before the program runs.
    pub print_flags: bool,
    /// Collect at every Nth opportunity, to expose references that the collector is not told about.
    pub gc_stress: Option<u32>,
    /// Whether the VM may stand in for JDK code with faster code that does the same.
    pub fast_paths: bool,
    pub share: Share,
    pub explain_errors: explain::errors::Scope,
    pub inspection: explain::Inspection,

    /// The options as given, for `RuntimeMXBean.getInputArguments`. Source-file mode passes some on to the compiler.
    pub vm_arguments: Vec<String>,
}

/// One `-ea:name` or `-da:name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionDirective {
    /// With dots, as in source code. The unnamed package's is empty.
    pub name: String,
    /// Whether the name is that of a package, whose sub-packages are included, or of a class.
    pub is_package: bool,
    pub enabled: bool,
}

/// Whether to resume from a saved start-up image (`-Xshare`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// Whenever possible.
    Auto,
    /// Always, or else fail.
    On,
    Off,
    /// Only write the image, and run nothing.
    Dump,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            class_path: String::new(),
            replaced_class_path: String::new(),
            boot_class_path_append: Vec::new(),
            properties: Vec::new(),
            max_heap: None,
            initial_heap: None,
            max_ram: None,
            max_ram_percentage: None,
            thread_stack_size: None,
            max_direct_memory: None,
            max_metaspace: None,
            processor_count: None,
            max_stack_trace_depth: 1024,
            assertions: false,
            system_assertions: false,
            assertion_directives: Vec::new(),
            preview: false,
            helpful_null_pointer_messages: true,
            on_out_of_memory: Default::default(),
            explicit_gc: true,
            finalization: true,
            handle_signals: true,
            verbose_class: false,
            verbose_gc: false,
            print_flags: false,
            gc_stress: None,
            fast_paths: true,
            share: Share::Auto,
            explain_errors: explain::errors::Scope::Uncaught,
            inspection: explain::Inspection::default(),
            vm_arguments: Vec::new(),
        }
    }
}

impl Options {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Whether to start the JDK's agent, which serves the management beans over the network.
    pub fn starts_management_agent(&self) -> bool {
        let names = ["com.sun.management.jmxremote.port", "com.sun.management.config.file"];
        names.iter().any(|name| self.property(name).is_some())
    }

    /// Sets a system property, replacing any earlier value.
    pub fn set_property(&mut self, name: &str, value: &str) {
        if name == "java.class.path" {
            self.replaced_class_path = std::mem::replace(&mut self.class_path, value.to_owned());
        } else {
            self.properties.retain(|(key, _)| key != name);
            self.properties.push((name.to_owned(), value.to_owned()));
        }
    }

    /// [`properties`](Self::properties), and those through which the JDK learns of the other fields.
    pub fn system_properties(&self) -> Vec<(String, String)> {
        let boot_paths: Vec<_> = self.boot_class_path_append.iter().map(|path| path.to_string_lossy()).collect();
        let derived = [
            ("java.class.path", Some(self.class_path.clone())),
            ("jdk.boot.class.path.append", (!boot_paths.is_empty()).then(|| boot_paths.join(":"))),
            ("sun.nio.MaxDirectMemorySize", self.max_direct_memory.map(|size| size.to_string())),
        ];
        let derived = derived.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        self.properties.iter().filter(|(name, _)| !is_fixed(name)).cloned().chain(derived).collect()
    }
}

/// Whether a property describes the VM, so that a given value is ignored.
fn is_fixed(name: &str) -> bool {
    let of_vm = name.strip_prefix("java.vm.").map(|rest| rest.strip_prefix("specification.").unwrap_or(rest));
    matches!(of_vm, Some("name" | "vendor" | "version")) || name == "jdk.debug"
}
