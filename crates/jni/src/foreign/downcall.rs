//! Calls from Java to a C function.

use interpreter::Arguments;
use method_area::known_fields;
use parser::descriptor;
use thread::{Thread, Throws, Value};

use super::{Place, Signature, Storages};
use crate::abi::{Call, Pair};
use crate::call::from_c;
use crate::env;

known_fields! {
    "jdk/internal/foreign/abi/NativeEntryPoint" { STUB: "downcallStubAddress" i64 }
}

struct Downcall {
    signature: Signature,
    /// A critical function runs without letting the collector in, so it may be given addresses in the heap.
    is_critical: bool,
}

/// Returns what the library keeps in a `NativeEntryPoint`.
pub fn make(arguments: Storages, results: Storages, is_critical: bool) -> i64 {
    Box::into_raw(Box::new(Downcall { signature: Signature::new(arguments, results), is_critical })) as i64
}

/// # Safety
/// It comes from [`make`], and is not used again.
pub unsafe fn free(stub: i64) {
    // SAFETY: the caller's promise.
    drop(unsafe { Box::from_raw(stub as *mut Downcall) });
}

/// `MethodHandle.linkToNative`, whose last argument is the `NativeEntryPoint`.
pub fn link_to_native(thread: &Thread, arguments: Arguments) -> Throws<Option<u64>> {
    let entry_point = arguments.values().last().and_then(Value::object).expect("the library appends it");
    // SAFETY: the library frees it only once the entry point is unreachable.
    let Downcall { signature, is_critical } = unsafe { &*(STUB.get(entry_point) as *const Downcall) };
    let (mut call, mut target, mut buffer, mut errno) = (Call::default(), 0, 0, 0);
    let mut values = arguments.values();
    for place in signature.arguments.iter().filter(|&&place| place != Place::Offset) {
        let mut next = || values.next().expect("there is an argument for each place");
        let bits = match next() {
            Value::Reference(None) => next().to_bits(),
            Value::Reference(Some(array)) => array.raw().address(next().to_bits() as usize) as u64,
            number => number.to_bits(),
        };
        match place {
            Place::Integer => call.push(bits),
            Place::Float => call.push_float(bits),
            Place::Stack => call.push_on_stack(bits),
            Place::Target => target = bits as usize,
            Place::ReturnBuffer => buffer = bits,
            Place::CapturedState => errno = bits,
            Place::FloatCount | Place::Offset => {}
        }
    }
    // SAFETY: linking is a restricted method, whose caller vouches for the signature. The library provides the buffers.
    let run = || unsafe {
        let results = match signature.results[..] {
            [Place::Integer, Place::Integer] => call.make::<Pair<u64, u64>>(target).bits(),
            [Place::Float, Place::Float] => call.make::<Pair<f64, f64>>(target).bits(),
            [Place::Float, ..] => call.make::<Pair<f64, u64>>(target).bits(),
            _ => call.make::<Pair<u64, f64>>(target).bits(),
        };
        if errno != 0 {
            (errno as *mut i32).write_unaligned(*libc::__errno_location());
        }
        if buffer != 0 {
            (buffer as *mut u64).write_unaligned(results[0]);
            (buffer as *mut u64).add(signature.second_result_word()).write_unaligned(results[1]);
        }
        results[0]
    };
    let result = if *is_critical { thread.check_native_stack().map(|()| run()) } else { env::in_c(thread, None, run) }?;
    Ok(Some(from_c(descriptor::return_type(arguments.method.descriptor())[0], result).to_bits()))
}
