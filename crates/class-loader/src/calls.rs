//! Calling the class library from Rust, by name, and turning exceptions into objects.

use std::sync::OnceLock;

use heap::Object;
use method_area::{Class, ClassRef, MethodRef, globals};
use thread::exception::{
    CAUSE, DETAIL_MESSAGE, INSTANTIATION_ERROR, Kind, NO_SUCH_METHOD, OUT_OF_MEMORY, STACK_OVERFLOW,
};
use thread::{Exception, Thread, Throws, Value, args, throw};

use crate::{Missing, initialize, load, settings};

/// Calls exactly `method`. `arguments` start with any receiver, and have the method's types.
#[inline]
pub fn invoke(thread: &Thread, method: MethodRef, arguments: &[Value]) -> Throws<Value> {
    settings().java.invoke(thread, method, arguments)
}

/// A class of the boot loader, by internal name; loaded, but perhaps not initialised.
#[inline]
pub fn boot_class(thread: &Thread, name: &str) -> Throws<ClassRef> {
    load(thread, globals().boot_loader(), name.as_bytes(), Missing::NoClassDef)
}

fn method(class: ClassRef, name: &str, descriptor: &str) -> Throws<MethodRef> {
    let found = class.look_up_method(name.as_bytes(), descriptor.as_bytes());
    found.map_or_else(|| throw(NO_SUCH_METHOD, format!("{class}.{name}{descriptor}")), Ok)
}

