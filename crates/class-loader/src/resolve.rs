//! Resolving the symbolic references to classes, fields and methods in a constant pool (JVMS 5.4.3).
//!
//! An entry's word is 0, a pointer, or the tagged index of an object among the class's constants: the value of a
//! loadable constant, or the error that resolution threw, which every later attempt must throw again.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use heap::{Object, Ptr};
use method_area::{Class, ClassRef, FieldRef, Member, Method, MethodRef};
use parser::{Constant, descriptor, mutf8};
use thread::exception::{
    CAUSE, DETAIL_MESSAGE, ILLEGAL_ACCESS, Kind, LINKAGE, NO_CLASS_DEF, NO_SUCH_FIELD, NO_SUCH_METHOD, message_of,
};
use thread::{Exception, Thread, Throws, throw};

use crate::{
    Missing, access, boot_class, check_signature, constraints, describe, find_loaded, is_instance, load, materialize,
    protection, settings,
};

const ERROR_TAG: u32 = 1;
pub(crate) const OBJECT_TAG: u32 = 2;

/// Resolves on behalf of one class.
#[derive(Clone, Copy)]
pub struct Resolver<'t> {
    pub thread: &'t Thread,
    pub class: ClassRef,
    /// Without it, resolution succeeds only where it needs no Java code and no allocation, and a failure leaves no
    /// trace. A program cannot tell that such a resolution happened early.
    pub may_load: bool,
}

impl<'t> Resolver<'t> {
    pub fn new(thread: &'t Thread, class: ClassRef) -> Self {
        Self { thread, class, may_load: true }
    }

    pub(crate) fn require_loading(self) -> Throws<()> {
        if self.may_load { Ok(()) } else { Err(Exception::bare(NO_CLASS_DEF)) }
    }

    /// The word of an entry, from `resolve` if it has none yet. The first result stands, even an error.
    #[inline]
    pub(crate) fn entry(self, index: u16, resolve: impl FnOnce() -> Throws<u32>) -> Throws<u32> {
        let entry = self.class.resolved(index);
        let mut word = entry.load(Acquire);
        if word == 0 {
            let _scope = self.thread.scope();
            let (new, error) = match resolve() {
                Ok(word) => (word, None),
                Err(error) => self
                    .keep_error(error, self.subject(index))
                    .map(|(index, error)| (index << 2 | ERROR_TAG, Some(error)))?,
            };
            match entry.compare_exchange(0, new, AcqRel, Acquire) {
                Ok(_) => return error.map_or(Ok(new), Err),
                Err(theirs) => word = theirs,
            }
        }
        if word & ERROR_TAG == 0 { Ok(word) } else { Err(self.repeat_error(word >> 2, true)) }
    }

