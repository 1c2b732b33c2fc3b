//! The launcher's share of the command line: which program to run, and from where.

use std::io::ErrorKind;
use std::path::Path;

use class_path::os_text::to_os;
use class_path::{Jar, expand_wildcards};
use explain::Format;

use super::Stream::{Stderr, Stdout};
use super::words::{Words, split_variable};
use super::{Command, CommandLine, Environment, Exit, Launch, Stream, USAGE, vm_options};
use crate::options::Share;

const VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// Options whose value is the next word, or follows `=` in the long form: long name, other names, and what it needs.
const WITH_VALUE: [(&str, &[&str], &str); 13] = [
    ("--class-path", &["-cp", "-classpath"], "class path specification"),
    ("--module-path", &["-p"], "module path specification"),
    ("--upgrade-module-path", &[], "module path specification"),
    ("--module", &["-m"], "module name"),
    ("--describe-module", &["-d"], "module name"),
    ("--source", &[], "source version"),
    ("--add-modules", &[], "modules to be specified"),
    ("--limit-modules", &[], "modules to be specified"),
    ("--add-exports", &[], "modules to be specified"),
    ("--add-opens", &[], "modules to be specified"),
    ("--add-reads", &[], "modules to be specified"),
    ("--patch-module", &[], "modules to be specified"),
    ("--enable-native-access", &[], "modules to be specified"),
];

/// These choose what runs, which a variable that is set for every program must not do.
const NOT_IN_VARIABLE: &str = "-jar -m --module --dry-run --check-class-path -h -help --help -? -X --help-extra -version --version -fullversion --full-version";

#[derive(Default)]
struct Launcher {
    vm_options: Vec<String>,
    has_class_path: bool,
    /// The first word that is not an option, or the value of `--module`.
    main: Option<String>,
    jar: bool,
    module: bool,
    source: bool,
    dry_run: bool,
    check: Option<Format>,
    show_settings: Option<String>,
    show_version: Option<Stream>,
    /// What to do in place of running a program.
    command: Option<Command>,
}

pub fn read(
    arguments: Vec<String>,
    environment: Environment,
    jdk_feature: u16,
    notes: &mut String,
) -> Result<CommandLine, Exit> {
    let mut launcher = Launcher::default();
    if let Some(class_path) = environment("CLASSPATH") {
        launcher.set_class_path(&expand_wildcards(&class_path));
    }
    if let Some(text) = environment(VARIABLE) {
        *notes += &format!("NOTE: Picked up {VARIABLE}: {text}\n");
        launcher.read_variable(&text)?;
    }
    let mut words = Words::new(arguments);
    while launcher.main.is_none()
        && !matches!(launcher.command, Some(Command::Version | Command::FullVersion(_) | Command::InternalVersion))
        && let Some(word) = words.next()?
    {
        launcher.take(word, &mut words)?;
    }

    let command = match launcher.command.take() {
        Some(command) => command,
        None => match launcher.check {
            Some(format) => launcher.check_command(format, jdk_feature)?,
            None => launcher.run_command(words.rest().collect(), jdk_feature)?,
        },
    };
    let mut options = vm_options::read(&launcher.vm_options, environment, notes)?;
    options.set_property("sun.java.launcher", "SUN_STANDARD");
    let is_about_modules =
        matches!(command, Command::ListModules | Command::DescribeModule(_) | Command::ValidateModules);
    let (show_settings, show_version) = (launcher.show_settings, launcher.show_version.filter(|_| !is_about_modules));
    match &command {
        Command::Run { launch, arguments, .. } => {
            let words = [launch.mode_and_name().1].into_iter().chain(arguments.iter().map(String::as_str));
            options.set_property("sun.java.command", &words.collect::<Vec<_>>().join(" "));
        }
        // These name classes of the program's that the library would run as it boots.
        Command::Check { .. } => {
            options
                .properties
                .retain(|(name, _)| name != "java.system.class.loader" && name != "java.security.manager");
        }
        Command::Usage if show_settings.is_none() && show_version.is_none() && options.share != Share::Dump => {
            return Err(Exit::printing(Stderr, USAGE, 1));
        }
        _ => {}
    }
    Ok(CommandLine { notes: String::new(), options, show_settings, show_version, command })
}

