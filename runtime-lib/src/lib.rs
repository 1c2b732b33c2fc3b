//! The Java half of the VM: the classes under `java/`, which the boot loader finds as if they were in `java.base`.

/// Each class's internal name and class file.
pub static CLASSES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/classes.rs"));
