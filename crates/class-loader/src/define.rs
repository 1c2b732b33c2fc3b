//! Deriving a class from a class file (JVMS 5.3.5): what `defineClass` does.

use std::io::Write;
use std::sync::atomic::Ordering::Acquire;

use heap::{Collection, Object, Ptr};
use method_area::{Blueprint, Class, ClassRef, Holder, LoaderKind, LoaderRef, Package, globals, mirror};
use parser::{CheckOptions, ClassFile, FormatErrorKind, mutf8};
use thread::exception::{CLASS_FORMAT, LINKAGE, NO_CLASS_DEF, OUT_OF_MEMORY, SECURITY, UNSUPPORTED_CLASS_VERSION};
use thread::{Exception, Thread, Throws, throw};

use crate::events::{Step, watch};
use crate::supertypes::{self, Newcomer};
use crate::{constraints, describe, settings, unload};

pub struct Definition<'a> {
    pub loader: LoaderRef,
    /// The internal name that the class must have, if the caller knows it.
    pub name: Option<&'a [u8]>,
    /// Either part of the JDK image, or bytes that Java code cannot reach.
    pub bytes: &'a [u8],
    /// What [`check_format`] has made of these very bytes, with the bytes put back.
    pub checked: Option<&'a ClassFile<'a>>,
    pub protection_domain: Option<Object>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    pub hidden: Option<Hidden>,
}

/// How to define a hidden class. Its name is the definition's or else the file's, made unique.
#[derive(Clone, Copy)]
pub struct Hidden {
    /// Whether it lives as long as its loader, rather than only while it is used.
    pub is_strong: bool,
    pub nest_host: Option<ClassRef>,
    pub class_data: Option<Object>,
}

impl<'a> Definition<'a> {
    pub fn new(loader: LoaderRef, name: Option<&'a [u8]>, bytes: &'a [u8]) -> Self {
        Self { loader, name, bytes, checked: None, protection_domain: None, source: None, hidden: None }
    }
}

/// Makes the class in the method area and its mirror on the heap, and records it in its loader's dictionary.
pub fn define(thread: &Thread, definition: &Definition) -> Throws<ClassRef> {
    let _scope = thread.scope();
    watch(thread, Step::Define(definition), |&class| Some(class), || derive(thread, definition))
}

fn derive(thread: &Thread, definition: &Definition) -> Throws<ClassRef> {
    let &Definition { loader, bytes, hidden, protection_domain, .. } = definition;
    thread.check_native_stack()?;
    let image = settings().image_bytes;
    let is_trusted = image.as_ptr_range().contains(&bytes.as_ptr());
    if !is_trusted {
        make_room(thread, bytes.len())?;
    }
    let file = match definition.checked {
        Some(file) => file,
        None => &parse(definition, is_trusted)?,
    };
    let name = check_name(definition, file.pool().class_name(file.this_class))?;

    let hidden_name = hidden.map(|_| [name, format!("+{:#018x}", globals().new_identity()).as_bytes()].concat());
    let name = hidden_name.as_deref().unwrap_or(name);
    let newcomer = Newcomer { name, loader, file, is_trusted, is_hidden: hidden.is_some(), protection_domain };
    let (superclass, interfaces) = supertypes::load(thread, &newcomer)?;
    // Until the modules are defined, the boot loader has only java.base.
    let is_in_java_base = loader.is_boot() && !globals().modules_are_defined.load(Acquire);
    let module = globals().java_base.get().filter(|_| is_in_java_base).unwrap_or(loader.unnamed_module());
    // From here on, even a definition that fails keeps a later module from having the package.
    let package = loader.package(Package::name_of(name), module);
    let is_magic_accessor = matches!(loader.kind, LoaderKind::Boot | LoaderKind::Reflection)
        && (name == b"jdk/internal/reflect/MagicAccessorImpl" || superclass.is_some_and(|it| it.is_magic_accessor));
    if !is_trusted && !is_magic_accessor {
        supertypes::check(&newcomer, package, superclass, &interfaces)?;
    }
    if let Some(existing) = loader.find(name).filter(|_| hidden.is_none()) {
        return duplicate(loader, existing, file.access_flags, package);
    }

    let holder = match hidden {
        Some(Hidden { is_strong: false, .. }) => Holder::for_hidden_class(),
        _ => Ptr::of(&loader.holder),
    };
    let class = Class::create(&Blueprint {
        file,
        bytes: if is_trusted { image.part(bytes) } else { holder.arena.copy(bytes) },
        hidden_name: hidden_name.as_deref(),
        loader,
        holder,
        package,
        superclass,
        interfaces: &interfaces,
        is_trusted,
        is_magic_accessor,
    });
    mirror::create(class, protection_domain);

    if let Some(hidden) = hidden {
        // The handle to the mirror keeps a weak hidden class alive only until this function returns.
        mirror::CLASS_DATA.set(class.mirror(), hidden.class_data);
        class.nest_host.set(hidden.nest_host.unwrap_or(class));
        hidden
            .nest_host
            .filter(|&host| !class.is_outlived_by(host))
            .inspect(|host| _ = class.keep(Some(host.mirror())));
    } else if let winner = constraints::record_defining_loader(class)?
        && winner != class
    {
        return duplicate(loader, winner, class.access_flags, package);
    }
    announce(class, definition.source);
    Ok(class)
}

