//! Fields and methods as `java.lang.reflect` objects, and back. An object's `slot` is the member's index in its class.

use heap::{Array, Object};
use method_area::{Class, ClassRef, FieldRef, KnownField, MethodRef, globals, known_fields};
use parser::{Attributes, descriptor};
use thread::{Thread, Throws};

use crate::protection::check_use;
use crate::{Resolver, boot_class, instantiate, load_type};

const FIELD_MODIFIERS: u16 = 0x50DF;
const METHOD_MODIFIERS: u16 = 0x1DFF;

type ReferenceField = KnownField<Option<Object>>;

known_fields! {
    "java/lang/reflect/Field" {
        FIELD_NAME: "name" Option<Object>,
        FIELD_TYPE: "type" Option<Object>,
        TRUSTED_FINAL: "trustedFinal" bool,
    }
    "java/lang/reflect/Method" {
        METHOD_NAME: "name" Option<Object>,
        RETURN_TYPE: "returnType" Option<Object>,
        ANNOTATION_DEFAULT: "annotationDefault" Option<Object>,
    }
}

/// The fields that `Field`, `Method` and `Constructor` each declare for themselves. `Field` lacks the last three.
struct Reflected {
    name: &'static str,
    class: ReferenceField,
    slot: KnownField<i32>,
    modifiers: KnownField<i32>,
    signature: ReferenceField,
    annotations: ReferenceField,
    parameter_types: ReferenceField,
    exception_types: ReferenceField,
    parameter_annotations: ReferenceField,
}

static FIELD: Reflected = Reflected::new("java/lang/reflect/Field");
static METHOD: Reflected = Reflected::new("java/lang/reflect/Method");
static CONSTRUCTOR: Reflected = Reflected::new("java/lang/reflect/Constructor");

impl Reflected {
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            class: KnownField::new(name, "clazz"),
            slot: KnownField::new(name, "slot"),
            modifiers: KnownField::new(name, "modifiers"),
            signature: KnownField::new(name, "signature"),
            annotations: KnownField::new(name, "annotations"),
            parameter_types: KnownField::new(name, "parameterTypes"),
            exception_types: KnownField::new(name, "exceptionTypes"),
            parameter_annotations: KnownField::new(name, "parameterAnnotations"),
        }
    }

    fn of_executable(executable: Object) -> &'static Self {
        if Class::of(executable).name() == METHOD.name.as_bytes() { &METHOD } else { &CONSTRUCTOR }
    }

    fn locate(&self, object: Object) -> (ClassRef, usize) {
        (Class::mirrored_by(self.class.get(object).expect("a member has a class")), self.slot.get(object) as usize)
    }

    fn create(&self, thread: &Thread, member: &method_area::Member, modifiers: u16) -> Throws<Object> {
        let object = instantiate(thread, boot_class(thread, self.name)?)?;
        self.class.set(object, Some(member.class.mirror()));
        self.slot.set(object, member.index.into());
        self.modifiers.set(object, modifiers.into());
        self.signature.set(object, generic_signature(thread, member.attributes())?);
        self.annotations.set(object, annotations(thread, member.attributes())?);
        Ok(object)
    }
}

/// The field that a `java.lang.reflect.Field` stands for.
pub fn field_of(object: Object) -> FieldRef {
    let (class, slot) = FIELD.locate(object);
    class.field_at(slot).expect("the VM chose the slot")
}

/// The method that a `Method` or a `Constructor` stands for.
pub fn method_of(executable: Object) -> MethodRef {
    let (class, slot) = Reflected::of_executable(executable).locate(executable);
    class.method_at(slot).expect("the VM chose the slot")
}

/// The `Class` objects of the parameters of a `Method` or a `Constructor`.
pub fn parameter_types(executable: Object) -> Array<Option<Object>> {
    let types = Reflected::of_executable(executable).parameter_types.get(executable);
    types.and_then(Array::cast).expect("the VM made the array")
}

