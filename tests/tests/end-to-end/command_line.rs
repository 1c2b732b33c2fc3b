//! The command line, from the outside: everyday options, and `java`'s message and status for everyday mistakes.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use crate::harness::{OWN_VM, Outcome, compile, jdk_tool, run, scratch, vm_path};

/// A working folder that holds the classes of `launcher/`.
struct Folder(PathBuf);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(scratch());
        for class in ["Probe.class", "NoMain.class"] {
            folder.put(class, fs::read(compile("launcher").join(class)).unwrap());
        }
        folder
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn jar(&self, arguments: &str) {
        run(jdk_tool("jar").arg("--create").args(arguments.split(' ')), &self.0).assert_prints("", 0);
    }

    fn vm(&self, arguments: &str) -> Outcome {
        run(Command::new(vm_path()).args(arguments.split(' ')), &self.0)
    }

    #[track_caller]
    fn assert_refuses(&self, arguments: &str, message: &str) {
        let outcome = self.vm(arguments);
        assert!(outcome.stderr.starts_with(message), "{outcome:#?}");
        outcome.assert_prints("", 1);
    }
}

#[test]
fn missing_main_class() {
    let message =
        "Error: Could not find or load main class Absent\nCaused by: java.lang.ClassNotFoundException: Absent\n";
    Folder::new().assert_refuses("Absent", message);
}

#[test]
fn missing_main_method() {
    Folder::new()
        .assert_refuses("NoMain", "Error: Main method not found in class NoMain, please define the main method");
}

#[test]
fn truncated_class_file() {
    let folder = Folder::new();
    folder.put("Probe.class", &fs::read(folder.0.join("Probe.class")).unwrap()[..100]);
    let message = "Error: LinkageError occurred while loading main class Probe\n\
                   \tjava.lang.ClassFormatError: Truncated class file\n";
    folder.assert_refuses("Probe", message);
}

#[test]
fn unusable_jars() {
    let folder = Folder::new();
    folder.jar("--file plain.jar Probe.class");
    folder.put("cut.jar", &fs::read(folder.0.join("plain.jar")).unwrap()[..300]);
    folder.assert_refuses("-jar cut.jar", "Error: Invalid or corrupt jarfile cut.jar\n");
    folder.assert_refuses("-jar absent.jar", "Error: Unable to access jarfile absent.jar\n");
    folder.assert_refuses("-jar plain.jar", "no main manifest attribute, in plain.jar\n");
}

#[test]
fn missing_or_unsupported_jdk() {
    let folder = Folder::new();
    folder.put("old-jdk/release", "JAVA_VERSION=\"11.0.2\"\n");
    for (java_home, cause) in [
        ("", "JAVA_HOME is not set, and there is no java on PATH (nowhere)"),
        ("absent", "absent (from JAVA_HOME) is not a JDK"),
        ("old-jdk", "old-jdk (from JAVA_HOME) is JDK 11.0.2, which is not supported"),
    ] {
        let outcome =
            run(Command::new(OWN_VM).arg("Probe").env("JAVA_HOME", java_home).env("PATH", "nowhere"), &folder.0);
        assert!(outcome.stderr.contains(cause) && outcome.stderr.contains("JDK 17, 21 or 25"), "{outcome:#?}");
        outcome.assert_prints("", 1);
    }
}

#[test]
fn jars_and_wildcards() {
    let folder = Folder::new();
    folder.put("lib/notes.txt", "");
    folder.jar("--file lib/app.jar --main-class Probe Probe.class");
    folder.vm("-jar lib/app.jar property java.class.path").assert_prints("lib/app.jar\n", 0);
    folder.vm("-cp lib/* Probe property java.class.path").assert_prints("lib/app.jar\n", 0);
}

#[test]
fn properties_and_argument_files() {
    let folder = Folder::new();
    folder.vm("-Djdk.debug=other Probe property jdk.debug").assert_prints("release\n", 0);
    folder.vm("-Dkey=a=é Probe property key").assert_prints("a=é\n", 0);
    folder.put("options", "\u{FEFF}# from Windows\r\n-Dkey=\"two words\"\r\nProbe\r\n");
    folder.vm("@options property key").assert_prints("two words\n", 0);
}

#[test]
fn an_ascii_locale_decodes_no_accents() {
    let arguments = ["LC_ALL=C", &vm_path(), "-Dkey=é", "Probe", "length", "né"];
    run(Command::new("env").args(arguments), &Folder::new().0).assert_prints("3 2\n", 0);
}

