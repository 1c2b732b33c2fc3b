//! The Java half of the VM.
