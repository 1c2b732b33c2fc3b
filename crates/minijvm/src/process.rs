//! Readies this process for a VM: the address space, each crate's settings, signals and the first thread.
//!
//! Nothing here runs Java code or makes an object. That is [`boot`](crate::boot)'s job.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use class_loader::CollectorRoots;
use class_path::{ClassPath, Jdk, JdkImage};
use interpreter::Native;
use method_area::MethodRef;
use natives::runtime::{self, machine, signals, thread_dump, thread_life};
use thread::{Attachment, Thread};

use crate::image;
use crate::options::Options;

const DEFAULT_STACK_SIZE: u64 = 1 << 20;
const DEFAULT_RAM_PERCENTAGE: f64 = 25.0;
/// As on `java`, the default heap is at least this, or half of the memory if that is less.
const SMALL_HEAP: u64 = 125 << 20;

/// What differs between the `minijvm` command and a program that embeds the VM.
pub struct Host {
    pub is_embedded: bool,
    pub bind: fn(MethodRef) -> Option<Native>,
    /// Whether the calling thread is in the VM's own code, so that a panic is the VM's.
    pub is_in_vm: fn() -> bool,
}

impl Host {
    pub const COMMAND: Host = Host { is_embedded: false, bind: natives::bind, is_in_vm: || true };
}

pub fn stack_size(options: &Options) -> usize {
    options.thread_stack_size.unwrap_or(DEFAULT_STACK_SIZE) as usize
}

fn max_heap(options: &Options) -> usize {
    let default = || {
        let memory = options.max_ram.unwrap_or_else(machine::memory);
        let share = (memory as f64 * options.max_ram_percentage.unwrap_or(DEFAULT_RAM_PERCENTAGE) / 100.0) as u64;
        let size = if memory / 2 < SMALL_HEAP { memory / 2 } else { share.max(SMALL_HEAP) };
        size.next_multiple_of(2 << 20).max(options.initial_heap.unwrap_or(0))
    };
    options.max_heap.unwrap_or_else(default) as usize
}

/// Returns the calling thread, attached and running.
pub fn set_up(jdk: &Jdk, options: &Options, host: Host) -> io::Result<Attachment> {
    // Building an image forks, which is safe only in a process whose threads are all the VM's.
    let start_up_image = if host.is_embedded { None } else { image::find_or_build(jdk, options)? };
    let command = options.property("jdk.module.main").and(options.property("sun.java.command"));
    explain::errors::start(explain::errors::Settings {
        scope: options.explain_errors,
        module_path: options.property("jdk.module.path").unwrap_or_default().to_owned(),
        replaced_class_path: options.replaced_class_path.clone(),
        main_module: command.and_then(|command| command.split(' ').next()).map(str::to_owned),
    });
    set_up_from(start_up_image.map_or(Origin::Jdk, Origin::Image), jdk, options, host)
}

/// Where the first classes and objects come from.
pub enum Origin {
    Jdk,
    /// The JDK, and they are to be saved as a start-up image.
    JdkForImage,
    Image(image::Image),
}

pub fn set_up_from(origin: Origin, jdk: &Jdk, options: &Options, host: Host) -> io::Result<Attachment> {
    let started = Instant::now();
    heap::space::reserve().map_err(about("cannot reserve the VM's address space"))?;
    thread_life::HOLDS_NEW_THREADS.store(matches!(origin, Origin::JdkForImage), Relaxed);
    if let Origin::Image(image) = &origin {
        image.map().map_err(about("cannot map the start-up image"))?;
    }
    let (image_bytes, image) = File::open(jdk.image_path())
        .and_then(|file| heap::space::map_jdk_image(&file))
        .and_then(|bytes| Ok((bytes, JdkImage::from_bytes(bytes.get())?)))
        .map_err(about(jdk.image_path().display()))?;
    let (max_heap, min_heap) = (max_heap(options), options.initial_heap.unwrap_or(0) as usize);
    heap::start(heap::Settings { max_heap, min_heap, stress: options.gc_stress }, &CollectorRoots);
    heap::VERBOSE.store(options.verbose_gc, Relaxed);
    let on_out_of_memory = options.on_out_of_memory.clone();
    *thread::WHEN_HEAP_IS_FULL.lock() = Some(Box::new(move || on_out_of_memory.run()));
    class_loader::start(class_loader::Settings {
        jdk_feature: jdk.feature,
        image_bytes,
        image,
        boot_class_path_append: ClassPath::new(options.boot_class_path_append.iter().cloned()),
        runtime_classes: runtime_lib::CLASSES,
        preview: options.preview,
        finalization: options.finalization,
        fast_paths: options.fast_paths,
        max_method_area: options.max_metaspace.map_or(usize::MAX, |size| size as usize),
        started,
        verbose: options.verbose_class.into(),
        java: interpreter::start(interpreter::Settings {
            bind: host.bind,
            optimize: options.fast_paths,
            keeps_value: if matches!(origin, Origin::JdkForImage) { crate::image::keeps_value } else { |_| true },
        }),
    });
    let directives = options.assertion_directives.iter().map(|it| (it.name.clone(), it.is_package, it.enabled));
    runtime::start(runtime::Settings {
        java_home: jdk.home.clone(),
        fast_paths: options.fast_paths,
        max_stack_trace_depth: options.max_stack_trace_depth,
        helpful_null_pointer_messages: options.helpful_null_pointer_messages,
        assertions: options.assertions,
        system_assertions: options.system_assertions,
        assertion_directives: directives.collect(),
        properties: options.system_properties(),
        vm_arguments: options.vm_arguments.clone(),
        initial_heap: options.initial_heap,
        stack_size: stack_size(options),
        processor_count: options.processor_count,
        explicit_gc: options.explicit_gc,
        handle_signals: options.handle_signals && !host.is_embedded,
        is_embedded: host.is_embedded,
    });
    jni::start(jni::Settings {
        java_home: jdk.home.clone(),
        attach_thread: thread_life::attach_into,
        detach_thread: thread_life::detach,
    });
    abort_on_panic(host.is_in_vm);
    signals::install();
    thread_life::attach_bare().map_err(about("cannot make the main thread's stack"))
}

pub fn about(subject: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{subject}: {error}"))
}

/// A panic in the VM leaves locks held and the heap in doubt, so it says where Java was, and ends the process.
fn abort_on_panic(is_in_vm: fn() -> bool) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        if let Some(thread) = Thread::current().filter(|_| is_in_vm()) {
            _ = write!(io::stderr(), "This is a bug in minijvm. The Java stack:\n{}", thread_dump::stack_of(thread));
            std::process::abort();
        }
    }));
}
