//! Defining and finding classes, and finding their members.

use std::ffi::{CStr, c_char};

use class_loader::{Definition, Missing, call_static, initialize, load};
use heap::Object;
use method_area::{Class, ClassRef, FieldRef, Loader, Method, MethodRef};
use parser::mutf8;
use thread::exception::{NO_SUCH_FIELD, NO_SUCH_METHOD};
use thread::{Thread, Throws, throw};

use super::entry::{Status, Text};
use crate::env::Visit;
use crate::link;

pub fn define(
    thread: &Thread,
    name: Option<Text>,
    loader: Option<Object>,
    start: *mut u8,
    length: i32,
) -> Throws<ClassRef> {
    // SAFETY: C passes that many bytes.
    let bytes = unsafe { super::arrays::slice(start, length) };
    class_loader::define(thread, &Definition::new(Loader::of(loader), name, bytes))
}

pub fn find(thread: &Thread, name: Text) -> Throws<ClassRef> {
    let system_loader = || {
        call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])
            .map(|loader| Loader::of(loader.object()))
    };
    let loader = Visit::current().loader.map_or_else(system_loader, Ok)?;
    // HotSpot takes a descriptor too, and libraries have come to rely on it.
    let ([b'L', name @ .., b';'] | name) = name;
    let class = load(thread, loader, name, Missing::NoClassDef)?;
    initialize(thread, class).and(Ok(class))
}

pub fn is_instance(_: &Thread, object: Option<Object>, class: ClassRef) -> bool {
    object.is_none_or(|object| Class::of(object).is_subtype_of(class))
}

/// Whether `object` is an instance of the boot class `class`, which need not be loaded.
pub fn is_a(object: Object, class: &str) -> bool {
    Class::of(object).ancestry().any(|ancestor| ancestor.name() == class.as_bytes())
}

pub fn method_id<const STATIC: bool>(
    thread: &Thread,
    class: ClassRef,
    name: Text,
    descriptor: Text,
) -> Throws<MethodRef> {
    initialize(thread, class)?;
    let found = if name == b"<init>" {
        class.declared_method(name, descriptor)
    } else {
        class.look_up_method(name, descriptor)
    };
    found.filter(|method| method.is_static() == STATIC).map_or_else(
        || match class_loader::settings().jdk_feature {
            17 => throw(NO_SUCH_METHOD, mutf8::to_string(name)),
            _ => {
                let modifier: &[u8] = if STATIC { b"static " } else { b"" };
                throw(
                    NO_SUCH_METHOD,
                    mutf8::to_string(&[modifier, &class.descriptor(), b".", name, descriptor].concat()),
                )
            }
        },
        Ok,
    )
}

pub fn field_id<const STATIC: bool>(
    thread: &Thread,
    class: ClassRef,
    name: Text,
    descriptor: Text,
) -> Throws<FieldRef> {
    initialize(thread, class)?;
    let fits = |field: &FieldRef| field.is_static() == STATIC;
    let found = class.ancestry().find_map(|class| class.look_up_field(name, descriptor).filter(fits));
    let [name, descriptor] = [name, descriptor].map(|text| move || mutf8::to_string(text));
    let message = || if STATIC { name() } else { format!("{class}.{} {}", name(), descriptor()) };
    found.map_or_else(|| throw(NO_SUCH_FIELD, message()), Ok)
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

pub fn register_natives(_: &Thread, class: ClassRef, first: *mut Registration, count: i32) -> Status {
    // SAFETY: C passes that many.
    Status(unsafe { super::arrays::slice(first, count) }.iter().try_for_each(|it| {
        // SAFETY: both are C strings.
        let [name, descriptor] = [it.name, it.descriptor].map(|text| unsafe { CStr::from_ptr(text) }.to_bytes());
        let refuse = |why| {
            throw(NO_SUCH_METHOD, format!("Method '{}' {why}", Method::describe(&class.to_string(), name, descriptor)))
        };
        match class.ancestry().find_map(|class| class.declared_method(name, descriptor)) {
            None => return refuse("name or signature does not match"),
            Some(method) if !method.is_native() => return refuse("is not declared as native"),
            Some(method) => link::register(method, it.function),
        }
        Ok(())
    }))
}
