//! Which types are assignable to which (JVMS 4.10.1.2), and what two types merge to (JVMS 4.10.2.2).
//!
//! Any object counts as assignable to any interface: `invokeinterface` checks at run time. This is where
//! verification loads classes, so each question is put off until the names alone cannot answer it.

use crate::Verified;
use crate::hierarchy::{AnyHierarchy, ClassId};
use crate::types::{Type, Types};
use hashbrown::{HashMap, HashSet};
use parser::{ClassFile, access};
use std::iter::successors;

pub struct Subtyping<'a> {
    pub types: Types<'a>,
    pub hierarchy: &'a mut AnyHierarchy<'a>,
    /// Whether the rules are those of type inference.
    pub inferring: bool,
    pub current: Type,
    pub superclass: Type,
    pub string: Type,
    pub throwable: Type,
    current_is_interface: bool,
    /// The types of the classes that inference has met as superclasses, in that order.
    inherited: Vec<Type>,
    types_by_class: HashMap<ClassId, Type>,
    merged: HashMap<(Type, Type), Type>,
}

impl<'a> Subtyping<'a> {
    pub fn new(class: &'a ClassFile, hierarchy: &'a mut AnyHierarchy<'a>, inferring: bool) -> Self {
        let mut types = Types::new(class.pool());
        if hierarchy.current_is_hidden() {
            types.hide(class.this_class);
        }
        Subtyping {
            current: types.class(class.this_class),
            superclass: if class.super_class == 0 { Type::OBJECT } else { types.class(class.super_class) },
            string: types.named(b"java/lang/String"),
            throwable: types.named(b"java/lang/Throwable"),
            current_is_interface: class.access_flags & access::INTERFACE != 0,
            types,
            hierarchy,
            inferring,
            inherited: Vec::new(),
            types_by_class: HashMap::new(),
            merged: HashMap::new(),
        }
    }