fn check_options(name: Option<&[u8]>) -> CheckOptions<'_> {
    CheckOptions { name, max_major_version: settings().max_major_version(), preview_enabled: settings().preview }
}

/// Format checking (JVMS 4.8), which any thread can do ahead of time. The result is without its bytes.
pub fn check_format(bytes: &[u8]) -> Option<ClassFile<'static>> {
    parser::parse_checked(bytes, &check_options(None)).ok().map(ClassFile::detach)
}

fn parse<'a>(definition: &Definition<'a>, is_trusted: bool) -> Throws<ClassFile<'a>> {
    let file = if is_trusted {
        parser::parse(definition.bytes)
    } else {
        parser::parse_checked(definition.bytes, &check_options(definition.name))
    };
    file.map_err(|error| {
        let class = match error.kind {
            FormatErrorKind::ClassFormat => CLASS_FORMAT,
            FormatErrorKind::UnsupportedClassVersion => UNSUPPORTED_CLASS_VERSION,
            FormatErrorKind::NoClassDefFound => NO_CLASS_DEF,
        };
        Exception::new(class, error.message)
    })
}

/// The name that the class is to have.
fn check_name<'a>(definition: &Definition<'a>, in_file: &'a [u8]) -> Throws<&'a [u8]> {
    let name = definition.name.unwrap_or(in_file);
    if name != in_file && definition.hidden.is_none() {
        let [name, in_file] = [name, in_file].map(mutf8::to_string);
        return throw(NO_CLASS_DEF, format!("{name} (wrong name: {in_file})"));
    }
    if name.starts_with(b"java/") && !definition.loader.is_boot_or_platform() {
        let package = describe::dotted(Package::name_of(name));
        let loader = describe::loader(definition.loader);
        return throw(
            SECURITY,
            format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}"),
        );
    }
    Ok(name)
}

/// Threads may race to define a boot class. Any other loader must not define a name twice.
/// The flags and the package are those of the second class.
pub(crate) fn duplicate(loader: LoaderRef, existing: ClassRef, flags: u16, package: Ptr<Package>) -> Throws<ClassRef> {
    if loader.is_boot() && existing.is_trusted {
        return Ok(existing);
    }
    let (loader, kind) = (describe::loader(loader), describe::kind_by_flags(flags));
    let place = describe::place_with_parent_of(&existing.to_string(), package.module());
    throw(LINKAGE, format!("loader {loader} attempted duplicate {kind} definition for {existing}. ({place})"))
}

/// Defining classes fills the method area and the old space without any allocation that could collect.
fn make_room(thread: &Thread, class_size: usize) -> Throws<()> {
    let fits = || heap::method_area_has_room(4 * class_size, settings().max_method_area);
    if unload::is_due() {
        thread.mutator.collect(Collection::Full);
    }
    if !fits() {
        thread.mutator.collect(Collection::LastResort);
    }
    if fits() { thread.make_room() } else { throw(OUT_OF_MEMORY, "Metaspace") }
}

fn announce(class: ClassRef, source: Option<&str>) {
    if settings().is_verbose() {
        let loader_class = || class.loader.object().map_or_else(String::new, |loader| Class::of(loader).to_string());
        let (seconds, source) =
            (settings().started.elapsed().as_secs_f64(), source.map_or_else(loader_class, str::to_owned));
        let _ = writeln!(std::io::stdout(), "[{seconds:.3}s][info][class,load] {class} source: {source}");
    }
}
