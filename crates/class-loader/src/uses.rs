//! What an instruction requires of the member that it names, beyond resolution: the linking exceptions of JVMS 6.5.

use method_area::{ClassRef, FieldRef, Method, MethodRef, globals};
use parser::bytecode::InvokeKind;
use parser::{Constant, mutf8};
use thread::exception::{ILLEGAL_ACCESS, INCOMPATIBLE_CHANGE, INSTANTIATION_ERROR};
use thread::{Throws, throw};

use crate::Resolver;

/// From this class-file version on, only an initialiser may assign a final field.
pub const FIRST_STRICT_VERSION: u16 = 53;

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

impl Resolver<'_> {
    /// The class in which entry `index` names a member.
    pub fn named_class(self, index: u16) -> Throws<ClassRef> {
        self.class(self.class.pool().member_ref(index).class_index)
    }

    /// For `new`.
    pub fn class_to_instantiate(self, index: u16) -> Throws<ClassRef> {
        match self.class(index)? {
            class if class.is_abstract() || class.is_interface() => throw(INSTANTIATION_ERROR, class.to_string()),
            class if Some(class) == globals().class_class.get() => throw(ILLEGAL_ACCESS, class.to_string()),
            class => Ok(class),
        }
    }

    /// A field as errors show it: by the class that the entry names, which may only inherit it.
    fn show_field(self, index: u16, field: FieldRef) -> Throws<String> {
        Ok(format!("{}.{}", self.named_class(index)?, mutf8::to_string(field.name())))
    }

    /// For `getfield` and `getstatic`.
    pub fn field_to_read(self, index: u16, is_static: bool) -> Throws<FieldRef> {
        let field = self.field(index)?;
        if field.is_static() == is_static {
            return Ok(field);
        }
        throw(
            INCOMPATIBLE_CHANGE,
            format!("Expected {} field {}", staticness(is_static), self.show_field(index, field)?),
        )
    }

    /// For `putfield` and `putstatic` in `writer`.
    pub fn field_to_write(self, index: u16, is_static: bool, writer: MethodRef) -> Throws<FieldRef> {
        let field = self.field_to_read(index, is_static)?;
        let initializer = if is_static { "<clinit>" } else { "<init>" };
        let culprit = if !field.is_final() {
            return Ok(field);
        } else if field.class != self.class {
            format!("class ({}) than the field's declaring class", self.class)
        } else if writer.name() != initializer.as_bytes() && self.class.major_version >= FIRST_STRICT_VERSION {
            format!("method ({}) than the initializer method {initializer} ", mutf8::to_string(writer.name()))
        } else {
            return Ok(field);
        };
        let (kind, field) = (staticness(is_static), self.show_field(index, field)?);
        throw(ILLEGAL_ACCESS, format!("Update to {kind} final field {field} attempted from a different {culprit}"))
    }

    /// For the `invoke` instructions.
    pub fn method_to_call(self, kind: InvokeKind, index: u16) -> Throws<MethodRef> {
        let (reference, named) = (self.class.pool().member_ref(index), self.named_class(index)?);
        check_class_for(kind, named)?;
        if named.is_interface() != reference.is_interface {
            let method = Method::describe(&named.to_string(), reference.name, reference.descriptor);
            let tag = if named.is_interface() { "InterfaceMethodref" } else { "Methodref" };
            return throw(INCOMPATIBLE_CHANGE, format!("Method '{method}' must be {tag} constant"));
        }
        self.method(index).and_then(|method| check_method_for(kind, method))
    }
}

/// Whether a static final field may be assigned after its class is initialised, as old class files allow.
pub fn may_be_reassigned(field: FieldRef) -> bool {
    const PUTSTATIC: u8 = 179;
    let (class, bytes) = (field.class, field.class.bytes.get());
    if class.major_version >= FIRST_STRICT_VERSION {
        return false;
    }
    let initializer = class.declared_method(b"<clinit>", b"()V").and_then(|method| method.bytecode());
    let initializer = initializer.map(|code| code.bytecode).unwrap_or_default().as_ptr_range();
    // Decoding every method would cost more, and bytes that only look like the instruction do no harm.
    let outside = memchr::memchr_iter(PUTSTATIC, bytes).filter(|&at| !initializer.contains(&bytes[at..].as_ptr()));
    let mut indices = outside.filter_map(|at| bytes[at + 1..].first_chunk().copied().map(u16::from_be_bytes));
    indices.any(|index| {
        matches!(class.pool().get(index), Some(Constant::Fieldref { .. }))
            && class.pool().member_ref(index).name == field.name()
    })
}

/// The instruction that a method handle's reference kind stands for (JVMS table 5.4.3.5-A).
pub fn call_of(reference_kind: i32) -> InvokeKind {
    match reference_kind {
        5 => InvokeKind::Virtual,
        6 => InvokeKind::Static,
        9 => InvokeKind::Interface,
        _ => InvokeKind::Special,
    }
}

/// Whether that kind of call may name a method in `named`.
pub fn check_class_for(kind: InvokeKind, named: ClassRef) -> Throws<()> {
    match (kind, named.is_interface()) {
        (InvokeKind::Virtual, true) => {
            throw(INCOMPATIBLE_CHANGE, format!("Found interface {named}, but class was expected"))
        }
        (InvokeKind::Interface, false) => {
            throw(INCOMPATIBLE_CHANGE, format!("Found class {named}, but interface was expected"))
        }
        _ => Ok(()),
    }
}

/// Passes on the resolved method if it is static exactly when the call is.
pub fn check_method_for(kind: InvokeKind, method: MethodRef) -> Throws<MethodRef> {
    let expectation = match kind {
        _ if method.is_static() == (kind == InvokeKind::Static) => return Ok(method),
        InvokeKind::Static => "Expected static",
        InvokeKind::Interface => "Expected instance not static",
        _ if method.class.is_interface() => "Expected instance not static",
        _ => "Expecting non-static",
    };
    throw(INCOMPATIBLE_CHANGE, format!("{expectation} method '{method}'"))
}
