//! A JVM built around class loading.

pub mod command_line;
pub mod options;
