//! Loading and checking the supertypes of a class that is being defined (JVMS 5.3.5, steps 3 and 4).

use heap::{Object, Ptr};
use method_area::{ClassRef, LoaderRef, Package};
use parser::{ClassFile, access as flags, mutf8};
use thread::exception::{ILLEGAL_ACCESS, INCOMPATIBLE_CHANGE};
use thread::{Thread, Throws, throw};

use crate::access::{self, Refusal};
use crate::placeholders::{self, Stage};
use crate::{Missing, describe, protection, settings};

/// A class that has been parsed and does not exist yet.
pub struct Newcomer<'a> {
    pub name: &'a [u8],
    pub loader: LoaderRef,
    pub file: &'a ClassFile<'a>,
    pub is_trusted: bool,
    pub is_hidden: bool,
    pub protection_domain: Option<Object>,
}

/// The alternate form leaves the `+` in the name of a hidden class, as some of HotSpot's messages do.
impl std::fmt::Display for Newcomer<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = describe::dotted(self.name);
        match name.rsplit_once('+').filter(|_| self.is_hidden && !formatter.alternate()) {
            Some((name, suffix)) => write!(formatter, "{name}/{suffix}"),
            None => formatter.write_str(&name),
        }
    }
}

/// The superclass and the direct superinterfaces. As on HotSpot, the interfaces are loaded first.
pub fn load(thread: &Thread, class: &Newcomer) -> Throws<(Option<ClassRef>, Vec<ClassRef>)> {
    let supertype = |index: u16| -> Throws<ClassRef> {
        let name = class.file.pool().class_name(index);
        let found = class.loader.find(name).map(Ok).unwrap_or_else(|| {
            let is_named = !class.is_hidden && !class.is_trusted;
            let claim = || placeholders::claim(thread, class.loader, class.name, Stage::Supertypes, Some(name));
            let _placeholder = is_named.then(claim).transpose()?;
            crate::load(thread, class.loader, name, Missing::NoClassDef)
        })?;
        if protection::has_security_manager(thread, class.loader) {
            protection::check_package(thread, found, class.loader, class.protection_domain)?;
        }
        Ok(found)
    };
    let interface = |&index: &u16| match supertype(index)? {
        interface if interface.is_interface() => Ok(interface),
        other => {
            let place = describe::place(other);
            throw(
                INCOMPATIBLE_CHANGE,
                format!("class {class:#} can not implement {other}, because it is not an interface ({place})"),
            )
        }
    };
    let interfaces = class.file.interfaces.iter().map(interface).collect::<Throws<_>>()?;
    match (class.file.super_class != 0).then(|| supertype(class.file.super_class)).transpose()? {
        Some(superclass) if superclass.is_interface() => {
            throw(INCOMPATIBLE_CHANGE, format!("class {class:#} has interface {superclass} as super class"))
        }
        superclass => Ok((superclass, interfaces)),
    }
}

pub fn check(
    class: &Newcomer,
    package: Ptr<Package>,
    superclass: Option<ClassRef>,
    interfaces: &[ClassRef],
) -> Throws<()> {
    if let Some(superclass) = superclass.filter(|superclass| superclass.is_final()) {
        return throw(INCOMPATIBLE_CHANGE, format!("class {class:#} cannot inherit from final class {superclass}"));
    }
    if let Some(superclass) = superclass.filter(|superclass| superclass.is_magic_accessor) {
        let loader = describe::loader(class.loader);
        let message =
            format!("class {class} loaded by {loader} cannot access jdk/internal/reflect superclass {superclass}");
        return throw(ILLEGAL_ACCESS, message);
    }
    for &supertype in superclass.iter().chain(interfaces.iter().rev()) {
        check_permitted(class, package, supertype)?;
        check_accessible(class, package, supertype)?;
    }
    let mut with_final_methods = superclass.iter().flat_map(|it| it.ancestry()).filter(|it| it.has_final_methods);
    with_final_methods.try_for_each(|ancestor| check_final_methods(class, package, ancestor))
}

