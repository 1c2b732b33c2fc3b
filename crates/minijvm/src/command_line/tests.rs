//! Command lines, and what they must come to. Leading `NAME=value` words set environment variables.

use std::{env, fs, process};

use super::words::{split_file, split_variable};
use super::*;
use crate::options::{AssertionDirective, Share};

fn try_parse(line: &str) -> Result<CommandLine, Exit> {
    let mut variables = split_variable(line).unwrap();
    let is_variable = |word: &&String| word.contains('=') && !word.starts_with('-');
    let arguments = variables.split_off(variables.iter().take_while(is_variable).count());
    let environment =
        |name: &str| variables.iter().find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.into()));
    parse(arguments, &environment, 17)
}

fn run(launch: Launch, arguments: &[&str]) -> Command {
    Command::Run { launch, arguments: arguments.iter().map(|&word| word.to_owned()).collect(), dry_run: false }
}

#[test]
fn commands() {
    let compiler = "jdk.compiler/com.sun.tools.javac.launcher.Main";
    for (line, command) in [
        ("-cp x Main -version @a", run(Launch::Class("Main".into()), &["-version", "@a"])),
        ("@@Main", run(Launch::Class("@Main".into()), &[])),
        ("Absent.java", run(Launch::Class("Absent.java".into()), &[])),
        ("-p mods -m app/app.Main -x", run(Launch::Module("app/app.Main".into()), &["-x"])),
        ("--source 17 script a", run(Launch::Source(compiler), &["script", "a"])),
        ("'--source 17 -ea' script '--source a'", run(Launch::Source(compiler), &["script", "--source a"])),
        ("-version --nonsense", Command::Version),
        ("-Xinternalversion Main", Command::InternalVersion),
        ("--list-modules -version", Command::ListModules),
        ("-fullversion --nonsense", Command::FullVersion(Stream::Stderr)),
        ("-showversion", Command::Usage),
        ("--list-modules", Command::ListModules),
        ("-d java.sql", Command::DescribeModule("java.sql".into())),
    ] {
        assert_eq!(try_parse(line).unwrap().command, command, "{line}");
    }
    assert_eq!(try_parse("--version").unwrap().show_version, Some(Stream::Stdout));
    assert_eq!(try_parse("--help").unwrap_err(), Exit::printing(Stream::Stdout, USAGE, 0));
}

#[test]
fn options_file() {
    let path = env::temp_dir().join(format!("minijvm-{}.vmoptions", process::id()));
    let parse_with = |text: &str| {
        fs::write(&path, text).unwrap();
        try_parse(&format!("-Da=early -XX:VMOptionsFile={} -Db=late Main", path.display()))
    };
    let options = parse_with("\u{feff}-Da='é 1'\r\n-Db=2\r\n").unwrap().options;
    assert_eq!([options.property("a"), options.property("b")], [Some("é 1"), Some("late")]);
    assert!(parse_with("-XX:VMOptionsFile=other").unwrap_err().stderr.contains("may not name another"));
    fs::remove_file(path).unwrap();
}

#[test]
fn properties() {
    for (line, name, value) in [
        ("Main", "java.class.path", "."),
        ("CLASSPATH= Main", "java.class.path", ""),
        ("CLASSPATH=a Main", "java.class.path", "a"),
        ("CLASSPATH=a -cp b --class-path=c Main", "java.class.path", "c"),
        ("-classpath a -Djava.class.path=b/* Main", "java.class.path", "b/*"),
        ("JAVA_TOOL_OPTIONS=-Djava.class.path=a Main", "java.class.path", "."),
        ("-m app", "java.class.path", ""),
        ("Main a 'b c'", "sun.java.command", "Main a b c"),
        ("-Da=1 -Da=b=c Main", "a", "b=c"),
        ("-Da Main", "a", ""),
        ("JAVA_TOOL_OPTIONS=-Da=1 JDK_JAVA_OPTIONS=\"-Da='x y'\" Main", "a", "x y"),
        ("JDK_JAVA_OPTIONS=-Da=1 -Da=2 Main", "a", "2"),
        ("_JAVA_OPTIONS=-Da=1 -Da=2 Main", "a", "1"),
        ("--module=app/app.Main", "jdk.module.main", "app"),
        ("-p a -Djdk.module.path=b Main", "jdk.module.path", "a"),
        ("-p a -p b Main", "jdk.module.path", "b"),
        ("--add-opens a/b=c --add-opens=d/e=f Main", "jdk.module.addopens.1", "d/e=f"),
        ("--source 17 script", "jdk.module.addmods.0", "ALL-DEFAULT"),
        ("-Xbootclasspath/a:a:b -Xbootclasspath/a:c Main", "jdk.boot.class.path.append", "a:b:c"),
        ("-XX:MaxDirectMemorySize=1k Main", "sun.nio.MaxDirectMemorySize", "1024"),
    ] {
        let mut properties = try_parse(line).unwrap().options.system_properties();
        properties.retain(|(key, _)| key == name);
        assert_eq!(properties, [(name.to_owned(), value.to_owned())], "{line}");
    }
}

