//! The JDK's native methods that face the VM, in Rust: one file for each Java class.
//!
//! Natives that only wrap the operating system come from the JDK's own libraries, through JNI.

mod classes;
mod fast_paths;
mod libraries;
mod loading;
mod memory;
mod registry;
pub mod runtime;
pub mod stack;

pub use classes::conversions::widen;
pub use classes::names::find_known;
use interpreter::Native;
pub use loading::deferred::CLASSES as DEFERRED_CLASSES;
use method_area::MethodRef;

/// The Rust code for a method: always some for a native method, and for others if there is a fast path.
pub fn bind(method: MethodRef) -> Option<Native> {
    let find =
        |tables: &[&[_]]| method.class.loader.is_boot_or_platform().then(|| registry::find(tables, method)).flatten();
    if !method.is_native() {
        let fast_path = || {
            find(fast_paths::NATIVES)
                .or_else(|| find(&[loading::NATIVES, loading::jdk::NATIVES]))
                .or_else(|| loading::deferred::bind(method))
        };
        let fast_path = runtime::settings().fast_paths.then(fast_path).flatten();
        return fast_path.or_else(|| find(runtime::GUARDS)).or_else(|| find(fast_paths::PERMANENT));
    }
    if class_loader::bootstraps::is_joiner(method) {
        return Some(fast_paths::concatenation::join);
    }
    if method.is_method_handle_intrinsic() {
        return Some(jni::foreign::downcall::link_to_native);
    }
    let tables = [memory::NATIVES, classes::NATIVES, runtime::NATIVES, stack::NATIVES, libraries::NATIVES];
    Some(tables.into_iter().find_map(find).unwrap_or(jni::call_native))
}
