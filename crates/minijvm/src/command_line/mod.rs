//! Reads a command line as `java` does, with its error messages and exit statuses. Nothing here prints or exits.
//!
//! There are two layers. The *launcher* takes what says which program to run (`-cp`, `-jar`, `@file`) and passes the
//! rest on as *VM options*, one word each. Those may also come from the environment.

mod launcher;
#[cfg(test)]
mod tests;
mod vm_options;
mod words;

use crate::options::Options;

/// The text of `--help`.
pub const USAGE: &str = include_str!("help.txt");

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A command line that needs a VM. Its fields are in the order in which they take effect.
#[derive(Debug, PartialEq)]
pub struct CommandLine {
    /// Whole lines for standard error, such as which variables were picked up.
    pub notes: String,
    pub options: Options,
    /// The option `-XshowSettings…` as given, which is what `LauncherHelper.showSettings` takes.
    pub show_settings: Option<String>,
    /// Where to print the version. Its wording depends on the stream.
    pub show_version: Option<Stream>,
    pub command: Command,
}

#[derive(Debug, PartialEq)]
pub enum Command {
    /// Load the main class, and call its `main` unless this is a dry run.
    Run {
        launch: Launch,
        arguments: Vec<String>,
        dry_run: bool,
    },
    /// Check the class path, or what a main class reaches of it.
    Check {
        main: Option<String>,
        format: explain::Format,
    },
    /// Nothing more, once the version has been shown.
    Version,
    /// Print the JDK's build on one line.
    FullVersion(Stream),
    InternalVersion,
    /// No program was named: print [`USAGE`] on standard error and exit with status 1.
    Usage,
    ListModules,
    DescribeModule(String),
    /// Nothing more: the JDK validates the modules as it boots.
    ValidateModules,
}

/// Where the main class comes from.
#[derive(Debug, PartialEq)]
pub enum Launch {
    Class(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
    /// The JDK's own `module/class` that compiles and runs a source file, which is its first argument.
    Source(&'static str),
}

impl Launch {
    /// The `mode` and `what` of `LauncherHelper.checkAndLoadMain`.
    pub fn mode_and_name(&self) -> (i32, &str) {
        match self {
            Launch::Class(name) => (1, name),
            Launch::Jar(name) => (2, name),
            Launch::Module(name) => (3, name),
            Launch::Source(name) => (4, name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// A command line that ends without a VM, because it is wrong or asks for help: what to print, and the exit status.
#[derive(Debug, PartialEq)]
pub struct Exit {
    pub stderr: String,
    pub stdout: String,
    pub status: u8,
}

impl Exit {
    fn printing(stream: Stream, text: &str, status: u8) -> Exit {
        match stream {
            Stream::Stdout => Exit { stderr: String::new(), stdout: text.to_owned(), status },
            Stream::Stderr => Exit { stderr: text.to_owned(), stdout: String::new(), status },
        }
    }

    fn error(message: &str) -> Exit {
        Exit::printing(Stream::Stderr, &format!("Error: {message}\n"), 1)
    }
}

/// Parses the arguments that follow the program's name. It reads the files that they name: `@files`, the folders of
/// wildcards, and the jar. `jdk_feature` (17, 21 or 25) matters only to source-file mode.
pub fn parse(arguments: Vec<String>, environment: Environment, jdk_feature: u16) -> Result<CommandLine, Exit> {
    let mut notes = String::new();
    match launcher::read(arguments, environment, jdk_feature, &mut notes) {
        Ok(command_line) => Ok(CommandLine { notes, ..command_line }),
        Err(exit) => Err(Exit { stderr: notes + &exit.stderr, ..exit }),
    }
}

/// Reads VM options that come from neither a command line nor the environment. The error is what `java` would say first.
pub fn vm_options_alone(words: &[String]) -> Result<Options, String> {
    vm_options::read(words, &|_| None, &mut String::new()).map_err(|Exit { stdout, stderr, .. }| {
        let reason = stdout.lines().next_back().or(stderr.lines().next());
        reason.unwrap_or_default().to_owned()
    })
}