fn check_permitted(class: &Newcomer, package: Ptr<Package>, supertype: ClassRef) -> Throws<()> {
    let Some(permitted) = supertype.attributes().and_then(|attributes| attributes.permitted_subclasses()) else {
        return Ok(());
    };
    let is_listed = permitted.iter().any(|&index| supertype.pool().class_name(index) == class.name);
    let or = |name: &[u8], otherwise: &str| if name.is_empty() { otherwise.to_owned() } else { describe::dotted(name) };
    let loaders = || [class.loader, supertype.loader].map(describe::loader);
    let reason = if package.module() != supertype.module() {
        let [ours, theirs] = loaders();
        let [our_module, their_module] =
            [package.module(), supertype.module()].map(|it| or(&it.name, "unnamed module"));
        format!(
            "same module check: subclass {class} is in module '{our_module}' with loader {ours}, \
             and sealed class {supertype} is in module '{their_module}' with loader {theirs}"
        )
    } else if class.file.access_flags & flags::PUBLIC == 0 && package != supertype.package {
        let [ours, theirs] = loaders();
        let [our_package, their_package] = [package, supertype.package].map(|it| or(&it.name, "unnamed"));
        format!(
            "same package check: non-public subclass {class} is in package '{our_package}' with classloader {ours}, \
             and sealed class {supertype} is in package '{their_package}' with classloader {theirs}"
        )
    } else if class.is_hidden || !is_listed {
        format!("listed permitted subclass check: class {class} is not a permitted subclass of {supertype}")
    } else {
        return Ok(());
    };
    if settings().jdk_feature >= 25 {
        return throw(INCOMPATIBLE_CHANGE, format!("Failed {reason}"));
    }
    let relation = match (supertype.is_interface(), class.file.access_flags & flags::INTERFACE != 0) {
        (false, _) => "inherit from sealed class",
        (true, false) => "implement sealed interface",
        (true, true) => "extend sealed interface",
    };
    throw(INCOMPATIBLE_CHANGE, format!("class {class:#} cannot {relation} {supertype}"))
}

fn check_accessible(class: &Newcomer, package: Ptr<Package>, supertype: ClassRef) -> Throws<()> {
    let Err(refusal) = access::check_class_from_package(package, supertype) else { return Ok(()) };
    let (name, module) = (class.to_string(), package.module());
    let role = if supertype.is_interface() { "superinterface" } else { "superclass" };
    let message = match refusal {
        Refusal::NotPublic => {
            let kind = if supertype.is_abstract() && !supertype.is_interface() { "abstract " } else { "" };
            let places = describe::places_of((&name, module), (&supertype.to_string(), supertype.module()));
            format!("class {class} cannot access its {kind}{role} {supertype} ({places})")
        }
        _ => format!(
            "{role} {} failed: {}",
            if supertype.is_interface() { "check" } else { "access check" },
            refusal.between_modules(&name, module, supertype)
        ),
    };
    throw(ILLEGAL_ACCESS, message)
}

fn check_final_methods(class: &Newcomer, package: Ptr<Package>, ancestor: ClassRef) -> Throws<()> {
    let pool = class.file.pool();
    for method in class.file.methods.iter().filter(|method| method.access_flags & (flags::PRIVATE | flags::STATIC) == 0)
    {
        let (name, descriptor) = (pool.utf8(method.name_index), pool.utf8(method.descriptor_index));
        let overridden = ancestor.declared_method(name, descriptor);
        if overridden.is_some_and(|it| it.is_final() && it.can_be_overridden_in(package)) {
            let signature = mutf8::to_string(&[name, descriptor].concat());
            return throw(INCOMPATIBLE_CHANGE, format!("class {class} overrides final method {ancestor}.{signature}"));
        }
    }
    Ok(())
}
