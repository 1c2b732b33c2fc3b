//! `jdk.internal.util.SystemProps$Raw`: what the system properties are made from.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::LazyLock;
use std::{env, mem, ptr};

use class_loader::boot_class;
use heap::{Array, Object};
use method_area::globals;
use thread::exception::ERROR;
use thread::{Thread, Throws, Value, throw};

use super::{locale, settings, statics};
use crate::registry::{Natives, natives};

const RAW: &str = "jdk/internal/util/SystemProps$Raw";
pub const TEMPORARY_FOLDER: &str = "/tmp";
const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";
/// Where Debian's packages put JNI libraries, which its JDKs search too.
const DEBIAN_LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
                                   /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/lib:/usr/lib";

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => vm_properties,
        "platformProperties" => platform_properties,
    }
};

pub fn library_path() -> String {
    let is_debian = settings().java_home.join("lib/jvm.cfg-default").exists();
    let system_path = if is_debian { DEBIAN_LIBRARY_PATH } else { LIBRARY_PATH };
    env::var("LD_LIBRARY_PATH").map_or(system_path.into(), |path| format!("{path}:{system_path}"))
}

/// Names and values in turn. Of two with one name, the later wins.
fn vm_properties(thread: &Thread) -> Throws<Array<Option<Object>>> {
    let home = settings().java_home.to_string_lossy();
    let defaults = [
        ["java.home", &home],
        ["java.library.path", &library_path()],
        ["sun.boot.library.path", &format!("{home}/lib")],
        ["java.vm.specification.name", "Java Virtual Machine Specification"],
        ["java.vm.specification.vendor", "Oracle Corporation"],
        ["java.vm.specification.version", &class_loader::settings().jdk_feature.to_string()],
        ["java.vm.name", "minijvm"],
        ["java.vm.vendor", "minijvm"],
        ["java.vm.version", env!("CARGO_PKG_VERSION")],
        ["java.vm.info", "interpreted mode"],
        ["jdk.debug", "release"],
    ];
    let given = settings().properties.iter().map(|(name, value)| [name.as_str(), value]);
    let texts: Vec<&str> = defaults.into_iter().chain(given).flatten().collect();
    thread.new_object_array_from(globals().string(), texts, |text| new_string(thread, text))
}

/// Each value goes at the index that a constant `_name_NDX` gives. They differ between releases.
fn platform_properties(thread: &Thread) -> Throws<Array<Option<Object>>> {
    let Ok(directory) = env::current_dir() else {
        return throw(ERROR, "Properties init: Could not determine current working directory.");
    };
    locale::adopt_environment();
    let (encoding, (os_name, os_version), (user, home)) = (locale::encoding(), operating_system(), user());
    let (display, format) = (locale::parts(libc::LC_MESSAGES), locale::parts(libc::LC_CTYPE));
    let directory = class_path::os_text::from_os(directory);
    let value_of = |name: &str| -> Option<&str> {
        let part = |name| ["language", "country", "script", "variant"].iter().position(|part| *part == name);
        Some(match name {
            "file_encoding" | "native_encoding" | "sun_jnu_encoding" => &encoding,
            "stdin_encoding" if stdin().is_terminal() => &encoding,
            "stdout_encoding" | "sun_stdout_encoding" if stdout().is_terminal() => &encoding,
            "stderr_encoding" | "sun_stderr_encoding" if stderr().is_terminal() => &encoding,
            "file_separator" => "/",
            "line_separator" => "\n",
            "path_separator" => ":",
            "java_io_tmpdir" => TEMPORARY_FOLDER,
            "os_arch" => {
                if cfg!(target_arch = "x86_64") {
                    "amd64"
                } else {
                    env::consts::ARCH
                }
            }
            "os_name" => &os_name,
            "os_version" => &os_version,
            "sun_arch_data_model" => "64",
            "sun_cpu_endian" => "little",
            "sun_io_unicode_encoding" => "UnicodeLittle",
            "user_dir" => &directory,
            "user_home" => &home,
            "user_name" => &user,
            _ => match name.split_once('_')? {
                ("display", name) => display[part(name)?].as_deref()?,
                ("format", name) => format[part(name)?].as_deref()?,
                _ => return None,
            },
        })
    };
    let length = statics::get(thread, RAW, "FIXED_LENGTH")?.int();
    let (class, values) = (boot_class(thread, RAW)?, thread.new_object_array(globals().string(), length as usize)?);
    for field in class.fields() {
        let name = str::from_utf8(field.name()).ok().and_then(|name| name.strip_prefix('_')?.strip_suffix("_NDX"));
        if let Some(value) = name.and_then(value_of) {
            values.set(Value::of_field(class.mirror(), &field).int() as usize, Some(new_string(thread, value)?));
        }
    }
    Ok(values)
}

/// An embedder's properties are Rust strings, which no locale has encoded.
fn new_string(thread: &Thread, text: &str) -> Throws<Object> {
    thread.new_string(&if settings().is_embedded { text.into() } else { locale::decode(text) })
}

/// Its name and release.
pub fn operating_system() -> (String, String) {
    // SAFETY: the record is valid as zeroes, and `uname` fills it with C strings.
    unsafe {
        let mut names: libc::utsname = mem::zeroed();
        libc::uname(&mut names);
        [&names.sysname, &names.release].map(|name| locale::copy(name.as_ptr()).unwrap_or_default()).into()
    }
}

/// The user's name and home folder in the user database.
pub(super) static ACCOUNT: LazyLock<(Option<String>, Option<String>)> = LazyLock::new(|| {
    let mut strings = vec![0; 16 * 1024];
    // SAFETY: the entry is valid as zeroes, and what `getpwuid_r` puts in it points to C strings in `strings`.
    unsafe {
        let (mut entry, mut found): (libc::passwd, _) = (mem::zeroed(), ptr::null_mut());
        libc::getpwuid_r(libc::getuid(), &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
        found.as_ref().map_or((None, None), |entry| (locale::copy(entry.pw_name), locale::copy(entry.pw_dir)))
    }
});

/// The user's name and home folder.
pub fn user() -> (String, String) {
    let (name, home) = ACCOUNT.clone();
    let home = match class_loader::settings().jdk_feature {
        17 => home,
        _ => home.filter(|home| home.len() > 1).or_else(|| env::var("HOME").ok().filter(|home| !home.is_empty())),
    };
    [name, home].map(|text| text.unwrap_or_else(|| "?".into())).into()
}
