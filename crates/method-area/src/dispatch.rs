//! Finding members in a hierarchy: look-up for resolution (JVMS 5.4.3), and selection for calls (5.4.6).
//!
//! Dispatch tables are caches of selection. Every method that can be overridden has a vtable slot of its own in all
//! subclasses, which is empty until the first call. So loading a class compares no signatures.

use heap::{Link, Ptr, plain};

use crate::{Class, ClassRef, FieldRef, Method, MethodRef};

const FIRST_TRANSITIVE_VERSION: u16 = 51;

plain! {
    /// How a virtual call finds the method to run.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Dispatch {
        /// The offset of the vtable slot from the start of the receiver's class, or one of the constants.
        pub slot: u32,
    }
}

impl Dispatch {
    /// Nothing can override the method.
    pub const DIRECT: Dispatch = Dispatch { slot: 0 };
    /// Through the receiver's itable.
    pub const INTERFACE: Dispatch = Dispatch { slot: 1 };

    pub(crate) fn vtable(index: u32) -> Self {
        Self { slot: size_of::<Class>() as u32 + 4 * index }
    }
}

/// Why selection gave no method to run.
pub enum NoSelection {
    /// There is none, or only this abstract one.
    Abstract(Option<MethodRef>),
    Conflict(Vec<MethodRef>),
    /// An interface method is implemented by one that is not public.
    NotPublic(MethodRef),
}

impl Class {
    /// JVMS 5.4.3.2.
    pub fn look_up_field(&self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        self.ancestry().find_map(|class| {
            class.declared_field(name, descriptor).or_else(|| {
                // Ruling out a branch first keeps a lattice of interfaces from being searched along every path.
                let declares = |interface: &ClassRef| interface.declared_field(name, descriptor).is_some();
                let has_it = |branch: &&ClassRef| declares(branch) || branch.all_interfaces.iter().any(declares);
                class.interfaces.iter().find(has_it)?.look_up_field(name, descriptor)
            })
        })
    }

