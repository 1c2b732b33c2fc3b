//! The JNI function table, in the order of the specification's "Interface Function Table".

mod arrays;
mod calls;
mod classes;
mod entry;
mod exceptions;
mod fields;
mod strings;

use class_loader::reflect;
use entry::{Status, Text, entry};
use heap::Object;
use method_area::{Class, ClassRef, FieldRef, MethodRef};
use thread::{Thread, Value};

use crate::abi::VaList;
use crate::env::{self, Visit};
use crate::references::Reference;
use crate::{invocation, link};

#[repr(transparent)]
pub struct Table<const LENGTH: usize = 236>(pub [*const (); LENGTH]);

// SAFETY: the addresses of functions.
unsafe impl<const LENGTH: usize> Sync for Table<LENGTH> {}

/// Lays out `first_index => entries`, where `count * entries` repeats them for each Java type.
macro_rules! table {
    ($($index:literal $(* $count:literal)? => $entries:expr,)*) => {{
        let mut table = [std::ptr::null(); 236];
        let mut next = 4;
        $(
            assert!(next == $index, "the entries before are too few or too many");
            let entries: &[*const ()] = &$entries;
            while next < $index + entries.len() $(* $count)? {
                table[next] = entries[(next - $index) % entries.len()];
                next += 1;
            }
        )*
        assert!(next == table.len());
        Table(table)
    }};
}

/// The entries for a field of each type: `$any` for objects, and for the others unless there is a C function for them.
macro_rules! for_each_field_type {
    ($($function:ident),+) => { for_each_field_type!($($function),+: b'Z' b'B' b'C' b'S' b'I' b'J' b'F' b'D') };
    ($any:ident: $($letter:literal)*) => { [entry!(fields::$any::<b'L'>), $(entry!(fields::$any::<$letter>)),*] };
    ($any:ident, $primitive:ident: $($letter:literal)*) => {
        [entry!(fields::$any::<b'L'>), $(fields::$primitive::<$letter> as _),*]
    };
}

/// `Call<type>Method` and its like have three forms: with `...`, with a `va_list` and with an array.
type List = &'static mut VaList;
type Values = *mut u64;

