//! The options that look into a run or a class path, on jars made from `inspect/`.
//!
//! A test that fails leaves what it got in its scratch folder, under the snapshot's name.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use zip::write::SimpleFileOptions;

use crate::harness::{OWN_VM, Outcome, compile, run, scratch, source};

const SHOP: &str = "-cp app.jar:text-1.jar:text-2.jar:unused.jar shop.Shop";
const OLD_FIRST: &str = "-cp app.jar:text-1.jar:absent.jar:text-2.jar";

struct Project(PathBuf);

impl Project {
    fn new() -> Project {
        let (project, current) = (Project(scratch()), compile("inspect/current"));
        let services =
            ("META-INF/services/checked.Main$Report", "# reports\r\nchecked.Main$Wrapping\r\nchecked.Gone\r\n");
        let manifest = ("META-INF/MANIFEST.MF", "Main-Class: checked.Healthy\nClass-Path: text-1.jar\n");
        project.jar("app.jar", &current, &["shop", "leaks", "checked"], &[services]);
        project.jar("healthy.jar", &current, &["checked"], &[manifest]);
        project.jar("text-1.jar", &compile("inspect/old"), &["lib"], &[]);
        project.jar("text-2.jar", &current, &["lib"], &[]);
        project.jar("plugin.jar", &current, &["plugin"], &[]);
        project.jar("unused.jar", &current, &[], &[("notes.txt", "")]);
        project
    }

    fn jar(&self, name: &str, classes: &Path, packages: &[&str], texts: &[(&str, &str)]) {
        let mut jar = zip::ZipWriter::new(File::create(self.0.join(name)).unwrap());
        let mut add = |name: &str, bytes: &[u8]| {
            jar.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
                .unwrap();
            jar.write_all(bytes).unwrap();
        };
        texts.iter().for_each(|(name, text)| add(name, text.as_bytes()));
        for file in packages.iter().flat_map(|package| fs::read_dir(classes.join(package)).unwrap()) {
            let path = file.unwrap().path();
            add(path.strip_prefix(classes).unwrap().to_str().unwrap(), &fs::read(&path).unwrap());
        }
        jar.finish().unwrap();
    }