/// Calls a static method of a boot class, which it initialises first.
pub fn call_static(thread: &Thread, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Throws<Value> {
    let class = boot_class(thread, class)?;
    initialize(thread, class)?;
    invoke(thread, method(class, name, descriptor)?, arguments)
}

/// Calls the method that `receiver`'s class declares or inherits. `arguments` do not include the receiver.
pub fn call_virtual(
    thread: &Thread,
    receiver: Object,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> Throws<Value> {
    let class = Class::of(receiver);
    // Resolving in the topmost class that has it keeps a subclass's private or static namesake out of the way.
    let declared = class.ancestry().filter_map(|class| class.declared_method(name.as_bytes(), descriptor.as_bytes()));
    let resolved = declared.last().map_or_else(|| method(class, name, descriptor), Ok)?;
    invoke(thread, crate::select_virtual(class, resolved)?, &[args![receiver], arguments].concat())
}

/// What the `new` instruction does: a zeroed instance of an initialised class.
pub fn instantiate(thread: &Thread, class: ClassRef) -> Throws<Object> {
    if class.is_abstract() || class.is_interface() || Some(class) == globals().class_class.get() {
        return throw(INSTANTIATION_ERROR, class.to_string());
    }
    initialize(thread, class)?;
    thread.allocate_instance(class)
}

/// Has an object finalized when it dies, if its class asks for that.
pub fn register_finalizer(thread: &Thread, object: Object) -> Throws<()> {
    if Class::of(object).has_finalizer && settings().finalization {
        call_static(thread, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", args![object])?;
    }
    Ok(())
}

/// Makes an instance of a boot class with the constructor that has `descriptor`.
pub fn construct(thread: &Thread, class: &str, descriptor: &str, arguments: &[Value]) -> Throws<Object> {
    let class = boot_class(thread, class)?;
    let object = instantiate(thread, class)?;
    invoke(thread, method(class, "<init>", descriptor)?, &[args![object], arguments].concat())?;
    Ok(object)
}

pub(crate) const WRAPPERS: [(u8, &str); 8] = [
    (b'I', "java/lang/Integer"),
    (b'J', "java/lang/Long"),
    (b'Z', "java/lang/Boolean"),
    (b'D', "java/lang/Double"),
    (b'F', "java/lang/Float"),
    (b'C', "java/lang/Character"),
    (b'B', "java/lang/Byte"),
    (b'S', "java/lang/Short"),
];

/// A value whose type starts with `letter` as an object: a new wrapper for a primitive, and null for void.
pub fn box_value(thread: &Thread, letter: u8, value: Value) -> Throws<Option<Object>> {
    let Some((_, wrapper)) = WRAPPERS.iter().find(|(primitive, _)| *primitive == letter) else {
        return Ok(value.object());
    };
    let wrapper = boot_class(thread, wrapper)?;
    let object = instantiate(thread, wrapper)?;
    value.store_in_field(object, &wrapper.fields().find(|field| !field.is_static()).unwrap());
    Ok(Some(object))
}

/// As [`box_value`], but through the wrapper's `valueOf`, which shares the wrappers of small values.
pub fn value_of(thread: &Thread, letter: u8, value: Value) -> Throws<Option<Object>> {
    static METHODS: [OnceLock<MethodRef>; WRAPPERS.len()] = [const { OnceLock::new() }; WRAPPERS.len()];
    let Some(index) = WRAPPERS.iter().position(|(primitive, _)| *primitive == letter) else {
        return Ok(value.object());
    };
    let value_of = match METHODS[index].get() {
        Some(&known) => known,
        None => {
            let wrapper = WRAPPERS[index].1;
            let found = method(boot_class(thread, wrapper)?, "valueOf", &format!("({})L{wrapper};", letter as char))?;
            *METHODS[index].get_or_init(|| found)
        }
    };
    initialize(thread, value_of.class)?;
    invoke(thread, value_of, &[value]).map(Value::object)
}

/// The descriptor and the value in a primitive's wrapper; `None` for any other object.
pub fn unbox(object: Object) -> Option<(u8, Value)> {
    let class = Class::of(object);
    let (letter, _) = WRAPPERS.iter().find(|(_, wrapper)| wrapper.as_bytes() == class.name())?;
    Some((*letter, Value::of_field(object, &*class.fields().find(|field| !field.is_static())?)))
}

/// Whether a `catch` of the boot class `class` would catch `exception`.
pub fn is_instance(thread: &Thread, exception: &Exception, class: &str) -> bool {
    let actual = match exception.kind() {
        Kind::Described { class, .. } => boot_class(thread, class).ok(),
        Kind::Thrown(object) => Some(Class::of(object.get())),
        Kind::Halt(_) => None,
    };
    actual.is_some_and(|actual| actual.ancestry().any(|it| it.name() == class.as_bytes() && it.loader.is_boot()))
}

/// The `Throwable` for an exception, made now, with the current stack trace, if it was only described.
/// If making it throws, that is the result. The only error is a halt.
pub fn materialize(thread: &Thread, exception: Exception) -> Throws<Object> {
    let (class, message, cause) = match exception.into_kind() {
        Kind::Described { class, message, cause } => (class, message, cause),
        Kind::Thrown(object) => return Ok(object.get()),
        halt @ Kind::Halt(_) => return Err(halt.into()),
    };
    let cause = cause.map(|cause| materialize(thread, cause)).transpose()?;
    let is_nested = thread.is_using_reserve();
    let make = || {
        let message = message.map(|message| thread.new_string(&message)).transpose()?;
        let throwable = match message {
            // Even the reserve has run out, so no Java code can run.
            _ if is_nested => {
                let bare = thread.allocate_instance(boot_class(thread, class)?)?;
                DETAIL_MESSAGE.set(bare, message);
                bare
            }
            Some(message) => construct(thread, class, "(Ljava/lang/String;)V", args![message])?,
            None => construct(thread, class, "()V", &[])?,
        };
        cause.inspect(|_| CAUSE.set(throwable, cause));
        Ok(throwable)
    };
    let made = if matches!(class, STACK_OVERFLOW | OUT_OF_MEMORY) { thread.with_reserve(make) } else { make() };
    made.or_else(|failure| {
        assert!(!is_nested, "cannot make a {class}: {failure:?}");
        materialize(thread, failure)
    })
}
