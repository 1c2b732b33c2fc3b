//! The long runs that are too slow for the tests. They use the JDK that `JAVA_HOME` or `PATH` leads to.
//!
//! - `survey classes [JAR]...` checks and times every class of the JDK image, or else of the jars.
//! - `survey mutants COUNT [FOLDER]` compares verdicts with HotSpot's, and saves in `FOLDER` the files that differ.
//! - `survey seeds FOLDER` writes class files for the fuzzers to start from.

#[path = "../tests/support/mod.rs"]
mod support;

use class_path::{Jdk, JdkImage};
use std::collections::BTreeMap;
use std::error::Error;
use std::hint::black_box;
use std::io::Read;
use std::path::Path;
use std::time::Instant;
use std::{env, fs};
use support::hotspot::{self, Case};
use support::library::{Library, image_classes, options};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let jdk = Jdk::locate()?;
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["classes", jars @ ..] => classes(&jdk, jars),
        ["mutants", count, folder @ ..] => mutants(&jdk, count.parse()?, folder.first().map(Path::new)),
        ["seeds", folder] => seeds(&jdk, Path::new(folder)),
        _ => Err("usage: survey classes [JAR]... | mutants COUNT [FOLDER] | seeds FOLDER".into()),
    }
}

fn classes(jdk: &Jdk, jars: &[&str]) -> Outcome {
    let mut inflated = Vec::new();
    for jar in jars {
        let mut archive = zip::ZipArchive::new(fs::File::open(jar)?)?;
        for index in 0..archive.len() {
            let (mut entry, mut bytes) = (archive.by_index(index)?, Vec::new());
            if entry.name_raw().ends_with(b".class") && entry.read_to_end(&mut bytes)? > 0 {
                inflated.push(bytes);
            }
        }
    }
    let image = JdkImage::open(jdk.image_path())?;
    let (mut files, in_jars) = (image_classes(&image), inflated.iter().map(Vec::as_slice));
    let library = Library::new(files.iter().copied().chain(in_jars.clone()), options(jdk));
    if !jars.is_empty() {
        files = in_jars.collect();
    }
    files.retain(|file| parser::parse(file).is_ok_and(|class| class.access_flags & parser::access::MODULE == 0));
    let mut counts = BTreeMap::new();
    for file in &files {
        let verdict = library.judge(file);
        if !matches!(&*verdict.error, "" | "NoClassDefFoundError") {
            let class = parser::parse(file)?;
            println!(
                "{}: {}: {}",
                class.pool().class_name(class.this_class).escape_ascii(),
                verdict.error,
                verdict.message
            );
        }
        *counts.entry(if verdict.error.is_empty() { "verified".to_owned() } else { verdict.error }).or_insert(0) += 1;
    }
    let megabytes = files.iter().map(|file| file.len()).sum::<usize>() as f64 / 1e6;
    println!("{} classes, {megabytes:.0} MB: {counts:?}", files.len());
    let time = |label: &str, work: &dyn Fn(&[u8]) -> bool| {
        let rounds = (0..5).map(|_| {
            let start = Instant::now();
            black_box(files.iter().filter(|file| work(file)).count());
            start.elapsed()
        });
        let best = rounds.min().unwrap_or_default();
        println!("{label}: {:.1?} a class, {:.0} MB/s", best / files.len() as u32, megabytes / best.as_secs_f64());
    };
    let check = |file: &[u8]| parser::parse_checked(file, &library.options).is_ok();
    time("parse", &|file| parser::parse(file).is_ok());
    time("parse and check", &check);
    time("parse and verify", &|file| {
        parser::parse(file).is_ok_and(|class| minijvm_verifier::verify(&class, &mut library.loader(&class)).is_ok())
    });
    Ok(())
}

fn mutants(jdk: &Jdk, count: u64, folder: Option<&Path>) -> Outcome {
    let cases = hotspot::compare(jdk, 0..count);
    let mut counts = BTreeMap::new();
    for case @ Case { seed, bytes, ours, theirs } in &cases {
        let is_unreadable = [ours, theirs].iter().any(|it| it.message.starts_with("StackMapTable format error"));
        let difference = match () {
            _ if !case.agrees() && is_unreadable && case.depends_on_method_order() => "explained: version 50",
            _ if !case.agrees() => "DISAGREE",
            _ if theirs.error == "LinkageError" => "explained: verifies, but HotSpot cannot map its references",
            _ if ours.error != theirs.error => "both reject, with other errors",
            _ if ours.message != theirs.message => "same error, other message",
            _ if ours.loaded != theirs.loaded && case.depends_on_method_order() => "explained: version 50 loads",
            _ if ours.loaded != theirs.loaded => "both accept, other classes loaded",
            _ if ours.error.is_empty() => "identical, accepted",
            _ => "identical, rejected",
        };
        *counts.entry(difference).or_insert(0) += 1;
        if !case.agrees() || ours != theirs && folder.is_some() {
            println!("{seed}\t{difference}\t{ours:?}\t{theirs:?}");
            folder.map(|folder| fs::write(folder.join(format!("{seed}.class")), bytes)).transpose()?;
        }
    }
    println!("{} of {count} compared: {counts:#?}", cases.len());
    if counts.contains_key("DISAGREE") { Err("some verdicts differ".into()) } else { Ok(()) }
}

fn seeds(jdk: &Jdk, folder: &Path) -> Outcome {
    fs::create_dir_all(folder)?;
    for case in hotspot::compare(jdk, 0..2000).iter().filter(|case| case.theirs.error.is_empty()) {
        fs::write(folder.join(format!("{}.class", case.seed)), &case.bytes)?;
    }
    Ok(())
}
