//! Java threads, their stacks, monitors and exceptions.
