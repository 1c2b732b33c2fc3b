//! The static fields through which the VM and the class library tell each other things.

use class_loader::{boot_class, initialize};
use method_area::FieldRef;
use thread::exception::NO_SUCH_FIELD;
use thread::{Thread, Throws, Value, throw};

fn find(thread: &Thread, class: &str, name: &str) -> Throws<FieldRef> {
    let class = boot_class(thread, class)?;
    initialize(thread, class)?;
    let field = class.fields().find(|field| field.is_static() && field.name() == name.as_bytes());
    field.map_or_else(|| throw(NO_SUCH_FIELD, format!("{class}.{name}")), Ok)
}

/// Reads a static field of a boot class, which it initialises first.
pub fn get(thread: &Thread, class: &str, name: &str) -> Throws<Value> {
    find(thread, class, name).map(|field| Value::of_field(field.class.mirror(), &field))
}

/// Writes a static field of a boot class, even a final one. `value` has the field's type.
pub fn set(thread: &Thread, class: &str, name: &str, value: impl Into<Value>) -> Throws<()> {
    find(thread, class, name).map(|field| value.into().store_in_field(field.class.mirror(), &field))
}
