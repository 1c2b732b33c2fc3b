//! A frame as people read it: a `StackTraceElement`, or a line of a thread dump.

use class_loader::{boot_class, instantiate};
use heap::{Array, Object};
use method_area::known_fields;
use parser::mutf8;
use thread::{Activation, Thread, Throws};

use crate::fast_paths::reflection;

known_fields! {
    "java/lang/StackTraceElement" {
        CLASS_OBJECT: "declaringClassObject" Option<Object>,
        CLASS_LOADER_NAME: "classLoaderName" Option<Object>,
        MODULE_NAME: "moduleName" Option<Object>,
        MODULE_VERSION: "moduleVersion" Option<Object>,
        CLASS_NAME: "declaringClass" Option<Object>,
        METHOD_NAME: "methodName" Option<Object>,
        FILE_NAME: "fileName" Option<Object>,
        LINE_NUMBER: "lineNumber" i32,
    }
    "java/lang/ClassLoader" { LOADER_NAME: "name" Option<Object> }
}

pub const CLASS: &str = "java/lang/StackTraceElement";
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

fn file(activation: Activation) -> Option<&'static [u8]> {
    activation.method.class.attributes()?.source_file()
}

fn line(Activation { method, bci }: Activation) -> i32 {
    let unknown = if method.is_native() { NATIVE_LINE } else { UNKNOWN_LINE };
    method.bytecode().and_then(|code| code.line_number(bci)).map_or(unknown, i32::from)
}

/// The caller keeps the method's class loaded.
pub fn fill(thread: &Thread, element: Object, activation: Activation) -> Throws<()> {
    let activation = reflection::usual_frame(thread, activation).unwrap_or(activation);
    let (class, module) = (activation.method.class, activation.method.class.module());
    let texts = [
        (&CLASS_NAME, &*class.binary_name()),
        (&METHOD_NAME, activation.method.name()),
        (&FILE_NAME, file(activation).unwrap_or_default()),
        (&MODULE_NAME, module.name.get()),
        (&MODULE_VERSION, module.version.get()),
    ];
    for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        field.set(element, Some(thread.intern_mutf8(text)?));
    }
    CLASS_OBJECT.set(element, Some(class.mirror()));
    CLASS_LOADER_NAME.set(element, class.loader.object().and_then(|loader| LOADER_NAME.get(loader)));
    LINE_NUMBER.set(element, line(activation));
    Ok(())
}

/// A `StackTraceElement[]`. The caller keeps the methods' classes loaded.
pub fn array_of(thread: &Thread, activations: &[Activation]) -> Throws<Array<Option<Object>>> {
    let class = boot_class(thread, CLASS)?;
    thread.new_object_array_from(class, activations, |&activation| {
        let element = instantiate(thread, class)?;
        fill(thread, element, activation).map(|()| element)
    })
}

/// `java.lang.Thread.run(java.base@21/Thread.java:1583)`.
pub fn describe(activation: Activation) -> String {
    let (method, module) = (activation.method, activation.method.class.module());
    let module = match (mutf8::to_string(&module.name), module.version.get()) {
        (name, _) if name.is_empty() => name,
        (name, []) => format!("{name}/"),
        (name, version) => format!("{name}@{}/", mutf8::to_string(version)),
    };
    let place = match (file(activation).map(mutf8::to_string), line(activation)) {
        (_, NATIVE_LINE) => "Native Method".into(),
        (None, _) => "Unknown Source".into(),
        (Some(file), UNKNOWN_LINE) => file,
        (Some(file), line) => format!("{file}:{line}"),
    };
    format!("{}.{}({module}{place})", method.class, mutf8::to_string(method.name()))
}
