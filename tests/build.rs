//! Lists `programs/<area>/<Name>.java` for `tests/end-to-end/programs.rs`, so that adding a test means adding only its files.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=programs");
    let mut tests = String::new();
    for area in fs::read_dir("programs")? {
        let area = area?;
        if area.file_name() == "support" {
            continue;
        }
        tests += &format!("mod {} {{\n", area.file_name().display());
        for file in fs::read_dir(area.path())? {
            let path = file?.path();
            if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".java")) {
                let stress = if fs::read_to_string(&path)?.contains("// gc-stress: off") { "" } else { ", gc_stress" };
                tests += &format!("program!({}, {name}{stress});\n", area.file_name().display());
            }
        }
        tests += "}\n";
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by Cargo")).join("programs.rs"), tests)
}
