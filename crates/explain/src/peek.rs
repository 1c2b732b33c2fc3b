//! Reads Java objects by field name, without running Java code. What is not as expected reads as nothing.

use heap::{Array, Object};
use method_area::{Class, ClassRef, FieldRef, globals};
use thread::{Value, strings};

/// Whether `object` is an instance of the class with this internal name.
pub fn is_a(object: Object, class: &str) -> bool {
    Class::of(object).ancestry().any(|it| it.name() == class.as_bytes())
}

/// An object's fields, those of its topmost class first, so that a subclass's namesake does not hide the library's.
pub fn fields(object: Object) -> impl Iterator<Item = FieldRef> {
    let classes: Vec<ClassRef> = Class::of(object).ancestry().collect();
    classes.into_iter().rev().flat_map(|class| class.fields()).filter(|field| !field.is_static())
}

pub fn value(object: Object, name: &str) -> Option<Value> {
    fields(object).find(|field| field.name() == name.as_bytes()).map(|field| Value::of_field(object, &field))
}

/// Follows a chain of fields, such as `codesource.location`.
pub fn object(start: Object, chain: &str) -> Option<Object> {
    chain.split('.').try_fold(start, |object, name| value(object, name)?.object())
}

pub fn static_value(class: ClassRef, name: &str) -> Option<Value> {
    let field = class.fields().find(|field| field.is_static() && field.name() == name.as_bytes())?;
    Some(Value::of_field(class.mirror(), &field))
}

pub fn as_string(object: Object) -> Option<String> {
    (Class::of(object) == globals().string()).then(|| strings::to_string(object))
}

pub fn string(start: Object, chain: &str) -> Option<String> {
    object(start, chain).and_then(as_string)
}

/// What is in an array or in a list that is backed by one, without the nulls.
pub fn elements(list: Object) -> Vec<Object> {
    let backing = || ["elementData", "array", "a", "elements"].into_iter().find_map(|name| object(list, name));
    let array = Array::<Option<Object>>::cast(list);
    let array = array.or_else(|| backing().filter(|_| Class::of(list).loader.is_boot()).and_then(Array::cast));
    array.into_iter().flat_map(Array::iter).flatten().collect()
}

/// What `toString` would give for a `java.net.URL`, without any fragment.
pub fn url(url: Object) -> Option<String> {
    let authority = string(url, "authority").filter(|it| !it.is_empty()).map(|it| format!("//{it}"));
    Some(format!("{}:{}{}", string(url, "protocol")?, authority.unwrap_or_default(), string(url, "file")?))
}
