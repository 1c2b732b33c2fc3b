//! The rest of `Unsafe`: where fields and elements lie, classes, and parking.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use class_loader::reflect::field_of;
use class_loader::{assign_constants, initialize, instantiate};
use heap::{ARRAY_BASE, Array, Object};
use method_area::{ClassRef, FieldRef, globals};
use thread::exception::{ILLEGAL_ARGUMENT, INSTANTIATION_EXCEPTION, INTERNAL, NO_CLASS_DEF};
use thread::{Exception, Thread, Throws, strings, throw};

use crate::classes::class_loader::define_from_array;
use crate::registry::{Natives, natives};
use crate::runtime::thread_life::running_thread;

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives" => |_: &Thread| (),
        "objectFieldOffset0" => |thread: &Thread, _: Object, it: Object| offset(thread, field(it, false)?),
        "staticFieldOffset0" => |thread: &Thread, _: Object, it: Object| offset(thread, field(it, true)?),
        "staticFieldBase0" => |_: &Thread, _: Object, it: Object| field(it, true).map(|it| it.class),
        "objectFieldOffset1" => offset_of_named_field,
        "arrayBaseOffset0" => |_: &Thread, _: Object, class: ClassRef| element_size(class).map(|_| ARRAY_BASE as i32),
        "arrayIndexScale0" => |_: &Thread, _: Object, class: ClassRef| element_size(class),
        "shouldBeInitialized0" => |_: &Thread, _: Object, class: ClassRef| !class.is_initialized(),
        "ensureClassInitialized0" => |thread: &Thread, _: Object, class: ClassRef| initialize(thread, class),
        "allocateInstance" => allocate_instance,
        "defineClass0" => define_class,
        "throwException" => |_: &Thread, _: Object, it: Object| Throws::<()>::Err(Exception::thrown(it)),
        "park" => park,
        "unpark" => |_: &Thread, _: Object, it: Option<Object>| _ = it.and_then(running_thread).map(|it| it.unpark()),
        "getLoadAverage0" => load_average,
    }
};

fn field(reflected: Object, is_static: bool) -> Throws<FieldRef> {
    let field = field_of(reflected);
    if field.is_static() == is_static { Ok(field) } else { Err(Exception::bare(ILLEGAL_ARGUMENT)) }
}

/// With a static field's offset, a program can read it before its class is initialised.
fn offset(thread: &Thread, field: FieldRef) -> Throws<i64> {
    if field.is_static() {
        assign_constants(thread, field.class)?;
    }
    Ok(field.offset.into())
}

fn offset_of_named_field(thread: &Thread, _: Object, class: ClassRef, name: Object) -> Throws<i64> {
    let name = strings::to_mutf8(name);
    let field = class.fields().find(|field| field.name() == name);
    offset(thread, field.ok_or_else(|| Exception::bare(INTERNAL))?)
}

fn element_size(class: ClassRef) -> Throws<i32> {
    // HotSpot tries to throw an exception whose class does not exist.
    if class.is_array() {
        Ok(1 << class.layout.element_shift)
    } else {
        throw(NO_CLASS_DEF, "java/lang/InvalidClassException")
    }
}

fn allocate_instance(thread: &Thread, _: Object, class: ClassRef) -> Throws<Object> {
    if class.is_primitive() {
        Err(Exception::bare(INSTANTIATION_EXCEPTION))
    } else if class.is_abstract() || class.is_interface() || class.is_array() {
        throw(INSTANTIATION_EXCEPTION, class.to_string())
    } else if Some(class) == globals().class_class.get() {
        throw("java/lang/IllegalAccessException", class.to_string())
    } else {
        instantiate(thread, class)
    }
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_class(
    thread: &Thread,
    _: Object,
    name: Option<Object>,
    array: Array<u8>,
    start: i32,
    length: i32,
    loader: Option<Object>,
    protection_domain: Option<Object>,
) -> Throws<ClassRef> {
    define_from_array(thread, loader, name, array, start, length, protection_domain, None)
}

/// `time` is in milliseconds since the epoch if it is absolute, and else in nanoseconds, with 0 for no limit.
fn park(thread: &Thread, _: Object, is_absolute: bool, time: i64) {
    let amount = time.max(0) as u64;
    let since_epoch = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let timeout = match is_absolute {
        true => Some(Duration::from_millis(amount).saturating_sub(since_epoch())),
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    };
    thread.park(timeout.and_then(|timeout| Instant::now().checked_add(timeout)));
}

fn load_average(_: &Thread, _: Object, averages: Array<f64>, count: i32) -> i32 {
    let mut samples = [0.0; 3];
    // SAFETY: there is room for three samples.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.clamp(0, averages.len().min(3) as i32)) };
    averages.write(0, &samples[..count.max(0) as usize]);
    count
}
