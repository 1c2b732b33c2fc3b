//! Calls from C to a method handle.

use std::sync::Arc;

use class_loader::invoke;
use heap::{Global, Object};
use method_area::injected::MEMBER_NAME_METHOD;
use method_area::known_fields;
use parser::descriptor;
use thread::{Thread, Throws, Value};

use super::{Place, Signature, Storages, stubs};
use crate::abi::{Received, receiver};
use crate::call::from_c;
use crate::{env, invocation};

known_fields! {
    "java/lang/invoke/MethodHandle" { FORM: "form" Option<Object> }
    "java/lang/invoke/LambdaForm" { ENTRY: "vmentry" Option<Object> }
    "jdk/internal/foreign/abi/UpcallLinker$CallRegs" { ARGUMENTS: "argRegs" Option<Object>, RESULTS: "retRegs" Option<Object> }
}

struct Upcall {
    signature: Signature,
    handle: Global,
}

/// Returns the address of a new C function, or 0 if there is no memory for it. `places` is a `CallRegs`.
pub fn make(handle: Object, places: Object) -> i64 {
    let [arguments, results] =
        [&ARGUMENTS, &RESULTS].map(|field| field.get(places).and_then(Storages::cast).expect("never null"));
    let upcall = Arc::new(Upcall { signature: Signature::new(arguments, results), handle: Global::new(handle) });
    let Ok(stub) = stubs::allocate(Arc::as_ptr(&upcall) as usize, receiver!(receive) as usize) else { return 0 };
    std::mem::forget(upcall);
    stub as i64
}

/// # Safety
/// It comes from [`make`], and is not called again.
pub unsafe fn free(stub: i64) {
    // SAFETY: the caller's promise.
    drop(unsafe { Arc::from_raw(stubs::free(stub as usize) as *const Upcall) });
}

unsafe extern "C" fn receive(upcall: *const Upcall, received: &mut Received) {
    // SAFETY: the stub owns it. A count of our own lets the target close the stub's arena.
    let upcall = unsafe {
        Arc::increment_strong_count(upcall);
        Arc::from_raw(upcall)
    };
    invocation::attach_for_life();
    env::in_vm(move |thread, visit| {
        let _scope = thread.scope();
        // The library ends the process if the target throws, so this is a full stack or an embedded VM's halt.
        if let Err(exception) = upcall.run(thread, received) {
            visit.pending.replace(Some(exception));
        }
    });
}

impl Upcall {
    fn run(&self, thread: &Thread, received: &mut Received) -> Throws<()> {
        let handle = self.handle.get();
        let entry = FORM.get(handle).and_then(|form| ENTRY.get(form)).and_then(|entry| MEMBER_NAME_METHOD.get(entry));
        let entry = entry.expect("a method handle's form is prepared");
        let (mut integers, mut floats) = (received.integers.into_iter(), received.floats.into_iter());
        let (mut stack, mut buffer) = (0.., [0_u64; 4]);
        let buffer = &raw mut buffer;
        let mut arguments = vec![Value::from(handle)];
        for (place, parameter) in
            self.signature.arguments.iter().zip(descriptor::parameters(entry.descriptor()).skip(1))
        {
            let bits = match place {
                Place::Integer => integers.next(),
                Place::Float => floats.next(),
                // SAFETY: linking is a restricted method, whose caller vouches for the signature.
                Place::Stack => stack.next().map(|slot| unsafe { *received.stack.add(slot) }),
                _ => Some(buffer as u64),
            };
            arguments.push(from_c(parameter[0], bits.expect("the library counts the registers")));
        }
        let results = match invoke(thread, entry, &arguments)? {
            // SAFETY: the buffer is the array above.
            Value::Void if !self.signature.results.is_empty() => unsafe {
                [(*buffer)[0], (*buffer)[self.signature.second_result_word()]]
            },
            value => [value.to_bits(), 0],
        };
        let (mut integers, mut floats) = (received.integers.iter_mut(), received.floats.iter_mut());
        for (&place, bits) in self.signature.results.iter().zip(results) {
            *if place == Place::Float { floats.next() } else { integers.next() }.expect("there are only two") = bits;
        }
        Ok(())
    }
}
