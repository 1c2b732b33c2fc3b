//! Access control (JVMS 5.4.4): classes across packages and modules, members, and nests.

use std::sync::atomic::Ordering::Acquire;

use heap::Ptr;
use method_area::{ClassRef, Member, ModuleRef, Package, globals};
use parser::mutf8;
use thread::exception::ILLEGAL_ACCESS;
use thread::{Thread, Throws, throw};

use crate::{Resolver, describe, is_instance};

/// Why a class is not accessible.
#[derive(Clone, Copy)]
pub enum Refusal {
    NotPublic,
    NotRead,
    NotExported,
}

impl Refusal {
    pub(crate) fn between_modules(self, from: &str, from_module: ModuleRef, to: ClassRef) -> String {
        let (source, target) = (describe::module(from_module), describe::module(to.module()));
        let reason = match self {
            Refusal::NotRead => format!("{source} does not read {target}"),
            _ => format!("{target} does not export {} to {source}", describe::dotted(&to.package.name)),
        };
        format!("class {from} (in {source}) cannot access class {to} (in {target}) because {reason}")
    }
}

pub(crate) fn check_class_from_package(from: Ptr<Package>, to: ClassRef) -> Result<(), Refusal> {
    match () {
        _ if to.package == from || to.is_primitive() => Ok(()),
        _ if !to.is_public() => Err(Refusal::NotPublic),
        _ if !globals().modules_are_defined.load(Acquire) => Ok(()),
        _ if !from.module().reads(to.module()) => Err(Refusal::NotRead),
        _ if !to.package.is_exported_to(from.module()) => Err(Refusal::NotExported),
        _ => Ok(()),
    }
}

/// Throws `IllegalAccessError` unless code in `from` may name `to`.
pub fn check_class(from: ClassRef, to: ClassRef) -> Throws<()> {
    let to = to.element();
    match check_class_from_package(from.package, to) {
        Ok(()) => Ok(()),
        Err(_) if from.is_magic_accessor => Ok(()),
        Err(Refusal::NotPublic) => throw(
            ILLEGAL_ACCESS,
            format!("failed to access class {to} from class {from} ({})", describe::places(to, from)),
        ),
        Err(refusal) => throw(ILLEGAL_ACCESS, refusal.between_modules(&from.to_string(), from.module(), to)),
    }
}

impl Resolver<'_> {
    /// Whether this class may use `member`, which it named as a member of `named`.
    pub(crate) fn can_access(self, named: ClassRef, member: &Member) -> Throws<bool> {
        let from = self.class;
        if member.is_public() || member.class == from || from.is_magic_accessor {
            return Ok(true);
        }
        if member.is_private() {
            return Ok(self.nest_host()? == Resolver { class: member.class, ..self }.nest_host()?);
        }
        let is_array_clone = named.is_array() && member.name() == b"clone";
        let is_related = member.is_static() || named.is_subtype_of(from) || from.is_subtype_of(named);
        let is_inherited = member.is_protected() && from.is_subtype_of(member.class) && is_related;
        Ok(member.class.package == from.package || is_array_clone || is_inherited)
    }

    /// The host that the class names if that bears it out, and otherwise the class itself.
    pub fn nest_host(self) -> Throws<ClassRef> {
        if let Some(host) = self.class.nest_host.get() {
            return Ok(host);
        }
        let host = match self.named_host().map(|index| self.class(index)) {
            Some(Err(error)) if !self.may_load || is_instance(self.thread, &error, "java/lang/VirtualMachineError") => {
                return Err(error);
            }
            named => named.and_then(Result::ok).filter(|&host| self.objection_to(host).is_none()),
        };
        Ok(self.class.nest_host.set_once(host.unwrap_or(self.class)))
    }

    fn named_host(self) -> Option<u16> {
        self.class.attributes().filter(|_| !self.class.is_hidden)?.nest_host()
    }

    fn objection_to(self, host: ClassRef) -> Option<&'static str> {
        let Some(attributes) = host.attributes() else { return Some("host is not an instance class") };
        if host.package != self.class.package {
            return Some("types are in different packages");
        }
        let is_listed =
            attributes.nest_members().iter().any(|&index| host.pool().class_name(index) == self.class.name());
        (!is_listed).then_some("current type is not listed as a nest member")
    }

    /// Why the class is not in the nest that it names.
    pub(crate) fn nest_problem(self) -> Option<String> {
        let (class, index) = (self.class, self.named_host()?);
        match self.class(index) {
            Ok(host) => self.objection_to(host).map(|objection| {
                let [ours, theirs] = [class.loader, host.loader].map(describe::loader);
                format!(
                    "Type {class} (loader: {ours}) is not a nest member of type {host} (loader: {theirs}): {objection}"
                )
            }),
            Err(error) => {
                let host = mutf8::to_string(class.pool().class_name(index));
                Some(format!("Nest host resolution of {class} with host {host} failed: {error:?}"))
            }
        }
    }
}

pub fn nest_host(thread: &Thread, class: ClassRef) -> Throws<ClassRef> {
    Resolver::new(thread, class).nest_host()
}