impl Launcher {
    fn read_variable(&mut self, text: &str) -> Result<(), Exit> {
        let refuse = |what: &str| Exit::error(&format!("{what} in environment variable {VARIABLE}"));
        let mut words = Words::new(split_variable(text).ok_or_else(|| refuse("Unmatched quote"))?);
        while let Some(word) = words.next()? {
            if NOT_IN_VARIABLE.split(' ').any(|name| name == word) || word.starts_with("--module=") {
                return Err(refuse(&format!("Option {word} is not allowed")));
            }
            if !word.starts_with('-') {
                return Err(refuse("Cannot specify main class"));
            }
            self.take(word, &mut words)?;
        }
        Ok(())
    }

    /// Takes one word, and the next if that is its value.
    fn take(&mut self, word: String, words: &mut Words) -> Result<(), Exit> {
        if let Some((name, value)) = name_and_value(&word, words)? {
            self.take_with_value(name, value);
            return Ok(());
        }
        // The GNU-style spelling of an option prints on standard output, and the traditional one on standard error.
        let stream = if word.starts_with("--") { Stdout } else { Stderr };
        match word.as_str() {
            "--help" | "-help" | "-h" | "-?" | "--help-extra" | "-X" => return Err(Exit::printing(stream, USAGE, 0)),
            "--full-version" | "-fullversion" => self.command = Some(Command::FullVersion(stream)),
            "-Xinternalversion" => self.command = Some(Command::InternalVersion),
            "--version" | "-version" => {
                self.show_version = Some(stream);
                self.command.get_or_insert(Command::Version);
            }
            "--show-version" | "-showversion" => self.show_version = Some(stream),
            "-jar" => self.jar = true,
            "--dry-run" => self.dry_run = true,
            "--check-class-path" | "--check-class-path=text" => self.check = Some(Format::Text),
            "--check-class-path=json" => self.check = Some(Format::Json),
            _ if word.starts_with("--check-class-path=") => {
                return Err(Exit::error(&format!("Invalid {word}: the forms are text and json")));
            }
            "--list-modules" => self.command = Some(Command::ListModules),
            "--validate-modules" => {
                self.vm_options.push("-Djdk.module.validation=true".to_owned());
                self.command = Some(Command::ValidateModules);
            }
            "--show-module-resolution" => self.vm_options.push("-Djdk.module.showModuleResolution=true".to_owned()),
            "--disable-@files" => words.expand_files = false,
            "-Xdiag" => self.vm_options.push("-Dsun.java.launcher.diag=true".to_owned()),
            "-server" | "-client" => {}
            _ if word.split(':').next() == Some("-XshowSettings") => self.show_settings = Some(word),
            // Old start scripts still leave the X out of -Xmx.
            _ if ["-mx", "-ms", "-ss"].iter().any(|start| word.starts_with(start)) => {
                self.vm_options.push(word.replacen('-', "-X", 1));
            }
            _ if word.starts_with('-') => {
                self.has_class_path |= word.starts_with("-Djava.class.path=");
                self.vm_options.push(word);
            }
            _ => self.main = Some(word),
        }
        Ok(())
    }

    fn take_with_value(&mut self, name: &str, value: String) {
        match name {
            "--class-path" => self.set_class_path(&expand_wildcards(&value)),
            "--describe-module" => self.command = Some(Command::DescribeModule(value)),
            "--module" => {
                let (module, _class) = value.split_once('/').unwrap_or((&value, ""));
                self.vm_options.push(format!("-Djdk.module.main={module}"));
                self.module = true;
                self.main = Some(value);
            }
            "--source" => {
                self.vm_options.push(format!("-Djdk.internal.javac.source={value}"));
                self.source = true;
            }
            _ => self.vm_options.push(format!("{name}={value}")),
        }
    }

