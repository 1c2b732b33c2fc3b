//! Compiles Java, and runs commands with a time limit.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

pub const OWN_VM: &str = env!("CARGO_BIN_EXE_minijvm-under-test");
pub const DEFAULT_GC_STRESS: &str = "1000";

const CACHE_VARIABLE: &str = "XDG_CACHE_HOME";
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn assert_prints(&self, expected: &str, status: i32) {
        let Outcome { stdout, stderr, .. } = self;
        let same = stdout.lines().zip(expected.lines()).take_while(|(actual, expected)| actual == expected).count();
        let line = |text: &str| text.lines().nth(same).unwrap_or("(the end)").to_owned();
        let difference = format!("line {}\nexpected: {}\n  actual: {}", same + 1, line(expected), line(stdout));
        assert!(stdout == expected, "{difference}\nstatus: {:?}\nstderr: {stderr}", self.status);
        assert_eq!(self.status, Some(status), "stderr: {stderr}");
    }
}

/// A path in this package.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A new, empty folder for the current test. It stays afterwards, for looking into a failure.
pub fn scratch() -> PathBuf {
    let test = thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scratch").join(test);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn vm_path() -> String {
    env::var("MINIJVM").unwrap_or_else(|_| OWN_VM.to_owned())
}

/// The arguments that pass one of minijvm's own options, which another VM is told to overlook.
pub fn own_option(option: &str) -> Vec<&str> {
    if vm_path() == OWN_VM { vec![option] } else { vec!["-XX:+IgnoreUnrecognizedVMOptions", option] }
}

pub fn jdk_tool(name: &str) -> Command {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    Command::new(home.map_or(name.into(), |home| Path::new(&home).join("bin").join(name)))
}

/// Runs a command in `folder`, without the caller's Java options and start-up images.
pub fn run(command: &mut Command, folder: &Path) -> Outcome {
    for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    if command.get_envs().all(|(name, _)| name != CACHE_VARIABLE) {
        command.env(CACHE_VARIABLE, Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    }
    let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
    command.current_dir(folder).env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
    command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
    // Shown only if the test fails.
    println!("{command:?}");
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > TIME_LIMIT {
            println!("killed after {TIME_LIMIT:?}");
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(5));
    }
    let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    Outcome { status: child.wait().unwrap().code(), stdout: text(stdout), stderr: text(stderr) }
}

/// Compiles all Java files under a folder of this package, unless that has been done, and returns their class path.
pub fn compile(folder: &str) -> PathBuf {
    let sources = java_files(&source(folder));
    let mut hasher = DefaultHasher::new();
    jdk_tool("javac").get_program().hash(&mut hasher);
    sources.iter().for_each(|path| fs::read(path).unwrap().hash(&mut hasher));
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{folder}-{:x}", hasher.finish()));
    fs::create_dir_all(&cache).unwrap();

    // Tests run in parallel, perhaps in several processes. One compiles while the others wait.
    let lock = File::create(cache.join("lock")).unwrap();
    lock.lock().unwrap();
    if !cache.join("classes").exists() {
        let flags = ["--release", "17", "-g", "-encoding", "UTF-8", "-d", "unfinished"];
        run(jdk_tool("javac").args(flags).args(sources), &cache).assert_prints("", 0);
        fs::rename(cache.join("unfinished"), cache.join("classes")).unwrap();
    }
    cache.join("classes")
}

fn java_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| java_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter((path.extension() == Some("java".as_ref())).then(|| path.to_owned())),
    }
}
