//! A stand-in for HotSpot's `libjvm.so`, which the JDK's libraries are linked against.
//!
//! The dynamic linker satisfies a dependency with any loaded object of that name. So the VM writes a small ELF file
//! into memory and loads that first. It has no code: each symbol is absolute, the address of a Rust function.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::Path;
use std::sync::OnceLock;

use elf::abi::*;
use elf::endian::NativeEndian;
use elf::hash::sysv_hash;
use thread::exception::UNSATISFIED_LINK;
use thread::throw;

use crate::abi::{Returned, VaList, variadic};
use crate::{env, invocation, library};

const NAME: &str = "libjvm.so";
const VERSION: &str = "SUNWprivate_1.1";

static LOADED: OnceLock<Result<(), String>> = OnceLock::new();

/// Loads the shim, once, with every name that `libjava` imports: a single missing one would keep that from loading.
pub fn load(libjava: &Path) -> Result<(), String> {
    let load = || -> Result<(), Box<dyn std::error::Error>> {
        let bytes = std::fs::read(libjava)?;
        let parsed = elf::ElfBytes::<NativeEndian>::minimal_parse(&bytes)?;
        let (imports, names) = parsed.dynamic_symbol_table()?.ok_or("no symbols")?;
        let mut symbols = served();
        for import in imports.iter().filter(|symbol| symbol.is_undefined()) {
            let name = names.get(import.st_name as usize)?;
            if name.starts_with("JVM_") && symbols.iter().all(|(known, _)| *known != name) {
                symbols.push((name, unserved as _));
            }
        }
        let mut file = memory_file()?;
        file.write_all(&shared_object(&symbols))?;
        // It stays open: the linker knows the shim by this path, which must not come to mean another file.
        let path = format!("/proc/self/fd/{}", file.into_raw_fd());
        library::dlopen(path.as_ref(), libc::RTLD_NOW | libc::RTLD_GLOBAL)?;
        Ok(())
    };
    LOADED
        .get_or_init(|| load().map_err(|error| format!("cannot stand in for {NAME} of {}: {error}", libjava.display())))
        .clone()
}

fn memory_file() -> io::Result<File> {
    // Linux 6.3 brought the second flag, and can be set to insist on it.
    let attempts = [libc::MFD_CLOEXEC | libc::MFD_NOEXEC_SEAL, libc::MFD_CLOEXEC];
    // SAFETY: the name is a C string.
    let created =
        attempts.into_iter().map(|flags| unsafe { libc::memfd_create(c"libjvm".as_ptr(), flags) }).find(|&fd| fd >= 0);
    // SAFETY: nothing else owns the new descriptor.
    created.map(|fd| unsafe { File::from_raw_fd(fd) }).ok_or_else(io::Error::last_os_error)
}

/// Appends numbers, each with its size in bytes.
fn put(file: &mut Vec<u8>, fields: &[(usize, u64)]) {
    fields.iter().for_each(|(size, value)| file.extend(&value.to_le_bytes()[..*size]));
}

/// Starts a table, and returns where.
fn begin(file: &mut Vec<u8>) -> u64 {
    file.resize(file.len().next_multiple_of(8), 0);
    file.len() as u64
}