    fn set_class_path(&mut self, class_path: &str) {
        self.vm_options.push(format!("-Djava.class.path={class_path}"));
        self.has_class_path = true;
    }

    fn check_command(&mut self, format: Format, jdk_feature: u16) -> Result<Command, Exit> {
        let main = match self.run_command(Vec::new(), jdk_feature)? {
            Command::Run { launch: Launch::Class(name), .. } => Some(name),
            Command::Run { launch: Launch::Jar(path), .. } => {
                let manifest = Jar::open(to_os(&path)).and_then(|jar| jar.manifest()).ok().flatten();
                let attribute = |name| manifest.as_ref().and_then(|manifest| manifest.get(name));
                let granted =
                    ["Add-Exports", "Add-Opens"].into_iter().filter_map(attribute).flat_map(str::split_whitespace);
                self.vm_options.extend(granted.map(|package| format!("--add-exports={package}=ALL-UNNAMED")));
                attribute("Main-Class").map(|name| name.trim().to_owned())
            }
            Command::Run { .. } => return Err(Exit::error("--check-class-path takes a main class, -jar, or neither")),
            _ => None,
        };
        if !self.has_class_path {
            self.set_class_path(".");
        }
        Ok(Command::Check { main, format })
    }

    fn run_command(&mut self, mut arguments: Vec<String>, jdk_feature: u16) -> Result<Command, Exit> {
        if self.source && (self.jar || self.module) {
            let option = if self.jar { "-jar" } else { "--module" };
            return Err(Exit::error(&format!("Option {option} is not allowed with --source")));
        }
        let Some(main) = self.main.take() else {
            return if self.jar {
                Err(Exit::error("-jar requires jar file specification"))
            } else {
                Ok(Command::Usage)
            };
        };
        if !(self.has_class_path || self.module || self.source || self.jar) {
            self.set_class_path(".");
        }
        let launch = if self.module {
            Launch::Module(main)
        } else if self.jar {
            check_jar(&main)?;
            self.set_class_path(&main);
            Launch::Jar(main)
        } else if self.source || (main.ends_with(".java") && Path::new(&to_os(&main)).exists()) {
            self.vm_options.push("--add-modules=ALL-DEFAULT".to_owned());
            arguments.insert(0, main);
            Launch::Source(match jdk_feature {
                ..=21 => "jdk.compiler/com.sun.tools.javac.launcher.Main",
                _ => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
            })
        } else {
            Launch::Class(main)
        };
        Ok(Command::Run { launch, arguments, dry_run: self.dry_run })
    }
}

/// If `word` is one of [`WITH_VALUE`], its long name and its value.
fn name_and_value(word: &str, words: &mut Words) -> Result<Option<(&'static str, String)>, Exit> {
    for (name, other_names, needs) in WITH_VALUE {
        let value = match word.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) {
            Some(value) => Some(value.to_owned()),
            None if word == name || other_names.contains(&word) => words.next()?.filter(|next| !next.starts_with('-')),
            None => continue,
        };
        let value = value.filter(|value| !value.is_empty() || name == "--class-path");
        return Ok(Some((name, value.ok_or_else(|| Exit::error(&format!("{word} requires {needs}")))?)));
    }
    Ok(None)
}

/// Refuses a jar that cannot be read at all. What is wrong with its `Main-Class` is for the JDK to say.
fn check_jar(path: &str) -> Result<(), Exit> {
    match Jar::open(to_os(path)).and_then(|jar| jar.manifest()) {
        Ok(Some(manifest)) if manifest.get("Launcher-Agent-Class").is_some() => {
            Err(Exit::error(&format!("{path} has a Launcher-Agent-Class, but minijvm does not support Java agents")))
        }
        Ok(Some(_)) => Ok(()),
        Err(error) if matches!(error.cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            Err(Exit::error(&format!("Unable to access jarfile {path}")))
        }
        Err(error) if error.cause.kind() == ErrorKind::FileTooLarge => Err(Exit::error(&error.to_string())),
        _ => Err(Exit::error(&format!("Invalid or corrupt jarfile {path}"))),
    }
}
