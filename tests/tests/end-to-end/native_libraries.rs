//! JNI, through a C library of our own.

use std::fs;
use std::process::Command;

use crate::harness::{DEFAULT_GC_STRESS, compile, own_option, run, scratch, source, vm_path};

fn check(options: &[&str]) {
    let folder = scratch();
    let headers = class_path::Jdk::locate().unwrap().home.join("include");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-O1", "-o", "first.so"]).arg(source("jni/natives.c"));
    run(cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux")), &folder).assert_prints("", 0);
    let libraries = ["first.so", "second.so"].map(|name| folder.join(name));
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
