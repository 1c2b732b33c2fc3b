//! Turns VM options, from the command line and the environment, into [`Options`].
//!
//! An option is honoured, or is accepted because it only tunes HotSpot, or is refused by name. One that a program's
//! results depend on is never passed over in silence.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use class_path::os_text::{from_os, to_os};
use explain::errors::Scope;

use super::words::split_variable;
use super::{Environment, Exit, Stream};
use crate::options::{AssertionDirective, Options, Share};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

const CANNOT_CREATE: &str = "Error: Could not create the Java Virtual Machine.\n\
                             Error: A fatal exception has occurred. Program will exit.\n";

/// The property that the JDK reads each option from. A name that ends in a dot is numbered, so the option may repeat.
const AS_PROPERTY: [(&str, &str); 11] = [
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access"),
];

/// Options by how they start, and what they would need.
const UNSUPPORTED: [(&str, &str); 9] = [
    ("-javaagent", "Java agents"),
    ("-agentlib", "debuggers and other native agents"),
    ("-agentpath", "debuggers and other native agents"),
    ("-Xrun", "debuggers and other native agents"),
    ("-XX:StartFlightRecording", "Flight Recorder"),
    ("-XX:OnError", "running commands on errors"),
    ("-XX:Flags", "HotSpot's option files; use an @file"),
    ("-Xbootclasspath", "replacing the JDK's classes this way; use --patch-module"),
    ("-splash", "splash screens"),
];

const WITHOUT_EFFECT: &str = "-Xint -Xmixed -Xcomp -Xbatch -Xnoclassgc -noclassgc -Xnoagent -Xdebug -Xfuture -Xcheck:jni -Xverify -Xverify:all \
                              -Xverify:remote -verify -verifyremote -verbose:jni -verbose:module -Xlog:disable";

struct Reader<'a> {
    options: Options,
    notes: &'a mut String,
    ignore_unrecognized: bool,
}

/// `JAVA_TOOL_OPTIONS` comes before the command line's options and `_JAVA_OPTIONS` after them. The last word wins.
pub fn read(given: &[String], environment: Environment, notes: &mut String) -> Result<Options, Exit> {
    let mut variable = |name| {
        let Some(text) = environment(name) else { return Ok(Vec::new()) };
        *notes += &format!("Picked up {name}: {text}\n");
        split_variable(&text).ok_or_else(|| refuse(&format!("Unmatched quote in {name}")))
    };
    let all = [&variable("JAVA_TOOL_OPTIONS")?, given, &variable("_JAVA_OPTIONS")?].concat();
    let all = all.into_iter().map(expand_options_file).collect::<Result<Vec<_>, _>>()?.concat();
    let ignore_unrecognized = all.iter().any(|option| option == "-XX:+IgnoreUnrecognizedVMOptions");
    let mut reader = Reader { options: Options::default(), notes, ignore_unrecognized };
    for option in &all {
        reader.take(option)?;
    }
    if reader.options.starts_management_agent() {
        reader.take("--add-modules=jdk.management.agent")?;
    }
    check_heap(&reader.options)?;
    // The classes in a start-up image have no story in this run.
    if !reader.options.inspection.classes.is_empty() && reader.options.share == Share::Auto {
        reader.options.share = Share::Off;
    }
    let vm_arguments = all.into_iter().filter(|option| !option.starts_with("-Djava.class.path=")).collect();
    Ok(Options { vm_arguments, ..reader.options })
}

/// The options in the file that `option` names, or else `option` itself.
fn expand_options_file(option: String) -> Result<Vec<String>, Exit> {
    const START: &str = "-XX:VMOptionsFile=";
    let Some(path) = option.strip_prefix(START) else { return Ok(vec![option]) };
    let bytes = std::fs::read(to_os(path)).map_err(|_| refuse(&format!("Could not open options file '{path}'")))?;
    let words = split_variable(from_os(OsStr::from_bytes(&bytes)).trim_start_matches('\u{feff}'));
    let words = words.ok_or_else(|| refuse(&format!("Unmatched quote in {path}")))?;
    match words.iter().any(|word| word.starts_with(START)) {
        true => Err(refuse(&format!("The options file '{path}' may not name another"))),
        false => Ok(words),
    }
}

