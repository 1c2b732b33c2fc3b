//! The VM's part of `java.lang.foreign.Linker`.
//!
//! The class library takes a C signature apart into numbers, and says where each belongs. What is left is to put them
//! there and make the call: a *downcall* from Java to C, or an *upcall* from C to Java.

pub mod downcall;
mod stubs;
pub mod upcall;

use heap::{Array, Object};
use method_area::known_fields;

/// The library's `VMStorage[]`.
pub type Storages = Array<Option<Object>>;

known_fields! {
    "jdk/internal/foreign/abi/VMStorage" { KIND: "type" i8, INDEX: "indexOrOffset" i32 }
}

/// Where a number belongs. Those of one kind take its registers, or slots, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Integer,
    Float,
    Stack,
    /// How many floating-point registers a variadic call uses.
    FloatCount,
    /// The function to call.
    Target,
    /// The address for a result that takes two registers.
    ReturnBuffer,
    /// The address for a copy of `errno`.
    CapturedState,
    /// Nowhere of its own: it is an offset in the array that comes before it.
    Offset,
}

impl Place {
    /// The numbers are those of the library's `X86_64Architecture` and `StubLocations`.
    fn of(storage: Option<Object>, is_argument: bool) -> Place {
        match storage.map(|storage| (KIND.get(storage), INDEX.get(storage))) {
            None => Place::Offset,
            Some((0, 0)) if is_argument => Place::FloatCount,
            Some((0, _)) => Place::Integer,
            Some((1, _)) => Place::Float,
            Some((3, _)) => Place::Stack,
            Some((4, 0)) => Place::Target,
            Some((4, 1)) => Place::ReturnBuffer,
            Some((4, 2)) => Place::CapturedState,
            Some(other) => unreachable!("no layout is passed in {other:?}"),
        }
    }
}

struct Signature {
    arguments: Vec<Place>,
    results: Vec<Place>,
}

impl Signature {
    fn new(arguments: Storages, results: Storages) -> Signature {
        let places = |storages: Storages, is_argument| storages.iter().map(|it| Place::of(it, is_argument)).collect();
        Signature { arguments: places(arguments, true), results: places(results, false) }
    }

    /// Which word of a return buffer holds the second result: a floating-point register takes up two.
    fn second_result_word(&self) -> usize {
        if self.results[0] == Place::Float { 2 } else { 1 }
    }
}
