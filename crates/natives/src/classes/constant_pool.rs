//! `jdk.internal.reflect.ConstantPool`, through which the library reads the constants in annotations.

use class_loader::{Resolver, boot_class, find_loaded, instantiate, reflect, resolve_field, resolve_method};
use heap::Object;
use method_area::{Class, ClassRef, globals, known_fields};
use parser::Constant;
use thread::exception::ILLEGAL_ARGUMENT;
use thread::{Thread, Throws, throw};

use crate::registry::{Natives, natives};

known_fields! {
    "jdk/internal/reflect/ConstantPool" { MIRROR: "constantPoolOop" Option<Object> }
}

/// A native that finds a constant of the kind in `pattern` at its index, and answers with `result`.
macro_rules! getter {
    (|$thread:pat_param, $class:ident, $index:ident| $pattern:pat => $result:expr) => {
        |$thread: &Thread, _: Object, mirror: Object, $index: i32| {
            let $class = Class::mirrored_by(mirror);
            let $index = checked_index($class, $index)?;
            match $class.pool().get($index) {
                Some($pattern) => $result,
                _ => wrong_type(),
            }
        }
    };
}

/// The pattern of a field or method reference.
macro_rules! member {
    ($($field:tt)*) => {
        Constant::Fieldref { $($field)* }
            | Constant::Methodref { $($field)* }
            | Constant::InterfaceMethodref { $($field)* }
    };
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Class" {
        "getConstantPool" => constant_pool,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &Thread, _: Object, mirror: Object| Class::mirrored_by(mirror).pool().len() as i32,
        "getTagAt0" => |_: &Thread, _: Object, mirror: Object, index: i32| {
            let class = Class::mirrored_by(mirror);
            checked_index(class, index).map(|index| class.constant_tag(index).unwrap_or(0).cast_signed())
        },
        "getUTF8At0" => |thread: &Thread, _: Object, mirror: Object, index: i32| {
            utf8_at(thread, Class::mirrored_by(mirror), index)
        },
        "getIntAt0" => getter!(|_, class, index| Constant::Integer(value) => Ok(value)),
        "getLongAt0" => getter!(|_, class, index| Constant::Long(value) => Ok(value)),
        "getFloatAt0" => getter!(|_, class, index| Constant::Float(value) => Ok(value)),
        "getDoubleAt0" => getter!(|_, class, index| Constant::Double(value) => Ok(value)),
        "getStringAt0" => getter!(|thread, class, index| Constant::String(text) => {
            thread.intern_mutf8(class.pool().utf8(text))
        }),
        "getClassAt0" => getter!(|thread, class, index| Constant::Class(_) => Resolver::new(thread, class).class(index)),
        "getClassAtIfLoaded0" => getter!(|_, class, index| Constant::Class(name) => {
            Ok(find_loaded(class.loader, class.pool().utf8(name)))
        }),
        "getFieldAt0" => getter!(|thread, class, index| Constant::Fieldref { .. } => member(thread, class, index, true)),
        "getFieldAtIfLoaded0" => getter!(|thread, class, index| Constant::Fieldref { .. } => {
            member(thread, class, index, false)
        }),
        "getMethodAt0" => getter!(|thread, class, index|
            Constant::Methodref { .. } | Constant::InterfaceMethodref { .. } => member(thread, class, index, true)
        ),
        "getMethodAtIfLoaded0" => getter!(|thread, class, index|
            Constant::Methodref { .. } | Constant::InterfaceMethodref { .. } => member(thread, class, index, false)
        ),
        "getClassRefIndexAt0" => getter!(|_, holder, index| member!(class, ..) => Ok(i32::from(class))),
        "getNameAndTypeRefIndexAt0" => getter!(|_, class, index|
            member!(name_and_type, ..) | Constant::InvokeDynamic { name_and_type, .. } => Ok(i32::from(name_and_type))
        ),
        "getMemberRefInfoAt0" => getter!(|thread, class, index| member!(..) => {
            let member = class.pool().member_ref(index);
            strings(thread, &[class.pool().class_name(member.class_index), member.name, member.descriptor])
        }),
        "getNameAndTypeRefInfoAt0" => getter!(|thread, class, index| Constant::NameAndType { name, descriptor } => {
            strings(thread, &[class.pool().utf8(name), class.pool().utf8(descriptor)])
        }),
    }
};

fn constant_pool(thread: &Thread, class: ClassRef) -> Throws<Option<Object>> {
    if class.is_array() || class.is_primitive() {
        return Ok(None);
    }
    let pool = instantiate(thread, boot_class(thread, "jdk/internal/reflect/ConstantPool")?)?;
    MIRROR.set(pool, Some(class.mirror()));
    Ok(Some(pool))
}

fn checked_index(class: ClassRef, index: i32) -> Throws<u16> {
    let index = u16::try_from(index).ok().filter(|&index| usize::from(index) < class.pool().len());
    index.map_or_else(|| throw(ILLEGAL_ARGUMENT, "Constant pool index out of bounds"), Ok)
}

fn wrong_type<T>() -> Throws<T> {
    throw(ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}

/// The text at an index that no format check has looked at.
pub fn utf8_at(thread: &Thread, class: ClassRef, index: i32) -> Throws<Object> {
    match class.pool().get(checked_index(class, index)?) {
        Some(Constant::Utf8(text)) => thread.new_string_from_mutf8(text),
        _ => wrong_type(),
    }
}

fn strings(thread: &Thread, texts: &[&[u8]]) -> Throws<Object> {
    Ok(*thread.new_object_array_from(globals().string(), texts, |text| thread.new_string_from_mutf8(text))?)
}

/// The `Field`, `Method` or `Constructor` for a reference; null if its class is not loaded and may not be.
fn member(thread: &Thread, class: ClassRef, index: u16, may_load: bool) -> Throws<Option<Object>> {
    let parser::MemberRef { class_index, name, descriptor, .. } = class.pool().member_ref(index);
    let named = match (Resolver { thread, class, may_load }).class(class_index) {
        Err(_) if !may_load => return Ok(None),
        named => named?,
    };
    let object = match descriptor {
        [b'(', ..] => reflect::new_executable(thread, resolve_method(None, named, name, descriptor)?),
        _ => reflect::new_field(thread, resolve_field(None, named, name, descriptor)?),
    };
    object.map(Some)
}