    /// The class or interface that a type stands for, loaded if need be.
    pub fn class_of(&mut self, of: Type) -> Verified<ClassId> {
        if let Some(class) = *self.types.loaded(of) {
            return Ok(class);
        }
        let class =
            if of == self.current { self.hierarchy.current() } else { self.hierarchy.load(self.types.name(of))? };
        Ok(*self.types.loaded(of).insert(class))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Verified<bool> {
        if from == to || to == Type::TOP {
            return Ok(true);
        }
        if !from.is_object() || !to.is_object() || to == Type::NULL {
            return Ok(false);
        }
        if from == Type::NULL || to == Type::OBJECT {
            return Ok(true);
        }
        self.is_subtype(from, to)
    }

    fn is_subtype(&mut self, from: Type, to: Type) -> Verified<bool> {
        let (source, target, _) = self.strip_arrays(from, to);
        Ok(if target == Type::OBJECT {
            true
        } else if self.types.is_array(target) {
            false
        } else if !self.types.is_array(source) {
            self.is_interface(target)? || source != Type::OBJECT && self.is_subclass(source, target)?
        } else if self.inferring {
            self.is_array_interface(target)
        } else {
            self.is_interface(target)? && self.is_array_interface(target)
        })
    }

    /// Takes dimensions off both types for as long as both are arrays of references, and counts them.
    fn strip_arrays(&self, mut a: Type, mut b: Type) -> (Type, Type, usize) {
        let mut dimensions = 0;
        while let (Some(inner_a), Some(inner_b)) = (self.types.component(a), self.types.component(b)) {
            (a, b, dimensions) = (inner_a, inner_b, dimensions + 1);
        }
        // HotSpot's type inference takes an array of primitives for an `Object`, which fits any interface.
        let is_primitive_array = self.types.is_array(a) && self.types.component(a).is_none();
        if self.inferring && is_primitive_array && (dimensions > 0 || !self.is_array_interface(b)) {
            a = Type::OBJECT;
        }
        (a, b, dimensions)
    }

    fn is_array_interface(&self, class: Type) -> bool {
        matches!(self.types.name(class), b"java/lang/Cloneable" | b"java/io/Serializable")
    }

    fn is_interface(&mut self, class: Type) -> Verified<bool> {
        if class == self.current {
            return Ok(self.current_is_interface);
        }
        self.class_of(class).map(|class| self.hierarchy.is_interface(class))
    }

    fn is_subclass(&mut self, class: Type, ancestor: Type) -> Verified<bool> {
        let (ancestor, class) = (self.class_of(ancestor)?, self.class_of(class)?);
        Ok(self.hierarchy.is_subclass(class, ancestor))
    }

    /// Whether `class` is a proper superclass of the current class. Type checking goes by its name alone.
    pub fn current_extends(&mut self, class: Type) -> Verified<bool> {
        if class == self.current || self.hierarchy.superclass_named(self.types.name(class)).is_none() {
            return Ok(false);
        }
        Ok(!self.inferring || self.is_subclass(self.current, class)?)
    }

    /// The most specific type that covers both, short of interfaces. Loads `first` before `second`.
    #[inline]
    pub fn merge(&mut self, first: Type, second: Type) -> Verified<Type> {
        if first == second {
            Ok(first)
        } else if !first.is_object() || !second.is_object() {
            Ok(Type::TOP)
        } else if first == Type::NULL || second == Type::NULL {
            Ok(if first == Type::NULL { second } else { first })
        } else {
            self.common_supertype(first, second)
        }
    }

    fn common_supertype(&mut self, first: Type, second: Type) -> Verified<Type> {
        if let Some(&merged) = self.merged.get(&(first, second)) {
            return Ok(merged);
        }
        let ((a, _, dimensions), (b, ..)) = (self.strip_arrays(first, second), self.strip_arrays(second, first));
        let mut merged = if a == Type::OBJECT || b == Type::OBJECT {
            Type::OBJECT
        } else if self.types.is_array(a) || self.types.is_array(b) {
            [a, b].into_iter().find(|&class| self.is_array_interface(class)).unwrap_or(Type::OBJECT)
        } else if self.is_interface(a)? || self.is_interface(b)? {
            Type::OBJECT
        } else {
            let (of_a, of_b) = (self.ancestry(a)?, HashSet::<ClassId>::from_iter(self.ancestry(b)?));
            of_a.into_iter().find(|class| of_b.contains(class)).map_or(Ok(Type::OBJECT), |class| self.type_of(class))?
        };
        for _ in 0..dimensions {
            merged = self.types.array_of(merged);
        }
        self.merged.insert((first, second), merged);
        Ok(merged)
    }

    fn ancestry(&mut self, of: Type) -> Verified<Vec<ClassId>> {
        let class = self.class_of(of)?;
        Ok(successors(Some(class), |&class| self.hierarchy.superclass(class)).collect())
    }

    /// The type of a class that was met as a superclass. This loader may know another class by its name, or none,
    /// so it is asked only if the class file uses that name.
    fn type_of(&mut self, class: ClassId) -> Verified<Type> {
        if let Some(&known) = self.types_by_class.get(&class) {
            return Ok(known);
        }
        let found = match self.types.find(self.hierarchy.name(class)) {
            Some(named) if self.class_of(named)? == class => named,
            _ => self.types.unnamed(self.hierarchy.name(class).to_vec(), Some(class)),
        };
        self.types_by_class.insert(class, found);
        self.inherited.push(found);
        Ok(found)
    }

    /// Type inference starts from the superclasses of the current class, so it always asks the loader for `Object`.
    pub fn meet_superclasses(&mut self) -> Verified {
        let ancestry = self.ancestry(self.current)?;
        self.types_by_class.insert(ancestry[0], self.current);
        ancestry.into_iter().try_for_each(|class| self.type_of(class).map(drop))
    }

    /// Loads the names that came into use after their classes were met as superclasses, as HotSpot does.
    pub fn load_inherited_names(&mut self) -> Verified {
        for met in std::mem::take(&mut self.inherited) {
            if let Some(named) = self.types.find(self.types.name(met)) {
                self.class_of(named)?;
            }
        }
        Ok(())
    }
}
