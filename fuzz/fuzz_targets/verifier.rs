//! No class that passes the format check makes the verifier panic, hang or exhaust memory.

#![no_main]

use parser::CheckOptions;
use std::convert::Infallible;

/// Every name is a class, and its spelling decides the rest, so the fuzzer can reach every answer.
struct ByName;

impl verifier::Hierarchy for ByName {
    type Error = Infallible;

    fn is_interface(&mut self, name: &[u8]) -> Result<bool, Infallible> {
        Ok(name.ends_with(b"able") && name != b"java/lang/Throwable")
    }

    fn superclass(&mut self, name: &[u8]) -> Result<Option<Vec<u8>>, Infallible> {
        Ok((name.len() > 1).then(|| name[..name.len() / 2].to_vec()))
    }

    fn is_subclass(&mut self, name: &[u8], ancestor: &[u8]) -> Result<bool, Infallible> {
        Ok(name.first() == ancestor.first())
    }

    fn current_extends(&mut self, name: &[u8]) -> bool {
        name.starts_with(b"java/")
    }

    fn is_protected_elsewhere(&mut self, _: &[u8], name: &[u8], _: &[u8]) -> Result<bool, Infallible> {
        Ok(name.starts_with(b"c"))
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = CheckOptions { name: None, max_major_version: 69, preview_enabled: true };
    if let Ok(class) = parser::parse_checked(bytes, &options) {
        let _ = verifier::verify(&class, &mut ByName);
    }
});
