//! The static constraints on an instruction's operands (JVMS 4.9.1): those that do not depend on any types.
//!
//! `effects` checks each where it uses the operand. They hold even in the unreachable code that type inference skips,
//! so that also checks them all beforehand.

use crate::Verified;
use crate::details::{Origin, Reason};
use crate::state::Verifier;
use crate::types::Type;
use parser::Constant;
use parser::bytecode::{Instruction, InvokeKind, Switch};
use parser::mutf8::to_string;

/// The constant-pool indices that a member reference or call site leads to.
#[derive(Clone, Copy, Default)]
pub struct Symbolic {
    /// Meaningless for a dynamic constant or call site.
    pub class: u16,
    pub name: u16,
    pub descriptor: u16,
}

impl Verifier<'_> {
    pub fn check_operands(&mut self, instruction: Instruction) -> Verified {
        use Instruction::*;
        match instruction {
            GetStatic(index) | PutStatic(index) => _ = self.field(index)?,
            // This puts the names of the classes into use, which can lead to loading them.
            GetField(index) | PutField(index) => _ = self.dimensions_of(self.field(index)?.class)?,
            Invoke(kind, index) => _ = self.method(kind, index).and_then(|method| self.dimensions_of(method.class))?,
            InvokeDynamic(index) => _ = self.call_site(index)?,
            Ldc(index) => _ = self.loadable(index, 1)?,
            Ldc2(index) => _ = self.loadable(index, 2)?,
            Switch(switch) => self.check_switch(switch)?,
            CheckCast(index) | InstanceOf(index) => _ = self.dimensions_of(index)?,
            New(index) => {
                let (is_class, class) = (self.dimensions_of(index)? == 0, self.rules.types.class(index));
                require!(
                    self,
                    is_class,
                    "Illegal new instruction",
                    "Illegal creation of multi-dimensional array";
                    Reason::Invalid(Origin::Constant(index, class))
                );
            }
            NewReferenceArray(index) => require!(
                self,
                self.dimensions_of(index)? < 255,
                "Illegal anewarray instruction, array has more than 255 dimensions",
                "Array with too many dimensions"
            ),
            NewMultiArray(index, count) => {
                let (dimensions, class) = (self.dimensions_of(index)?, self.rules.types.class(index));
                require!(
                    self,
                    dimensions > 0,
                    "Illegal constant pool index in multianewarray instruction",
                    "Illegal dimension argument";
                    Reason::Invalid(Origin::Constant(index, class))
                );
                require!(
                    self,
                    (1..=dimensions).contains(&count.into()),
                    "Illegal dimension in multianewarray instruction: {count}",
                    "Illegal dimension argument"
                );
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    pub fn field(&self, index: u16) -> Verified<Symbolic> {
        match self.pool.get(index) {
            Some(Constant::Fieldref { class, name_and_type }) => Ok(self.symbolic(class, name_and_type)),
            _ => Err(self.bad_constant(index)),
        }
    }

    #[inline]
    fn symbolic(&self, class: u16, name_and_type: u16) -> Symbolic {
        match self.pool.get(name_and_type) {
            Some(Constant::NameAndType { name, descriptor }) => Symbolic { class, name, descriptor },
            _ => Symbolic::default(),
        }
    }

    #[cold]
    fn bad_constant(&self, index: u16) -> crate::Error {
        let class = to_string(self.pool.class_name(self.class.this_class)).replace('/', ".");
        if (1..self.pool.len()).contains(&index.into()) {
            let checking = format_args!("Illegal type at constant pool entry {index} in class {class}");
            self.fault(Reason::Constant(index), checking, "Illegal type in constant pool")
        } else {
            self.fault(
                Reason::Constant(index),
                format_args!("Illegal constant pool index {index} in class {class}"),
                "Illegal constant pool index",
            )
        }
    }

    fn dimensions_of(&mut self, index: u16) -> Verified<u16> {
        let Some(Constant::Class(_)) = self.pool.get(index) else { return Err(self.bad_constant(index)) };
        let class = self.rules.types.class(index);
        Ok(self.rules.types.dimensions(class))
    }

    /// The type of a constant that `ldc` (one slot) or `ldc2_w` (two) loads.
    pub fn loadable(&mut self, index: u16, slots: usize) -> Verified<Type> {
        let types = &mut self.rules.types;
        let value = match self.pool.get(index) {
            Some(Constant::Integer(_)) => Type::INT,
            Some(Constant::Float(_)) => Type::FLOAT,
            Some(Constant::Long(_)) => Type::LONG,
            Some(Constant::Double(_)) => Type::DOUBLE,
            Some(Constant::String(_)) => self.rules.string,
            Some(Constant::Class(_)) if self.class.major_version >= 49 => types.named(b"java/lang/Class"),
            Some(Constant::MethodHandle { .. }) => types.named(b"java/lang/invoke/MethodHandle"),
            Some(Constant::MethodType(_)) => types.named(b"java/lang/invoke/MethodType"),
            Some(Constant::Dynamic { name_and_type, .. }) => {
                let descriptor = self.symbolic(0, name_and_type).descriptor;
                self.rules.types.descriptor(descriptor).1
            }
            _ => Type::TOP,
        };
        if value != Type::TOP && value.slots() == slots { Ok(value) } else { Err(self.bad_constant(index)) }
    }

    fn check_switch(&self, switch: Switch) -> Verified {
        let padding = &self.bytecode[self.bci + 1..(self.bci + 1).next_multiple_of(4)];
        require!(
            self,
            self.class.major_version >= 51 || padding.iter().all(|&byte| byte == 0),
            "Nonzero padding byte in lookupswitch or tableswitch",
            "Non zero padding bytes in switch"
        );
        let ascends = switch.cases().is_sorted_by(|(key, _), (next, _)| key < next);
        require!(self, ascends, "Bad lookupswitch instruction", "Unsorted lookup switch");
        Ok(())
    }

    pub fn call_site(&self, index: u16) -> Verified<Symbolic> {
        let Some(Constant::InvokeDynamic { name_and_type, .. }) = self.pool.get(index) else {
            return Err(self.bad_constant(index));
        };
        let is_padded = self.bytecode[self.bci + 3..][..2] == [0, 0];
        require!(self, is_padded, "Third and fourth operand bytes of invokedynamic must be zero");
        let site = self.symbolic(0, name_and_type);
        require!(self, !self.pool.utf8(site.name).starts_with(b"<"), "Illegal call to internal method");
        Ok(site)
    }

    pub fn method(&mut self, kind: InvokeKind, index: u16) -> Verified<Symbolic> {
        let allows_interface =
            kind == InvokeKind::Interface || kind != InvokeKind::Virtual && self.class.major_version >= 52;
        let (method, of_interface) = match self.pool.get(index) {
            Some(Constant::Methodref { class, name_and_type }) if kind != InvokeKind::Interface => {
                (self.symbolic(class, name_and_type), false)
            }
            Some(Constant::InterfaceMethodref { class, name_and_type }) if allows_interface => {
                (self.symbolic(class, name_and_type), true)
            }
            _ => return Err(self.bad_constant(index)),
        };
        if kind == InvokeKind::Interface {
            let parameters = self.rules.types.descriptor(method.descriptor).0;
            let slots: usize = parameters.map(|position| self.rules.types.parameter(position).slots()).sum();
            require!(
                self,
                usize::from(self.bytecode[self.bci + 3]) == slots + 1,
                "Inconsistent args count operand in invokeinterface",
                "Inconsistent args_size for opc_invokeinterface"
            );
            require!(self, self.bytecode[self.bci + 4] == 0, "Fourth operand byte of invokeinterface must be zero");
        }
        match self.pool.utf8(method.name) {
            b"<init>" => require!(
                self,
                kind == InvokeKind::Special,
                "Illegal call to internal method",
                "Must call initializers using invokespecial"
            ),
            [b'<', ..] => require!(self, false, "Illegal call to internal method"),
            _ if kind == InvokeKind::Special => self.check_special_class(method.class, of_interface)?,
            _ => {}
        }
        Ok(method)
    }

    /// `invokespecial` reaches only the current class, its superclasses and its direct superinterfaces (JVMS 4.9.2).
    fn check_special_class(&mut self, index: u16, of_interface: bool) -> Verified {
        let rules = &mut self.rules;
        let class = rules.types.class(index);
        if class == rules.current || class == rules.superclass {
            return Ok(());
        }
        let is_supertype = if rules.inferring {
            rules.current_extends(class)?
        } else if self.class.interfaces.iter().any(|&interface| rules.types.class(interface) == class) {
            return Ok(());
        } else {
            rules.is_assignable(rules.current, class)?
        };
        require!(
            self,
            is_supertype,
            "Bad invokespecial instruction: current class isn't assignable to reference class.",
            "Illegal use of nonvirtual function call"
        );
        require!(
            self,
            !of_interface,
            "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
        );
        Ok(())
    }
}
