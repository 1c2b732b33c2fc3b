//! Translation to register code, and its execution.
