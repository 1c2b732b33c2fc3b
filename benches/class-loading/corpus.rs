//! Application classes to load: `Template.java` under many names, compiled by the installed JDK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use class_path::Jdk;

const CLASSES: usize = 400;
const PACKAGES: usize = 8;

pub struct Corpus {
    pub names: Vec<String>,
    pub folder: PathBuf,
    pub jar: PathBuf,
}

impl Corpus {
    pub fn build() -> Corpus {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus");
        let (folder, jar) = (root.join("classes"), root.join("classes.jar"));
        _ = fs::remove_dir_all(&root);
        fs::create_dir_all(&root).unwrap();

        let (mut names, mut sources) = (Vec::new(), Vec::new());
        for number in 0..CLASSES {
            let (package, class) = (format!("corpus.part{}", number % PACKAGES), format!("Account{number}"));
            let text = include_str!("Template.java").replace("Template", &class);
            sources.push(root.join(&class).with_extension("java"));
            fs::write(&sources[number], format!("package {package};\n{text}")).unwrap();
            names.push(format!("{package}.{class}"));
        }
        let bin = Jdk::locate().unwrap().home.join("bin");
        let run = |tool: &mut Command| assert!(tool.status().unwrap().success(), "{tool:?} failed");
        run(Command::new(bin.join("javac")).args(["-g", "-d"]).arg(&folder).args(sources));
        run(Command::new(bin.join("jar")).arg("cf").arg(&jar).arg("-C").arg(&folder).arg("."));
        Corpus { names, folder, jar }
    }
}