    /// What HotSpot gives as the message of a repeated error that had none.
    fn subject(self, index: u16) -> Option<&'static [u8]> {
        match self.class.pool().get(index)? {
            Constant::Class(name) => Some(self.class.pool().utf8(name)),
            Constant::Dynamic { name_and_type, .. } => Some(self.class.pool().name_and_type(name_and_type).0),
            _ => None,
        }
    }

    /// Keeps a `LinkageError` among the class's constants. Anything else may not happen again, and is passed on.
    ///
    /// Only the class and message of the error and of its cause are kept: a stack trace would keep its classes loaded.
    pub(crate) fn keep_error(self, error: Exception, subject: Option<&[u8]>) -> Throws<(u32, Exception)> {
        let thread = self.thread;
        if !self.may_load || !is_instance(thread, &error, LINKAGE) {
            return Err(error);
        }
        let first = materialize(thread, error)?;
        let error = Exception::thrown(first);
        if !is_instance(thread, &error, LINKAGE) {
            return Err(error);
        }
        let summarize = |throwable| {
            // HotSpot asks the boot loader for the class of the next one.
            let (class, message) = match Class::of(throwable) {
                class if class.loader.is_boot() => (class, DETAIL_MESSAGE.get(throwable)),
                class => (boot_class(thread, NO_CLASS_DEF)?, Some(thread.new_string_from_mutf8(class.name())?)),
            };
            thread.allocate_instance(class).inspect(|&summary| DETAIL_MESSAGE.set(summary, message))
        };
        let summary = summarize(first)?;
        if let (None, Some(subject)) = (DETAIL_MESSAGE.get(summary), subject) {
            DETAIL_MESSAGE.set(summary, Some(thread.new_string_from_mutf8(subject)?));
        }
        CAUSE.set(summary, CAUSE.get(first).filter(|&cause| cause != first).map(summarize).transpose()?);
        Ok((self.class.keep(Some(summary)), error))
    }

    /// A new error like the one that was kept.
    #[cold]
    pub(crate) fn repeat_error(self, index: u32, keeps_cause: bool) -> Exception {
        fn like(summary: Object, keeps_cause: bool) -> Exception {
            let class = str::from_utf8(Class::of(summary).get().name()).unwrap_or(LINKAGE);
            let cause = CAUSE.get(summary).filter(|_| keeps_cause).map(|cause| like(cause, false));
            Kind::Described { class, message: message_of(summary), cause }.into()
        }
        like(self.class.constants.get(index).unwrap(), keeps_cause)
    }

    #[inline]
    fn pointer<T>(self, index: u16, resolve: impl FnOnce() -> Throws<Ptr<T>>) -> Throws<Ptr<T>> {
        let word = self.entry(index, || resolve().map(Ptr::offset))?;
        // SAFETY: an entry's tag decides which function resolves it, so the word is always a pointer to the same type.
        Ok(unsafe { Ptr::from_offset(word) }.unwrap())
    }

    /// JVMS 5.4.3.1.
    pub fn class(self, index: u16) -> Throws<ClassRef> {
        if index == self.class.this_index {
            return Ok(self.class);
        }
        self.pointer(index, || self.class_named(self.class.pool().class_name(index)))
    }

    pub(crate) fn class_named(self, name: &[u8]) -> Throws<ClassRef> {
        let class = match find_loaded(self.class.loader, name) {
            Some(class) => class,
            None => {
                self.require_loading().and_then(|()| load(self.thread, self.class.loader, name, Missing::NoClassDef))?
            }
        };
        self.admit(class)
    }

    /// Passes on a class that this one has found by name, if it may use it.
    pub(crate) fn admit(self, class: ClassRef) -> Throws<ClassRef> {
        if protection::has_security_manager(self.thread, self.class.loader) {
            self.require_loading()?;
            protection::check_use(self.thread, self.class, class)?;
        }
        access::check_class(self.class, class).map(|()| class)
    }

    /// JVMS 5.4.3.2.
    pub fn field(self, index: u16) -> Throws<FieldRef> {
        self.pointer(index, || {
            let reference = self.class.pool().member_ref(index);
            resolve_field(Some(self), self.class(reference.class_index)?, reference.name, reference.descriptor)
        })
    }

    /// JVMS 5.4.3.3 and 5.4.3.4. The caller has checked that the entry's tag agrees with its class.
    pub fn method(self, index: u16) -> Throws<MethodRef> {
        self.pointer(index, || {
            let reference = self.class.pool().member_ref(index);
            resolve_method(Some(self), self.class(reference.class_index)?, reference.name, reference.descriptor)
        })
    }

    /// A new loader constraint can make a later definition fail, so it must not come early.
    fn allow_constraints(self, member: &Member) -> Throws<()> {
        let is_moot =
            self.may_load || constraints::are_met(member.descriptor(), self.class.loader, member.class.loader);
        if is_moot { Ok(()) } else { self.require_loading() }
    }

    fn check_access(self, named: ClassRef, member: &Member, what: &dyn Fn() -> String) -> Throws<()> {
        if self.can_access(named, member)? {
            return Ok(());
        }
        let modifiers = [
            (parser::access::ABSTRACT, "abstract "),
            (parser::access::PROTECTED, "protected "),
            (parser::access::PRIVATE, "private "),
        ];
        let modifiers: String =
            modifiers.iter().filter(|(flag, _)| member.access_flags & flag != 0).map(|it| it.1).collect();
        let places = describe::places(self.class, member.class);
        let nests = [self.class, member.class].into_iter().filter(|_| member.is_private());
        let nests: Vec<String> = nests.filter_map(|class| Resolver { class, ..self }.nest_problem()).collect();
        let nests = if nests.is_empty() { String::new() } else { format!(", ({})", nests.join(", ")) };
        throw(ILLEGAL_ACCESS, format!("class {} tried to access {modifiers}{} ({places}){nests}", self.class, what()))
    }
}