/// A new `Field`. This loads the field's type.
pub fn new_field(thread: &Thread, field: FieldRef) -> Throws<Object> {
    let field_type = check_use(thread, field.class, load_type(thread, field.class.loader, field.descriptor())?)?;
    let object = FIELD.create(thread, &field, field_modifiers(field))?;
    FIELD_NAME.set(object, Some(thread.intern_mutf8(field.name())?));
    FIELD_TYPE.set(object, Some(field_type.mirror()));
    TRUSTED_FINAL.set(object, is_trusted_final(field));
    Ok(object)
}

/// A new `Method` or `Constructor`. This loads the classes in the descriptor and the `throws` clause.
pub fn new_executable(thread: &Thread, method: MethodRef) -> Throws<Object> {
    let (class, attributes) = (method.class, method.attributes());
    let load = |descriptor| check_use(thread, class, load_type(thread, class.loader, descriptor)?);
    let parameters = mirrors(thread, descriptor::parameters(method.descriptor()).map(load))?;
    let result = load(descriptor::return_type(method.descriptor()))?;
    let exceptions = attributes.map(|attributes| attributes.exceptions()).unwrap_or_default();
    let exceptions = mirrors(thread, exceptions.into_iter().map(|index| Resolver::new(thread, class).class(index)))?;

    let kind = if method.is_constructor() { &CONSTRUCTOR } else { &METHOD };
    let object = kind.create(thread, &method, method_modifiers(method))?;
    kind.parameter_types.set(object, Some(parameters));
    kind.exception_types.set(object, Some(exceptions));
    kind.parameter_annotations.set(object, raw_attribute(thread, attributes, "RuntimeVisibleParameterAnnotations")?);
    if !method.is_constructor() {
        METHOD_NAME.set(object, Some(thread.intern_mutf8(method.name())?));
        RETURN_TYPE.set(object, Some(result.mirror()));
        ANNOTATION_DEFAULT.set(object, raw_attribute(thread, attributes, "AnnotationDefault")?);
    }
    Ok(object)
}

fn access_flags(member: &method_area::Member) -> u16 {
    member.access_flags | member.attributes().filter(|_| !member.class.is_trusted).map_or(0, |it| it.synthetic_flag())
}

/// The access flags without the bits that JVMS 4.5 leaves unassigned.
pub fn field_modifiers(field: FieldRef) -> u16 {
    access_flags(&field) & FIELD_MODIFIERS
}

/// The access flags without the bits that JVMS 4.6 leaves unassigned.
pub fn method_modifiers(method: MethodRef) -> u16 {
    access_flags(&method) & METHOD_MODIFIERS
}

/// Whether not even reflection may change the field.
pub fn is_trusted_final(field: FieldRef) -> bool {
    field.is_final() && (field.is_static() || field.class.is_hidden || is_record(field.class))
}

pub fn is_record(class: ClassRef) -> bool {
    class.is_final()
        && class.superclass.is_some_and(|superclass| superclass.name() == b"java/lang/Record")
        && class.attributes().is_some_and(|attributes| attributes.find("Record").is_some())
}

/// A `Class[]`.
pub fn mirrors(thread: &Thread, classes: impl IntoIterator<Item = Throws<ClassRef>>) -> Throws<Object> {
    let classes = classes.into_iter().collect::<Throws<Vec<_>>>()?;
    Ok(*thread.new_object_array_from(globals().class_class.get().unwrap(), classes, |class| Ok(class.mirror()))?)
}

pub fn generic_signature(thread: &Thread, attributes: Option<Attributes>) -> Throws<Option<Object>> {
    attributes.and_then(|attributes| attributes.signature()).map(|text| thread.new_string_from_mutf8(text)).transpose()
}

/// The bytes of the annotations, which the class library parses.
pub fn annotations(thread: &Thread, attributes: Option<Attributes>) -> Throws<Option<Object>> {
    raw_attribute(thread, attributes, "RuntimeVisibleAnnotations")
}

pub fn type_annotations(thread: &Thread, attributes: Option<Attributes>) -> Throws<Option<Object>> {
    raw_attribute(thread, attributes, "RuntimeVisibleTypeAnnotations")
}

fn raw_attribute(thread: &Thread, attributes: Option<Attributes>, name: &str) -> Throws<Option<Object>> {
    attributes.and_then(|attributes| attributes.find(name)).map(|body| Ok(*thread.new_array_from(body)?)).transpose()
}
