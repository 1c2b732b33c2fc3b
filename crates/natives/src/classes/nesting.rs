//! `java.lang.Class`: the other classes that a class's attributes name, as inner, nested or permitted.

use class_loader::access::nest_host;
use class_loader::{Resolver, is_instance, reflect};
use heap::Object;
use method_area::{ClassRef, globals};
use thread::exception::INCOMPATIBLE_CHANGE;
use thread::{Thread, Throws, throw};

use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Class" {
        "getDeclaredClasses0" => declared_classes,
        "getDeclaringClass0" => declaring_class,
        "getEnclosingMethod0" => enclosing_method,
        "getSimpleBinaryName0" => simple_binary_name,
        "getNestHost0" => nest_host,
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
    }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => |thread: &Thread, first: ClassRef, second: ClassRef| -> Throws<bool> {
            Ok(nest_host(thread, first)? == nest_host(thread, second)?)
        },
    }
};

/// Whether entry `index` of `holder`'s pool is `class`. Only an entry with the right name is resolved.
fn refers_to(thread: &Thread, holder: ClassRef, index: u16, class: ClassRef) -> Throws<bool> {
    if index == holder.this_index {
        return Ok(holder == class);
    }
    Ok(index != 0
        && holder.pool().class_name(index) == class.name()
        && Resolver::new(thread, holder).class(index)? == class)
}

fn declared_classes(thread: &Thread, class: ClassRef) -> Throws<Object> {
    let mut members = Vec::new();
    for row in class.inner_classes() {
        if refers_to(thread, class, row.outer, class)? {
            members.push(Resolver::new(thread, class).class(row.inner)?);
        }
    }
    reflect::mirrors(thread, members.into_iter().map(Ok))
}

/// The class that this one is a member of. Whichever class encloses it must list it too (JVMS 4.7.6).
fn declaring_class(thread: &Thread, class: ClassRef) -> Throws<Option<ClassRef>> {
    let Some(own) = class.inner_class_entry() else { return Ok(None) };
    let is_member = own.outer != 0;
    let enclosing = || Some(class.attributes()?.enclosing_method()?.0);
    let Some(index) = is_member.then_some(own.outer).or_else(enclosing) else { return Ok(None) };
    let outer = Resolver::new(thread, class).class(index)?;
    for row in outer.inner_classes() {
        let has_same_role = if is_member { refers_to(thread, outer, row.outer, outer)? } else { row.outer == 0 };
        if has_same_role && refers_to(thread, outer, row.inner, class)? {
            return Ok(is_member.then_some(outer));
        }
    }
    throw(INCOMPATIBLE_CHANGE, format!("{outer} and {class} disagree on InnerClasses attribute"))
}

/// The enclosing class, and the method's name and descriptor if there is a method.
fn enclosing_method(thread: &Thread, class: ClassRef) -> Throws<Option<Object>> {
    let Some((outer, method)) = class.attributes().and_then(|it| it.enclosing_method()) else { return Ok(None) };
    let info = thread.new_object_array(globals().object(), 3)?;
    info.set(0, Some(Resolver::new(thread, class).class(outer)?.mirror()));
    if method != 0 {
        let (name, descriptor) = class.pool().name_and_type(method);
        info.set(1, Some(thread.intern_mutf8(name)?));
        info.set(2, Some(thread.new_string_from_mutf8(descriptor)?));
    }
    Ok(Some(*info))
}

fn simple_binary_name(thread: &Thread, class: ClassRef) -> Option<Throws<Object>> {
    let row = class.inner_class_entry().filter(|row| row.name != 0)?;
    Some(thread.intern_mutf8(class.pool().utf8(row.name)))
}

/// The classes at `indices` that can be resolved. Only a failure of the VM itself is passed on.
fn resolvable(thread: &Thread, class: ClassRef, indices: Vec<u16>) -> Throws<Vec<ClassRef>> {
    let results = indices.into_iter().map(|index| Resolver::new(thread, class).class(index));
    let counts = |result: &Throws<ClassRef>| match result {
        Ok(class) => !class.is_array(),
        Err(error) => is_instance(thread, error, "java/lang/VirtualMachineError"),
    };
    results.filter(counts).collect()
}

/// The host, then those of the classes that it lists which agree that it is their host.
fn nest_members(thread: &Thread, class: ClassRef) -> Throws<Object> {
    let host = nest_host(thread, class)?;
    let mut members = vec![host];
    for member in resolvable(thread, host, host.attributes().map(|it| it.nest_members()).unwrap_or_default())? {
        if nest_host(thread, member)? == host {
            members.push(member);
        }
    }
    reflect::mirrors(thread, members.into_iter().map(Ok))
}

fn permitted_subclasses(thread: &Thread, class: ClassRef) -> Throws<Option<Object>> {
    let Some(indices) = class.attributes().and_then(|it| it.permitted_subclasses()) else { return Ok(None) };
    reflect::mirrors(thread, resolvable(thread, class, indices)?.into_iter().map(Ok)).map(Some)
}
