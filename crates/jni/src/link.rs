//! Finding the C function of a native method (JNI specification, "Resolving Native Method Names"), and calling it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use class_loader::{Observer, call_static};
use hashbrown::{HashMap, HashSet};
use heap::Ptr;
use method_area::{Holder, Method, MethodRef};
use parking_lot::{Mutex, RwLock};
use parser::{descriptor, mutf8};
use thread::exception::UNSATISFIED_LINK;
use thread::{Thread, Throws, Value, args, throw};

use crate::abi::Call;
use crate::references::Reference;
use crate::{env, library};

/// The C function of a native method.
#[derive(Clone, Copy)]
pub struct Function {
    address: usize,
    /// The first letter of each argument's type, from any receiver on, and of the return type.
    arguments: &'static [u8],
    result: u8,
}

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
const CACHED: usize = 64;
const NONE: Function = Function { address: 0, arguments: &[], result: 0 };

thread_local! {
    /// Spares a call the lock, which would take as long as all the rest of it.
    static CACHE: [Cached; CACHED] = const { [const { (Cell::new(0), Cell::new(NONE)) }; CACHED] };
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
        let (cached_key, function) = &cache[method.offset() as usize / size_of::<Method>() % CACHED];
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

impl Function {
    pub fn new(method: MethodRef, address: usize) -> Self {
        static SHAPES: Mutex<BTreeSet<&[u8]>> = Mutex::new(BTreeSet::new());
        let receiver = (!method.is_static()).then_some(b'L');
        let letters: Vec<u8> =
            receiver.into_iter().chain(descriptor::parameters(method.descriptor()).map(|it| it[0])).collect();
        let mut shapes = SHAPES.lock();
        let arguments = shapes.get(&*letters).copied().unwrap_or_else(|| letters.leak());
        shapes.insert(arguments);
        Self { address, arguments, result: descriptor::return_type(method.descriptor())[0] }
    }

    /// Returns the result as a register holds it. The handles that `argument` makes become the C function's own.
    #[inline(always)]
    pub fn call(self, thread: &Thread, method: MethodRef, argument: impl Fn(usize, u8) -> Value) -> Throws<u64> {
        let mut call = Call::default();
        call.push(env::pointer());
        if method.is_static() {
            call.push(Reference::local(Some(method.class.mirror())).0);
        }
        for (index, &letter) in self.arguments.iter().enumerate() {
            // Numbers go as the bits that they have in their registers.
            match letter {
                b'L' | b'[' => call.push(Reference::local(argument(index, b'L').object()).0),
                b'F' | b'D' => call.push_float(argument(index, b'J').to_bits()),
                _ => call.push(argument(index, b'J').to_bits()),
            }
        }
        // SAFETY: a library that names a function for a method promises that it has the method's signature.
        let returned = env::in_c(thread, Some(method.class.loader), || unsafe { call.make(self.address) })?;
        Ok(match self.result {
            b'V' | b'I' => u64::from(returned.integer as u32),
            b'F' | b'D' => from_c(self.result, returned.float.to_bits()).to_bits(),
            _ => from_c(self.result, returned.integer).to_bits(),
        })
    }
}

/// The value of a C type whose descriptor starts with `letter`. C leaves the bits beyond a small type undefined.
#[inline(always)]
pub fn from_c(letter: u8, bits: u64) -> Value {
    match letter {
        b'V' => Value::Void,
        b'Z' => Value::from(bits as u8 != 0),
        b'B' => Value::Int((bits as i8).into()),
        b'C' => Value::Int((bits as u16).into()),
        b'S' => Value::Int((bits as i16).into()),
        b'I' => Value::Int(bits as i32),
        b'J' => Value::Long(bits as i64),
        b'F' => Value::Float(f32::from_bits(bits as u32)),
        b'D' => Value::Double(f64::from_bits(bits)),
        _ => Value::Reference(Reference(bits).object()),
    }
}

#[test]
fn escapes_names() {
    assert_eq!(escape("p/a_b$é".as_bytes()), "p_a_1b_00024_000e9");
    assert_eq!(escape(b"[Ljava/lang/String;"), "_3Ljava_lang_String_2");
}
