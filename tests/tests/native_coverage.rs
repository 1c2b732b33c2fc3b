//! Every `native` method that programs can reach is served, in Rust or by one of the JDK's libraries, or is known to
//! be missing. This runs on the JDK in `JAVA_HOME`, or else the one on `PATH`.

use std::collections::BTreeSet;
use std::fs;

use class_loader::{Missing, load};
use elf::ElfBytes;
use elf::endian::NativeEndian;
use method_area::{MethodRef, globals};
use thread::Thread;

const MODULES: [&str; 5] = ["java.base", "java.sql", "java.management", "jdk.management", "jdk.unsupported"];

/// By the start of `class.method`: the natives that only wrap the OS, so that the JDK's C functions will do.
const LEFT_TO_C: &[&str] = &[
    "java/io/",
    "java/net/",
    "java/nio/",
    "java/util/",
    "sun/net/",
    "sun/nio/",
    "jdk/internal/io/",
    "java/lang/Process",
    "java/lang/StrictMath.",
    "com/sun/management/internal/OperatingSystemImpl.",
];

/// Likewise, the natives that are not served, with the reason.
const NOT_SERVED: &[(&str, &str)] = &[
    ("java/lang/VirtualThread.", CONTINUATIONS),
    ("java/lang/Thread.setCurrentThread", CONTINUATIONS),
    ("java/lang/StackStreamFactory$AbstractStackWalker.setContinuation", CONTINUATIONS),
    ("jdk/internal/vm/Continuation.", CONTINUATIONS),
    ("jdk/internal/foreign/abi/fallback/", "the linker for other processors"),
    ("jdk/internal/invoke/NativeEntryPoint.", "JDK 17's incubating foreign linker"),
    ("jdk/internal/misc/CDS.", ARCHIVE),
    ("java/lang/invoke/LambdaProxyClassArchive.", ARCHIVE),
    ("java/lang/invoke/MethodHandleNatives.copyOutBootstrapArguments", "the VM passes the arguments itself"),
    ("java/lang/StackFrameInfo.expandStackFrameInfo", "the VM fills frames in at once"),
    ("java/lang/invoke/MethodHandleNatives.getMembers", UNUSED),
    ("jdk/internal/misc/Unsafe.getUncompressedObject", UNUSED),
    ("sun/nio/ch/Net.discardOOB", "only for Windows"),
    ("jdk/internal/misc/Unsafe.writeback", "the VM says that it cannot flush cache lines"),
    ("java/nio/MappedMemoryUtils.", "on JDK 25 libnio registers these instead of exporting them"),
    ("jdk/internal/perf/Perf.", "reading the counters of a HotSpot process"),
    ("com/sun/management/internal/HotSpotDiagnostic.", "heap dumps"),
    ("com/sun/management/internal/Flag.set", "no flag is writable"),
    ("com/sun/management/internal/DiagnosticCommandImpl.", OPTIONAL),
    ("sun/management/VMManagementImpl.getTotalCompileTime", OPTIONAL),
    ("sun/management/HotspotThread.", INTERNAL),
    ("sun/management/VMManagementImpl.getClass", INTERNAL),
    ("sun/management/VMManagementImpl.getInitializedClassCount", INTERNAL),
    ("sun/management/VMManagementImpl.getLoadedClassSize", INTERNAL),
    ("sun/management/VMManagementImpl.getUnloadedClassSize", INTERNAL),
    ("sun/management/VMManagementImpl.getMethodDataSize", INTERNAL),
    ("sun/management/VMManagementImpl.getSafepoint", INTERNAL),
    ("sun/management/VMManagementImpl.getTotalSafepointTime", INTERNAL),
    ("sun/management/VMManagementImpl.getTotalApplicationNonStoppedTime", INTERNAL),
];
const CONTINUATIONS: &str = "the VM says that it has no continuations";
const ARCHIVE: &str = "the VM says that it has no class data archive";
const UNUSED: &str = "no program can reach it";
const OPTIONAL: &str = "an optional part of management, which the beans do not offer";
const INTERNAL: &str = "HotSpot's own counters, in beans that are not exported";

/// The names that the JDK's libraries export.
fn exported(home: &std::path::Path) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for library in ["java", "net", "nio", "zip", "management_ext"] {
        let bytes = fs::read(home.join(format!("lib/lib{library}.so"))).unwrap();
        let parsed = ElfBytes::<NativeEndian>::minimal_parse(&bytes).unwrap();
        let (symbols, names) = parsed.dynamic_symbol_table().unwrap().unwrap();
        all.extend(symbols.iter().map(|symbol| names.get(symbol.st_name as usize).unwrap().to_owned()));
    }
    all
}

fn native_methods(thread: &Thread) -> Vec<MethodRef> {
    let names = class_loader::settings().image.class_names();
    let names = names.filter(|(module, _)| MODULES.iter().any(|wanted| wanted.as_bytes() == *module));
    let platform = "()Ljava/lang/ClassLoader;";
    let platform = class_loader::call_static(thread, "java/lang/ClassLoader", "getPlatformClassLoader", platform, &[]);
    let platform = method_area::Loader::of(platform.unwrap().object());
    let classes = names.filter(|(_, name)| name != b"module-info").map(|(module, name)| {
        let loader = if module == b"java.sql" { platform } else { globals().boot_loader() };
        load(thread, loader, &name, Missing::NoClassDef).unwrap()
    });
    classes.flat_map(|class| class.methods()).filter(|method| method.is_native()).collect()
}

#[test]
fn every_native_is_served_or_listed() {
    let _vm = minijvm::Vm::builder().build().unwrap();
    let thread = Thread::current().unwrap();
    thread.mutator.become_running();
    let (methods, exported) = (native_methods(thread), exported(&natives::runtime::settings().java_home));
    assert!(methods.len() > 700, "only {} natives were found", methods.len());

    let is_accounted_for = |method: MethodRef, name: &str| {
        let is_in_c = jni::symbol_names(method).iter().any(|symbol| exported.contains(symbol));
        method.is_signature_polymorphic()
            || !std::ptr::fn_addr_eq(natives::bind(method).unwrap(), jni::call_native as interpreter::Native)
            || is_in_c && LEFT_TO_C.iter().any(|start| name.starts_with(start))
            || NOT_SERVED.iter().any(|(start, _reason)| name.starts_with(start))
    };
    let name_of =
        |it: MethodRef| String::from_utf8([it.class.name(), b".", it.name(), it.descriptor()].concat()).unwrap();
    let named = methods.into_iter().map(|method| (method, name_of(method)));
    let missing: BTreeSet<_> = named.filter(|(method, name)| !is_accounted_for(*method, name)).map(|it| it.1).collect();
    thread.mutator.become_safe();
    assert!(missing.is_empty(), "{missing:#?}");
}
