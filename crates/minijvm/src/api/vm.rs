//! Building the VM, and what concerns it as a whole.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use class_loader::{boot_class, call_static};
use class_path::{Jdk, expand_wildcards};
use natives::runtime;
use thread::exception::Kind;
use thread::{Exception, Throws};

use super::threads::{self, enter};
use super::values::{FromJava, Typed, converted};
use super::{Class, ClassLoader, Error, Result, ToJava, closures};
use crate::main_method::{MainForm, call_main};
use crate::options::Options;
use crate::{boot, command_line, process};

/// The Java virtual machine. A process has at most one, which lasts as long as the process does.
#[derive(Clone, Debug)]
pub struct Vm {
    system_loader: ClassLoader,
}

/// Describes the VM to build. Variables such as `CLASSPATH` and `JAVA_TOOL_OPTIONS` are not read.
///
/// ```standalone_crate
/// let vm = minijvm::Vm::builder().class_path(["out", "lib/*"]).property("mode", "test").options(["-Xmx64m"]).build()?;
/// assert_eq!(vm.for_name("java.lang.System")?.call::<String>("getProperty", ("mode",))?, "test");
/// # Ok::<(), minijvm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    java_home: Option<PathBuf>,
    class_path: Vec<PathBuf>,
    properties: Vec<(String, String)>,
    options: Vec<String>,
}

impl Builder {
    /// Runs on the JDK in this folder, rather than on that of `JAVA_HOME` or of the `java` on `PATH`.
    pub fn java_home(self, folder: impl Into<PathBuf>) -> Self {
        Self { java_home: Some(folder.into()), ..self }
    }

    /// Adds folders and jars; `lib/*` is all jars in `lib`. Without any, the class path is the working folder.
    pub fn class_path(mut self, entries: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.class_path.extend(entries.into_iter().map(|entry| entry.as_ref().to_owned()));
        self
    }

    /// Sets a system property.
    pub fn property(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.push((name.into(), value.into()));
        self
    }

    /// Adds VM options of one word each, such as `-Xmx1g`, `-ea` or `--add-opens=java.base/java.lang=ALL-UNNAMED`.
    pub fn options(mut self, options: impl IntoIterator<Item: Into<String>>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Boots the VM on the calling thread. After a bad option or a missing JDK it may be tried again.
    pub fn build(self) -> Result<Vm> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        let options = self.to_options().map_err(Error::Start)?;
        let jdk = self.java_home.as_deref().map_or_else(Jdk::locate, Jdk::at);
        let jdk = jdk.map_err(|error| Error::Start(error.to_string()))?;
        if IS_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(Error::Start("this process has already built a VM, and can have only one".into()));
        }
        let host = process::Host { is_embedded: true, bind: closures::bind, is_in_vm: threads::is_in_vm };
        let thread = process::set_up(&jdk, &options, host).map_err(|error| Error::Start(error.to_string()))?;
        // The program may have other threads already, and then this is slow.
        _ = std::thread::Builder::new().spawn(heap::let_kernel_fence);
        boot::boot(&thread)
            .and_then(|()| boot::start_agent(&thread, &options))
            .map_err(|exception| Error::Start(format!("the VM could not boot: {exception:?}")))?;
        threads::keep(thread);
        enter(|thread| {
            let descriptor = "()Ljava/lang/ClassLoader;";
            let loader = call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", descriptor, &[])?;
            Ok(Vm { system_loader: ClassLoader::from_java(thread, Typed::reference(loader.object()))? })
        })
    }

    fn to_options(&self) -> Result<Options, String> {
        let mut options = command_line::vm_options_alone(&self.options)?;
        self.properties.iter().for_each(|(name, value)| options.set_property(name, value));
        if !self.class_path.is_empty() {
            let joined = std::env::join_paths(&self.class_path).map_err(|error| format!("bad class path: {error}"))?;
            options.class_path = expand_wildcards(&joined.to_string_lossy());
        }
        Ok(options)
    }
}

impl Vm {
    /// Starts describing a VM.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The loader of the class path.
    pub fn system_loader(&self) -> &ClassLoader {
        &self.system_loader
    }

    /// [`ClassLoader::for_name`] on the system class loader: finds a class and initialises it.
    pub fn for_name(&self, name: &str) -> Result<Class> {
        self.system_loader.for_name(name)
    }

    /// [`ClassLoader::load_class`] on the system class loader: finds a class without initialising it.
    pub fn load_class(&self, name: &str) -> Result<Class> {
        self.system_loader.load_class(name)
    }

    /// Runs a class's `main` method on the calling thread. Threads that it starts go on running after it returns.
    pub fn run_main(&self, class_name: &str, arguments: &[impl AsRef<str>]) -> Result<()> {
        let arguments: Vec<&str> = arguments.iter().map(AsRef::as_ref).collect();
        let class = self.load_class(class_name)?;
        enter(|thread| call_main(thread, class.record(), MainForm::of(class.record()), &arguments))
    }

    /// A new exception of a class that has a constructor for a message, for a native closure to return.
    pub fn exception(&self, class_name: &str, message: &str) -> Error {
        let throw = |throwable: super::Object| {
            enter(|thread| -> Throws<std::convert::Infallible> {
                let class = boot_class(thread, "java/lang/Throwable")?;
                let object = converted(thread, throwable.to_java(thread)?, class)?.object();
                Err(Exception::thrown(object.expect("just made")))
            })
        };
        let Err(error) = self.for_name(class_name).and_then(|class| class.new_instance((message,))).and_then(throw);
        error
    }

    /// Ends as `java` does after `main`: waits for the Java threads that are not daemons, then runs the shutdown hooks.
    /// Later calls fail with [`Error::Exited`].
    pub fn shut_down(self) -> Result<()> {
        enter(|thread| {
            runtime::await_last_thread(thread)?;
            runtime::run_shutdown_hooks(thread)?;
            runtime::halt(thread, 0).or_else(|halt| if let Kind::Halt(0) = halt.kind() { Ok(()) } else { Err(halt) })
        })
    }
}
