//! The effects of the instructions that use fields and methods, with the rules for constructors (JVMS 4.10.2.4) and
//! for protected members (JVMS 4.10.1.8).

use crate::Verified;
use crate::details::{Origin, REFERENCE, Reason};
use crate::operands::Symbolic;
use crate::state::Verifier;
use crate::types::Type;
use parser::bytecode::{Instruction, InvokeKind, decode};
use parser::mutf8::to_string;

const BAD_VALUE: &str = "Bad type in putfield/putstatic";
const BAD_HOLDER: &str = "Incompatible type for getting or setting field";

impl Verifier<'_> {
    #[inline]
    fn field_type(&mut self, field: Symbolic) -> Type {
        self.rules.types.descriptor(field.descriptor).1
    }

    pub fn get_static(&mut self, field: Symbolic) -> Verified {
        let value = self.field_type(field);
        self.push(value)
    }

    pub fn put_static(&mut self, field: Symbolic) -> Verified {
        let value = self.field_type(field);
        self.pop(value, BAD_VALUE).map(drop)
    }

    pub fn get_field(&mut self, field: Symbolic) -> Verified {
        let class = self.field_holder(field)?;
        let object = self.pop(class, BAD_HOLDER)?;
        self.check_protected(field, class, object, "getfield")?;
        self.get_static(field)
    }

    pub fn put_field(&mut self, field: Symbolic) -> Verified {
        let class = self.field_holder(field)?;
        let value = self.field_type(field);
        self.pop_argument(value)?;
        // A constructor may set the fields of its own class before it calls `super`: inner classes rely on it.
        if self.stack.last() == Some(&Type::UNINITIALIZED_THIS) && class == self.rules.current && self.declares(field) {
            return self.pop_slot().and_then(|_| self.compare_arguments(BAD_VALUE));
        }
        let object = if self.rules.inferring { self.pop(class, BAD_HOLDER)? } else { self.pop_slot()? };
        require!(
            self,
            self.rules.is_assignable(object, class)?,
            "Bad type on operand stack in putfield";
            Reason::Mismatch(self.popped(object), Origin::Constant(self.constant_index(), class))
        );
        self.check_protected(field, class, object, "putfield")?;
        self.compare_arguments(BAD_VALUE)
    }

    #[inline]
    fn field_holder(&mut self, field: Symbolic) -> Verified<Type> {
        let class = self.rules.types.class(field.class);
        if self.rules.types.is_array(class) && !self.rules.inferring {
            let current = to_string(self.pool.class_name(self.class.this_class)).replace('/', ".");
            let index = self.constant_index();
            let message = format!("Expecting reference to class in class {current} at constant pool index {index}");
            return Err(self.fault(Reason::Invalid(Origin::Constant(index, class)), message, ""));
        }
        Ok(class)
    }

    /// The operand of the current instruction.
    fn constant_index(&self) -> u16 {
        u16::from_be_bytes([self.bytecode[self.bci + 1], self.bytecode[self.bci + 2]])
    }

    fn declares(&mut self, field: Symbolic) -> bool {
        let key = |name, descriptor| (self.pool.utf8(name), self.pool.utf8(descriptor));
        let fields = self.class.fields.iter().map(|field| key(field.name_index, field.descriptor_index));
        self.own_fields.get_or_insert_with(|| fields.collect()).contains(&key(field.name, field.descriptor))
    }

    #[inline]
    fn check_protected(&mut self, member: Symbolic, class: Type, object: Type, instruction: &str) -> Verified {
        require!(
            self,
            self.may_access(member, class, object)?,
            "Bad access to protected data in {instruction}",
            "Bad access to protected data";
            Reason::Mismatch(self.popped(object), Origin::Rule(self.rules.current))
        );
        Ok(())
    }

    /// A protected member of a superclass in another package may only be used on objects of the current class.
    #[inline]
    fn may_access(&mut self, member: Symbolic, class: Type, object: Type) -> Verified<bool> {
        let rules = &mut self.rules;
        if object == rules.current || !rules.current_extends(class)? {
            return Ok(true);
        }
        let (name, descriptor) = (self.pool.utf8(member.name), self.pool.utf8(member.descriptor));
        let holder = rules.class_of(class)?;
        if !rules.hierarchy.is_protected_elsewhere(holder, name, descriptor) {
            return Ok(true);
        }
        // Arrays make `clone` public.
        if class == Type::OBJECT && name == b"clone" && rules.types.is_array(object) {
            return Ok(true);
        }
        // Were `Object` assignable to the current interface, as it usually is, that could clone anything.
        Ok((object != Type::OBJECT || rules.inferring) && rules.is_assignable(object, rules.current)?)
    }

    /// `kind` is `None` for `invokedynamic`.
    pub fn invoke(&mut self, kind: Option<InvokeKind>, method: Symbolic) -> Verified {
        const BAD_RECEIVER: &str = "Incompatible object argument for function call";
        let (parameters, result) = self.rules.types.descriptor(method.descriptor);
        for position in parameters.rev() {
            self.pop_argument(self.rules.types.parameter(position))?;
        }
        match kind {
            None | Some(InvokeKind::Static) => {}
            Some(InvokeKind::Special) if self.pool.utf8(method.name) == b"<init>" => {
                self.construct(method)?;
                require!(self, result == Type::TOP, "Return type must be void in <init> method");
            }
            Some(InvokeKind::Special) => {
                if self.rules.inferring {
                    let class = self.rules.types.class(method.class);
                    self.pop(class, BAD_RECEIVER).and_then(|object| self.push(object))?;
                }
                self.pop(self.rules.current, "Incompatible object argument for invokespecial")?;
            }
            Some(kind) => {
                let class = self.rules.types.class(method.class);
                let object = self.pop(class, BAD_RECEIVER)?;
                if kind != InvokeKind::Interface {
                    self.check_protected(method, class, object, "invokevirtual")?;
                }
            }
        }
        self.compare_arguments("Incompatible argument to function")?;
        if result == Type::TOP { Ok(()) } else { self.push(result) }
    }

    /// Calling a constructor initializes every copy of the reference.
    fn construct(&mut self, constructor: Symbolic) -> Verified {
        let class = self.rules.types.class(constructor.class);
        let object = self.pop_slot()?;
        let initialized = if object == Type::UNINITIALIZED_THIS {
            let is_chained = class == self.rules.current || class == self.rules.superclass;
            require!(
                self,
                is_chained,
                "Bad <init> method call",
                "Call to wrong initialization method";
                Reason::Mismatch(Origin::Rule(class), Origin::Rule(self.rules.current))
            );
            self.this_uninitialized = false;
            self.rules.current
        } else if let Some(index) = object.created_at().and_then(|bci| self.class_created_at(bci)) {
            let created = self.rules.types.class(index);
            require!(
                self,
                class == created,
                "Call to wrong <init> method",
                "Call to wrong initialization method";
                Reason::Mismatch(Origin::Constant(index, created), Origin::Constant(self.constant_index(), class))
            );
            require!(
                self,
                self.may_access(constructor, class, class)?,
                "Bad access to protected <init> method",
                "Bad access to protected data";
                Reason::Mismatch(Origin::Constant(index, class), Origin::Rule(self.rules.current))
            );
            class
        } else {
            let (reason, checking) = if object.is_reference() {
                (Reason::Invalid(self.popped(object)), "Bad operand type when invoking <init>")
            } else {
                (Reason::Mismatch(self.popped(object), REFERENCE), "Bad type on operand stack")
            };
            return Err(self.fault(reason, checking, "Expecting to find uninitialized object on stack"));
        };
        self.substitute(|value| if value == object { initialized } else { value });
        Ok(())
    }

    /// The `Class` constant of the instruction at `bci`, if that is a valid `new`. A stack map can name a `new` that
    /// has not been checked yet.
    fn class_created_at(&self, bci: u16) -> Option<u16> {
        let Ok((Instruction::New(index), _)) = decode(self.bytecode, bci.into()) else { return None };
        matches!(self.pool.get(index)?, parser::Constant::Class(_)).then_some(index)
    }
}
