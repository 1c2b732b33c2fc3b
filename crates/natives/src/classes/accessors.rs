//! `Method.invoke` and `Constructor.newInstance`, where the library leaves the call to the VM.

use class_loader::{
    box_value, construct, initialize, instantiate, invoke, materialize, reflect, select_virtual, settings, value_of,
};
use heap::{Array, Object};
use method_area::Class;
use parser::descriptor;
use thread::exception::{ILLEGAL_ARGUMENT, INSTANTIATION_EXCEPTION, NULL_POINTER};
use thread::{Exception, Thread, Throws, Value, args, throw};

use super::conversions::{mismatch, unbox};
use crate::fast_paths::reflection::usual_refusal;
use crate::registry::{Natives, natives};

type Objects = Array<Option<Object>>;

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl" { "invoke0" => invoke_method }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => invoke_method }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" { "newInstance0" => new_instance }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => new_instance }
};

fn invoke_method(
    thread: &Thread,
    executable: Object,
    receiver: Option<Object>,
    arguments: Option<Objects>,
) -> Throws<Option<Object>> {
    let method = reflect::method_of(executable);
    initialize(thread, method.class)?;
    let refuse = |own| usual_refusal(thread, executable, args![receiver, arguments.map(|it| *it)], own);
    let (selected, receiver) = match receiver {
        _ if method.is_static() => (method, None),
        None => return Err(refuse(Exception::bare(NULL_POINTER))),
        Some(receiver) if Class::of(receiver).is_subtype_of(method.class) => {
            (select_virtual(Class::of(receiver), method).or_else(|error| wrap(thread, error))?, Some(receiver))
        }
        Some(_) => {
            return Err(refuse(Exception::new(ILLEGAL_ARGUMENT, "object is not an instance of declaring class")));
        }
    };
    let values = convert_arguments(executable, receiver, arguments).map_err(refuse)?;
    let result = invoke(thread, selected, &values).or_else(|exception| wrap(thread, exception))?;
    let letter = descriptor::return_type(method.descriptor())[0];
    match result {
        Value::Reference(object) => Ok(object),
        _ if settings().jdk_feature == 17 => box_value(thread, letter, result),
        _ => value_of(thread, letter, result),
    }
}

fn new_instance(thread: &Thread, executable: Object, arguments: Option<Objects>) -> Throws<Object> {
    let constructor = reflect::method_of(executable);
    initialize(thread, constructor.class)?;
    if constructor.class.is_abstract() {
        return throw(INSTANTIATION_EXCEPTION, constructor.class.to_string());
    }
    let object = instantiate(thread, constructor.class)?;
    let refuse = |own| usual_refusal(thread, executable, args![arguments.map(|it| *it)], own);
    let values = convert_arguments(executable, Some(object), arguments).map_err(refuse)?;
    invoke(thread, constructor, &values).map(|_| object).or_else(|exception| wrap(thread, exception))
}

/// Any receiver, then each argument as a value of its parameter's type.
fn convert_arguments(executable: Object, receiver: Option<Object>, arguments: Option<Objects>) -> Throws<Vec<Value>> {
    let types = reflect::parameter_types(executable);
    if arguments.map_or(0, Array::len) != types.len() {
        return throw(ILLEGAL_ARGUMENT, "wrong number of arguments");
    }
    let mut values = Vec::with_capacity(types.len() + 1);
    values.extend(receiver.map(Value::from));
    for (mirror, argument) in types.iter().flatten().zip(arguments.into_iter().flat_map(Array::iter)) {
        values.push(match Class::mirrored_by(mirror) {
            class if class.is_primitive() => unbox(argument, class.primitive)?,
            class if argument.is_none_or(|object| Class::of(object).is_subtype_of(class)) => argument.into(),
            _ => return mismatch(),
        });
    }
    Ok(values)
}

/// Throws what the callee threw inside an `InvocationTargetException`.
#[cold]
fn wrap<T>(thread: &Thread, exception: Exception) -> Throws<T> {
    let (class, target) = ("java/lang/reflect/InvocationTargetException", materialize(thread, exception)?);
    Err(Exception::thrown(construct(thread, class, "(Ljava/lang/Throwable;)V", args![target])?))
}
