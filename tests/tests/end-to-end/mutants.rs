//! Damaged and random classes are defined and, if they pass the verifier, run. They must behave as they do on HotSpot.
//!
//! `MUTANTS=100000` asks for a longer run than the default.

#[path = "../../../crates/verifier/tests/support/mod.rs"]
mod support;

use std::process::Command;
use std::{env, fs};

use class_path::Jdk;
use support::hotspot::{self, class_file};

use crate::harness::{compile, jdk_tool, run, scratch, vm_path};

const BATCH: u64 = 2500;

/// Differences that the JVMS allows.
fn is_explained(class_file: &[u8], ours: &str, theirs: &str) -> bool {
    // A class with several faults may be refused for any of them.
    ours.starts_with("refused") && theirs.starts_with("refused")
        // Whether version 50 falls back on type inference (4.10) depends on which method's fault is met first.
        || class_file[7] == 50 && [ours, theirs].contains(&"refused ClassFormatError")
        // HotSpot cannot map the references of a few methods with subroutines, though they verify.
        || theirs == "refused LinkageError"
}

#[test]
fn mutants_run_as_on_hotspot() {
    let (jdk, folder) = (Jdk::locate().unwrap(), scratch());
    let mut samples = hotspot::compile(&jdk, &folder.join("17"), "17", &["Samples.java", "Modern.java"]);
    samples.extend(hotspot::compile(&jdk, &folder.join("8"), "8", &["Samples.java"]));

    let mut differences = Vec::new();
    for first in (0..env::var("MUTANTS").map_or(BATCH, |count| count.parse().unwrap())).step_by(BATCH as usize) {
        let files: Vec<_> =
            (first..first + BATCH).map(|seed| (seed, class_file(seed, &samples, 44 + jdk.feature))).collect();
        let framed = files.iter().flat_map(|(_, bytes)| [&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat());
        fs::write(folder.join("mutants"), framed.collect::<Vec<u8>>()).unwrap();

        let [theirs, ours] = [jdk_tool("java"), Command::new(vm_path())].map(|mut vm| {
            let outcome = run(
                vm.args(["-Xmx64m", "-Xlog:disable", "-XX:TieredStopAtLevel=1", "-cp"])
                    .arg(compile("mutants"))
                    .args(["Runner", "mutants", "17"]),
                &folder,
            );
            let stopped_at = files.get(outcome.stdout.lines().count()).map(|(seed, _)| seed);
            assert_eq!((outcome.status, stopped_at), (Some(0), None), "{}", outcome.stderr);
            outcome.stdout
        });
        assert!(theirs.lines().filter(|line| line.starts_with("ran ")).count() > files.len() / 10);
        for ((seed, bytes), (ours, theirs)) in files.iter().zip(ours.lines().zip(theirs.lines())) {
            if ours != theirs && !is_explained(bytes, ours, theirs) {
                fs::write(folder.join(format!("{seed}.class")), bytes).unwrap();
                differences.push(format!("seed {seed}\n  minijvm: {ours}\n  HotSpot: {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "the classes are in {}\n{}", folder.display(), differences.join("\n"));
}
