//! Calling the C function of a native method. What its descriptor implies is worked out once, when it is linked.

use std::collections::BTreeSet;

use method_area::MethodRef;
use parking_lot::Mutex;
use parser::descriptor;
use thread::{Thread, Throws, Value};

use crate::abi::{Call, INTEGER_REGISTERS, Returned, call_with_integers};
use crate::env;
use crate::references::Reference;

/// The C function of a native method.
#[derive(Clone, Copy)]
pub struct Function {
    address: usize,
    /// The first letter of each argument's type, from any receiver on, and of the return type. Arrays have `L` too.
    arguments: &'static [u8],
    result: u8,
    is_static: bool,
    /// Whether the integer registers take all the arguments, as they do for most methods.
    takes_few_integers: bool,
}

impl Function {
    pub const NONE: Self = Self { address: 0, arguments: &[], result: 0, is_static: false, takes_few_integers: false };

    pub fn new(method: MethodRef, address: usize) -> Self {
        static SHAPES: Mutex<BTreeSet<&[u8]>> = Mutex::new(BTreeSet::new());
        let letter = |descriptor: &[u8]| if descriptor[0] == b'[' { b'L' } else { descriptor[0] };
        let is_static = method.is_static();
        let receiver = (!is_static).then_some(b'L');
        let letters: Vec<u8> =
            receiver.into_iter().chain(descriptor::parameters(method.descriptor()).map(letter)).collect();
        let mut shapes = SHAPES.lock();
        let arguments = shapes.get(&*letters).copied().unwrap_or_else(|| letters.leak());
        shapes.insert(arguments);
        // The `JNIEnv` takes a register, and so does the class of a static method.
        let takes_few_integers = usize::from(is_static) + arguments.len() < INTEGER_REGISTERS
            && !arguments.iter().any(|letter| b"FD".contains(letter));
        let result = letter(descriptor::return_type(method.descriptor()));
        Self { address, arguments, result, is_static, takes_few_integers }
    }

    /// Returns the result as a register holds it.
    ///
    /// # Safety
    /// `registers` are those of a frame of `method`, which start with its arguments.
    #[inline(always)]
    pub unsafe fn call(self, thread: &Thread, method: MethodRef, registers: *const u64) -> Throws<u64> {
        let returned = if self.takes_few_integers {
            // SAFETY: the method has the argument.
            let at =
                |index| self.arguments.get(index).map_or(0, |&letter| unsafe { to_c(letter, registers.add(index)) });
            let integers = match self.is_static {
                true => [env::pointer(), class_of(method), at(0), at(1), at(2), at(3)],
                false => [env::pointer(), at(0), at(1), at(2), at(3), at(4)],
            };
            // SAFETY: a library that names a function for a method promises that it has the method's signature.
            env::in_c(thread, Some(method.class.loader), || unsafe { call_with_integers(self.address, integers) })?
        } else {
            // SAFETY: the caller's promise.
            unsafe { call_with_any(thread, method, self.address, self.arguments, registers) }?
        };
        // Few enough cases for comparisons, which are quicker than a jump table.
        Ok(match self.result {
            b'V' | b'I' => u64::from(returned.integer as u32),
            b'Z' => from_c(b'Z', returned.integer).to_bits(),
            letter => other_result(letter, returned),
        })
    }
}

/// # Safety
/// As for [`Function::call`].
#[inline(never)]
unsafe fn call_with_any(
    thread: &Thread,
    method: MethodRef,
    address: usize,
    arguments: &[u8],
    registers: *const u64,
) -> Throws<Returned> {
    let mut call = Call::default();
    call.push(env::pointer());
    if method.is_static() {
        call.push(class_of(method));
    }
    for (index, &letter) in arguments.iter().enumerate() {
        // SAFETY: the method has the argument.
        let bits = unsafe { to_c(letter, registers.add(index)) };
        if matches!(letter, b'F' | b'D') { call.push_float(bits) } else { call.push(bits) }
    }
    // SAFETY: as in `Function::call`.
    env::in_c(thread, Some(method.class.loader), || unsafe { call.make(address) })
}

#[inline(never)]
fn other_result(letter: u8, returned: Returned) -> u64 {
    from_c(letter, if matches!(letter, b'F' | b'D') { returned.float.to_bits() } else { returned.integer }).to_bits()
}

#[inline(always)]
fn class_of(method: MethodRef) -> u64 {
    Reference::argument(&method.class.layout.mirror).0
}

/// A number goes as the bits that it has in its register, and an object as a reference to the register.
///
/// # Safety
/// The register holds an argument of that type.
#[inline(always)]
unsafe fn to_c(letter: u8, register: *const u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { if letter == b'L' { Reference::argument(&*register.cast()).0 } else { *register } }
}

/// The value of a C type whose descriptor starts with `letter`. C leaves the bits beyond a small type undefined.
#[inline(always)]
pub fn from_c(letter: u8, bits: u64) -> Value {
    match letter {
        b'V' => Value::Void,
        b'Z' => Value::from(bits as u8 != 0),
        b'B' => Value::Int((bits as i8).into()),
        b'C' => Value::Int((bits as u16).into()),
        b'S' => Value::Int((bits as i16).into()),
        b'I' => Value::Int(bits as i32),
        b'J' => Value::Long(bits as i64),
        b'F' => Value::Float(f32::from_bits(bits as u32)),
        b'D' => Value::Double(f64::from_bits(bits)),
        _ => Value::Reference(Reference(bits).object()),
    }
}