impl Reader<'_> {
    fn take(&mut self, option: &str) -> Result<(), Exit> {
        let options = &mut self.options;
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        if let Some(paths) = option.strip_prefix("-Xbootclasspath/a:") {
            options.boot_class_path_append.extend(paths.split(':').map(|path| to_os(path).into()));
        } else if let Some((start, feature)) = UNSUPPORTED.iter().find(|(start, _)| option.starts_with(start)) {
            return Err(refuse(&format!("Unsupported option {start}: minijvm does not support {feature}")));
        } else if let Some(property) = name.strip_prefix("-D") {
            let is_reserved = |reserved: &str| reserved.starts_with("jdk.") && property.starts_with(reserved);
            match AS_PROPERTY.iter().find(|(_, reserved)| is_reserved(reserved)) {
                Some((instead, _)) => self.ignore(name, &format!("the property is reserved; use {instead}")),
                None => options.set_property(property, value),
            }
        } else if let Some((_, property)) = AS_PROPERTY.iter().find(|row| row.0 == name && name != option) {
            if name == "--patch-module" && !value.contains('=') {
                return Err(refuse_on_stdout("Missing '=' in --patch-module specification"));
            }
            let earlier = options.properties.iter().filter(|(key, _)| key.starts_with(property)).count();
            let number = if property.ends_with('.') { earlier.to_string() } else { String::new() };
            options.set_property(&format!("{property}{number}"), value);
        } else if !(self.take_assertions(option) || self.take_size(option)? || self.take_other(option, name, value)?) {
            return Err(refuse(&format!("Unrecognized option: {option}")));
        }
        Ok(())
    }

    fn take_assertions(&mut self, option: &str) -> bool {
        let (switch, target) = option.split_once(':').unwrap_or((option, ""));
        let enabled = switch.starts_with("-e");
        match (switch, target) {
            ("-esa" | "-dsa" | "-enablesystemassertions" | "-disablesystemassertions", "") => {
                self.options.system_assertions = enabled
            }
            ("-ea" | "-da" | "-enableassertions" | "-disableassertions", "") => self.options.assertions = enabled,
            ("-ea" | "-da" | "-enableassertions" | "-disableassertions", _) => {
                let package = target.strip_suffix("...");
                let name = package.unwrap_or(target).to_owned();
                self.options.assertion_directives.push(AssertionDirective {
                    name,
                    is_package: package.is_some(),
                    enabled,
                });
            }
            _ => return false,
        }
        true
    }

    fn take_size(&mut self, option: &str) -> Result<bool, Exit> {
        let after = |starts: &[&str]| starts.iter().find_map(|start| option.strip_prefix(start)).map(parse_size);
        let invalid = |what: &str| refuse(&format!("Invalid {what} size: {option}"));
        if let Some(size) = after(&["-Xmx", "-XX:MaxHeapSize="]) {
            self.options.max_heap = Some(size.filter(|&size| size > 0).ok_or_else(|| invalid("maximum heap"))?);
        } else if let Some(size) = after(&["-Xms", "-XX:InitialHeapSize="]) {
            self.options.initial_heap = Some(size.ok_or_else(|| invalid("initial heap"))?).filter(|&size| size > 0);
        } else if let Some(size) = after(&["-Xmn"]) {
            size.ok_or_else(|| invalid("initial young generation"))?;
        } else if let Some(size) = after(&["-Xss"]) {
            self.set_stack_size(size, option)?;
        } else if let Some(kibibytes) = after(&["-XX:ThreadStackSize="]) {
            self.set_stack_size(kibibytes.and_then(|size| size.checked_mul(KIB)), option)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The bounds are HotSpot's, so that a start script fails or works on both VMs alike.
    fn set_stack_size(&mut self, size: Option<u64>, option: &str) -> Result<(), Exit> {
        let size = size.filter(|&size| size <= 1024 * MIB);
        let size = size.ok_or_else(|| refuse(&format!("Invalid thread stack size: {option}")))?;
        if (1..136 * KIB).contains(&size) {
            return Err(refuse_on_stdout("\nThe Java thread stack size specified is too small. Specify at least 136k"));
        }
        self.options.thread_stack_size = (size > 0).then_some(size);
        Ok(())
    }

    fn take_other(&mut self, option: &str, name: &str, value: &str) -> Result<bool, Exit> {
        let options = &mut self.options;
        match option {
            "--enable-preview" => options.preview = true,
            "--finalization=enabled" | "--finalization=disabled" => options.finalization = value == "enabled",
            "--no-fast-paths" => options.fast_paths = false,
            "--gc-stress" => options.gc_stress = Some(1),
            "-verbose" | "-verbose:class" | "-Xlog:class+load" => options.verbose_class = true,
            "-verbose:gc" | "-verbosegc" | "-Xlog:gc" => options.verbose_gc = true,
            "--find-loader-leaks" => options.inspection.finds_leaks = true,
            "-Xrs" => options.handle_signals = false,
            "-Xshare:auto" => options.share = Share::Auto,
            "-Xshare:on" => options.share = Share::On,
            "-Xshare:off" => options.share = Share::Off,
            "-Xshare:dump" => options.share = Share::Dump,
            "-Xverify:none" | "-noverify" => self.ignore(option, "classes are always verified"),
            _ if WITHOUT_EFFECT.split(' ').any(|known| known == option) => {}
            _ if ["-Xminf", "-Xmaxf", "-Xmaxjitcodesize"].iter().any(|start| option.starts_with(start)) => {}
            _ if option.starts_with("-Xlog") => self.ignore(option, "only -Xlog:gc and -Xlog:class+load are supported"),
            _ if name == "--illegal-access" => self.ignore(option, "support was removed in JDK 17"),
            _ if name == "--explain-errors" => {
                options.explain_errors = match value {
                    "all" => Scope::All,
                    "uncaught" => Scope::Uncaught,
                    "off" => Scope::Off,
                    _ => return Err(refuse(&format!("Invalid {option}: the choices are all, uncaught and off"))),
                }
            }
            _ if name == "--explain-class" => options.inspection.classes.push(required(name, value, "NAME")?.into()),
            _ if name == "--class-trace" => {
                options.inspection.trace = Some(to_os(required(name, value, "FILE")?).into())
            }
            _ if name == "--class-report" => {
                options.inspection.report = Some(to_os(required(name, value, "FILE")?).into())
            }
            _ if name == "--gc-stress" => {
                let interval = value.parse().ok().filter(|&interval| interval > 0);
                let invalid = || refuse(&format!("Invalid {option}: the interval is a whole number from 1 up"));
                options.gc_stress = Some(interval.ok_or_else(invalid)?);
            }
            _ => match option.strip_prefix("-XX:") {
                Some(flag) if flag.starts_with(['+', '-']) || flag.contains('=') => self
                    .take_hotspot_flag(flag)
                    .ok_or_else(|| refuse(&format!("Improperly specified VM option '{flag}'")))?,
                Some(flag) if !self.ignore_unrecognized => {
                    return Err(refuse(&format!("Unrecognized VM option '{flag}'")));
                }
                _ => return Ok(self.ignore_unrecognized),
            },
        }
        Ok(true)
    }

    /// Takes `+Name`, `-Name` or `Name=value`. `None` if the value is malformed.
    fn take_hotspot_flag(&mut self, flag: &str) -> Option<()> {
        let options = &mut self.options;
        let on = flag.starts_with('+');
        match flag.split_once('=').unwrap_or((flag.trim_start_matches(['+', '-']), "")) {
            ("ShowCodeDetailsInExceptionMessages", _) => options.helpful_null_pointer_messages = on,
            ("ExitOnOutOfMemoryError", _) => options.on_out_of_memory.exits = on,
            ("CrashOnOutOfMemoryError", _) => options.on_out_of_memory.aborts = on,
            ("OnOutOfMemoryError", commands) => options.on_out_of_memory.commands.push(commands.to_owned()),
            ("PrintFlagsFinal", _) => options.print_flags = on,
            ("DisableExplicitGC", _) => options.explicit_gc = !on,
            ("ReduceSignalUsage", _) => options.handle_signals = !on,
            ("MaxDirectMemorySize", size) => options.max_direct_memory = Some(parse_size(size)?),
            ("MaxRAM", size) => options.max_ram = Some(parse_size(size)?),
            ("MaxMetaspaceSize", size) => options.max_metaspace = Some(parse_size(size)?),
            ("MaxJavaStackTraceDepth", depth) => options.max_stack_trace_depth = depth.parse().ok()?,
            ("AutoBoxCacheMax", high) => options.set_property("java.lang.Integer.IntegerCache.high", high),
            ("MaxRAMPercentage", share) => {
                options.max_ram_percentage = Some(share.parse().ok().filter(|share| (0.0..=100.0).contains(share))?)
            }
            ("ActiveProcessorCount", count) => {
                options.processor_count = count.parse::<i32>().ok()?.try_into().ok().filter(|&count| count > 0)
            }
            // Hundreds more tune compilers and collectors that this VM does not have.
            _ => {}
        }
        Some(())
    }

    fn ignore(&mut self, option: &str, reason: &str) {
        *self.notes += &format!("minijvm warning: ignoring {option}: {reason}\n");
    }
}

fn required<'a>(name: &str, value: &'a str, kind: &str) -> Result<&'a str, Exit> {
    if value.is_empty() { Err(refuse(&format!("{name} needs a value: {name}={kind}"))) } else { Ok(value) }
}

/// A number of bytes, such as `4096`, `0x1000` or `64m`.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let units = [('k', KIB), ('m', MIB), ('g', KIB * MIB), ('t', MIB * MIB)];
    let with_unit = units.iter().find_map(|&(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (number, unit) = with_unit.unwrap_or((&text, 1));
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}

fn check_heap(options: &Options) -> Result<(), Exit> {
    let problem = match (options.initial_heap, options.max_heap) {
        (Some(initial), Some(max)) if initial > max => {
            "Initial heap size set to a larger value than the maximum heap size"
        }
        (_, Some(max)) if max < 2 * MIB => "Too small maximum heap",
        (Some(initial), _) if initial < MIB => "Too small initial heap",
        _ => return Ok(()),
    };
    Err(Exit::printing(Stream::Stdout, &format!("Error occurred during initialization of VM\n{problem}\n"), 1))
}

fn refuse(message: &str) -> Exit {
    Exit::printing(Stream::Stderr, &format!("{message}\n{CANNOT_CREATE}"), 1)
}

fn refuse_on_stdout(message: &str) -> Exit {
    Exit { stdout: format!("{message}\n"), stderr: CANNOT_CREATE.to_owned(), status: 1 }
}
