//! Calling Java methods and constructors from C.

use class_loader::{initialize, instantiate, invoke, select_virtual};
use heap::Object;
use method_area::{Class, ClassRef, MethodRef, globals};
use parser::descriptor;
use thread::exception::INSTANTIATION_EXCEPTION;
use thread::{Thread, Throws, Value, throw};

use super::{List, Values};
use crate::call::from_c;
use crate::references::Reference;

/// Where C has put the arguments of a call. It is trusted to have put those that the descriptor lists.
pub trait Source {
    fn reader(self) -> impl FnMut(u8) -> Value;
}

impl Source for List {
    fn reader(self) -> impl FnMut(u8) -> Value {
        // A copy, since callers rely on being able to pass one list twice.
        let mut list = self.clone();
        move |letter| {
            // SAFETY: see the trait.
            let bits = unsafe { list.next(matches!(letter, b'F' | b'D')) };
            // C passes a `float` to `...` as a `double`.
            if letter == b'F' { Value::Float(f64::from_bits(bits) as f32) } else { from_c(letter, bits) }
        }
    }
}

impl Source for Values {
    fn reader(mut self) -> impl FnMut(u8) -> Value {
        move |letter| {
            // SAFETY: see the trait. A `jvalue` has 8 bytes.
            let bits = unsafe { self.read() };
            self = self.wrapping_add(1);
            from_c(letter, bits)
        }
    }
}

fn call(thread: &Thread, method: MethodRef, receiver: Option<Object>, source: impl Source) -> Throws<Value> {
    let mut read = source.reader();
    let parameters = descriptor::parameters(method.descriptor()).map(|parameter| read(parameter[0]));
    invoke(thread, method, &receiver.map(Value::from).into_iter().chain(parameters).collect::<Vec<_>>())
}

pub fn virtually<S: Source>(thread: &Thread, receiver: Object, method: MethodRef, source: S) -> Throws<Value> {
    call(thread, select_virtual(Class::of(receiver), method)?, Some(receiver), source)
}

pub fn exactly<S: Source>(
    thread: &Thread,
    receiver: Object,
    _: Reference,
    method: MethodRef,
    source: S,
) -> Throws<Value> {
    call(thread, method, Some(receiver), source)
}

pub fn statically<S: Source>(thread: &Thread, _: Reference, method: MethodRef, source: S) -> Throws<Value> {
    initialize(thread, method.class)?;
    call(thread, method, None, source)
}

pub fn allocate(thread: &Thread, class: ClassRef) -> Throws<Object> {
    if class.is_abstract() || class.is_array() || class.is_primitive() || Some(class) == globals().class_class.get() {
        return throw(INSTANTIATION_EXCEPTION, class.to_string());
    }
    instantiate(thread, class)
}

pub fn construct<S: Source>(thread: &Thread, class: ClassRef, constructor: MethodRef, source: S) -> Throws<Object> {
    let object = allocate(thread, class)?;
    call(thread, constructor, Some(object), source).and(Ok(object))
}