pub static TABLE: Table = table! {
    4 => [
        entry!(|_: &Thread| invocation::VERSIONS.into_iter().rfind(|&version| invocation::supports(version))),
        entry!(classes::define),
        entry!(classes::find),
        entry!(|_: &Thread, executable: Object| reflect::method_of(executable)),
        entry!(|_: &Thread, field: Object| reflect::field_of(field)),
        entry!(|thread: &Thread, _: Reference, method: MethodRef| reflect::new_executable(thread, method)),
        entry!(|_: &Thread, class: ClassRef| class.superclass.filter(|_| !class.is_interface())),
        entry!(|_: &Thread, class: ClassRef, target: ClassRef| class.is_subtype_of(target)),
        entry!(|thread: &Thread, _: Reference, field: FieldRef| reflect::new_field(thread, field)),
    ],
    13 => [
        entry!(exceptions::throw_object),
        entry!(exceptions::throw_new),
        entry!(exceptions::occurred),
        entry!(exceptions::describe),
        entry!(|_: &Thread| drop(Visit::current().catch())),
        entry!(exceptions::fatal_error),
    ],
    19 => [
        push_local_frame as _,
        pop_local_frame as _,
        entry!(|_: &Thread, object: Option<Object>| object.map(Reference::global)),
        entry!(|_: &Thread, global: Reference| global.delete()),
        entry!(|_: &Thread, local: Reference| Visit::current().locals().delete(local)),
        entry!(|_: &Thread, one: Option<Object>, other: Option<Object>| one == other),
        entry!(|_: &Thread, object: Option<Object>| object),
        ensure_local_capacity as _,
    ],
    27 => [
        entry!(calls::allocate),
        entry!(calls::construct::<List>, 3),
        entry!(calls::construct::<List>),
        entry!(calls::construct::<Values>),
        entry!(|_: &Thread, object: Object| Class::of(object)),
        entry!(classes::is_instance),
        entry!(classes::method_id::<false>),
    ],
    34 * 10 => [
        entry!(calls::virtually::<List>, 3),
        entry!(calls::virtually::<List>),
        entry!(calls::virtually::<Values>),
    ],
    64 * 10 => [
        entry!(calls::exactly::<List>, 4),
        entry!(calls::exactly::<List>),
        entry!(calls::exactly::<Values>),
    ],
    94 => [entry!(classes::field_id::<false>)],
    95 => for_each_field_type!(get, get_primitive),
    104 => for_each_field_type!(set, set_primitive),
    113 => [entry!(classes::method_id::<true>)],
    114 * 10 => [
        entry!(calls::statically::<List>, 3),
        entry!(calls::statically::<List>),
        entry!(calls::statically::<Values>),
    ],
    144 => [entry!(classes::field_id::<true>)],
    145 => for_each_field_type!(get_static),
    154 => for_each_field_type!(set_static),
    163 => [
        entry!(strings::new),
        entry!(|_: &Thread, string: Object| thread::strings::length(string)),
        entry!(strings::chars),
        strings::release as _,
        entry!(|thread: &Thread, text: Option<Text>| text.map(|text| strings::new_utf(thread, text))),
        entry!(|_: &Thread, string: Object| strings::utf_length(string).min(i32::MAX as usize)),
        entry!(strings::utf_chars),
        strings::release as _,
    ],
    171 => [
        entry!(|_: &Thread, array: Object| Value::array_length(array)),
        entry!(arrays::of_objects),
        entry!(arrays::element),
        entry!(arrays::set_element),
        entry!(arrays::of_primitives::<b'Z'>),
        entry!(arrays::of_primitives::<b'B'>),
        entry!(arrays::of_primitives::<b'C'>),
        entry!(arrays::of_primitives::<b'S'>),
        entry!(arrays::of_primitives::<b'I'>),
        entry!(arrays::of_primitives::<b'J'>),
        entry!(arrays::of_primitives::<b'F'>),
        entry!(arrays::of_primitives::<b'D'>),
    ],
    183 * 8 => [entry!(arrays::elements)],
    191 * 8 => [entry!(arrays::release_elements)],
    199 * 8 => [entry!(arrays::region)],
    207 * 8 => [entry!(arrays::set_region)],
    215 => [
        entry!(classes::register_natives),
        entry!(|_: &Thread, class: ClassRef| class.methods().for_each(|method| link::register(method, 0))),
        entry!(monitor_enter),
        entry!(|thread: &Thread, object: Object| Status(thread.monitor_exit(object))),
        entry!(|_: &Thread, vm: &'static mut usize| *vm = invocation::java_vm() as usize),
    ],
    220 => [
        entry!(strings::region),
        entry!(strings::utf_region),
        entry!(arrays::enter_critical),
        entry!(arrays::leave_critical),
        entry!(strings::chars),
        strings::release as _,
        entry!(|_: &Thread, object: Option<Object>| object.map(Reference::weak)),
        entry!(|_: &Thread, weak: Reference| weak.delete()),
        exceptions::check as _,
    ],
    229 => [
        entry!(arrays::direct_buffer),
        entry!(|_: &Thread, buffer: Option<Object>| arrays::direct_memory(buffer).map(|(address, _)| address)),
        entry!(|_: &Thread, buffer: Option<Object>| arrays::direct_memory(buffer).map_or(-1, |(_, capacity)| capacity)),
        entry!(|_: &Thread, reference: Reference| reference.kind()),
        entry!(|_: &Thread, class: ClassRef| class.module().object()),
        entry!(|_: &Thread, it: Option<Object>| it.is_some_and(|it| classes::is_a(it, "java/lang/BaseVirtualThread"))),
        entry!(|_: &Thread, string: Object| strings::utf_length(string)),
    ],
};

/// Local references take room as they are made, so any capacity that HotSpot grants is there.
extern "C" fn ensure_local_capacity(_env: u64, capacity: i32) -> i32 {
    if (0..=1 << 16).contains(&capacity) { 0 } else { entry::FAILED }
}

extern "C" fn push_local_frame(env: u64, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == 0 {
        env::in_vm(|thread, visit| visit.locals().push_frame(thread));
    }
    status
}

extern "C" fn pop_local_frame(_env: u64, kept: Reference) -> Reference {
    env::in_vm(|_, visit| visit.locals().pop_frame(kept))
}

fn monitor_enter(thread: &Thread, object: Object) -> Status {
    thread.monitor_enter(object);
    Status(Ok(()))
}
