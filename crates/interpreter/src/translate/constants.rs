//! Objects that optimised code knows, and reading what cannot change in them at translation.
//!
//! That is what makes a constant `MethodHandle` or `VarHandle` collapse into the operation that it stands for.

use heap::Object;
use method_area::injected::MEMBER_NAME_METHOD;
use method_area::{Annotation, Class, Dispatch, FieldRef, MethodRef, known_fields};
use parser::bytecode::{Instruction, Kind};
use parser::descriptor::{dimensions, return_type};

use super::Translator;
use super::members::UNUSED;
use super::stack::{Known, Operand, Value, kind_of};
use crate::instructions::Op;
use crate::instructions::calls::Callee;
use crate::linking::Link;

known_fields! {
    "java/lang/invoke/MethodHandle" { FORM: "form" Option<Object> }
    "java/lang/invoke/LambdaForm" { ENTRY: "vmentry" Option<Object> }
}

pub struct KnownObject {
    object: Object,
    /// How code gets it, if there is a way yet.
    load: Option<Link>,
    /// For an array, to how many dimensions an element that has been set never changes.
    stable_dimensions: usize,
}

/// Whether neither reflection nor the VM changes a final field.
fn is_truly_final(field: FieldRef) -> bool {
    let class = field.class;
    let boot_name = if class.loader.is_boot() { class.name() } else { b"" };
    let is_record = class.superclass.is_some_and(|it| it.name() == b"java/lang/Record");
    match boot_name {
        _ if !field.is_final() => false,
        b"java/lang/System" | b"java/lang/invoke/CallSite" => false,
        _ if field.is_static() => !class_loader::uses::may_be_reassigned(field),
        _ if !class.is_trusted && class.major_version < class_loader::uses::FIRST_STRICT_VERSION => false,
        _ => class.is_hidden || is_record || boot_name.starts_with(b"java/lang/invoke/"),
    }
}

impl Translator<'_> {
    pub(super) fn object_of(&self, value: Value) -> Option<Object> {
        if let Operand::Object(index) = value.operand { Some(self.objects[index as usize].object) } else { None }
    }

    pub(super) fn load_of_object(&mut self, index: u32) -> Op {
        let (class, known) = (self.method.class, &mut self.objects[index as usize]);
        known.load.get_or_insert_with(|| Link::KeptObject(class, class.keep(Some(known.object)))).op(UNUSED, UNUSED, 0)
    }

    fn push_object(&mut self, object: Option<Object>, load: Option<Link>, stable_dimensions: usize) {
        let Some(object) = object else { return self.push_constant(Kind::Reference, 0) };
        let index = self.objects.iter().position(|known| known.object == object).unwrap_or_else(|| {
            self.objects.push(KnownObject { object, load, stable_dimensions });
            self.objects.len() - 1
        });
        let (operand, known) = (Operand::Object(index as u32), Known::Exactly(Class::of(object)));
        self.push(Value { kind: Some(Kind::Reference), operand, known });
    }

    /// Pushes what `link` loads, if that is always the same.
    pub(super) fn fold_linked(&mut self, link: Link, kind: Kind) -> bool {
        // Looking an object up among the others is linear.
        const MOST_OBJECTS: usize = 256;
        match link {
            Link::Number(bits) => self.push_constant(kind, bits),
            _ if self.plan.generation == 0 || self.objects.len() > MOST_OBJECTS => return false,
            Link::KeptObject(class, index) => self.push_object(class.constants.get(index), Some(link), 0),
            Link::Mirror(class) => self.push_object(Some(class.mirror()), Some(link), 0),
            Link::GetStatic(field) if field.class.is_initialized() => {
                return self.push_field(field.class.mirror(), field, Some(link), 0);
            }
            _ => return false,
        }
        true
    }

    /// Replaces the object on top by its field, if both are constant.
    pub(super) fn fold_field(&mut self, field: FieldRef) -> bool {
        self.object_of(self.peek(0)).is_some_and(|holder| self.push_field(holder, field, None, 1))
    }

    fn push_field(&mut self, holder: Object, field: FieldRef, load: Option<Link>, operands: usize) -> bool {
        let (value, is_stable) = (thread::Value::of_field(holder, &field), field.has(Annotation::Stable));
        let is_constant = if is_stable { value.to_bits() != 0 } else { is_truly_final(field) };
        let is_constant = is_constant && (crate::settings().keeps_value)(field);
        if is_constant {
            self.stack.truncate(self.stack.len() - operands);
            match kind_of(field.letter()).expect("a value") {
                Kind::Reference => {
                    self.push_object(value.object(), load, usize::from(is_stable) * dimensions(field.descriptor()))
                }
                kind => self.push_constant(kind, value.to_bits()),
            }
        }
        is_constant
    }

    /// Replaces a known array by its length, or a stable one and an index by the element.
    pub(super) fn fold_array_access(&mut self, instruction: Instruction) -> bool {
        let depth = usize::from(instruction != Instruction::ArrayLength);
        let Operand::Object(index) = self.peek(depth).operand else { return false };
        let KnownObject { object: array, stable_dimensions, .. } = self.objects[index as usize];
        let length = thread::Value::array_length(array).expect("the bytecode was verified");
        if depth == 0 {
            self.pop();
            self.push_constant(Kind::Int, length as u64);
            return true;
        }
        let index = self.peek(0).constant().filter(|&index| stable_dimensions > 0 && index < length as u64);
        let element = index.and_then(|index| thread::Value::of_element(array, index as usize).object());
        if element.is_some() {
            self.stack.truncate(self.position(1));
            self.push_object(element, None, stable_dimensions - 1);
        }
        element.is_some()
    }

    /// What a call through a known method handle or `MemberName` really calls, and with how many arguments.
    pub(super) fn fold_handle_call(&mut self, callee: Callee, count: usize, result: u8) -> Option<(Callee, usize)> {
        let member = match callee {
            Callee::Form { .. } => ENTRY.get(FORM.get(self.object_of(self.peek(count - 1))?)?)?,
            Callee::Member { .. } => self.object_of(self.peek(0))?,
            _ => return None,
        };
        // A `void` call may drop the method's result.
        let has_result = |method: &MethodRef| kind_of(return_type(method.descriptor())[0]) == kind_of(result);
        let method = MEMBER_NAME_METHOD.get(member).filter(|it| !it.is_method_handle_intrinsic()).filter(has_result)?;
        if !self.method.class.is_outlived_by(method.class) {
            self.method.class.keep(Some(member));
        }
        let Callee::Member { has_receiver, selects } = callee else { return Some((Callee::Static(method), count)) };
        self.pop();
        Some(match (has_receiver, selects && method.dispatch != Dispatch::DIRECT) {
            (false, _) => (Callee::Static(method), count - 1),
            (true, false) => (Callee::Special(method), count - 1),
            (true, true) => (Callee::Virtual(method, None), count - 1),
        })
    }
}
