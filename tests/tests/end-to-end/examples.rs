//! Runs the examples through `examples/run`, as the README says to. H2 needs a package, so CI runs that one.

use std::fs;
use std::process::Command;

use crate::harness::{DEFAULT_GC_STRESS, own_option, run, scratch, source, vm_path};

fn check(name: &str) {
    let expected = fs::read_to_string(source(&format!("expected-examples/{name}.out"))).unwrap();
    let stress = format!("--gc-stress={DEFAULT_GC_STRESS}");
    for options in [Vec::new(), own_option("--no-fast-paths"), own_option(&stress)] {
        let mut script = Command::new(source("../examples/run"));
        run(script.arg(name).args(options).env("MINIJVM", vm_path()), &scratch()).assert_prints(&expected, 0);
    }
}

#[test]
fn jdbc_driver() {
    check("jdbc-driver");
}

#[test]
fn for_name_vs_load_class() {
    check("for-name-vs-load-class");
}

#[test]
fn parent_delegation() {
    check("parent-delegation");
}

#[test]
fn plugin_loader() {
    check("plugin-loader");
}
