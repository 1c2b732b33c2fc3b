//! Java stacks as text, without running Java code: for `SIGQUIT`, and for when the VM itself has failed.

use std::io::Write;

use parser::mutf8;
use thread::{Activation, Thread};

use super::thread_life::{is_daemon, name_of};

/// A line for each running method. For another thread than the caller, the world must be stopped.
pub fn stack_of(thread: &Thread) -> String {
    thread.activations().map(line).collect()
}

fn line(Activation { method, bci }: Activation) -> String {
    let file = method.class.attributes().and_then(|attributes| attributes.source_file()).map(mutf8::to_string);
    let place = match (file, method.bytecode().and_then(|code| code.line_number(bci))) {
        _ if method.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (file, _) => format!("{}, bytecode {bci}", file.as_deref().unwrap_or("Unknown Source")),
    };
    format!("\tat {}.{}({place})\n", method.class, mutf8::to_string(method.name()))
}

/// Prints every thread's stack on standard output.
pub(super) fn print_all(thread: &Thread) {
    let describe = |other: &Thread| {
        let _scope = thread.scope();
        let object = other.java_object()?;
        let daemon = if is_daemon(object) { " daemon" } else { "" };
        Some(format!("\"{}\"{daemon}\n{}\n", name_of(object), stack_of(other)))
    };
    let stacks: String =
        thread.mutator.stop_the_world(|_| Thread::all().iter().filter_map(|it| describe(it)).collect());
    thread.blocking(|| _ = write!(std::io::stdout(), "Full thread dump minijvm:\n\n{stacks}"));
}
