//! Expands `lib/*` in a class path. This is the launcher's job: the JDK's class loaders know no wildcards.

use std::fs;
use std::path::Path;

use crate::os_text::{from_os, to_os};

/// Replaces each entry `folder/*` with the jars directly in that folder, in the file system's order, as `java` does.
/// An entry that matches nothing stays as it is.
pub fn expand_wildcards(class_path: &str) -> String {
    class_path.split(':').map(|entry| jars(entry).unwrap_or_else(|| entry.to_owned())).collect::<Vec<_>>().join(":")
}

fn jars(entry: &str) -> Option<String> {
    let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
    if Path::new(&to_os(entry)).exists() {
        return None;
    }
    let jars: Vec<String> = fs::read_dir(Path::new(".").join(to_os(folder)))
        .ok()?
        .filter_map(|file| Some(from_os(file.ok()?.file_name())))
        .filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'))
        .map(|name| format!("{folder}{name}"))
        .collect();
    (!jars.is_empty()).then(|| jars.join(":"))
}
