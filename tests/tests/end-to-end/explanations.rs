//! Runs the scenarios in `explanations/*.txt`, and compares the explanations with those written there.
//!
//! A file first describes jars and folders, which `Build.java` makes. Then each line `$ ARGUMENTS` is a run of the VM,
//! followed by the explanations that it prints. Set `BLESS` to write those anew.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use crate::harness::{OWN_VM, Outcome, jdk_tool, run, scratch, source};

fn built() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let (folder, scenarios) = (scratch(), source("explanations"));
        let mut build = jdk_tool("java");
        build.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).arg(scenarios.join("Build.java")).arg(scenarios);
        run(&mut build, &folder).assert_prints("", 0);
        folder
    })
}

/// Standard error as the explanations, and all the rest.
fn split(stderr: &str) -> (String, String) {
    let (mut parts, mut is_explanation) = ([String::new(), String::new()], false);
    for line in stderr.split_inclusive('\n') {
        is_explanation = line.starts_with("minijvm: ") || is_explanation && line.starts_with("  ");
        parts[usize::from(!is_explanation)] += line;
    }
    parts.into()
}

/// Without identity hashes.
fn without_hashes(text: &str) -> String {
    let rest =
        |part: &str| part.trim_start_matches("0x").trim_start_matches(|c: char| c.is_ascii_hexdigit()).to_owned();
    let parts = text.split(" @").enumerate().map(|(index, part)| if index == 0 { part.to_owned() } else { rest(part) });
    parts.collect::<Vec<_>>().join(" @id")
}

/// Without what depends on the JDK: its release, its own frames, and how its compiler numbers lambdas.
fn portable(explanations: &str) -> String {
    let release = class_path::Jdk::locate().unwrap().feature;
    let lines = explanations.split_inclusive('\n');
    let text: String = lines.filter(|line| !line.contains("(java.base@") && !line.trim().starts_with("and ")).collect();
    let text: String =
        text.split_inclusive('$').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit())).collect();
    let name = |text: String, word| text.replace(&format!("{word} {release}"), &format!("{word} N"));
    ["JDK", "Java", "--release", "this is"].into_iter().fold(without_hashes(&text), name)
}

fn check(name: &str) {
    let (path, folder) = (source(&format!("explanations/{name}.txt")), built().join(name));
    let text = fs::read_to_string(&path).unwrap();
    let mut parts = text.split("\n$ ");
    let mut actual = parts.next().unwrap().to_owned();
    for part in parts {
        let arguments = part.lines().next().unwrap();
        let run_with = |options: &[&str]| -> Outcome {
            let words = arguments.split(' ').filter(|word| options.is_empty() || !word.starts_with("--explain-errors"));
            run(Command::new(OWN_VM).args(options).args(words), &folder)
        };
        let outcome = run_with(&[]);
        let (explanations, rest) = split(&outcome.stderr);
        actual += &format!("\n$ {arguments}\n{}", portable(&explanations));
        // A deadlocked program waits for its explanation.
        if name != "deadlocks" {
            let plain = run_with(&["--explain-errors=off"]);
            assert_eq!((outcome.status, outcome.stdout), (plain.status, plain.stdout), "{arguments}");
            assert_eq!(without_hashes(&rest), without_hashes(&plain.stderr), "{arguments}");
        }
    }
    if env::var_os("BLESS").is_some() {
        return fs::write(path, actual).unwrap();
    }
    // Columns move with the length of an identity hash.
    for (actual, expected) in actual.split("\n$ ").zip(text.split("\n$ ")) {
        assert!(actual.split_whitespace().eq(expected.split_whitespace()), "expected:\n{expected}\nactual:\n{actual}");
    }
}

macro_rules! scenarios {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}
scenarios!(not_found, drivers, incompatible, twins, bad_classes, modules, deadlocks, caught);