/// An ELF shared object that defines `symbols` in the version that the JDK's libraries ask for.
fn shared_object(symbols: &[(&str, *const ())]) -> Vec<u8> {
    const HEADER: u64 = 64;
    const SEGMENT: u64 = 56;
    const SYMBOL: u64 = 24;
    let mut file = vec![0; (HEADER + 3 * SEGMENT) as usize];

    let strings = begin(&mut file);
    let mut add_string = |text: &str| {
        file.extend(text.bytes().chain([0]));
        (file.len() - text.len() - 1) as u64 - strings
    };
    let [_, name, version] = ["", NAME, VERSION].map(&mut add_string);
    let symbol_names: Vec<u64> = symbols.iter().map(|(name, _)| add_string(name)).collect();

    let symbol_table = begin(&mut file);
    file.extend([0; SYMBOL as usize]);
    for (&name, &(_, address)) in symbol_names.iter().zip(symbols) {
        let kind = (STB_GLOBAL << 4 | STT_FUNC).into();
        put(&mut file, &[(4, name), (2, kind), (2, SHN_ABS.into()), (8, address as u64), (8, 0)]);
    }

    let hash_table = begin(&mut file);
    let count = symbols.len() + 1;
    let (mut buckets, mut chains) = (vec![0; count], vec![0]);
    for (index, (name, _)) in (1..).zip(symbols) {
        chains.push(std::mem::replace(&mut buckets[sysv_hash(name.as_bytes()) as usize % count], index));
    }
    [count as u64; 2].into_iter().chain(buckets).chain(chains).for_each(|word| put(&mut file, &[(4, word)]));

    let symbol_versions = begin(&mut file);
    (0..count).for_each(|index| put(&mut file, &[(2, if index == 0 { 0 } else { 2 })]));
    let versions = begin(&mut file);
    for (index, flags, text, string, next) in [(1, VER_FLG_BASE, NAME, name, 28), (2, 0, VERSION, version, 0)] {
        let hash = sysv_hash(text.as_bytes()).into();
        put(&mut file, &[(2, 1), (2, flags.into()), (2, index), (2, 1), (4, hash), (4, 20), (4, next)]);
        put(&mut file, &[(4, string), (4, 0)]);
    }

    let dynamic = begin(&mut file);
    let tags = [
        (DT_SONAME, name),
        (DT_HASH, hash_table),
        (DT_STRTAB, strings),
        (DT_STRSZ, symbol_table - strings),
        (DT_SYMTAB, symbol_table),
        (DT_SYMENT, SYMBOL),
        (DT_VERSYM, symbol_versions),
        (DT_VERDEF, versions),
        (DT_VERDEFNUM, 2),
        (DT_NULL, 0),
    ];
    tags.into_iter().for_each(|(tag, value)| put(&mut file, &[(8, tag as u64), (8, value)]));

    let end = begin(&mut file);
    let mut header = [&ELFMAGIC[..], &[ELFCLASS64, ELFDATA2LSB, EV_CURRENT], &[0; 9]].concat();
    put(&mut header, &[(2, ET_DYN.into()), (2, EM_X86_64.into()), (4, EV_CURRENT.into()), (8, 0), (8, HEADER), (8, 0)]);
    put(&mut header, &[(4, 0), (2, HEADER), (2, SEGMENT), (2, 3), (6, 0)]);
    // Without the last, the linker would make every stack executable.
    for (kind, start, end, alignment) in
        [(PT_LOAD, 0, end, 4096), (PT_DYNAMIC, dynamic, end, 8), (PT_GNU_STACK, 0, 0, 16)]
    {
        put(&mut header, &[(4, kind.into()), (4, (PF_R | PF_W).into())]);
        [start, start, start, end - start, end - start, alignment]
            .into_iter()
            .for_each(|it| put(&mut header, &[(8, it)]));
    }
    file[..header.len()].copy_from_slice(&header);
    file
}

/// The functions that natives left in C really use, and the names that libraries other than libjava import.
fn served() -> Vec<(&'static str, *const ())> {
    vec![
        ("jio_vsnprintf", bounded_print as _),
        ("jio_snprintf", variadic!(3, bounded_print)),
        ("jio_vfprintf", vfprintf as _),
        ("jio_fprintf", variadic!(2, vfprintf)),
        ("JNI_GetCreatedJavaVMs", invocation::created_vms as _),
        ("JVM_FindLibraryEntry", libc::dlsym as _),
        ("JVM_NanoTime", nano_time as _),
        ("JVM_IsStaticallyLinked", zero as _),
        // How long ago the collector last saw every object. RMI asks for a collection when that is too long.
        ("JVM_MaxObjectInspectionAge", zero as _),
        ("JVM_GetManagement", unserved as _),
        ("JVM_NativePath", unserved as _),
        ("JVM_RawMonitorCreate", unserved as _),
        ("JVM_RawMonitorDestroy", unserved as _),
        ("JVM_RawMonitorEnter", unserved as _),
        ("JVM_RawMonitorExit", unserved as _),
    ]
}

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(stream: *mut c_void, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// `vsnprintf`, except that not fitting is a failure.
unsafe extern "C" fn bounded_print(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    // SAFETY: the caller's promise, which is that of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if (length as usize) < size { length } else { -1 }
}

extern "C" fn nano_time() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

extern "C" fn zero() -> i64 {
    0
}

/// Reached from a native of the JDK that only forwards to HotSpot, and that the VM has no Rust function for.
extern "C" fn unserved() -> Returned {
    env::serve(0, |thread| {
        let method = thread.activations().next().map(|top| format!("'{}'", top.method)).unwrap_or_default();
        throw(UNSATISFIED_LINK, format!("{method} needs a part of HotSpot that minijvm does not have"))
    })
}
