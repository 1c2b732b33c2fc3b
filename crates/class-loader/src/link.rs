//! Linking (JVMS 5.4): verification, and the loader constraints of preparation.
//!
//! Static fields exist from the moment that the mirror does. Linking changes nothing but the class's state, so threads
//! that race to link a class simply both do it. They take turns only if the verifier must ask the loader for a class.

use method_area::{ClassRef, MethodRef, NoSelection, State};
use thread::exception::{CLASS_FORMAT, LINKAGE, VERIFY};
use thread::{Exception, Thread, Throws, throw};
use verifier::{Failure, Hierarchy};

use crate::events::{Step, watch};
use crate::placeholders::{self, Placeholder, Stage};
use crate::{Missing, check_signature, describe, load};

/// Links `class` and its supertypes.
#[inline]
pub fn link(thread: &Thread, class: ClassRef) -> Throws<()> {
    if class.state() == State::Loaded { link_new(thread, class) } else { Ok(()) }
}

fn link_new(thread: &Thread, class: ClassRef) -> Throws<()> {
    watch(thread, Step::Link(class), |()| None, || verify_and_prepare(thread, class))
}

fn verify_and_prepare(thread: &Thread, class: ClassRef) -> Throws<()> {
    thread.check_native_stack()?;
    class.superclass.iter().chain(&*class.interfaces).try_for_each(|&supertype| link(thread, supertype))?;
    if !class.is_trusted && !class.is_magic_accessor {
        verify(thread, class)?;
    }
    if !class.loader.is_boot_or_platform() {
        constrain_overriding(class)?;
    }
    class.set_linked();
    Ok(())
}

fn verify(thread: &Thread, class: ClassRef) -> Throws<()> {
    let mut file = parser::parse_again(class.pool()).expect("the class was parsed when it was defined");
    // The format check may have corrected the flags: an old `<clinit>` is static whatever it says.
    file.access_flags = class.access_flags;
    file.methods.iter_mut().zip(class.methods()).for_each(|(raw, method)| raw.access_flags = method.access_flags);
    verifier::verify(&file, &mut Surroundings { thread, class, turn: None }).map_err(|failure| match failure {
        Failure::Verify(message) => Exception::new(VERIFY, message),
        Failure::ClassFormat(message) => Exception::new(CLASS_FORMAT, message),
        Failure::Hierarchy(exception) => exception,
    })
}

/// Answers the verifier's questions through the verified class's loader.
struct Surroundings<'t> {
    thread: &'t Thread,
    class: ClassRef,
    turn: Option<Placeholder<'static>>,
}

impl Hierarchy for Surroundings<'_> {
    type Class = ClassRef;
    type Error = Exception;

    fn current(&mut self) -> ClassRef {
        self.class
    }

    fn load(&mut self, name: &[u8]) -> Throws<ClassRef> {
        let loader = self.class.loader;
        // Any other loader is locked while it is asked.
        if self.turn.is_none() && !loader.is_boot() && loader.is_parallel_capable() && loader.find(name).is_none() {
            self.turn = placeholders::claim(self.thread, loader, self.class.name(), Stage::Verifying, None).ok();
        }
        let class = load(self.thread, loader, name, Missing::NoClassDef)?;
        crate::protection::check_use(self.thread, self.class, class)
    }

    fn name(&self, class: ClassRef) -> &[u8] {
        class.get().name()
    }

    fn is_interface(&self, class: ClassRef) -> bool {
        class.is_interface()
    }

    fn superclass(&mut self, class: ClassRef) -> Option<ClassRef> {
        class.superclass
    }

    fn is_protected_elsewhere(&self, class: ClassRef, name: &[u8], descriptor: &[u8]) -> bool {
        let member = match descriptor {
            [b'(', ..] => class.look_up_method(name, descriptor).map(|method| &**method.get()),
            _ => class.look_up_field(name, descriptor).map(|field| &**field.get()),
        };
        member.is_some_and(|member| member.is_protected() && member.class.package != self.class.package)
    }

    fn is_subclass(&mut self, class: ClassRef, ancestor: ClassRef) -> bool {
        class.is_subtype_of(ancestor)
    }

    fn current_is_hidden(&self) -> bool {
        self.class.is_hidden
    }
}

/// JVMS 5.4.2: a method and the one that it overrides must agree on the classes in their descriptor.
fn constrain_overriding(class: ClassRef) -> Throws<()> {
    let can_override = |method: &MethodRef| !method.is_static() && !method.is_private() && !method.is_constructor();
    let is_constrained = |method: &MethodRef| can_override(method) && names_outside_java(method.descriptor());
    if class.is_interface() {
        return Ok(());
    }
    for ancestor in class.ancestry().filter(|it| it.loader != class.loader && it.superclass.is_some()) {
        for method in class.methods().filter(is_constrained) {
            let overridden = ancestor.declared_method(method.name(), method.descriptor());
            let is_overridable = |it: &MethodRef| it.can_be_overridden_in(class.package);
            overridden.filter(is_overridable).map_or(Ok(()), |overridden| constrain(class, method, overridden))?;
        }
    }
    let supertypes = class.ancestry().chain(class.all_interfaces.iter().copied());
    if supertypes.filter(|it| it.superclass.is_some()).all(|supertype| supertype.loader == class.loader) {
        return Ok(());
    }
    for declared in class.all_interfaces.iter().flat_map(|interface| interface.methods()).filter(is_constrained) {
        match class.select(declared) {
            Ok(selected) => constrain(class, selected, declared)?,
            // A call that names the superclass still reaches it.
            Err(NoSelection::NotPublic(selected)) if selected.class == class && inherits(class, declared.class) => {
                constrain(class, selected, declared)?
            }
            Err(_) => {}
        }
    }
    Ok(())
}

fn inherits(class: ClassRef, interface: ClassRef) -> bool {
    class.superclass.is_some_and(|it| it.is_subtype_of(interface))
}

/// Whether a descriptor may name a class that loaders could disagree on.
fn names_outside_java(descriptor: &[u8]) -> bool {
    let name =
        |part: &[u8]| part.iter().position(|&byte| byte == b'L').is_some_and(|at| !part[at..].starts_with(b"Ljava/"));
    descriptor.split(|&byte| byte == b';').any(name)
}

fn constrain(class: ClassRef, selected: MethodRef, overridden: MethodRef) -> Throws<()> {
    let (ours, theirs) = (selected.class, overridden.class);
    let Err(name) = check_signature(selected.descriptor(), ours.loader, theirs.loader) else { return Ok(()) };
    let [our_loader, their_loader] = [ours.loader, theirs.loader].map(describe::loader);
    let [our_place, their_place] = [ours, theirs].map(describe::place_with_parent);
    let (name, kind) = (describe::dotted(name), describe::kind(ours));
    let is_newly_implemented = theirs.is_interface() && !inherits(class, theirs);
    let message = if is_newly_implemented {
        format!(
            "loader constraint violation in interface itable initialization for class {class}: when selecting method \
             '{overridden}' the class loader {their_loader} for super interface {theirs}, and the class loader \
             {our_loader} of the selected method's {kind}, {ours} have different Class objects for the type {name} \
             used in the signature ({their_place}; {our_place})"
        )
    } else {
        format!(
            "loader constraint violation for class {class}: when selecting overriding method '{selected}' the class \
             loader {our_loader} of the selected method's type {ours}, and the class loader {their_loader} for its \
             super type {theirs} have different Class objects for the type {name} used in the signature \
             ({our_place}; {their_place})"
        )
    };
    throw(LINKAGE, message)
}
