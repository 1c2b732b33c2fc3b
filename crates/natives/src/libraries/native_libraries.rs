//! `jdk.internal.loader.NativeLibraries` and its kin. The class library knows which loader has which library, and
//! unloads a library once its loader is collected.

use std::path::Path;

use heap::Object;
use jni::Library;
use method_area::{Class, Loader, known_fields};
use thread::exception::UNSATISFIED_LINK;
use thread::{Thread, Throws, throw};

use crate::registry::{Natives, natives};

known_fields! {
    "jdk/internal/loader/NativeLibraries$NativeLibraryImpl" {
        FROM_CLASS: "fromClass" Option<Object>,
        HANDLE: "handle" i64,
        JNI_VERSION: "jniVersion" i32,
    }
    "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl" { RAW_HANDLE: "handle" i64 }
}

// JDK 17 has one class for both kinds of library, with a flag for whether it is JNI's.
pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/loader/NativeLibraries" {
        "findBuiltinLib" => |_: &Thread, _file: Object| None::<Object>,
        "load" => load,
        "load" => |thread: &Thread, it: Object, path: String, _: bool, must: bool| {
            load(thread, it, path, false, true, must)
        },
        "unload" => |thread: &Thread, _: Object, _: bool, is_jni: bool, handle: i64| unload(thread, is_jni, handle),
        "unload" => |thread: &Thread, _: Object, _: bool, handle: i64| unload(thread, true, handle),
        "findEntry0" => |thread: &Thread, library: Object, name: String| find(thread, HANDLE.get(library), name),
    }
    "java/lang/System" { "mapLibraryName" => |_: &Thread, name: String| format!("lib{name}.so") }
    "jdk/internal/loader/NativeLibrary" { "findEntry0" => find }
    "jdk/internal/loader/RawNativeLibraries" {
        "load0" => load_raw,
        "unload0" => |thread: &Thread, _: Object, handle: i64| unload(thread, false, handle),
    }
};

fn load(
    thread: &Thread,
    record: Object,
    path: String,
    _is_builtin: bool,
    is_jni: bool,
    must_load: bool,
) -> Throws<bool> {
    let loader = FROM_CLASS.get(record).map_or_else(|| Loader::of(None), |class| Class::mirrored_by(class).loader);
    let library = match Library::deferred(Path::new(&path)).filter(|_| loader.is_boot()) {
        Some(deferred) => deferred,
        None => match Library::open(thread, Path::new(&path))? {
            Ok(library) => library,
            Err(reason) if must_load => return throw(UNSATISFIED_LINK, format!("{path}: {reason}")),
            Err(_) => return Ok(false),
        },
    };
    if is_jni {
        let version = library.on_load(thread, loader, &path).inspect_err(|_| _ = library.close(thread))?;
        JNI_VERSION.set(record, version);
    }
    HANDLE.set(record, library.0 as i64);
    Ok(true)
}

fn load_raw(thread: &Thread, record: Object, path: String) -> Throws<bool> {
    Ok(Library::open(thread, Path::new(&path))?.map(|library| RAW_HANDLE.set(record, library.0 as i64)).is_ok())
}

fn unload(thread: &Thread, is_jni: bool, handle: i64) -> Throws<()> {
    let library = Library(handle as usize);
    let farewell = if is_jni { library.on_unload(thread) } else { Ok(()) };
    library.close(thread).and(farewell)
}

fn find(thread: &Thread, handle: i64, name: String) -> Throws<i64> {
    Ok(Library(handle as usize).find(thread, &name)? as i64)
}
