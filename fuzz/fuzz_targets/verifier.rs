//! No class that passes the format check makes the verifier panic, hang or exhaust memory.

#![no_main]

use parser::CheckOptions;
use std::convert::Infallible;

/// Every name is a class, and its spelling decides the rest, so the fuzzer can reach every answer. A class is a
/// position in `NAMES`, and extends the one at half that.
struct ByName;

const NAMES: [&str; 8] =
    ["java/lang/Object", "java/lang/Throwable", "java/lang/Exception", "java/lang/Error", "A", "B", "C", "I"];

impl verifier::Hierarchy for ByName {
    type Class = usize;
    type Error = Infallible;

    fn current(&mut self) -> usize {
        4
    }

    fn load(&mut self, name: &[u8]) -> Result<usize, Infallible> {
        Ok(NAMES.iter().position(|known| known.as_bytes() == name).unwrap_or(name.len() % NAMES.len()))
    }

    fn name(&self, class: usize) -> &[u8] {
        NAMES[class].as_bytes()
    }

    fn is_interface(&self, class: usize) -> bool {
        NAMES[class] == "I"
    }

    fn superclass(&mut self, class: usize) -> Option<usize> {
        (class > 0).then_some(class / 2)
    }

    fn is_protected_elsewhere(&self, _: usize, name: &[u8], _: &[u8]) -> bool {
        name.starts_with(b"c")
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = CheckOptions { name: None, max_major_version: 69, preview_enabled: true };
    if let Ok(class) = parser::parse_checked(bytes, &options) {
        let _ = verifier::verify(&class, &mut ByName);
    }
});