    fn run(&self, arguments: &str) -> Outcome {
        // A shell's background jobs inherit an ignored SIGINT.
        run(Command::new("env").args(["--default-signal=INT", OWN_VM]).args(arguments.split(' ')), &self.0)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    /// Times and identity hashes are left out of the comparison.
    #[track_caller]
    fn assert_snapshot(&self, name: &str, text: &str) {
        let steady = |word: &str| match word.trim_end() {
            time if time.contains('.') && time.parse::<f64>().is_ok() => word.replace(time, "T"),
            hash if hash.starts_with('@') => word.replace(hash, "@hash"),
            _ => word.to_owned(),
        };
        let actual: String = text.split_inclusive([' ', '\n']).map(steady).collect();
        fs::write(self.0.join(name), &actual).unwrap();
        let expected = fs::read_to_string(source("inspect").join(name)).unwrap_or_default();
        Outcome { status: Some(0), stdout: actual, stderr: String::new() }.assert_prints(&expected, 0);
    }
}

#[test]
fn stories() {
    let project = Project::new();
    let globs =
        "--explain-class=shop.Shop$* --explain-class=lib/Tex? --explain-class=*Plugin --explain-class=shop.Absent*";
    for mode in ["--no-fast-paths", "--gc-stress=5000"] {
        let outcome = project.run(&format!("{mode} {globs} --explain-class=Text {SHOP} exit"));
        outcome.assert_prints("absent\nabsent\nbroken\n", 3);
        // Lambdas' classes are named differently by each release.
        let stories = outcome.stderr.split("minijvm: ").skip(1).filter(|story| !story.starts_with("shop.Shop$$Lambda"));
        project.assert_snapshot("stories.out", &stories.map(|story| format!("minijvm: {story}")).collect::<String>());
    }
}

#[test]
fn a_class_of_the_image_has_a_story_without_it() {
    let project = Project::new();
    let story = |share: &str| project.run(&format!("{share} --explain-class=java.util.HashMap {SHOP}")).stderr;
    assert!(story("-Xshare:on").contains("initialised: before this run, in the start-up image"));
    assert!(story("-Xshare:auto").contains("initialised: by "));
}

#[test]
fn class_path_check() {
    let project = Project::new();
    for (snapshot, arguments, status) in [
        ("check-all.out", format!("--check-class-path {OLD_FIRST}"), 1),
        ("check-main.out", "--check-class-path -cp app.jar:text-1.jar checked.Main".to_owned(), 1),
        ("check-main.json", format!("--check-class-path=json {OLD_FIRST} checked.Main"), 1),
        ("check-jar.out", "--check-class-path -jar healthy.jar".to_owned(), 0),
        ("check-no-main.out", "--check-class-path -cp app.jar:stdout checked.Absent".to_owned(), 1),
    ] {
        let outcome = project.run(&arguments);
        assert_eq!((outcome.status, &*outcome.stderr), (Some(status), ""), "{arguments}");
        project.assert_snapshot(snapshot, &outcome.stdout);
    }
    project
        .run("--check-class-path -cp text-2.jar")
        .assert_prints("checked 7 classes in 1 entry: 0 errors, 0 warnings\n", 0);
}

#[test]
fn loader_leaks() {
    let project = Project::new();
    project.assert_snapshot("leaks.out", &project.run("--find-loader-leaks -cp app.jar leaks.Leaks").stderr);
    let none = project.run(&format!("--find-loader-leaks {SHOP}")).stderr;
    assert_eq!(none, "minijvm: no class loader of the program's is alive at exit\n");
}

#[test]
fn trace_and_report_are_written_however_the_run_ends() {
    let project = Project::new();
    for (ending, status) in [("return", 0), ("throw", 1), ("interrupt", 130), ("exit", 3)] {
        let outcome = project.run(&format!("--class-trace={ending}.json --class-report={ending}.html {SHOP} {ending}"));
        assert_eq!(outcome.status, Some(status), "{}", outcome.stderr);
        let trace: Value = serde_json::from_str(&project.read(&format!("{ending}.json"))).unwrap();
        assert_spans_nest(trace["traceEvents"].as_array().unwrap());

        let page = project.read(&format!("{ending}.html"));
        let (data, _) = page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap();
        assert!(!data.contains('<'));
        let data: Value = serde_json::from_str(data).unwrap();
        assert!(data["texts"].as_array().unwrap().contains(&"shop.Absent\x1b[2J\"<!--<script>".into()));
        assert_eq!(
            data["places"][3].to_string(),
            format!(r#"[{},"unused.jar","class path entry 4",null,0,null]"#, data["places"][0][0])
        );
    }

    let trace: Value = serde_json::from_str(&project.read("exit.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let thread = |event: &Value| &events.iter().find(|it| it["tid"] == event["tid"]).unwrap()["args"]["name"];
    let is_own = |name: &str| {
        ["shop.Shop$", "shop.Absent", "lib.", "plugin."].iter().any(|it| name.starts_with(it)) && !name.contains("$$")
    };
    let own = events.iter().filter(|event| is_own(event["name"].as_str().unwrap()));
    let lines =
        own.map(|it| format!("{} {} {} {}\n", thread(it), it["cat"], it["name"], it["args"]).replace("\",", "\" , "));
    project.assert_snapshot("trace.out", &lines.collect::<String>());
}

/// Perfetto drops a span that overlaps another of its thread's without lying inside it.
fn assert_spans_nest(events: &[Value]) {
    let mut open = hashbrown::HashMap::<u64, Vec<u64>>::new();
    for event in events.iter().filter(|event| event["ph"] == "X") {
        let [start, length] = ["ts", "dur"].map(|key| (event[key].as_f64().unwrap() * 1e3).round() as u64);
        let ends = open.entry(event["tid"].as_u64().unwrap()).or_default();
        ends.retain(|&end| end > start);
        assert!(ends.iter().all(|&end| start + length <= end), "{event} overlaps another");
        ends.push(start + length);
    }
    assert!(open.len() >= 2, "both threads have spans");
}

#[test]
fn bad_options_are_refused_before_the_program_runs() {
    let project = Project::new();
    for (option, message) in [
        ("--class-report=no/such/folder.html", "Error: cannot write no/such/folder.html: No such file or directory"),
        ("--class-trace", "--class-trace needs a value: --class-trace=FILE"),
        ("--explain-class=", "--explain-class needs a value: --explain-class=NAME"),
        ("--check-class-path=xml", "Error: Invalid --check-class-path=xml: the forms are text and json"),
    ] {
        let outcome = project.run(&format!("{option} {SHOP}"));
        outcome.assert_prints("", 1);
        assert!(outcome.stderr.starts_with(message), "{}", outcome.stderr);
    }
}
