//! End-to-end tests, which run Java on the `minijvm` command.
//!
//! They use the JDK in `JAVA_HOME`, or else the one on `PATH`. To check the expectations themselves, set `MINIJVM` to
//! the path of that JDK's `java`.

// The name under which the verifier's test support knows it.
extern crate verifier as minijvm_verifier;

mod command_line;
mod embedding;
mod examples;
mod explanations;
mod harness;
mod inspect;
mod mutants;
mod native_libraries;
mod programs;
mod random_programs;
mod startup_image;
