//! The class life cycle of JVMS chapter 5: loading, linking, initialising, resolving and unloading.
//!
//! Start at [`load`], which is what `Class.forName` and resolution both call. Delegation is not here: a loader's own
//! `loadClass` runs as bytecode, through [`Java`]. No lock of the VM is held while it does.

pub mod access;
mod boot;
pub mod bootstraps;
mod calls;
mod constants;
mod constraints;
mod define;
pub mod describe;
pub mod events;
mod initialize;
#[cfg(test)]
mod interleavings;
mod link;
mod load;
mod placeholders;
pub mod protection;
pub mod reflect;
mod resolve;
mod select;
mod supertypes;
mod unload;
pub mod uses;
mod watched;
pub mod witness;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use boot::{bootstrap, load_boot};
pub use calls::{
    boot_class, box_value, call_static, call_virtual, construct, instantiate, invoke, is_instance, materialize,
    register_finalizer, unbox, value_of,
};
use class_path::{ClassPath, JdkImage};
pub use constants::{LinkedCall, Loadable};
pub use constraints::check_signature;
pub use define::{Definition, Hidden, check_format, define};
use heap::Slice;
pub use initialize::{assign_constants, initialize};
pub use link::link;
pub use load::{Missing, array_of, find_loaded, load, load_type};
use method_area::MethodRef;
pub use resolve::{Resolver, constrain_field, resolve_field, resolve_method};
pub use select::{select_for_special_handle, select_special, select_virtual};
use thread::{Thread, Throws, Value};
pub use unload::{CollectorRoots, Observer, await_pending_references, class_counts, observe};

/// Runs Java code for the loader.
pub trait Java: Sync {
    /// Calls exactly `method`, whose class needs no more initialisation. `arguments` start with any receiver.
    fn invoke(&self, thread: &Thread, method: MethodRef, arguments: &[Value]) -> Throws<Value>;
}

pub struct Settings {
    /// The JDK's release: 17, 21 or 25.
    pub jdk_feature: u16,
    /// `lib/modules`, from [`heap::space::map_jdk_image`].
    pub image_bytes: Slice<u8>,
    pub image: JdkImage<&'static [u8]>,
    pub boot_class_path_append: ClassPath,
    /// The VM's own classes, which the boot loader finds by internal name.
    pub runtime_classes: &'static [(&'static str, &'static [u8])],
    pub preview: bool,
    pub finalization: bool,
    /// Whether [`bootstraps`] may link call sites.
    pub fast_paths: bool,
    pub max_method_area: usize,
    pub started: Instant,
    /// Whether to print each class as it is loaded.
    pub verbose: AtomicBool,
    pub java: &'static dyn Java,
}

impl Settings {
    pub fn is_verbose(&self) -> bool {
        self.verbose.load(Ordering::Relaxed)
    }

    /// The class-file version of the JDK's release (JVMS table 4.1-A).
    pub fn max_major_version(&self) -> u16 {
        44 + self.jdk_feature
    }
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn start(settings: Settings) {
    assert!(SETTINGS.set(settings).is_ok(), "there is one VM per process");
}

#[inline]
pub fn settings() -> &'static Settings {
    SETTINGS.get().expect("the class loader is started")
}
