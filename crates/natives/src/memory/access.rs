//! `Unsafe`'s loads, stores and atomic updates.
//!
//! A place is an offset in an object, or an address if the object is null. As the class's name says, Java code
//! vouches that the place exists and has the type; that is the reason for every unsafe block here. Nothing here reaches
//! a safepoint, so an address in an object stays good until the function returns.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use heap::{NoCollection, Object, Ref, Scalar, Stored};
use thread::Thread;

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/misc/Unsafe" {
        "getReference" | "getReferenceVolatile" => get_volatile::<Option<Object>>,
        "getBoolean" | "getBooleanVolatile" => get_volatile::<bool>,
        "getByte" | "getByteVolatile" => get_volatile::<i8>,
        "getShort" => get::<i16>, "getShortVolatile" => get_volatile::<i16>,
        "getChar" => get::<u16>, "getCharVolatile" => get_volatile::<u16>,
        "getInt" => get::<i32>, "getIntVolatile" => get_volatile::<i32>,
        "getLong" => get::<i64>, "getLongVolatile" => get_volatile::<i64>,
        "getFloat" => get::<f32>, "getFloatVolatile" => get_volatile::<f32>,
        "getDouble" => get::<f64>, "getDoubleVolatile" => get_volatile::<f64>,

        "putReference" => put_release::<Option<Object>>, "putReferenceVolatile" => put_volatile::<Option<Object>>,
        "putBoolean" => put_release::<bool>, "putBooleanVolatile" => put_volatile::<bool>,
        "putByte" => put::<i8>, "putByteVolatile" => put_volatile::<i8>,
        "putShort" => put::<i16>, "putShortVolatile" => put_volatile::<i16>,
        "putChar" => put::<u16>, "putCharVolatile" => put_volatile::<u16>,
        "putInt" => put::<i32>, "putIntVolatile" => put_volatile::<i32>,
        "putLong" => put::<i64>, "putLongVolatile" => put_volatile::<i64>,
        "putFloat" => put::<f32>, "putFloatVolatile" => put_volatile::<f32>,
        "putDouble" => put::<f64>, "putDoubleVolatile" => put_volatile::<f64>,

        "compareAndSetInt" => |_: &Thread, _: Object, base: Base, offset: i64, expected: i32, new: i32| {
            int_at(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).is_ok()
        },
        "compareAndExchangeInt" => |_: &Thread, _: Object, base: Base, offset: i64, expected: i32, new: i32| {
            int_at(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
        },
        "compareAndSetLong" => |_: &Thread, _: Object, base: Base, offset: i64, expected: i64, new: i64| {
            long_at(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).is_ok()
        },
        "compareAndExchangeLong" => |_: &Thread, _: Object, base: Base, offset: i64, expected: i64, new: i64| {
            long_at(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
        },
        "compareAndSetReference" => |_: &Thread, _: Object, base: Object, offset: i64, expected: Base, new: Base| {
            exchange_reference(base, offset, expected, new).is_ok()
        },
        "compareAndExchangeReference" => compare_and_exchange_reference,

        "loadFence" => |_: &Thread, _: Object| fence(Acquire),
        "storeFence" => |_: &Thread, _: Object| fence(Release),
        "fullFence" => |_: &Thread, _: Object| fence(SeqCst),

        "allocateMemory0" => |thread: &Thread, this: Object, size: i64| reallocate(thread, this, 0, size),
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => set_memory,
        "copyMemory0" => copy_memory,
        "copySwapMemory0" => copy_swap_memory,
    }
};

pub type Base = Option<Object>;

#[inline(always)]
fn address(base: Base, offset: i64) -> *mut u8 {
    base.map_or(offset as *mut u8, |object| object.raw().address(offset as usize))
}

/// The bytes at a place, until the next safepoint.
pub fn bytes_at(_: &NoCollection, base: Base, offset: i64, size: usize) -> &[u8] {
    // SAFETY: see the module.
    if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address(base, offset), size) } }
}

#[inline(always)]
fn int_at(base: Base, offset: i64) -> &'static AtomicI32 {
    // SAFETY: see the module.
    unsafe { AtomicI32::from_ptr(address(base, offset).cast()) }
}

