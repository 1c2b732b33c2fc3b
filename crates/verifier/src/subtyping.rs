//! Which types are assignable to which (JVMS 4.10.1.2), and what two types merge to (JVMS 4.10.2.2).
//!
//! Any object counts as assignable to any interface: `invokeinterface` checks at run time. This is where
//! verification loads classes, so each question is put off until the names alone cannot answer it.

use crate::types::{Type, Types};
use crate::{Error, Hierarchy, Verified};
use hashbrown::{HashMap, HashSet};
use parser::{ClassFile, access};

pub struct Subtyping<'a> {
    pub types: Types<'a>,
    pub hierarchy: &'a mut dyn Hierarchy<Error = Error>,
    /// Whether the rules are those of type inference.
    pub inferring: bool,
    pub current: Type,
    pub superclass: Type,
    pub string: Type,
    pub throwable: Type,
    current_is_interface: bool,
    current_is_hidden: bool,
    assignable: HashSet<(Type, Type)>,
    merged: HashMap<(Type, Type), Type>,
}

impl<'a> Subtyping<'a> {
    pub fn new(class: &'a ClassFile, hierarchy: &'a mut dyn Hierarchy<Error = Error>, inferring: bool) -> Self {
        let mut types = Types::new(class.pool());
        let current_is_hidden = hierarchy.current_is_hidden();
        if current_is_hidden {
            types.hide(class.this_class);
        }
        Subtyping {
            current: types.class(class.this_class),
            superclass: if class.super_class == 0 { Type::OBJECT } else { types.class(class.super_class) },
            string: types.named(&b"java/lang/String"[..]),
            throwable: types.named(&b"java/lang/Throwable"[..]),
            current_is_interface: class.access_flags & access::INTERFACE != 0,
            current_is_hidden,
            types,
            hierarchy,
            inferring,
            assignable: HashSet::new(),
            merged: HashMap::new(),
        }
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
        if self.assignable.contains(&(from, to)) {
            return Ok(true);
        }
        let (source, target, _) = self.strip_arrays(from, to);
        let answer = if target == Type::OBJECT {
            true
        } else if self.types.is_array(target) {
            false
        } else if !self.types.is_array(source) {
            self.is_interface(target)? || self.is_subclass(source, target)?
        } else if self.inferring {
            // HotSpot's type inference takes an array of primitives for an `Object`, which fits any interface.
            self.is_array_interface(target) || self.types.component(source).is_none() && self.is_interface(target)?
        } else {
            self.is_interface(target)? && self.is_array_interface(target)
        };
        if answer {
            self.assignable.insert((from, to));
        }
        Ok(answer)
    }

    /// Takes dimensions off both types for as long as both are arrays of references, and counts them.
    fn strip_arrays(&self, mut a: Type, mut b: Type) -> (Type, Type, usize) {
        let mut dimensions = 0;
        while let (Some(inner_a), Some(inner_b)) = (self.types.component(a), self.types.component(b)) {
            (a, b, dimensions) = (inner_a, inner_b, dimensions + 1);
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
        self.hierarchy.is_interface(self.types.name(class))
    }

    fn is_subclass(&mut self, class: Type, ancestor: Type) -> Verified<bool> {
        let class = if class == self.current { self.superclass } else { class };
        if class == ancestor {
            return Ok(true);
        }
        if class == Type::OBJECT || ancestor == self.current && self.current_is_hidden {
            return Ok(false);
        }
        self.hierarchy.is_subclass(self.types.name(class), self.types.name(ancestor))
    }

    /// Whether `class` is the name of a proper superclass of the current class.
    pub fn current_extends(&mut self, class: Type) -> bool {
        class != self.current && !self.types.is_array(class) && self.hierarchy.current_extends(self.types.name(class))
    }

    /// The most specific type that covers both the type known so far and a new one.
    #[inline]
    pub fn merge(&mut self, known: Type, new: Type) -> Verified<Type> {
        if self.is_assignable(new, known)? {
            Ok(known)
        } else if !known.is_object() || !new.is_object() {
            Ok(Type::TOP)
        } else if known == Type::NULL {
            Ok(new)
        } else {
            self.common_supertype(known, new)
        }
    }

    fn common_supertype(&mut self, known: Type, new: Type) -> Verified<Type> {
        if let Some(&merged) = self.merged.get(&(known, new)) {
            return Ok(merged);
        }
        let (a, b, dimensions) = self.strip_arrays(known, new);
        let mut merged = if self.types.is_array(a) && self.is_array_interface(b) {
            b
        } else if [a, b].iter().any(|&class| class == Type::OBJECT || self.types.is_array(class)) {
            Type::OBJECT
        } else if self.is_interface(b)? {
            b
        } else {
            self.common_superclass(a, b)?
        };
        for _ in 0..dimensions {
            merged = self.types.array_of(merged);
        }
        self.merged.insert((known, new), merged);
        Ok(merged)
    }

    fn common_superclass(&mut self, a: Type, b: Type) -> Verified<Type> {
        let mut class = a;
        let mut seen = Vec::new();
        // The name of a superclass from another loader may mean a different class here, so even `a` is tested, and
        // names can repeat.
        while class != Type::OBJECT && !seen.contains(&class) {
            if self.is_assignable(b, class)? && self.is_assignable(a, class)? {
                return Ok(class);
            }
            seen.push(class);
            class = if class == self.current {
                self.superclass
            } else {
                self.hierarchy.superclass(self.types.name(class))?.map_or(Type::OBJECT, |name| self.types.named(name))
            };
        }
        Ok(Type::OBJECT)
    }
}
