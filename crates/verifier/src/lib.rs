//! Bytecode verification by type checking and type inference.