#[test]
fn words_are_in_the_encoding_of_the_locale() {
    let folder = Folder::new();
    let characters: String = (0..=255).map(|byte| format!("<U{byte:04X}> \\x{byte:02x}\n")).collect();
    folder.put("charmap", format!("<code_set_name> ISO-8859-1\nCHARMAP\n{characters}END CHARMAP\n"));
    folder.put("definition", "LC_CTYPE\nEND LC_CTYPE\n");
    // It warns of all that the definition leaves out.
    run(Command::new("localedef").args("-c -f ./charmap -i ./definition ./latin".split(' ')), &folder.0);
    folder.jar("--file app.jar --main-class Probe Probe.class");
    fs::rename(folder.0.join("app.jar"), folder.0.join(OsStr::from_bytes(b"\xE9.jar"))).unwrap();
    folder.put("options", b"-Dkey=\xFC");
    let vm = |locale: &str, words: &[u8]| {
        let mut command = Command::new("env");
        command.env("LOCPATH", &folder.0).arg(format!("LC_ALL={locale}")).arg(vm_path());
        run(command.args(words.split(|&byte| byte == b' ').map(OsStr::from_bytes)), &folder.0)
    };
    vm("latin", b"@options -jar \xE9.jar codes \xE9\xC3\xA9").assert_prints("[233, 195, 169, 252]\n", 0);
    vm("latin", b"@options -cp * Probe codes a").assert_prints("[97, 252]\n", 0);
    vm("C", b"-Dkey=a Probe codes \xE9").assert_prints("[65533, 97]\n", 0);
}

#[test]
fn the_beans_turn_logging_on_and_off() {
    let Outcome { stdout, .. } = Folder::new().vm("Probe verbose");
    assert!(stdout.contains(" NoMain source: file:") && !stdout.contains("Adler32"), "{stdout}");
    assert_eq!(stdout.matches("Full").count(), 1, "{stdout}");
}

#[test]
fn scripts_can_read_the_heap_limit() {
    let outcome = Folder::new().vm("-Xmx48m -XX:+PrintFlagsFinal -version");
    let line = outcome.stdout.lines().find(|line| line.contains(" MaxHeapSize "));
    assert_eq!(line.and_then(|line| line.split_whitespace().nth(3)), Some("50331648"), "{outcome:#?}");
}

#[test]
fn an_oversized_class_is_refused_unread() {
    let folder = Folder::new();
    folder.vm("Probe bomb bomb.jar Bomb.class 65").assert_prints("", 0);
    let error = "java.lang.ClassFormatError: ";
    for options in ["-cp .:bomb.jar", "--no-fast-paths -cp .:bomb.jar", "-Xbootclasspath/a:bomb.jar"] {
        let outcome = folder.vm(&format!("-Xmx16m {options} Probe load Bomb"));
        let has = |text| outcome.stderr.contains(text);
        assert!(has(error) && has("Bomb.class has 68157440 bytes, more than the limit of 64 MiB"), "{outcome:#?}");
    }
}

#[test]
fn a_class_that_understates_its_size_is_refused_in_a_small_heap() {
    let folder = Folder::new();
    let write_bomb = |name: &str, mebibytes: u32| {
        folder.vm(&format!("Probe bomb bomb.jar {name} {mebibytes}")).assert_prints("", 0);
        let mut jar = fs::read(folder.0.join("bomb.jar")).unwrap();
        let directory = jar.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
        jar[directory + 24..][..4].copy_from_slice(&100u32.to_le_bytes());
        folder.put("bomb.jar", jar);
    };
    write_bomb("p/Bomb.class", 65);
    for arguments in [
        "-p bomb.jar --add-modules bomb Probe load p.Bomb",
        "--no-fast-paths -p bomb.jar --add-modules bomb Probe load p.Bomb",
        "-cp .:bomb.jar Probe load p.Bomb",
        "Probe read url bomb.jar p/Bomb.class",
        "Probe read zipfs bomb.jar p/Bomb.class",
        "Probe read stream bomb.jar p/Bomb.class",
    ] {
        let outcome = folder.vm(&format!("-Xmx16m {arguments}"));
        let error = "java.lang.ClassFormatError: p/Bomb.class inflates to more than the limit of 64 MiB";
        assert!(outcome.stderr.contains(error), "{outcome:#?}");
    }
    // A class at the limit is read in full, and other files have no limit.
    for (name, mebibytes) in [("p/Bomb.class", 64), ("p/data", 65)] {
        write_bomb(name, mebibytes);
        for reader in ["url", "stream"] {
            let outcome = folder.vm(&format!("Probe read {reader} bomb.jar {name}"));
            outcome.assert_prints(&format!("{}\n", mebibytes << 20), 0);
        }
    }
}

