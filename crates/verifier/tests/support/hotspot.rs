//! The differential run: the same class files go to the JDK's own VM and to this crate.

use super::library::{Library, Verdict, image_classes, options};
use super::{Random, mutants::mutant, programs::program};
use class_path::{Jdk, JdkImage};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, process, thread};

pub struct Case {
    pub seed: u64,
    pub bytes: Vec<u8>,
    pub ours: Verdict,
    pub theirs: Verdict,
}

impl Case {
    /// Whether both verifiers accept, or both reject.
    ///
    /// After verifying a method with subroutines, HotSpot computes its reference maps, and gives up on a few that the
    /// JVMS allows with a plain `LinkageError`. That is no verdict of its verifier.
    pub fn agrees(&self) -> bool {
        self.ours.error.is_empty() == matches!(&*self.theirs.error, "" | "LinkageError")
    }

    /// Version 50 falls back on type inference (JVMS 4.10) at its first fault, unless that is an unreadable stack map.
    /// Which fault is first, and what has been loaded by then, depends on the order of the methods. HotSpot sorts them
    /// by address.
    pub fn depends_on_method_order(&self) -> bool {
        parser::parse(&self.bytes).is_ok_and(|class| class.major_version == 50 && class.methods.len() > 1)
    }
}

/// Makes a class file from each seed and has both sides judge it. Those that HotSpot could not even define, for
/// reasons that concern class loading, are left out.
pub fn compare(jdk: &Jdk, seeds: Range<u64>) -> Vec<Case> {
    let folder = env::temp_dir().join(format!("minijvm-verifier-{}-{}", process::id(), seeds.start));
    let mut samples = compile(jdk, &folder.join("17"), "17", &["Samples.java", "Modern.java", "Oracle.java"]);
    samples.extend(compile(jdk, &folder.join("8"), "8", &["Samples.java"]));
    let image = JdkImage::open(jdk.image_path()).unwrap();
    let library = Library::new(samples.iter().map(Vec::as_slice).chain(image_classes(&image)), options(jdk));
    let files: Vec<Vec<u8>> =
        seeds.clone().map(|seed| class_file(seed, &samples, library.options.max_major_version)).collect();
    let verdicts = ask_hotspot(jdk, &folder.join("17"), &files);
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(verdicts.len(), files.len(), "HotSpot stopped early");
    let cases = seeds.zip(files).zip(verdicts);
    let cases = cases.map(|((seed, bytes), theirs)| Case { seed, ours: library.judge(&bytes), bytes, theirs });
    cases.filter(|case| case.theirs.error != "Undefinable").collect()
}

/// A random program, or a mutant of one of the samples.
pub fn class_file(seed: u64, samples: &[Vec<u8>], newest_version: u16) -> Vec<u8> {
    match &mut Random(seed) {
        random if seed.is_multiple_of(4) => program(random),
        random => mutant(&samples[random.below(samples.len())], newest_version, random),
    }
}

/// Returns the classes of the package `samples`.
pub fn compile(jdk: &Jdk, folder: &Path, release: &str, sources: &[&str]) -> Vec<Vec<u8>> {
    let mut javac = Command::new(jdk.home.join("bin/javac"));
    javac.current_dir(sources_folder());
    javac
        .args(["-g", "-parameters", "-nowarn", "-Xlint:-options", "--release", release, "-d"])
        .arg(folder)
        .args(sources);
    assert!(javac.status().unwrap().success());
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder.join("samples")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    // The biggest methods deserve the most mutants.
    let classes = paths.iter().map(|path| fs::read(path).unwrap());
    classes.flat_map(|class| std::iter::repeat_n(class.clone(), 1 + class.len() / 600)).collect()
}

/// This file's folder, whichever package of the workspace includes it.
fn sources_folder() -> PathBuf {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.map(|folder| folder.join("crates/verifier/tests/support")).find(|it| it.is_dir()).unwrap()
}

fn ask_hotspot(jdk: &Jdk, class_path: &Path, files: &[Vec<u8>]) -> Vec<Verdict> {
    let mut java = Command::new(jdk.home.join("bin/java"));
    java.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(class_path).arg("Oracle");
    let mut java = java.current_dir(class_path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = BufWriter::new(java.stdin.take().unwrap());
    let output = thread::scope(|scope| {
        scope.spawn(move || {
            files
                .iter()
                .try_for_each(|file| input.write_all(&[&(file.len() as i32).to_be_bytes(), &file[..]].concat()))?;
            input.write_all(&(-1i32).to_be_bytes())
        });
        java.wait_with_output().unwrap().stdout
    });
    let verdict = |line: &str| {
        let mut parts = line.splitn(3, '\t').map(str::to_owned);
        let (error, message, loaded) = (parts.next()?, parts.next()?, parts.next()?);
        Some(Verdict { error, message, loaded: loaded.split_terminator(';').map(str::to_owned).collect() })
    };
    String::from_utf8_lossy(&output).split_terminator('\n').map_while(verdict).collect()
}
