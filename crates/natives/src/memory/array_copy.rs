//! `System.arraycopy`.

use heap::{ARRAY_BASE, Array, Object};
use method_area::{Class, ClassRef};
use thread::exception::{ARRAY_INDEX, ARRAY_STORE};
use thread::{Exception, Thread, Throws, Value, throw};

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/System" { "arraycopy" => array_copy }
};

#[inline(always)]
pub fn array_copy(thread: &Thread, source: Object, from: i32, target: Object, to: i32, count: i32) -> Throws<()> {
    let (source_class, target_class) = (Class::of(source), Class::of(target));
    let holds = |array, start: i32| Value::array_length(array).is_some_and(|it| start as usize + count as usize <= it);
    if (from | to | count) < 0 || !holds(source, from) || !holds(target, to) {
        return Err(refusal(source, from, target, to, count));
    }
    if source_class != target_class && !source_class.is_subtype_of(target_class) {
        return match (Array::cast(source), Array::cast(target)) {
            (Some(source), Some(target)) => {
                copy_checked(thread, source, from as usize, target, to as usize, count as usize)
            }
            _ => Err(refusal(source, from, target, to, count)),
        };
    }
    let shift = source_class.layout.element_shift;
    let [from, to] = [from, to].map(|index| ARRAY_BASE as usize + ((index as usize) << shift));
    let size = (count as usize) << shift;
    // SAFETY: both ranges are in bounds, and the target can hold the source's elements.
    unsafe { source.raw().address(from).copy_to(target.raw().address(to), size) };
    if source_class.layout.shape == heap::Shape::ReferenceArray {
        target.raw().remember(to..to + size);
    }
    Ok(())
}

type Objects = Array<Option<Object>>;

/// Copies up to the first element that the target cannot hold.
fn copy_checked(thread: &Thread, source: Objects, from: usize, target: Objects, to: usize, count: usize) -> Throws<()> {
    let [given, wanted] = [source, target].map(|array| Class::of(*array).component.unwrap());
    for index in 0..count {
        let _scope = thread.scope();
        let element = source.get(from + index);
        if element.is_some_and(|element| !Class::of(element).is_subtype_of(wanted)) {
            let problem = match wanted.is_subtype_of(given) {
                true => format!(
                    "element type mismatch: can not cast one of the elements of {given}[] \
                     to the type of the destination array, {wanted}"
                ),
                false => format!("type mismatch: can not copy {given}[] into {wanted}[]"),
            };
            return throw(ARRAY_STORE, format!("arraycopy: {problem}"));
        }
        target.set(to + index, element);
    }
    Ok(())
}

/// The first thing wrong with a copy that cannot start.
#[cold]
fn refusal(source: Object, from: i32, target: Object, to: i32, count: i32) -> Exception {
    let error = |class, problem: String| Exception::new(class, format!("arraycopy: {problem}"));
    let ends = [("source", source, from), ("destination", target, to)];
    if let Some((end, object, _)) = ends.iter().find(|(_, object, _)| !Class::of(*object).is_array()) {
        return error(ARRAY_STORE, format!("{end} type {} is not an array", Class::of(*object)));
    }
    let kind = |array| {
        let primitive = Class::of(array).component.filter(|it: &ClassRef| it.is_primitive());
        primitive.map_or("object array".into(), |it| it.to_string())
    };
    if kind(source) != kind(target) {
        return error(ARRAY_STORE, format!("type mismatch: can not copy {}[] into {}[]", kind(source), kind(target)));
    }
    let length = |array| Value::array_length(array).unwrap_or(0) as i64;
    let outside =
        |end: &str, array, index| format!("{end} index {index} out of bounds for {}[{}]", kind(array), length(array));
    let last = |start| i64::from(start) + i64::from(count);
    let problem = match ends.iter().find(|(.., start)| *start < 0) {
        Some(&(end, array, start)) => outside(end, array, i64::from(start)),
        None if count < 0 => format!("length {count} is negative"),
        None if last(from) > length(source) => outside("last source", source, last(from)),
        None => outside("last destination", target, last(to)),
    };
    error(ARRAY_INDEX, problem)
}