    /// JVMS 5.4.3.3 and 5.4.3.4, without signature-polymorphic methods.
    pub fn look_up_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let is_inherited = |method: &MethodRef| {
            !self.is_interface() || method.class.is_interface() || method.is_public() && !method.is_static()
        };
        let in_classes = self.ancestry().find_map(|class| class.declared_method(name, descriptor));
        in_classes.filter(is_inherited).or_else(|| {
            let candidates = self.maximally_specific_methods(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    /// The signature-polymorphic method of that name, if this is `MethodHandle` or `VarHandle`.
    pub fn look_up_polymorphic_method(&self, name: &[u8]) -> Option<MethodRef> {
        let may_have = self.loader.is_boot() && self.name().starts_with(b"java/lang/invoke/");
        let mut methods = self.ancestry().take_while(|_| may_have).flat_map(|class| class.methods());
        methods.find(|method| method.name() == name && method.is_signature_polymorphic())
    }

    /// JVMS 5.4.3.3: the superinterface methods that no other one hides.
    pub fn maximally_specific_methods(&self, name: &[u8], descriptor: &[u8]) -> Vec<MethodRef> {
        let declared = self.all_interfaces.iter().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: Vec<MethodRef> = declared.filter(|method| !method.is_private() && !method.is_static()).collect();
        let is_hidden = |method: &MethodRef| all.iter().any(|other| other.class.all_interfaces.contains(&method.class));
        all.iter().filter(|method| !is_hidden(method)).copied().collect()
    }

    /// The method already selected for a call of `resolved` on an instance of this class, which must be a subtype of
    /// the method's class unless that is an interface.
    #[inline(always)]
    pub fn dispatch(&self, resolved: MethodRef) -> Option<MethodRef> {
        match resolved.dispatch {
            Dispatch::DIRECT => Some(resolved),
            Dispatch::INTERFACE => self.dispatch_interface(resolved),
            dispatch => self.vtable_slot(dispatch).get(),
        }
    }

    #[inline(always)]
    pub fn dispatch_interface(&self, resolved: MethodRef) -> Option<MethodRef> {
        self.itable.get(resolved.offset())
    }

    #[inline(always)]
    pub fn vtable_slot(&self, dispatch: Dispatch) -> &Link<Method> {
        debug_assert!(dispatch.slot < Dispatch::vtable(self.vtable_length).slot);
        // SAFETY: the vtable follows the record, and has the slots of all superclasses' methods.
        unsafe { &*std::ptr::from_ref(self).byte_add(dispatch.slot as usize).cast() }
    }

    /// What stands for `resolved` in a call that names this class. Only a call through an interface requires the selected
    /// method to be public, so a class has a twin of an interface's method, with its own entry in itables.
    pub fn as_inherited(&self, resolved: MethodRef) -> MethodRef {
        if self.is_interface() || resolved.dispatch != Dispatch::INTERFACE {
            return resolved;
        }
        // An interface has no other use for its own itable.
        let (twins, arena) = (&resolved.class.itable, resolved.class.arena());
        let twin = || arena.allocate(Method::new(crate::Member { ..resolved.member }, Dispatch::INTERFACE));
        twins.get(resolved.offset()).unwrap_or_else(|| twins.add(arena, resolved.offset(), twin()))
    }

    /// JVMS 5.4.6, for a subtype of the resolved method's class. Fills the dispatch table.
    pub fn select(&self, resolved: MethodRef) -> Result<MethodRef, NoSelection> {
        assert!(self.is_subtype_of(resolved.class), "{self} has no {resolved}");
        if let Some(method) = self.dispatch(resolved) {
            return Ok(method);
        }
        let selected = match self.lowest_overrider(resolved) {
            Some(method) if !method.is_public() && resolved.is_named_in_interface() => {
                Err(NoSelection::NotPublic(method))
            }
            Some(method) if method.is_abstract() => Err(NoSelection::Abstract(Some(method))),
            Some(method) => Ok(method),
            None => self.default_method(resolved.name(), resolved.descriptor()),
        }?;
        match resolved.dispatch {
            Dispatch::INTERFACE => _ = self.itable.add(self.arena(), resolved.offset(), selected),
            dispatch => self.vtable_slot(dispatch).set(selected),
        }
        Ok(selected)
    }

    /// The one maximally-specific superinterface method that has a body.
    pub fn default_method(&self, name: &[u8], descriptor: &[u8]) -> Result<MethodRef, NoSelection> {
        let mut candidates = self.maximally_specific_methods(name, descriptor);
        candidates.retain(|method| !method.is_abstract());
        match candidates[..] {
            [method] => Ok(method),
            [] => Err(NoSelection::Abstract(None)),
            _ => Err(NoSelection::Conflict(candidates)),
        }
    }

    fn lowest_overrider(&self, resolved: MethodRef) -> Option<MethodRef> {
        let below = self.ancestry().take_while(|&class| class != resolved.class);
        let mut candidates = below
            .filter_map(|class| class.declared_method(resolved.name(), resolved.descriptor()))
            .filter(|method| !method.is_private() && !method.is_static());
        if resolved.class.is_interface() {
            return candidates.next();
        }
        // JVMS 5.4.5: overriding is transitive, which lets it reach a package-private method from another package.
        let mut overriders = vec![resolved];
        for candidate in candidates.collect::<Vec<_>>().into_iter().rev() {
            // HotSpot lets a class from before that rule override only the nearest method.
            let reach = if candidate.class.major_version < FIRST_TRANSITIVE_VERSION { 1 } else { overriders.len() };
            if overriders.iter().rev().take(reach).any(|above| above.can_be_overridden_in(candidate.class.package)) {
                overriders.push(candidate);
            }
        }
        overriders.pop()
    }
}

impl Method {
    /// Whether it is an interface's own method, and no twin from [`Class::as_inherited`].
    pub fn is_named_in_interface(&self) -> bool {
        self.class.is_interface() && self.class.method_at(self.index.into()) == Some(Ptr::of(self))
    }

    /// Whether an instance method of a subclass in `package` with the same signature overrides this one directly.
    pub fn can_be_overridden_in(&self, package: Ptr<crate::Package>) -> bool {
        !self.is_private()
            && !self.is_static()
            && (self.is_public() || self.is_protected() || self.class.package == package)
    }
}
