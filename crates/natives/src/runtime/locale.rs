//! The C library's locale, in Java's terms.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::Once;

use class_path::os_text;

/// Makes the locale that the environment names the process's. The JDK's own libraries rely on that too.
pub fn adopt_environment() {
    static ADOPTED: Once = Once::new();
    // SAFETY: this happens once, before the program starts, so no Java thread is reading the locale.
    ADOPTED.call_once(|| _ = unsafe { libc::setlocale(libc::LC_ALL, c"".as_ptr()) });
}

/// Text from the command line or the operating system, as `java` sees it: decoded by the locale's character set.
pub fn decode(text: &str) -> Cow<'_, str> {
    unsafe extern "C" {
        fn mbrtowc(wide: *mut u32, bytes: *const u8, size: usize, state: &mut u64) -> isize;
    }
    if text.is_ascii() {
        return text.into();
    }
    let bytes = os_text::to_os(text).into_vec();
    if encoding() == "UTF-8" {
        return String::from_utf8_lossy(&bytes).into_owned().into();
    }
    let (mut rest, mut decoded) = (&bytes[..], String::new());
    while !rest.is_empty() {
        let mut wide = char::REPLACEMENT_CHARACTER.into();
        // SAFETY: it reads within `rest`, and a state of zeroes is the initial one.
        let size = unsafe { mbrtowc(&mut wide, rest.as_ptr(), rest.len(), &mut 0) };
        decoded.extend(char::from_u32(wide));
        rest = &rest[size.max(1) as usize..];
    }
    decoded.into()
}

/// Copies a string that the C library owns.
///
/// # Safety
/// `text` is null or ends with a zero byte.
pub(super) unsafe fn copy(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| os_text::from_os(OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes())))
}

/// The name of the locale's character set.
pub fn encoding() -> String {
    adopt_environment();
    // SAFETY: the result is a C string.
    match unsafe { copy(libc::nl_langinfo(libc::CODESET)) }.unwrap_or_default().as_str() {
        "" => "ISO8859-1",
        "EUC-JP" => "EUC-JP-LINUX",
        name => name,
    }
    .to_owned()
}

/// The language, country, script and variant of one category, such as `LC_MESSAGES`.
pub fn parts(category: c_int) -> [Option<String>; 4] {
    split(&name(category)).map(|part| part.map(str::to_owned))
}

/// The locale of one category, as the C library calls it.
pub fn name(category: c_int) -> String {
    // SAFETY: a null name only asks, and the result is null or a C string.
    unsafe { copy(libc::setlocale(category, std::ptr::null())) }.unwrap_or_else(|| "C".into())
}

/// Splits `language_COUNTRY.encoding@modifier`.
fn split(name: &str) -> [Option<&str>; 4] {
    let name = if matches!(name, "C" | "POSIX") { "en_US" } else { name };
    let (name, modifier) = name.split_once('@').unwrap_or((name, ""));
    let mut words = name.split_once('.').map_or(name, |(name, _encoding)| name).split('_');
    let language = words.next().map(|language| if matches!(language, "C" | "POSIX") { "en" } else { language });
    let (script, variant) = match modifier {
        "arabic" => (Some("Arab"), None),
        "cyrillic" => (Some("Cyrl"), None),
        "devanagari" => (Some("Deva"), None),
        "latin" | "iqtelif" => (Some("Latn"), None),
        "nynorsk" => (None, Some("NY")),
        "valencia" => (None, Some("valencia")),
        _ => (None, None),
    };
    [language, words.next(), script, variant]
}

#[test]
fn splits_locale_names() {
    assert_eq!(split("C"), [Some("en"), Some("US"), None, None]);
    assert_eq!(split("C.UTF-8"), [Some("en"), None, None, None]);
    assert_eq!(split("sr_RS.UTF-8@latin"), [Some("sr"), Some("RS"), Some("Latn"), None]);
    assert_eq!(split("de_DE@euro"), [Some("de"), Some("DE"), None, None]);
}
