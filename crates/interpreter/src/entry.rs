//! Where Rust calls Java. An entry frame has no code: it takes the result, or the exception, and ends the run.

use method_area::MethodRef;
use parser::descriptor;
use thread::exception::STACK_OVERFLOW;
use thread::{Exception, FRAME_HEADER, Frame, Thread, Throws, Value};

use crate::machine::{Machine, Register, handler, offset_of};
use crate::tiers;

const RESULT: Register = 0;
/// The address of the caller's `Option<Exception>`.
const FAILURE: Register = 1;
const REGISTERS: usize = 2;

pub struct Interpreter;

impl class_loader::Java for Interpreter {
    fn invoke(&self, thread: &Thread, method: MethodRef, arguments: &[Value]) -> Throws<Value> {
        thread.check_native_stack()?;
        let code = tiers::code_of(thread, method)?;
        let top = thread.top.get();
        let entry_fp = first_free(thread, top).wrapping_add(FRAME_HEADER);
        let callee_fp = entry_fp.wrapping_add(REGISTERS + FRAME_HEADER);
        if callee_fp as usize > thread.mutator.stack_limit() {
            return Err(Exception::bare(STACK_OVERFLOW));
        }

        // The end of a call whose result goes to register 0, and an instruction to return to.
        let exit = [0, offset_of(handler(Machine::exit) as *const ())];
        let mut failure: Option<Exception> = None;
        let entry = Machine::at(thread, top).enter(entry_fp, None, top.ip);
        entry.set_register(FAILURE, &raw mut failure as u64);
        let callee = entry.enter(callee_fp, Some(code), std::ptr::from_ref(&exit[1]).cast());
        (0..).zip(arguments).for_each(|(register, argument)| callee.set_register(register, argument.to_bits()));
        callee.run();
        thread.top.set(top);

        failure.map_or(Ok(()), Err)?;
        let result = descriptor::return_type(method.descriptor())[0];
        // SAFETY: the method has just returned this value.
        Ok(unsafe { Value::from_bits(result, entry.register::<i64>(RESULT) as u64) })
    }
}

fn first_free(thread: &Thread, top: Frame) -> *mut u64 {
    if top.fp.is_null() {
        return thread.stack_base();
    }
    top.fp.wrapping_add(top.code().map_or(REGISTERS, |code| code.registers as usize))
}

/// Makes the call that `entry` stands for fail.
pub fn fail(entry: Machine, exception: Exception) {
    // SAFETY: `invoke` put the address of its own variable there, and is still running.
    unsafe { *(entry.register::<i64>(FAILURE) as *mut Option<Exception>) = Some(exception) };
}
