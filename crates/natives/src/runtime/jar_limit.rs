//! Holds the JDK's own jar reader to the VM's limit on the size of a class file.
//!
//! Class loaders allocate the size that an entry states and then inflate it, so a small jar could cost gigabytes.

use class_path::MAX_ENTRY_SIZE;
use heap::Object;
use interpreter::Fast;
use method_area::known_fields;
use thread::exception::CLASS_FORMAT;
use thread::{Thread, Throws, strings, throw};

use crate::registry::{Natives, natives};

known_fields! { "java/util/zip/ZipEntry" { NAME: "name" Option<Object>, SIZE: "size" i64 } }

pub static GUARDS: &[Natives] = natives! { "java/util/zip/ZipFile" { "getInputStream" => check_size } };

fn check_size(_: &Thread, _jar: Object, entry: Object) -> Throws<Fast<()>> {
    let size = SIZE.get(entry);
    match NAME.get(entry).filter(|_| size > MAX_ENTRY_SIZE as i64).map(strings::to_string) {
        // An `IOException` would be taken to mean that the class is absent.
        Some(name) if name.ends_with(".class") => {
            throw(CLASS_FORMAT, class_path::too_large(name.as_bytes(), size as u64).to_string())
        }
        _ => Ok(Fast::Declined),
    }
}
