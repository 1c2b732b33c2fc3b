//! Finding the C function of a native method (JNI specification, "Resolving Native Method Names").

use std::cell::Cell;
use std::fmt::Write;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use class_loader::{Observer, call_static};
use hashbrown::{HashMap, HashSet};
use heap::Ptr;
use method_area::{Holder, Method, MethodRef};
use parking_lot::RwLock;
use parser::{descriptor, mutf8};
use thread::exception::UNSATISFIED_LINK;
use thread::{Thread, Throws, args, throw};

use crate::call::Function;
use crate::library;

struct Links(RwLock<HashMap<MethodRef, Function>>);

static LINKS: LazyLock<&Links> = LazyLock::new(|| {
    let links = Box::leak(Box::new(Links(RwLock::default())));
    class_loader::observe(links);
    links
});

/// Counts the times that links were undone, each of which outdates what threads have cached.
static EPOCH: AtomicU32 = AtomicU32::new(0);

/// An epoch with a method's offset, and the function that the method had then.
type Cached = (Cell<u64>, Cell<Function>);
const CACHED: usize = 128;
/// A power of two, since dividing by the very size of a method would delay every call.
const STRIDE: usize = 1 << size_of::<Method>().ilog2();

thread_local! {
    /// Spares a call the lock, which would take as long as all the rest of it.
    static CACHE: [Cached; CACHED] = const { [const { (Cell::new(0), Cell::new(Function::NONE)) }; CACHED] };
}

impl Observer for Links {
    fn unloading(&self, dead: &HashSet<Ptr<Holder>>) {
        self.0.write().retain(|method, _| !dead.contains(&method.class.holder));
        EPOCH.fetch_add(1, Release);
    }
}

/// With address 0, the method will be linked by name again.
pub fn register(method: MethodRef, address: usize) {
    match address {
        0 => LINKS.0.write().remove(&method),
        _ => LINKS.0.write().insert(method, Function::new(method, address)),
    };
    EPOCH.fetch_add(1, Release);
}

#[inline(always)]
pub fn function_of(thread: &Thread, method: MethodRef) -> Throws<Function> {
    let key = u64::from(EPOCH.load(Acquire)) << 32 | u64::from(method.offset());
    CACHE.with(|cache| {
        let (cached_key, function) = &cache[method.offset() as usize / STRIDE % CACHED];
        if cached_key.get() != key {
            function.set(link(thread, method)?);
            cached_key.set(key);
        }
        Ok(function.get())
    })
}

#[cold]
fn link(thread: &Thread, method: MethodRef) -> Throws<Function> {
    let linked = || LINKS.0.read().get(&method).copied();
    if let Some(function) = linked() {
        return Ok(function);
    }
    for name in symbol_names(method) {
        let address = match if method.class.loader.is_boot() { library::find_deferred(thread, &name)? } else { 0 } {
            0 => ask_loader(thread, method, &name)?,
            address => {
                library::note_use(method);
                address
            }
        };
        if address != 0 {
            return Ok(*LINKS.0.write().entry(method).or_insert(Function::new(method, address)));
        }
    }
    // Opening a deferred library may have registered it.
    linked().map_or_else(|| throw(UNSATISFIED_LINK, format!("'{method}'")), Ok)
}

/// Searches the libraries that the method's class loader has loaded, which the class library keeps track of.
fn ask_loader(thread: &Thread, method: MethodRef, name: &str) -> Throws<usize> {
    let (loader, name) = (method.class.loader.object(), thread.new_string(name)?);
    let find =
        |descriptor, arguments| call_static(thread, "java/lang/ClassLoader", "findNative", descriptor, arguments);
    let address = if class_loader::settings().jdk_feature < 24 {
        find("(Ljava/lang/ClassLoader;Ljava/lang/String;)J", args![loader, name])
    } else {
        let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        find(descriptor, args![loader, method.class, name, thread.new_string_from_mutf8(method.name())?])
    };
    Ok(address?.long() as usize)
}

/// The short name, and the long one that tells overloads apart.
pub fn symbol_names(method: MethodRef) -> [String; 2] {
    let short = format!("Java_{}_{}", escape(method.class.name()), escape(method.name()));
    let long = format!("{short}__{}", descriptor::parameters(method.descriptor()).map(escape).collect::<String>());
    [short, long]
}

fn escape(name: &[u8]) -> String {
    let mut escaped = String::new();
    for unit in mutf8::to_utf16(name) {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => _ = write!(escaped, "_0{unit:04x}"),
        }
    }
    escaped
}

#[test]
fn escapes_names() {
    assert_eq!(escape("p/a_b$é".as_bytes()), "p_a_1b_00024_000e9");
    assert_eq!(escape(b"[Ljava/lang/String;"), "_3Ljava_lang_String_2");
}
