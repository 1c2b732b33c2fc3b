//! The `minijvm` command: boots a VM, does what the command line asks, and shuts down as `java` does.

use std::io::{Write, stderr, stdout};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::OnceLock;

use class_loader::{call_static, call_virtual, materialize};
use class_path::Jdk;
use class_path::os_text::{from_os, to_os};
use explain::{Inspection, Inspector};
use method_area::{Class, ClassRef};
use natives::runtime::{self, locale, statics, thread_life};
use thread::exception::Kind;
use thread::{Exception, Thread, Throws, Value, args, strings};

use crate::command_line::{self, Command, CommandLine, Launch, Stream, USAGE};
use crate::main_method::{MainForm, call_main};
use crate::options::{Options, Share};
use crate::{boot, image, process};

const HELPER: &str = "sun/launcher/LauncherHelper";
const VERSION: &str = "java/lang/VersionProps";
const BOOT_FAILED: &str = "Error occurred during initialization of VM";

/// Runs the `minijvm` command with this process's arguments. Once a VM has started, it ends the process.
pub fn main() -> ExitCode {
    let jdk = Jdk::locate();
    let (arguments, feature) = (std::env::args_os().skip(1).map(from_os), jdk.as_ref().map_or(0, |jdk| jdk.feature));
    let command_line =
        match command_line::parse(arguments.collect(), &|name| std::env::var_os(name).map(from_os), feature) {
            Ok(command_line) => command_line,
            Err(exit) => {
                _ = stderr().write_all(to_os(&exit.stderr).as_bytes());
                _ = stdout().write_all(exit.stdout.as_bytes());
                return exit.status.into();
            }
        };
    _ = stderr().write_all(to_os(&command_line.notes).as_bytes());
    let failure = match jdk {
        Ok(jdk) => {
            heap::let_kernel_fence();
            locale::adopt_environment();
            // SAFETY: no other thread is allocating. Left alone, `malloc` asks the kernel for a few pages at a time.
            unsafe { libc::mallopt(libc::M_TOP_PAD, 4 << 20) };
            // The first thread's stack has whatever size the shell gave it.
            let stack_size = thread_life::native_stack_size(process::stack_size(&command_line.options));
            let builder = std::thread::Builder::new().name("main".into()).stack_size(stack_size);
            // The first thread looks some things up for the main one, and then answers signals.
            let answer_signals = runtime::signals::volunteer();
            let run = move || {
                let failure = catch_unwind(AssertUnwindSafe(|| run_vm(&jdk, &command_line)));
                _ = writeln!(stderr(), "Error: {}", failure.unwrap_or_else(|_| "the VM could not start".into()));
                std::process::exit(1)
            };
            match builder.spawn::<_, ()>(run) {
                Ok(_) => {
                    runtime::ask_system();
                    answer_signals()
                }
                Err(error) => format!("cannot start the main thread: {error}"),
            }
        }
        Err(error) => error.to_string(),
    };
    _ = writeln!(stderr(), "Error: {failure}");
    ExitCode::FAILURE
}

/// Returns only to say why there can be no VM.
fn run_vm(jdk: &Jdk, command_line: &CommandLine) -> String {
    if command_line.options.share == Share::Dump {
        return image::dump(jdk, &command_line.options)
            .map_or_else(|error| error.to_string(), |()| std::process::exit(0));
    }
    let thread = match process::set_up(jdk, &command_line.options, process::Host::COMMAND) {
        Ok(thread) => thread,
        Err(error) => return error.to_string(),
    };
    if let Err(error) = inspect(&command_line.options) {
        return error.to_string();
    }
    if let Err(exception) = boot::boot(&thread).and_then(|()| boot::start_agent(&thread, &command_line.options)) {
        report_boot_failure(&thread, exception);
        std::process::exit(1);
    }
    let status = execute(&thread, command_line).unwrap_or_else(|exception| {
        thread_life::report_uncaught(&thread, exception);
        1
    });
    // Others may be joining the main thread, so it ends here, and the hooks are run under another name.
    thread_life::end(&thread);
    _ = thread_life::adopt(&thread, Some("DestroyJavaVM"), false);
    _ = runtime::await_last_thread(&thread).and_then(|()| runtime::run_shutdown_hooks(&thread));
    _ = runtime::halt(&thread, status);
    unreachable!("the command's VM ends its process")
}

