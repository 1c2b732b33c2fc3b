//! The natives of `java.lang.foreign.Linker`, from JDK 21 on.

use heap::Object;
use jni::foreign::{Storages, downcall, upcall};
use thread::Thread;

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/vm/ForeignLinkerSupport" { "isSupported0" => |_: &Thread| true }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" => |_: &Thread| (),
        "makeDowncallStub" => make_downcall,
        "freeDowncallStub0" => free_downcall,
    }
    "jdk/internal/foreign/abi/UpcallLinker" {
        "registerNatives" => |_: &Thread| (),
        "makeUpcallStub" => |_: &Thread, handle: Object, _: Object, places: Object, _: bool, _: i64| {
            upcall::make(handle, places)
        },
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => |_: &Thread| (),
        "freeUpcallStub0" => free_upcall,
    }
};

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn make_downcall(
    _: &Thread,
    _type: Object,
    _abi: Object,
    arguments: Storages,
    results: Storages,
    _needs_buffer: bool,
    _captures: i32,
    needs_transition: bool,
) -> i64 {
    downcall::make(arguments, results, !needs_transition)
}

fn free_downcall(_: &Thread, stub: i64) -> bool {
    // SAFETY: the library frees each stub once, when it is out of use.
    unsafe { downcall::free(stub) };
    true
}

fn free_upcall(_: &Thread, stub: i64) -> bool {
    // SAFETY: the library frees each stub once, as its arena closes.
    unsafe { upcall::free(stub) };
    true
}
