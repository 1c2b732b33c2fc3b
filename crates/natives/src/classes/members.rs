//! What a class declares, as reflection shows it: fields, methods, constructors, parameters and record components.

use class_loader::{boot_class, construct, initialize, instantiate, link, load_type, reflect};
use heap::Object;
use method_area::{ClassRef, MethodRef, known_fields};
use parser::RecordComponent;
use thread::{Thread, Throws, args};

use super::constant_pool;
use crate::registry::{Natives, natives};

known_fields! {
    "java/lang/reflect/RecordComponent" {
        CLASS: "clazz" Option<Object>,
        NAME: "name" Option<Object>,
        TYPE: "type" Option<Object>,
        ACCESSOR: "accessor" Option<Object>,
        SIGNATURE: "signature" Option<Object>,
        ANNOTATIONS: "annotations" Option<Object>,
        TYPE_ANNOTATIONS: "typeAnnotations" Option<Object>,
    }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |thread: &Thread, class: ClassRef, public_only: bool| {
            let is_shown = |it: &MethodRef| !it.name().starts_with(b"<") && !class_loader::bootstraps::is_invoker(*it);
            executables(thread, class, public_only, "java/lang/reflect/Method", is_shown)
        },
        "getDeclaredConstructors0" => |thread: &Thread, class: ClassRef, public_only: bool| {
            executables(thread, class, public_only, "java/lang/reflect/Constructor", |it| it.is_constructor())
        },
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |thread: &Thread, executable: Object| {
            reflect::type_annotations(thread, reflect::method_of(executable).attributes())
        },
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |thread: &Thread, field: Object| {
            reflect::type_annotations(thread, reflect::field_of(field).attributes())
        },
    }
    "java/io/ObjectStreamClass" {
        "initNative" => |_: &Thread| (),
        "hasStaticInitializer" => |thread: &Thread, class: ClassRef| {
            // HotSpot asks through JNI, which initialises the class.
            initialize(thread, class).map(|()| class.declared_method(b"<clinit>", b"()V").is_some())
        },
    }
};

fn declared_fields(thread: &Thread, class: ClassRef, public_only: bool) -> Throws<Object> {
    link(thread, class)?;
    let fields: Vec<_> = class.fields().filter(|field| !public_only || field.is_public()).collect();
    let component = boot_class(thread, "java/lang/reflect/Field")?;
    Ok(*thread.new_object_array_from(component, fields, |field| reflect::new_field(thread, field))?)
}

fn executables(
    thread: &Thread,
    class: ClassRef,
    public_only: bool,
    component: &str,
    is_wanted: fn(&MethodRef) -> bool,
) -> Throws<Object> {
    link(thread, class)?;
    let methods: Vec<_> = class.methods().filter(is_wanted).filter(|it| !public_only || it.is_public()).collect();
    let component = boot_class(thread, component)?;
    Ok(*thread.new_object_array_from(component, methods, |method| reflect::new_executable(thread, method))?)
}

/// Null without a `MethodParameters` attribute.
fn parameters(thread: &Thread, executable: Object) -> Throws<Option<Object>> {
    const PARAMETER: &str = "java/lang/reflect/Parameter";
    let method = reflect::method_of(executable);
    let Some(rows) = method.attributes().and_then(|it| it.method_parameters()) else { return Ok(None) };
    let make = |(position, (name, flags)): (usize, (u16, u16))| {
        let name = (name != 0).then(|| constant_pool::utf8_at(thread, method.class, name.into())).transpose()?;
        let arguments = args![name, i32::from(flags), executable, position as i32];
        construct(thread, PARAMETER, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", arguments)
    };
    Ok(Some(*thread.new_object_array_from(boot_class(thread, PARAMETER)?, rows.into_iter().enumerate(), make)?))
}

fn record_components(thread: &Thread, class: ClassRef) -> Throws<Option<Object>> {
    let Some(components) = class.attributes().and_then(|it| it.record_components()) else { return Ok(None) };
    let (component_class, pool) = (boot_class(thread, "java/lang/reflect/RecordComponent")?, class.pool());
    let make = |component: RecordComponent| {
        let (name, descriptor) = (pool.utf8(component.name_index), pool.utf8(component.descriptor_index));
        let attributes = Some(pool.attributes(component.attributes));
        let accessor = class.declared_method(name, &[b"()", descriptor].concat()).filter(|it| !it.is_static());
        let object = instantiate(thread, component_class)?;
        CLASS.set(object, Some(class.mirror()));
        NAME.set(object, Some(thread.intern_mutf8(name)?));
        TYPE.set(object, Some(load_type(thread, class.loader, descriptor)?.mirror()));
        ACCESSOR.set(object, accessor.map(|method| reflect::new_executable(thread, method)).transpose()?);
        let signature = attributes.and_then(|it| it.signature());
        SIGNATURE.set(object, signature.map(|text| thread.intern_mutf8(text)).transpose()?);
        ANNOTATIONS.set(object, reflect::annotations(thread, attributes)?);
        TYPE_ANNOTATIONS.set(object, reflect::type_annotations(thread, attributes)?);
        Ok(object)
    };
    Ok(Some(*thread.new_object_array_from(component_class, components, make)?))
}
