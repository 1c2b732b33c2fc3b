//! A JVM built around class loading.

mod boot;
pub mod command_line;
mod launcher;
pub mod options;
mod process;

pub use launcher::main;
