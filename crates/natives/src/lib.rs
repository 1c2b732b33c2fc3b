//! The native methods that face the VM.