#[test]
fn settings() {
    let directive = |name: &str, is_package, enabled| AssertionDirective { name: name.into(), is_package, enabled };
    let assertion_directives =
        vec![directive("a.b", true, false), directive("a.C", false, true), directive("", true, true)];
    let default = Options::default;
    for (flags, expected) in [
        (
            "-Xmx1g -Xms0x200000 -XX:MaxHeapSize=64M",
            Options { max_heap: Some(64 << 20), initial_heap: Some(2 << 20), ..default() },
        ),
        ("-mx8m -ss1m", Options { max_heap: Some(8 << 20), thread_stack_size: Some(1 << 20), ..default() }),
        ("-XX:ThreadStackSize=512", Options { thread_stack_size: Some(512 << 10), ..default() }),
        ("-da -ea -esa", Options { assertions: true, system_assertions: true, ..default() }),
        ("-da:a.b... -enableassertions:a.C -ea:...", Options { assertion_directives, ..default() }),
        ("--gc-stress --no-fast-paths", Options { gc_stress: Some(1), fast_paths: false, ..default() }),
        ("--gc-stress=50 -Xshare:off", Options { gc_stress: Some(50), share: Share::Off, ..default() }),
        ("-verbose:class --enable-preview", Options { verbose_class: true, preview: true, ..default() }),
        ("-XX:-ShowCodeDetailsInExceptionMessages", Options { helpful_null_pointer_messages: false, ..default() }),
        ("-XX:ActiveProcessorCount=7", Options { processor_count: Some(7), ..default() }),
        ("-server -Xss0 -Xmn16m -XX:+UseG1GC -XX:NewRatio=2 -Xint -Xlog:gc:file=x -noverify", default()),
        ("-Xnonsense -XX:+IgnoreUnrecognizedVMOptions", default()),
    ] {
        let options = try_parse(&format!("{flags} -version")).unwrap().options;
        assert_eq!(Options { properties: Vec::new(), vm_arguments: Vec::new(), ..options }, expected, "{flags}");
    }
}

#[test]
fn variables_are_announced_and_reported() {
    let parsed = try_parse("_JAVA_OPTIONS=-Dc JDK_JAVA_OPTIONS=-Db JAVA_TOOL_OPTIONS=-Da -cp x -p y Main").unwrap();
    let notes =
        "NOTE: Picked up JDK_JAVA_OPTIONS: -Db\nPicked up JAVA_TOOL_OPTIONS: -Da\nPicked up _JAVA_OPTIONS: -Dc\n";
    assert_eq!(parsed.notes, notes);
    assert_eq!(parsed.options.vm_arguments, ["-Da", "-Db", "--module-path=y", "-Dc"]);
}

#[test]
fn errors() {
    for (line, message) in [
        ("", "Usage: minijvm [options] <main class> [arguments]"),
        ("-cp", "Error: -cp requires class path specification"),
        ("--add-opens -Dx Main", "Error: --add-opens requires modules to be specified"),
        ("-jar", "Error: -jar requires jar file specification"),
        ("-jar absent.jar", "Error: Unable to access jarfile absent.jar"),
        ("-jar Cargo.toml", "Error: Invalid or corrupt jarfile Cargo.toml"),
        ("--source 17 -jar a.jar", "Error: Option -jar is not allowed with --source"),
        ("@absent", "Error: could not open `absent'"),
        ("--clas-path . Main", "Unrecognized option: --clas-path"),
        ("-XX:UseG1GC Main", "Unrecognized VM option 'UseG1GC'"),
        ("-Xmx2gb Main", "Invalid maximum heap size: -Xmx2gb"),
        ("-Xmx99999999999t Main", "Invalid maximum heap size: -Xmx99999999999t"),
        ("-Xssé Main", "Invalid thread stack size: -Xssé"),
        ("-XX:MaxMetaspaceSize=x Main", "Improperly specified VM option 'MaxMetaspaceSize=x'"),
        ("--gc-stress=0 Main", "Invalid --gc-stress=0: the interval is a whole number from 1 up"),
        ("-javaagent:a.jar Main", "Unsupported option -javaagent: minijvm does not support Java agents"),
        ("-XX:VMOptionsFile=absent Main", "Could not open options file 'absent'"),
        ("JAVA_TOOL_OPTIONS=-cp Main", "Unrecognized option: -cp"),
        ("JAVA_TOOL_OPTIONS=\"'\" Main", "Unmatched quote in JAVA_TOOL_OPTIONS"),
        ("JDK_JAVA_OPTIONS=-jar Main", "Error: Option -jar is not allowed in environment variable JDK_JAVA_OPTIONS"),
        ("JDK_JAVA_OPTIONS=Main", "Error: Cannot specify main class in environment variable JDK_JAVA_OPTIONS"),
    ] {
        let exit = try_parse(line).unwrap_err();
        assert_eq!((exit.stderr.lines().find(|line| !line.contains("Picked up")), exit.status), (Some(message), 1));
    }
    let exit = try_parse("-Xms128m -Xmx64m Main").unwrap_err();
    assert!(exit.stdout.ends_with("larger value than the maximum heap size\n") && exit.stderr.is_empty());
}

#[test]
fn argument_file_syntax() {
    for (text, words) in [
        ("a\r\n\tb  c\r\n", &["a", "b", "c"][..]),
        ("\u{FEFF}-ea", &["-ea"]),
        ("# note\na # note\rb", &["a", "b"]),
        (r#"out"side in"side 'a "b"' "a#b" "" z"#, &["outside inside", "a \"b\"", "a#b", "", "z"]),
        (r#""a\tb\\c\"" d\te"#, &["a\tb\\c\"", "d\\te"]),
        ("\"one \\\r\n    two\"", &["one two"]),
        ("\"left open\nnext 'end\\", &["left open", "next", "end"]),
    ] {
        assert_eq!(split_file(text), words, "{text}");
    }
}

#[test]
fn an_argument_file_may_name_the_program() {
    let path = env::temp_dir().join(format!("minijvm arguments {}", process::id()));
    fs::write(&path, "-cp \"my classes\"\r\nMain é\r\n").unwrap();
    let parsed = try_parse(&format!("'@{}' @last", path.display())).unwrap();
    fs::remove_file(path).unwrap();
    assert_eq!(parsed.options.class_path, "my classes");
    assert_eq!(parsed.command, run(Launch::Class("Main".into()), &["é", "@last"]));
}
