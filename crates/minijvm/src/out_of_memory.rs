//! What the `-XX:…OnOutOfMemoryError` options do the first time that the heap is full.

use std::io::{Write, stdout};
use std::process::{self, Command};

use class_path::os_text::to_os;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OnOutOfMemory {
    /// For the shell, one after the other. `%p` stands for the process's ID.
    pub commands: Vec<String>,
    pub aborts: bool,
    pub exits: bool,
}

impl OnOutOfMemory {
    pub fn run(&self) {
        const ERROR: &str = "java.lang.OutOfMemoryError: Java heap space";
        for command in &self.commands {
            let parts = command.split("%%").map(|part| part.replace("%p", &process::id().to_string()));
            let command = parts.collect::<Vec<_>>().join("%");
            _ = writeln!(stdout(), "#\n# {ERROR}\n#   Executing /bin/sh -c {command:?}...");
            if let Err(error) = Command::new("/bin/sh").arg("-c").arg(to_os(&command)).status() {
                _ = writeln!(stdout(), "# It could not be started: {error}");
            }
        }
        if self.aborts {
            _ = writeln!(stdout(), "Aborting due to {ERROR}");
            process::abort();
        } else if self.exits {
            _ = writeln!(stdout(), "Terminating due to {ERROR}");
            process::exit(3);
        }
    }
}
