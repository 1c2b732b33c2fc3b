//! Symbols, classes, members, constant pools and mirrors.
