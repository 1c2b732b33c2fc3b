//! `java.lang.ClassLoader`: defining classes, and finding those that the VM already has.

use class_loader::access::nest_host;
use class_loader::{Definition, Hidden, define, events, find_loaded, initialize, link, load_boot, settings};
use heap::{Array, NoCollection, Object};
use method_area::{ClassRef, Loader, known_fields};
use thread::exception::{ARRAY_INDEX, NO_CLASS_DEF, NULL_POINTER};
use thread::{Exception, Thread, Throws, throw};

use super::names;
use crate::registry::{Natives, natives};

// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

known_fields! {
    "java/nio/Buffer" { ADDRESS: "address" i64 }
}

pub static NATIVES: &[Natives] = natives! {
    "java/lang/ClassLoader" {
        "registerNatives" => |_: &Thread| (),
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findLoadedClass0" => |thread: &Thread, loader: Object, name: Option<Object>| {
            let name = names::internal(name?);
            events::consult(thread, Some(loader), &name);
            find_loaded(Loader::existing(loader)?, &name)
        },
        "findBootstrapClass" => |thread: &Thread, name: Option<Object>| {
            name.map(names::internal).filter(|name| names::is_well_formed(name)).map(|name| {
                events::consult(thread, None, &name);
                load_boot(thread, &name)
            })
        },
    }
};

fn expected_name(name: Option<Object>) -> Throws<Option<Vec<u8>>> {
    name.map(names::internal).map(|name| names::check_length(&name, NO_CLASS_DEF).map(|()| name)).transpose()
}

/// A copy, so that Java code cannot change the bytes once they are checked.
fn copy_region(array: Array<u8>, offset: i32, length: i32) -> Throws<Vec<u8>> {
    let Ok(count) = usize::try_from(length) else { return Err(Exception::bare(ARRAY_INDEX)) };
    let pinned = NoCollection::begin();
    match usize::try_from(offset).ok().and_then(|start| array.elements(&pinned).get(start..start + count)) {
        Some(region) => Ok(region.to_vec()),
        None => {
            let end = i64::from(offset) + i64::from(length);
            throw(ARRAY_INDEX, format!("Array region {offset}..{end} out of bounds for length {}", array.len()))
        }
    }
}

fn define_ordinary(
    thread: &Thread,
    loader: Option<Object>,
    name: Option<Object>,
    bytes: &[u8],
    protection_domain: Option<Object>,
    source: Option<String>,
) -> Throws<ClassRef> {
    let name = expected_name(name)?;
    let definition = Definition::new(Loader::of(loader), name.as_deref(), bytes);
    define(thread, &Definition { protection_domain, source: source.as_deref(), ..definition })
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
pub fn define_from_array(
    thread: &Thread,
    loader: Option<Object>,
    name: Option<Object>,
    array: Array<u8>,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
    source: Option<String>,
) -> Throws<ClassRef> {
    define_ordinary(thread, loader, name, &copy_region(array, offset, length)?, protection_domain, source)
}

/// This is how the platform and application loaders define the JDK's classes, which stay where they are in the image.
#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_from_buffer(
    thread: &Thread,
    loader: Option<Object>,
    name: Option<Object>,
    buffer: Object,
    position: i32,
    remaining: i32,
    protection_domain: Option<Object>,
    source: Option<String>,
) -> Throws<ClassRef> {
    let (address, length) = (ADDRESS.get(buffer) as usize, remaining as usize);
    if address == 0 {
        return Err(Exception::bare(NULL_POINTER));
    }
    let (start, image) = (address + position as usize, settings().image_bytes.get());
    let in_image = start.checked_sub(image.as_ptr().addr()).and_then(|start| image.get(start..start + length));
    // Another loader could give a class of the image other supertypes than it was compiled for, so it is checked.
    if let Some(bytes) = in_image.filter(|_| !Loader::of(loader).holder.unloadable) {
        return define_ordinary(thread, loader, name, bytes, protection_domain, source);
    }
    // SAFETY: `ClassLoader` passes a direct buffer's own position and remainder, and keeps its memory during the call.
    let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, length) }.to_vec();
    define_ordinary(thread, loader, name, &bytes, protection_domain, source)
}

/// `Lookup.defineClass` and `Lookup.defineHiddenClass`.
#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_for_lookup(
    thread: &Thread,
    _loader: Option<Object>,
    lookup: ClassRef,
    name: Option<Object>,
    array: Array<u8>,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
    should_initialize: bool,
    flags: i32,
    class_data: Option<Object>,
) -> Throws<Object> {
    let (bytes, name) = (copy_region(array, offset, length)?, expected_name(name)?);
    let nest_host = (flags & NESTMATE != 0).then(|| nest_host(thread, lookup)).transpose()?;
    let hidden = (flags & HIDDEN != 0).then_some(Hidden { is_strong: flags & STRONG != 0, nest_host, class_data });
    let source = nest_host.map_or_else(|| "__JVM_LookupDefineClass__".to_owned(), |host| host.to_string());
    let definition = Definition::new(lookup.loader, name.as_deref(), &bytes);
    let class = define(thread, &Definition { protection_domain, source: Some(&source), hidden, ..definition })?;
    // Nothing but this handle keeps a weak hidden class alive.
    let mirror = class.mirror();
    if should_initialize { initialize(thread, class) } else { link(thread, class) }.map(|()| mirror)
}