/// The field that `caller` gets by naming it in `named`. Without a caller, nothing is checked.
pub fn resolve_field(caller: Option<Resolver>, named: ClassRef, name: &[u8], descriptor: &[u8]) -> Throws<FieldRef> {
    let Some(field) = named.look_up_field(name, descriptor) else {
        let (name, field_type) = (mutf8::to_string(name), descriptor::to_java(descriptor));
        let in_full = format!("Class {named} does not have member field '{field_type} {name}'");
        return throw(NO_SUCH_FIELD, if settings().jdk_feature == 17 { name } else { in_full });
    };
    let Some(caller) = caller else { return Ok(field) };
    caller.check_access(named, &field, &|| format!("field {field}"))?;
    caller.allow_constraints(&field)?;
    constrain_field(caller.class, field).map(|()| field)
}

/// Imposes the loader constraint that `ours` needs in order to use `field` (JVMS 5.3.4).
pub fn constrain_field(ours: ClassRef, field: FieldRef) -> Throws<()> {
    check_signature(field.descriptor(), ours.loader, field.class.loader).or_else(|conflict| {
        let theirs = field.class;
        let [our_loader, their_loader] = [ours.loader, theirs.loader].map(describe::loader);
        let [our_place, their_place] = [ours, theirs].map(describe::place_with_parent);
        let (name, conflict, kind) =
            (mutf8::to_string(field.name()), describe::dotted(conflict), describe::kind(theirs));
        let message = format!(
            "loader constraint violation: when resolving field \"{name}\" of type {conflict}, the class loader \
             {our_loader} of the current class, {ours}, and the class loader {their_loader} for the field's defining \
             {kind}, {theirs}, have different Class objects for type {conflict} ({our_place}; {their_place})"
        );
        throw(LINKAGE, message)
    })
}

/// The method that `caller` gets by naming it in `named`. Without a caller, nothing is checked.
///
/// For `invokeBasic` and the `linkTo` family that is the VM's method for the descriptor; for the other
/// signature-polymorphic methods it is their declaration, and each call must be linked.
pub fn resolve_method(caller: Option<Resolver>, named: ClassRef, name: &[u8], descriptor: &[u8]) -> Throws<MethodRef> {
    let shown = || Method::describe(&named.to_string(), name, descriptor);
    let exact = named.look_up_method(name, descriptor);
    let polymorphic =
        exact.or_else(|| named.look_up_polymorphic_method(name)).filter(|it| it.is_signature_polymorphic());
    let found = exact.or(polymorphic);
    let Some(method) = found else { return throw(NO_SUCH_METHOD, format!("'{}'", shown())) };
    if method.is_constructor() && method.class != named {
        return throw(
            NO_SUCH_METHOD,
            format!("{named}: method '{}' not found", Method::describe("", name, descriptor)),
        );
    }
    if let Some(caller) = caller {
        caller.check_access(named, &method, &|| format!("method '{method}'"))?;
        caller.allow_constraints(&method)?;
        check_signature(method.descriptor(), caller.class.loader, method.class.loader)
            .or_else(|conflict| throw(LINKAGE, method_conflict(caller.class, named, method, &shown(), conflict)))?;
    }
    Ok(polymorphic.and_then(|method| method.method_handle_intrinsic(descriptor)).unwrap_or(method))
}

fn method_conflict(ours: ClassRef, named: Ptr<Class>, method: MethodRef, shown: &str, conflict: &[u8]) -> String {
    let (theirs, kind) = (method.class, if named.is_interface() { "interface method" } else { "method" });
    let [our_loader, their_loader] = [ours.loader, theirs.loader].map(describe::loader);
    let [our_place, their_place] = [ours, theirs].map(describe::place_with_parent);
    let [our_name, their_name, conflict] = [ours.name(), theirs.name(), conflict].map(mutf8::to_string);
    format!(
        "loader constraint violation: when resolving {kind} '{shown}' the class loader {our_loader} of the current \
         class, {our_name}, and the class loader {their_loader} for the method's defining class, {their_name}, have \
         different Class objects for the type {conflict} used in the signature ({our_place}; {their_place})"
    )
}
