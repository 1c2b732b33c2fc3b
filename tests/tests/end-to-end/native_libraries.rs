//! JNI and the foreign linker, through C libraries of our own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{DEFAULT_GC_STRESS, compile, jdk_tool, own_option, run, scratch, source, vm_path};

fn build_library(file: &str, folder: &Path) -> PathBuf {
    let headers = class_path::Jdk::locate().unwrap().home.join("include");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-O1", "-o", "first.so"]).arg(source(file));
    run(cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux")), folder).assert_prints("", 0);
    folder.join("first.so")
}

fn check(options: &[&str]) {
    let folder = scratch();
    let libraries = [build_library("jni/natives.c", &folder), folder.join("second.so")];
    fs::copy(&libraries[0], &libraries[1]).unwrap();

    let mut vm = Command::new(vm_path());
    vm.args(options).args(["-Dfile.encoding=UTF-8", "-cp"]).arg(compile("jni")).arg("Natives").args(libraries);
    run(&mut vm, &folder).assert_prints(&fs::read_to_string(source("jni/Natives.out")).unwrap(), 0);
}

#[test]
fn plain() {
    check(&[]);
}

#[test]
fn gc_stress() {
    check(&own_option(&format!("--gc-stress={DEFAULT_GC_STRESS}")));
}

/// The API came after JDK 17, and is a preview in 21.
#[test]
fn foreign_functions() {
    let (folder, release) = (scratch(), class_path::Jdk::locate().unwrap().feature);
    if release == 17 {
        return;
    }
    let library = build_library("foreign/functions.c", &folder);
    let mut javac = jdk_tool("javac");
    javac.args(["--enable-preview", "--release", &release.to_string(), "-d", "."]).arg(source("foreign/Foreign.java"));
    run(&mut javac, &folder).assert_prints("", 0);
    for options in [vec![], own_option("--no-fast-paths"), own_option("--gc-stress=20000")] {
        let mut vm = Command::new(vm_path());
        vm.args(options).args(["--enable-preview", "Foreign"]).arg(&library);
        run(&mut vm, &folder).assert_prints(&fs::read_to_string(source("foreign/Foreign.out")).unwrap(), 0);
    }
}
