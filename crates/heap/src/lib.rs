//! The address space, objects, safepoints and the collector.
