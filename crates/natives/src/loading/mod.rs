//! Fast paths for the step in which a loader, having delegated in vain, searches its own class path.
//!
//! The library defines the first class of each package from each entry, and so makes the `Package`, checks its sealing
//! and chooses the `ProtectionDomain`. For the rest of that package it would decide the same, so they are defined here.

pub mod deferred;
pub mod jdk;
mod search;

use class_loader::{Definition, call_virtual, construct, define, invoke};
use class_path::ClassBytes;
use heap::Object;
use interpreter::Fast;
use method_area::{Class, ClassRef, Loader, Package, injected, known_fields};
use thread::exception::CLASS_NOT_FOUND;
use thread::{Thread, Throws, args, strings, throw};

use self::search::{Answer, Search};
use crate::registry::{Natives, natives};

known_fields! {
    "jdk/internal/loader/BuiltinClassLoader" { BUILT_IN_PATH: "ucp" Option<Object> }
    "java/net/URLClassLoader" { URL_PATH: "ucp" Option<Object> }
}

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/loader/BuiltinClassLoader" {
        "findClassOnClassPathOrNull" => |thread: &Thread, this: Object, name: Object| {
            to_fast(find_class(thread, this, BUILT_IN_PATH.get(this), name))
        },
        "findResourceOnClassPath" => |thread: &Thread, this: Object, name: Object| {
            to_fast(find_resource(thread, this, BUILT_IN_PATH.get(this), name))
        },
        "findResourcesOnClassPath" => |thread: &Thread, this: Object, name: Object| {
            to_fast(find_resources(thread, this, BUILT_IN_PATH.get(this), name))
        },
    }
    "java/net/URLClassLoader" {
        "findClass" => |thread: &Thread, this: Object, name: Object| {
            let not_found = || throw(CLASS_NOT_FOUND, strings::to_string(name));
            to_fast(find_class(thread, this, URL_PATH.get(this), name)).and_then(|fast| match fast {
                Fast::Done(class) => class.map_or_else(not_found, Ok).map(Fast::Done),
                Fast::Declined => Ok(Fast::Declined),
            })
        },
        "findResource" => |thread: &Thread, this: Object, name: Object| {
            to_fast(find_resource(thread, this, URL_PATH.get(this), name))
        },
        "findResources" => |thread: &Thread, this: Object, name: Object| {
            to_fast(find_resources(thread, this, URL_PATH.get(this), name))
        },
        "close" => |_: &Thread, this: Object| {
            Loader::existing(this).inspect(|&loader| search::forget(loader));
            Fast::<()>::Declined
        },
    }
};

fn to_fast<T>(answer: Answer<T>) -> Throws<Fast<T>> {
    answer.map(Fast::Done).or_else(|thrown| thrown.0.map_or(Ok(Fast::Declined), Err))
}

/// The string's text, if it is parts between `separator`s that mean the same in a URL, a path and a jar.
fn plain_name(name: Object, separator: u8) -> Answer<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"$_-.".contains(byte);
    let is_part = |part: &[u8]| !matches!(part, [] | [b'.', ..]) && part.iter().all(is_plain);
    let name = strings::to_mutf8(name);
    if name.split(|&byte| byte == separator).all(is_part) { Ok(name) } else { Err(class_path::Unusual.into()) }
}

fn find_class(thread: &Thread, loader: Object, path: Option<Object>, name: Object) -> Answer<Option<ClassRef>> {
    let mut file = plain_name(name, b'.')?;
    file.iter_mut().for_each(|byte| *byte = if *byte == b'.' { b'/' } else { *byte });
    let length = file.len();
    file.extend(b".class");
    let (search, internal_name) = (Search::of(thread, loader, path)?, &file[..length]);
    let Some((entry, ClassBytes { bytes, checked })) = search.read(thread, &file)? else { return Ok(None) };

    let package = search.loader.find_package(Package::name_of(internal_name));
    if let Some(sibling) = package.and_then(|package| search.first_classes.lock().get(&(entry, package)).copied()) {
        let protection_domain = injected::MIRROR_PROTECTION_DOMAIN.get(sibling.mirror());
        let source = class_loader::settings().is_verbose().then(|| search.location(thread, entry)).transpose()?;
        let checked = checked.map(|file| parser::ClassFile { bytes: &bytes, ..file });
        let definition =
            Definition { checked: checked.as_ref(), ..Definition::new(search.loader, Some(internal_name), &bytes) };
        return Ok(Some(define(thread, &Definition { protection_domain, source: source.as_deref(), ..definition })?));
    }
    let descriptor = b"(Ljava/lang/String;Ljdk/internal/loader/Resource;)Ljava/lang/Class;";
    let library_classes = Class::of(loader).ancestry().filter(|class| class.loader.is_boot());
    let method = library_classes.filter_map(|class| class.declared_method(b"defineClass", descriptor)).last();
    let arguments = args![loader, name, search.resource(thread, entry, &bytes)?];
    let class = invoke(thread, method.ok_or(class_path::Unusual)?, arguments)?.object().map(Class::mirrored_by);
    Ok(class.inspect(|&class| _ = search.first_classes.lock().insert((entry, class.package), class)))
}

fn find_resource(thread: &Thread, loader: Object, path: Option<Object>, name: Object) -> Answer<Option<Object>> {
    let (file, search) = (plain_name(name, b'/')?, Search::of(thread, loader, path)?);
    let entry = search.locate(thread, &file, 0)?;
    entry.map(|entry| search.url(thread, entry, name)).transpose()
}

fn find_resources(thread: &Thread, loader: Object, path: Option<Object>, name: Object) -> Answer<Object> {
    let (file, search) = (plain_name(name, b'/')?, Search::of(thread, loader, path)?);
    let (urls, mut first) = (construct(thread, "java/util/Vector", "()V", &[])?, 0);
    while let Some(entry) = search.locate(thread, &file, first)? {
        let url = search.url(thread, entry, name)?;
        call_virtual(thread, urls, "addElement", "(Ljava/lang/Object;)V", args![url])?;
        first = entry + 1;
    }
    Ok(call_virtual(thread, urls, "elements", "()Ljava/util/Enumeration;", &[])?.object().expect("never null"))
}
