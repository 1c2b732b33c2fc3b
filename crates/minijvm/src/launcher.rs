//! The `minijvm` command: boots a VM, does what the command line asks, and shuts down as `java` does.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use class_loader::{call_static, call_virtual, initialize, instantiate, invoke, materialize};
use class_path::Jdk;
use method_area::{Class, ClassRef, globals};
use natives::runtime::{self, statics, thread_life};
use thread::exception::{Kind, NO_SUCH_METHOD};
use thread::{Exception, Thread, Throws, Value, args, throw};

use crate::command_line::{self, Command, CommandLine, Launch, Stream, USAGE};
use crate::{boot, process};

const HELPER: &str = "sun/launcher/LauncherHelper";
const BOOT_FAILED: &str = "Error occurred during initialization of VM";

/// Runs the `minijvm` command with this process's arguments. Once a VM has started, it ends the process.
pub fn main() -> ExitCode {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let jdk = Jdk::locate();
    let (arguments, feature) = (std::env::args_os().skip(1).map(text), jdk.as_ref().map_or(0, |jdk| jdk.feature));
    let command_line = match command_line::parse(arguments.collect(), &|name| std::env::var_os(name).map(text), feature)
    {
        Ok(command_line) => command_line,
        Err(exit) => {
            _ = stderr().write_all(exit.stderr.as_bytes());
            _ = stdout().write_all(exit.stdout.as_bytes());
            return exit.status.into();
        }
    };
    _ = stderr().write_all(command_line.notes.as_bytes());
    let failure = match jdk {
        Ok(jdk) => {
            // The first thread's stack has whatever size the shell gave it.
            let stack_size = thread_life::native_stack_size(process::stack_size(&command_line.options));
            let builder = std::thread::Builder::new().name("main".into()).stack_size(stack_size);
            match builder.spawn(move || run_vm(&jdk, &command_line)) {
                Ok(main) => main.join().unwrap_or_else(|_| "the VM could not start".into()),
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
    let host = process::Host { is_embedded: false, bind: natives::bind, is_in_vm: || true };
    let thread = match process::set_up(jdk, &command_line.options, host) {
        Ok(thread) => thread,
        Err(error) => return error.to_string(),
    };
    if let Err(exception) = boot::boot(&thread) {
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
    std::process::exit(status)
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
    if let Some(option) = show_settings {
        let sizes = [options.initial_heap, options.max_heap, Some(process::stack_size(options) as u64)];
        let [initial, max, stack] = sizes.map(|size| size.unwrap_or(0) as i64);
        let arguments = args![true, thread.new_string(option)?, initial, max, stack];
        call_static(thread, HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V", arguments)?;
    }
    if let Some(stream) = show_version {
        call_static(thread, "java/lang/VersionProps", "print", "(Z)V", args![*stream == Stream::Stderr])?;
    }
    match command {
        Command::Run { launch, arguments, dry_run } => {
            let (class, form) = load_main_class(thread, launch)?;
            if !dry_run {
                call_main(thread, class, form, arguments)?;
            }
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

/// Which kind of `main` method a class has (JLS 12.1.4).
#[derive(Clone, Copy)]
pub struct MainForm {
    is_static: bool,
    takes_arguments: bool,
}

impl MainForm {
    pub const TRADITIONAL: MainForm = MainForm { is_static: true, takes_arguments: true };
}

/// If the class will not do, the library says why and exits.
fn load_main_class(thread: &Thread, launch: &Launch) -> Throws<(ClassRef, MainForm)> {
    let (mode, name) = launch.mode_and_name();
    let arguments = args![true, mode, thread.new_string(name)?];
    let mirror = call_static(thread, HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", arguments)?;
    let noted = |name| statics::get(thread, HELPER, name).map(Value::int);
    let form = match class_loader::settings().jdk_feature {
        17 => MainForm::TRADITIONAL,
        21 => noted("mainType").map(|bits| MainForm { is_static: bits & 2 == 0, takes_arguments: bits & 1 == 0 })?,
        _ => MainForm { is_static: noted("isStaticMain")? != 0, takes_arguments: noted("noArgMain")? == 0 },
    };
    Ok((Class::mirrored_by(mirror.object().expect("the main class")), form))
}

/// Initialises `class`, and runs its `main` method to the end.
pub fn call_main(thread: &Thread, class: ClassRef, form: MainForm, arguments: &[String]) -> Throws<()> {
    initialize(thread, class)?;
    let descriptor = if form.takes_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    let main = class.look_up_method(b"main", descriptor.as_bytes()).filter(|main| main.is_static() == form.is_static);
    let Some(main) = main else { return throw(NO_SUCH_METHOD, format!("{class}.main{descriptor}")) };
    let mut values = Vec::new();
    if !form.is_static {
        let Some(constructor) = class.declared_method(b"<init>", b"()V") else {
            return throw(NO_SUCH_METHOD, format!("{class}.<init>()V"));
        };
        values.push(instantiate(thread, class)?.into());
        invoke(thread, constructor, &values)?;
    }
    if form.takes_arguments {
        values.push(thread.new_object_array_from(globals().string(), arguments, |it| thread.new_string(it))?.into());
    }
    let main = if form.is_static { main } else { class_loader::select_virtual(class, main)? };
    invoke(thread, main, &values).map(drop)
}