fn inspect(options: &Options) -> std::io::Result<()> {
    static INSPECTOR: OnceLock<Inspector> = OnceLock::new();
    if options.inspection != Inspection::default() {
        let inspector =
            Inspector::start(&options.inspection, options.property("sun.java.command").unwrap_or_default())?;
        INSPECTOR.get_or_init(|| inspector);
        runtime::EXIT_WATCHER.get_or_init(|| {
            |thread, stage| match (INSPECTOR.wait(), stage) {
                (inspector, runtime::Exit::Begins) => inspector.before_shutdown_hooks(thread),
                (inspector, runtime::Exit::Halts) => inspector.before_halt(thread),
            }
        });
    }
    Ok(())
}

fn report_boot_failure(thread: &Thread, exception: Exception) {
    if matches!(exception.kind(), Kind::Halt(_)) {
        return;
    }
    let summary = format!("{exception:?}");
    _ = writeln!(stdout(), "{BOOT_FAILED}");
    let has_streams = thread.java_object().is_some();
    let out = has_streams.then(|| statics::get(thread, "java/lang/System", "out").ok()?.object()).flatten();
    let print = |out| {
        let throwable = materialize(thread, exception)?;
        call_virtual(thread, throwable, "printStackTrace", "(Ljava/io/PrintStream;)V", args![out])
    };
    if out.is_none_or(|out: heap::Object| print(out).is_err()) {
        _ = writeln!(stdout(), "{summary}");
    }
}

/// Returns the exit status.
fn execute(thread: &Thread, command_line: &CommandLine) -> Throws<i32> {
    let CommandLine { options, show_settings, show_version, command, .. } = command_line;
    if options.print_flags {
        _ = stdout().write_all(runtime::flag_table().as_bytes());
    }
    if let Some(option) = show_settings {
        let sizes = [options.initial_heap, options.max_heap, options.thread_stack_size];
        let [initial, max, stack] = sizes.map(|size| size.unwrap_or(0) as i64);
        let arguments = args![true, thread.new_string(option)?, initial, max, stack];
        call_static(thread, HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V", arguments)?;
    }
    if let Some(stream) = show_version {
        call_static(thread, VERSION, "print", "(Z)V", args![*stream == Stream::Stderr])?;
    }
    let version_text =
        |name| statics::get(thread, VERSION, name).map(|it| it.object().map(strings::to_string).unwrap_or_default());
    match command {
        Command::Run { launch, arguments, dry_run } => {
            let (class, form) = load_main_class(thread, launch)?;
            if !dry_run {
                call_main(thread, class, form, &Vec::from_iter(arguments.iter().map(|word| locale::decode(word))))?;
            }
        }
        Command::FullVersion(stream) => {
            let (name, build) = (version_text("launcher_name")?, version_text("java_runtime_version")?);
            _ = match stream {
                Stream::Stdout => writeln!(stdout(), "{name} {build}"),
                Stream::Stderr => writeln!(stderr(), "{name} full version \"{build}\""),
            };
        }
        Command::InternalVersion => {
            let (ours, build) = (env!("CARGO_PKG_VERSION"), version_text("java_runtime_version")?);
            _ = writeln!(stdout(), "minijvm ({ours}) for linux-amd64 JRE ({build})");
        }
        Command::Check { main, format } => {
            let (findings, would_break) = explain::check_class_path(thread, main.as_deref(), *format)?;
            _ = stdout().write_all(findings.as_bytes());
            return Ok(would_break.into());
        }
        Command::ListModules => _ = call_static(thread, HELPER, "listModules", "()V", &[])?,
        Command::DescribeModule(name) => {
            call_static(thread, HELPER, "describeModule", "(Ljava/lang/String;)V", args![thread.new_string(name)?])?;
        }
        Command::Version | Command::ValidateModules => {}
        Command::Usage => {
            _ = stderr().write_all(USAGE.as_bytes());
            return Ok(1);
        }
    }
    Ok(0)
}

/// If the class will not do, the library says why and exits.
fn load_main_class(thread: &Thread, launch: &Launch) -> Throws<(ClassRef, MainForm)> {
    let (mode, name) = launch.mode_and_name();
    let arguments = args![true, mode, thread.new_string(&locale::decode(name))?];
    let mirror = call_static(thread, HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", arguments)?;
    let noted = |name| statics::get(thread, HELPER, name).map(Value::int);
    let form = match class_loader::settings().jdk_feature {
        17 => MainForm::TRADITIONAL,
        21 => noted("mainType").map(|bits| MainForm { is_static: bits & 2 == 0, takes_arguments: bits & 1 == 0 })?,
        _ => MainForm { is_static: noted("isStaticMain")? != 0, takes_arguments: noted("noArgMain")? == 0 },
    };
    Ok((Class::mirrored_by(mirror.object().expect("the main class")), form))
}