#[inline(always)]
fn long_at(base: Base, offset: i64) -> &'static AtomicI64 {
    // SAFETY: see the module.
    unsafe { AtomicI64::from_ptr(address(base, offset).cast()) }
}

pub fn get<T: Scalar>(_: &Thread, _: Object, base: Base, offset: i64) -> T {
    // SAFETY: see the module.
    unsafe { address(base, offset).cast::<T>().read_unaligned() }
}

pub fn put<T: Scalar>(_: &Thread, _: Object, base: Base, offset: i64, value: T) {
    // SAFETY: see the module.
    unsafe { address(base, offset).cast::<T>().write_unaligned(value) }
}

fn get_volatile<T: Stored>(_: &Thread, _: Object, base: Base, offset: i64) -> T {
    // SAFETY: see the module.
    let value = unsafe { T::load(address(base, offset)) };
    fence(Acquire);
    value
}

pub fn put_release<T: Stored>(_: &Thread, _: Object, base: Base, offset: i64, value: T) {
    fence(Release);
    // SAFETY: see the module.
    unsafe { value.store(address(base, offset)) }
}

fn put_volatile<T: Stored>(thread: &Thread, this: Object, base: Base, offset: i64, value: T) {
    put_release(thread, this, base, offset, value);
    fence(SeqCst);
}

/// The error is what the place held instead.
#[inline(always)]
fn exchange_reference(base: Object, offset: i64, expected: Option<Object>, new: Option<Object>) -> Result<(), Ref> {
    let bits = |object: Option<Object>| object.map_or(0, |object| object.raw().0.cast_signed());
    let result = int_at(Some(base), offset).compare_exchange(bits(expected), bits(new), SeqCst, SeqCst);
    result.map(|_| base.raw().remember(offset as usize..offset as usize + 4)).map_err(|found| Ref(found as u32))
}

fn compare_and_exchange_reference(
    _: &Thread,
    _: Object,
    base: Object,
    offset: i64,
    expected: Option<Object>,
    new: Option<Object>,
) -> Option<Object> {
    // SAFETY: the reference has just been read.
    exchange_reference(base, offset, expected, new).map_or_else(|found| unsafe { Object::new(found) }, |()| expected)
}

fn reallocate(_: &Thread, _: Object, block: i64, size: i64) -> i64 {
    // SAFETY: see the module.
    unsafe { libc::realloc(block as *mut _, size as usize) as i64 }
}

fn free(_: &Thread, _: Object, block: i64) {
    // SAFETY: see the module.
    unsafe { libc::free(block as *mut _) }
}

/// Whether a long run of bytes ends past the end of a mapped file. Each access in it would be a [fault](super::faults).
fn is_cut_off(thread: &Thread, base: Base, offset: i64, size: i64) -> bool {
    base.is_none() && size > heap::space::PAGE as i64 && {
        // SAFETY: see the module.
        unsafe { address(base, offset + size - 1).read_volatile() };
        thread.has_faulted()
    }
}

fn set_memory(thread: &Thread, _: Object, base: Base, offset: i64, size: i64, value: i8) {
    if !is_cut_off(thread, base, offset, size) {
        // SAFETY: see the module.
        unsafe { address(base, offset).write_bytes(value as u8, size as usize) }
    }
}

fn copy_memory(thread: &Thread, _: Object, source: Base, from: i64, target: Base, to: i64, size: i64) {
    if !is_cut_off(thread, source, from, size) && !is_cut_off(thread, target, to, size) {
        // SAFETY: see the module. The library lets only primitive arrays through, so no barrier is needed.
        unsafe { address(source, from).copy_to(address(target, to), size as usize) }
    }
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn copy_swap_memory(
    thread: &Thread,
    this: Object,
    source: Base,
    from: i64,
    target: Base,
    to: i64,
    size: i64,
    unit: i64,
) {
    copy_memory(thread, this, source, from, target, to, size);
    if thread.has_faulted() {
        return;
    }
    // SAFETY: see the module.
    let bytes = unsafe { std::slice::from_raw_parts_mut(address(target, to), size as usize) };
    match unit {
        2 => reverse_each::<2>(bytes),
        4 => reverse_each::<4>(bytes),
        _ => reverse_each::<8>(bytes),
    }
}

fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
}
