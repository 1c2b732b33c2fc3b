//! A JVM built around class loading, as a library. It runs on the class library of an installed JDK 17, 21 or 25.
//!
//! ```standalone_crate
//! use minijvm::{Object, Vm};
//!
//! let vm = Vm::builder().build()?;
//! let larger: i32 = vm.for_name("java.lang.Math")?.call("max", (3, 4))?;
//! assert_eq!(larger, 4);
//!
//! let list = vm.for_name("java.util.ArrayList")?.new_instance(())?;
//! list.call::<()>("add", ("first",))?;
//! assert_eq!(list.call::<String>("get", (0,))?, "first");
//!
//! let error = list.call::<Object>("get", (1,)).unwrap_err();
//! assert!(error.is("java.lang.IndexOutOfBoundsException"));
//! # Ok::<(), minijvm::Error>(())
//! ```
//!
//! Start at [`Vm`]. [`ToJava`] lists the Rust types that stand for Java's, and [`Class::register_native`] lets Java
//! call Rust. Every handle may be used from any thread.

mod api;
mod boot;
mod command_line;
mod image;
mod launcher;
mod main_method;
mod options;
mod out_of_memory;
mod process;

pub use api::{
    Arguments, Builder, Class, ClassLoader, Error, FromJava, NativeClosure, Object, Result, Throwable, ToJava, Vm,
};
pub use launcher::main;