#[test]
fn signals() {
    // The dump is made on another thread, and SIGQUIT has the lower number, so it is done before SIGTERM is seen to.
    let outcome = Folder::new().vm("Probe signal QUIT,TERM");
    let rival = "\n   java.lang.Thread.State: BLOCKED (on object monitor)\n\tat Probe.lambda$signal$";
    for text in ["Full thread dump", rival, "(a java.lang.Class)", "\"rival\"", "\tat Probe.main(", "\nhook\n"] {
        assert!(outcome.stdout.contains(text), "no {text} in {outcome:#?}");
    }
    assert_eq!(outcome.status, Some(128 + 15));
}

#[test]
fn agents_are_refused_by_name() {
    let folder = Folder::new();
    folder.assert_refuses("-javaagent:a.jar Probe", "Unsupported option -javaagent: ");
    folder.assert_refuses("-agentlib:jdwp=transport=dt_socket Probe", "Unsupported option -agentlib: ");
}

#[test]
fn source_file() {
    let folder = Folder::new();
    folder
        .put("Script.java", "class Script { public static void main(String[] a) throws Exception { Probe.main(a); } }");
    folder.vm("-Dkey=value Script.java property key").assert_prints("value\n", 0);
}

#[test]
fn version() {
    let outcome = Folder::new().vm("--version");
    let theirs = run(jdk_tool("java").arg("--version"), &scratch());
    assert_eq!(outcome.stdout.lines().next(), theirs.stdout.lines().next());
    assert!(outcome.stdout.contains("minijvm"), "{outcome:#?}");
    let theirs = run(jdk_tool("java").arg("--full-version"), &scratch());
    Folder::new().vm("--full-version").assert_prints(&theirs.stdout, 0);
}

#[test]
fn assertions() {
    let folder = Folder::new();
    folder.vm("Probe assert").assert_prints("", 0);
    folder.vm("-ea -da:Probe Probe assert").assert_prints("", 0);
    folder.assert_refuses(
        "-ea Probe assert",
        "Exception in thread \"main\" java.lang.AssertionError: on\n\tat Probe.main(",
    );
}

#[test]
fn actions_on_a_full_heap() {
    let folder = Folder::new();
    folder.put("options", "-Xmx32m '-XX:OnOutOfMemoryError=test %p = $PPID && echo 100%% >> full' Probe allocate 48");
    assert_eq!(folder.vm("@options").status, Some(1));
    assert_eq!(folder.vm("-XX:+ExitOnOutOfMemoryError @options").status, Some(3));
    assert_eq!(folder.vm("-XX:+CrashOnOutOfMemoryError @options").status, None);
    assert_eq!(fs::read_to_string(folder.0.join("full")).unwrap(), "100%\n".repeat(3));
}

#[test]
fn remote_management() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let settings = [&format!("port={}", address.port()), "host=127.0.0.1", "ssl=false", "authenticate=false"];
    let options = settings.map(|setting| format!("-Dcom.sun.management.jmxremote.{setting}")).join(" ");
    let arguments = format!("{options} -Djava.rmi.server.hostname=127.0.0.1 Probe remote {address}");
    Folder::new().vm(&arguments).assert_prints("true\n", 0);
}

#[test]
fn heap_size() {
    let folder = Folder::new();
    folder.vm("-Xmx256m Probe allocate 48").assert_prints("allocated\n", 0);
    let message = "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n";
    folder.assert_refuses("-Xmx32m Probe allocate 48", message);
    folder.assert_refuses("-XX:MaxRAM=64m Probe allocate 48", message);
    folder.assert_refuses("-Xmx2gb Probe", "Invalid maximum heap size: -Xmx2gb\n");
}

#[test]
fn stack_size() {
    let folder = Folder::new();
    folder.vm("-Xss128m Probe recurse 300000").assert_prints("300000\n", 0);
    folder
        .assert_refuses("-Xss256k Probe recurse 300000", "Exception in thread \"main\" java.lang.StackOverflowError\n");
}

#[test]
fn verbose_class() {
    let outcome = Folder::new().vm("-verbose:class Probe exit 7");
    let position = |text| outcome.stdout.find(text).unwrap_or_else(|| panic!("no {text} in {outcome:#?}"));
    assert!(position(" java.lang.Object source: ") < position(" Probe source: file:"));
    assert_eq!(outcome.status, Some(7));
}
