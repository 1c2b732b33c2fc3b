//! Runs each `programs/<area>/<Name>.java` in an empty folder, and compares what it prints with `<Name>.out`.
//!
//! A program runs four times: as it is, without the start-up image, without fast paths, and with the collector under
//! stress. Lines of these forms adjust that:
//!
//! - `// vm: OPTIONS` adds VM options.
//! - `// status: N` is the exit status, if not 0.
//! - `// gc-stress: N` collects at every Nth opportunity, and `// gc-stress: off` drops that run.
//!
//! A line of `<Name>.out` that starts like `17,21| ` is expected only on those releases of the JDK.

use std::fs;
use std::process::Command;

use crate::harness::{DEFAULT_GC_STRESS, compile, own_option, run, scratch, source, vm_path};

fn for_this_release(expected: &str) -> String {
    let release = class_path::Jdk::locate().unwrap().feature;
    let select = |line: &'_ str| {
        let parse = |(releases, rest)| {
            Some((str::split(releases, ',').map(|it| it.parse().ok()).collect::<Option<Vec<u16>>>()?, rest))
        };
        match line.split_once("| ").and_then(parse) {
            Some((releases, rest)) => releases.contains(&release).then(|| str::to_owned(rest)),
            None => Some(line.to_owned()),
        }
    };
    expected.split_inclusive('\n').filter_map(select).collect()
}

fn check(area: &str, name: &str, mode: &str) {
    let read = |extension| fs::read_to_string(source(&format!("programs/{area}/{name}.{extension}"))).unwrap();
    let text = read("java");
    let directive = |start: &str| text.lines().find_map(|line| line.strip_prefix(start));

    let stress = format!("--gc-stress={}", directive("// gc-stress: ").unwrap_or(DEFAULT_GC_STRESS));
    let mut vm = Command::new(vm_path());
    vm.args(match mode {
        "no_fast_paths" => own_option("--no-fast-paths"),
        "no_image" => vec!["-Xshare:off"],
        "gc_stress" => own_option(&stress),
        _ => Vec::new(),
    });
    vm.args(directive("// vm: ").unwrap_or("").split_whitespace());
    vm.arg("-cp").arg(compile("programs")).arg(format!("{area}.{name}"));
    let status = directive("// status: ").map_or(0, |status| status.parse().unwrap());
    run(&mut vm, &scratch()).assert_prints(&for_this_release(&read("out")), status);
}

macro_rules! program {
    ($area:ident, $name:ident $(, $mode:ident)?) => {
        #[allow(non_snake_case)]
        mod $name {
            program!(@modes $area, $name: plain no_image no_fast_paths $($mode)?);
        }
    };
    (@modes $area:ident, $name:ident: $($mode:ident)*) => {$(
        #[test]
        fn $mode() {
            crate::programs::check(stringify!($area), stringify!($name), stringify!($mode));
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
