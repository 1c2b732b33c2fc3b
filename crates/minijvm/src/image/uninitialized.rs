//! Classes that an image has ready to run, but whose initialisers run in each process.

use std::collections::HashSet;

use class_loader::{Missing, Resolver, call_static, load, load_boot};
use method_area::{ClassRef, FieldRef, Loader, MethodRef, Package, State, globals};
use parser::bytecode::{self, Instruction, InvokeKind};
use thread::{Thread, Throws, Value};

/// The warm-up cannot help initialising these, which read properties that programs commonly set as they start, or
/// count the processors. Nothing else keeps what their initialisers made.
const FORGOTTEN: &[&str] =
    &["java/math/BigInteger$RecursiveOp", "java/util/Arrays$LegacyMergeSort", "java/util/concurrent/ForkJoinPool"];

/// Common classes that the warm-up does not run. A package's are only loaded; a class and its nest are translated too.
const PREPARED: &str = include_str!("prepared.txt");

/// `StartupImage.resume` writes to a static final field of this, and to fields of several objects.
const PATCHED: &str = "jdk/internal/loader/NativeLibraries$LibraryPaths";

/// Whether a final field is sure to be in every run what it is while the image is built.
pub fn keeps_value(field: FieldRef) -> bool {
    let class = field.class.name();
    let mut changing =
        FORGOTTEN.iter().chain(natives::DEFERRED_CLASSES.iter().map(|(class, _)| class)).chain([&PATCHED]);
    if field.is_static() {
        !changing.any(|name| name.as_bytes() == class)
    } else {
        class.starts_with(b"java/lang/invoke/")
    }
}

/// Takes the [`FORGOTTEN`] classes back to being only linked, and also, without clearing their fields, the deferred.
pub fn forget(thread: &Thread) -> Throws<()> {
    let find = |name: &&str| globals().boot_loader().find(name.as_bytes()).filter(|class| class.is_initialized());
    let mut classes = Vec::from_iter(FORGOTTEN.iter().filter_map(find));
    for class in &classes {
        for field in class.fields().filter(|field| field.is_static()) {
            if field.is_reference() { Value::NULL } else { Value::Long(0) }.store_in_field(class.mirror(), &field);
        }
    }
    classes.extend(natives::DEFERRED_CLASSES.iter().map(|(class, _)| class).filter_map(find));
    classes.iter().for_each(|class| class.set_state(State::Linked));
    // Translated code takes it for granted that a class that was initialised stays so.
    let translated = Vec::from_iter(translated_methods());
    let users =
        HashSet::<MethodRef>::from_iter(translated.iter().copied().filter(|&it| initializes(thread, it, &classes)));
    for method in translated {
        let mut versions = std::iter::successors(method.first_code.get(), |code| code.newer.get());
        if users.contains(&method)
            || versions.any(|code| code.inlined_calls.iter().any(|it| users.contains(&it.method)))
        {
            discard_code(method);
            interpreter::translate(thread, method)?;
        }
    }
    Ok(())
}

pub fn translated_methods() -> impl Iterator<Item = MethodRef> {
    let methods = globals().holders().flat_map(|holder| holder.classes()).flat_map(|class| class.methods());
    methods.filter(|method| method.first_code.get().is_some())
}

pub fn discard_code(method: MethodRef) {
    method.code.set(None);
    method.first_code.set(None);
}

/// Whether `method` has an instruction that initialises one of `classes` (JVMS 5.5).
fn initializes(thread: &Thread, method: MethodRef, classes: &[ClassRef]) -> bool {
    let resolver = Resolver { may_load: false, ..Resolver::new(thread, method.class) };
    let (code, mut bci) = (method.bytecode().map_or(&[][..], |code| code.bytecode), 0);
    let instructions = std::iter::from_fn(|| {
        let (instruction, next) = bytecode::decode(code, bci).ok()?;
        bci = next;
        Some(instruction)
    });
    let initialized = |instruction| match instruction {
        Instruction::New(index) => resolver.class(index).ok(),
        Instruction::GetStatic(index) | Instruction::PutStatic(index) => resolver.field(index).ok().map(|it| it.class),
        Instruction::Invoke(InvokeKind::Static, index) => resolver.method(index).ok().map(|it| it.class),
        _ => None,
    };
    instructions.filter_map(initialized).any(|class| classes.contains(&class))
}

/// Readies the [`PREPARED`] classes. Not every release has every one.
pub fn prepare(thread: &Thread) -> Throws<()> {
    let descriptor = "()Ljava/lang/ClassLoader;";
    let platform =
        Loader::of(call_static(thread, "java/lang/ClassLoader", "getPlatformClassLoader", descriptor, &[])?.object());
    // Through the platform loader, the boot loader's classes would take longer and fill its tables.
    let find = |name: &[u8]| {
        load_boot(thread, name).ok()?.or_else(|| load(thread, platform, name, Missing::ClassNotFound).ok())
    };
    let (packages, hosts): (Vec<_>, Vec<_>) = PREPARED.lines().map(str::as_bytes).partition(|it| it.ends_with(b"/"));
    for (_, name) in class_loader::settings().image.class_names() {
        let (package, simple) = name.split_at(Package::name_of(&name).len() + 1);
        if packages.contains(&package) && !simple.contains(&b'$') {
            find(&name);
        }
    }
    let mut classes = Vec::new();
    for host in hosts.into_iter().filter_map(find) {
        let nested = host.attributes().map(|it| it.nest_members()).unwrap_or_default();
        classes.push(host);
        classes.extend(nested.into_iter().filter_map(|index| find(host.pool().class_name(index))));
    }
    let methods = classes.iter().flat_map(|class| class.methods());
    methods.filter(|it| it.bytecode().is_some()).try_for_each(|it| interpreter::translate(thread, it).map(drop))
}
