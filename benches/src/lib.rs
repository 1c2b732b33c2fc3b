//! Class-loading benchmarks.
