//! Compiles `java/` with the installed JDK's `javac`, for the oldest supported release, and lists the classes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=java");
    println!("cargo::rerun-if-changed=javac.args");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo"));
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    let in_java_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac"));
    let javac = in_java_home.filter(|javac| javac.is_absolute() && javac.is_file()).unwrap_or("javac".into());
    let sources = files_under(&env::current_dir()?.join("java"))?;
    // The paths in `javac.args` start at the workspace's root.
    let status = Command::new(&javac)
        .current_dir("..")
        .args(["-source", "17", "-target", "17", "-Xlint:-options", "@runtime-lib/javac.args", "-d"])
        .arg(&classes)
        .args(sources.iter().filter(|source| source.extension().is_some_and(|extension| extension == "java")))
        .status();
    if !status.as_ref().is_ok_and(|status| status.success()) {
        println!("cargo::error=building minijvm needs the javac of JDK 17 or later, but {javac:?} gave {status:?}");
        return Ok(());
    }
    let entry = |file: &PathBuf| {
        let name = file.strip_prefix(&classes).expect("found under it").with_extension("");
        format!("({name:?}, include_bytes!({file:?})),")
    };
    fs::write(out.join("classes.rs"), format!("[{}]", files_under(&classes)?.iter().map(entry).collect::<String>()))
}

fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let nested = fs::read_dir(path)?.map(|entry| files_under(&entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let mut files = nested.concat();
    files.sort();
    Ok(files)
}
