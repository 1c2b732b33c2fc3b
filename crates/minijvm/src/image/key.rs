//! What an image depends on, and the runs that cannot have one.

use std::ffi::{c_int, c_void};
use std::fmt::Write;
use std::io::{self, IsTerminal, stderr, stdout};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs, slice};

use class_path::Jdk;
use natives::runtime::locale;

use super::resume::PATCHED;
use crate::options::Options;

/// The starts of the names of properties that shape the boot and have few values, so that each gets its own image.
const KEYED: &[&str] = &[
    "file.encoding",
    "java.locale.",
    "jdk.module.addexports.",
    "jdk.module.addmods.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "jdk.module.enable.native.access.",
    "stderr.encoding",
    "stdin.encoding",
    "stdout.encoding",
    "sun.java.launcher",
    "sun.jnu.encoding",
    "sun.nio.MaxDirectMemorySize",
    "sun.stderr.encoding",
    "sun.stdout.encoding",
    "user.country",
    "user.extensions",
    "user.language",
    "user.region",
    "user.script",
    "user.variant",
];
/// The starts of other names that the boot reads, but puts together or only reads when others are set.
const UNKEYED: &[&str] = &["jdk.module.", "java.lang.invoke.", "user.dir"];
/// The first parts of the JDK's own package names.
const JDK_PACKAGES: &[&str] = &["java", "javax", "jdk", "sun", "com.sun"];
/// Below this much heap or method area, the image would take a noticeable share from the program.
const SMALLEST_LIMIT: u64 = 32 << 20;

pub struct Key {
    /// Equal for two runs exactly if they can use the same image.
    pub text: String,
    /// The options that the image is built with: those in the key, and no others.
    pub options: Options,
}

impl Key {
    pub fn new(jdk: &Jdk, given: &Options) -> io::Result<Key> {
        let encoding = locale::encoding();
        if let Some(obstacle) = obstacle(given, &encoding) {
            return Err(io::Error::other(format!("there is none for a run with {obstacle}")));
        }
        let &Options { assertions, preview, fast_paths, max_direct_memory, .. } = given;
        let properties = given.properties.iter().filter(|(name, _)| is_keyed(name)).cloned().collect();
        let mut options =
            Options { assertions, preview, fast_paths, max_direct_memory, properties, ..Options::default() };
        // The builder has no terminal. Later releases treat one like any other stream, unless they are told otherwise.
        for (name, is_terminal) in
            [("sun.stdout.encoding", stdout().is_terminal()), ("sun.stderr.encoding", stderr().is_terminal())]
        {
            if jdk.feature == 17 && is_terminal && options.property(name).is_none() {
                options.set_property(name, &encoding);
            }
        }
        options.properties.sort();

        let build = build_id().ok_or_else(|| io::Error::other("this executable was linked without a build ID"))?;
        let locales = [libc::LC_MESSAGES, libc::LC_CTYPE].map(locale::name);
        let mut text = format!("minijvm {}\n{:?} {}\n", build.escape_ascii(), jdk.home, jdk.version);
        // No inode and no fraction of a second: those do not survive in a container's layers.
        for file in ["lib/modules", "lib/tzdb.dat"].map(|file| fs::metadata(jdk.home.join(file))) {
            _ = writeln!(text, "{:?}", file.ok().map(|file| (file.len(), file.mtime())));
        }
        _ = writeln!(
            text,
            "{locales:?} {encoding} {:?}",
            (assertions, preview, fast_paths, options.system_properties())
        );
        Ok(Key { text, options })
    }
}

/// The names of the given properties that are neither keyed nor patched. They are only added to the system properties.
pub fn other_properties(options: &Options) -> impl Iterator<Item = &str> {
    let names = options.properties.iter().map(|(name, _)| name.as_str());
    names.filter(|name| !is_keyed(name) && !PATCHED.contains(name) && *name != "sun.java.command")
}

pub fn is_keyed(name: &str) -> bool {
    starts_with_any(name, KEYED)
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

fn obstacle(options: &Options, encoding: &str) -> Option<&'static str> {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let is_of_jdk = |name: &str| JDK_PACKAGES.iter().any(|package| is_within(name, package));
    let is_small = |limit: Option<u64>| limit.is_some_and(|limit| limit < SMALLEST_LIMIT);
    let is_unkeyed = |name: &str| starts_with_any(name, UNKEYED) && !is_keyed(name);
    let can_name = |folder: &Path| folder.to_str().is_some_and(|name| name.is_ascii() || encoding == "UTF-8");
    let obstacles = [
        (options.verbose_class, "-verbose:class"),
        (!options.boot_class_path_append.is_empty(), "-Xbootclasspath/a"),
        (!options.finalization, "finalization disabled"),
        (options.system_assertions, "assertions in the JDK"),
        (options.assertion_directives.iter().any(|it| is_of_jdk(&it.name)), "assertions in the JDK"),
        (is_small(options.max_heap) || is_small(options.max_metaspace), "so little memory"),
        (options.properties.iter().any(|(name, _)| is_unkeyed(name)), "these modules or properties"),
        (options.property("java.io.tmpdir").is_some_and(|it| !Path::new(it).is_dir()), "no temporary folder"),
        (!env::current_dir().is_ok_and(|folder| can_name(&folder)), "a working folder that Java cannot name"),
    ];
    obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle))
}

/// The linker's hash of this executable. Translated code names handlers and natives by their place in it.
fn build_id() -> Option<&'static [u8]> {
    const NT_GNU_BUILD_ID: usize = 3;
    unsafe extern "C" fn first(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object that stays mapped, and `found` is the variable below.
        unsafe {
            let headers = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let notes = headers.iter().filter(|header| header.p_type == libc::PT_NOTE);
            *found.cast() = notes
                .map(|it| slice::from_raw_parts(((*object).dlpi_addr + it.p_vaddr) as *const u8, it.p_memsz as usize))
                .find_map(search);
        }
        1
    }
    fn search(mut notes: &[u8]) -> Option<&[u8]> {
        loop {
            let mut word = || Some(u32::from_ne_bytes(notes.split_off(..4)?.try_into().ok()?) as usize);
            let (name_size, size, kind) = (word()?, word()?, word()?);
            let name = notes.split_off(..name_size.next_multiple_of(4))?;
            let content = notes.split_off(..size.next_multiple_of(4))?;
            if (name, kind) == (b"GNU\0", NT_GNU_BUILD_ID) {
                return Some(content);
            }
        }
    }
    let mut found: Option<&'static [u8]> = None;
    // SAFETY: the callback stops at the first object, which is the executable.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut found).cast()) };
    found
}
