//! Reading and writing fields. `TYPE` is the first letter of the field's descriptor.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use heap::Object;
use method_area::FieldRef;
use thread::exception::NULL_POINTER;
use thread::{Exception, Thread, Value};

use super::entry::{AnyValue, Parameter};
use crate::abi::Returned;
use crate::call::from_c;
use crate::env::{Env, Visit};
use crate::references::Reference;

#[inline(always)]
pub fn get<const TYPE: u8>(_: &Thread, holder: Object, field: FieldRef) -> Value {
    // SAFETY: C is trusted to pass an object that has the field.
    unsafe { Value::load(holder, field.offset as usize, TYPE) }
}

pub fn get_static<const TYPE: u8>(thread: &Thread, _: Reference, field: FieldRef) -> Value {
    get::<TYPE>(thread, field.class.mirror(), field)
}

pub fn set_static<const TYPE: u8>(thread: &Thread, _: Reference, field: FieldRef, value: AnyValue) {
    set::<TYPE>(thread, field.class.mirror(), field, value);
}

#[inline(always)]
pub fn set<const TYPE: u8>(_: &Thread, holder: Object, field: FieldRef, value: AnyValue) {
    let bits = if matches!(TYPE, b'F' | b'D') { value.float.to_bits() } else { value.integer };
    // SAFETY: as for `get`.
    unsafe { from_c(TYPE, bits).store(holder, field.offset as usize, TYPE) };
    if field.is_volatile() {
        fence(SeqCst);
    }
}

pub extern "C" fn get_primitive<const TYPE: u8>(env: &Env, holder: Reference, id: u64) -> Returned {
    access_primitive(env, holder, id, |thread, holder, field| get::<TYPE>(thread, holder, field).to_bits()).into()
}

pub extern "C" fn set_primitive<const TYPE: u8>(env: &Env, holder: Reference, id: u64, integer: u64, float: f64) {
    access_primitive(env, holder, id, |thread, holder, field| {
        set::<TYPE>(thread, holder, field, AnyValue { integer, float });
        0
    });
}

/// These make no handle and reach no safepoint, so they do without the scope and conversions of an ordinary entry,
/// which would cost more than the access.
#[inline(always)]
fn access_primitive(env: &Env, holder: Reference, id: u64, access: impl Fn(&Thread, Object, FieldRef) -> u64) -> u64 {
    #[cold]
    fn refuse_null(visit: &Visit) -> u64 {
        visit.pending.replace(Some(Exception::bare(NULL_POINTER)));
        0
    }
    // SAFETY: there is no safepoint in an access, and C is trusted to pass a field's ID.
    env.in_vm(|thread, visit| match unsafe { (holder.peek(), FieldRef::read(id, 0.0)) } {
        (Some(holder), Some(field)) => access(thread, holder, field),
        _ => refuse_null(visit),
    })
}
