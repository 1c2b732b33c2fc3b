//! The address space and what lives in it: arenas of plain data, objects, handles, safepoints and the collector.
//!
//! Everything sits in one reservation and is linked by 32-bit offsets, so that it can be saved and mapped as it is.
//! Objects move. Rust code names them through handles ([`Object`]), which the collector updates; only the collector
//! and the interpreter use a raw [`Ref`].

mod arena;
mod array;
mod cards;
mod compact;
mod generations;
mod handle;
mod layout;
mod mutator;
pub mod paths;
mod plain;
mod raw;
mod references;
mod safepoint;
mod scavenge;
mod sizing;
pub mod snapshot;
pub mod space;
mod verify;

pub use arena::{Arena, Block, method_area_has_room, method_area_in_use};
pub use array::{Array, NoCollection};
pub use generations::{
    Collection, Roots, Settings, Tally, Usage, VERBOSE, allocate_old, collections_so_far, pending_references,
    reset_peak, start, usage,
};
pub use handle::{Global, Object, Scalar, Stored, Weak};
pub use layout::{ARRAY_BASE, ARRAY_LENGTH, HEADER_SIZE, LOCK_WORD, Layout, Shape, Strength, mirror, reference};
pub use mutator::{Mutator, Scope};
pub use plain::{LazySlice, Link, Plain, Ptr, Slice};
pub use raw::{Ref, Root};
pub use safepoint::let_kernel_fence;
pub use verify::find_reachable;
