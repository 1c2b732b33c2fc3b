//! The start-up image never changes a result, and its cache looks after itself.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::harness::{OWN_VM, Outcome, compile, run, scratch};

/// A user with an empty home.
struct User {
    home: PathBuf,
    classes: PathBuf,
}

impl User {
    fn new() -> User {
        User { home: scratch(), classes: compile("launcher") }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(OWN_VM);
        command.env("HOME", &self.home).env("XDG_CACHE_HOME", "").env("LC_ALL", "C.UTF-8");
        command.arg("-cp").arg(&self.classes).args(arguments.split_whitespace());
        command
    }

    fn vm(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments), &self.home)
    }

    #[track_caller]
    fn assert_works(&self, options: &str) {
        self.vm(&format!("{options} -Dkey=value Probe property key")).assert_prints("value\n", 0);
    }

    fn cache(&self) -> PathBuf {
        self.home.join(".cache/minijvm")
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.cache()).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    #[track_caller]
    fn only_image(&self) -> PathBuf {
        let [image] = self.files().try_into().unwrap();
        image
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn each_run_has_its_own_state_and_leaves_none() {
    let user = User::new();
    for (word, zone) in [("first-run-secret", "Asia/Tokyo"), ("sécond", "America/Lima")] {
        let folder = user.home.join(word);
        fs::create_dir(&folder).unwrap();
        let mut command = user.command(&format!("-Xshare:on -Dcolour={word} -Duser.home=/{word}"));
        command.arg(format!("-Djava.io.tmpdir={}", folder.display())).args(["Fresh", "state", word]);
        command.env("COLOUR", word).env("LD_LIBRARY_PATH", word).env("TZ", zone);
        let here = folder.display();
        let expected = format!(
            "{here}/x {here}/x\n{here}\n/{word}\n{here}\n{word}\nFresh state {word}\n{word} {word}\n{zone} 0.5\n"
        );
        run(&mut command, &folder).assert_prints(&expected, 0);
    }
    let image = String::from_utf8_lossy(&fs::read(user.only_image()).unwrap()).into_owned();
    for secret in ["first-run-secret", user.home.to_str().unwrap(), user.classes.to_str().unwrap()] {
        assert!(!image.contains(secret), "the image has {secret}");
    }
    let [first, second] = [(); 2].map(|()| user.vm("-Xshare:on Fresh random").stdout);
    assert_eq!(first.split(' ').zip(second.split(' ')).filter(|(first, second)| first != second).count(), 3);
}

#[test]
fn properties_that_the_library_reads_early_take_effect() {
    let user = User::new();
    user.vm("Fresh boxes").assert_prints("false\n", 0);
    user.vm("-Djava.lang.Integer.IntegerCache.high=1000 Fresh boxes").assert_prints("true\n", 0);
    user.vm("-Xshare:on Fresh legacy-sort").assert_prints("true\n", 0);
    let date = |share, providers| user.vm(&format!("-Xshare:{share} Fresh providers {providers}")).stdout;
    assert_eq!(date("on", "SPI"), date("off", "SPI"));
    assert_ne!(date("on", "SPI"), date("on", "CLDR"));
    for (used_before, is_too_late) in [("nothing", false), ("month", true), ("week", true)] {
        let outcome = user.vm(&format!("-Xshare:on Fresh late-providers {used_before}"));
        assert_eq!((outcome.status, outcome.stdout.contains("13 janvier")), (Some(0), is_too_late), "{outcome:#?}");
    }
    assert!(user.vm("-Xshare:on -Duser.language=de Fresh state").stdout.ends_with(" 0,5\n"));
    assert_eq!(user.files().len(), 2);
    // The old providers have "Sep" where the image has "Sept".
    let month = |share| user.vm(&format!("-Xshare:{share} -Duser.language=en -Duser.country=GB Fresh early-formatter"));
    assert_eq!(month("on").stdout, month("off").stdout);
}

#[test]
fn the_class_path_can_add_time_zones() {
    let user = User::new();
    user.vm("-Xshare:on Fresh zones Moon/Tycho").assert_prints("false\n", 0);
    fs::create_dir_all(user.home.join("META-INF/services")).unwrap();
    fs::write(user.home.join("META-INF/services/java.time.zone.ZoneRulesProvider"), "LunarZones").unwrap();
    for zone in ["Moon/Tycho", "Europe/Oslo"] {
        let mut command = user.command("-Xshare:on -cp");
        command.arg(format!("{}:.", user.classes.display())).args(["Fresh", "zones", zone]);
        run(&mut command, &user.home).assert_prints("true\n", 0);
    }
}

#[test]
fn options_in_the_key_have_images_too() {
    let user = User::new();
    user.assert_works("-Xshare:on --no-fast-paths");
    user.assert_works("-Xshare:on -ea --enable-preview --add-modules ALL-SYSTEM -Dfile.encoding=ISO-8859-1");
}

#[test]
fn the_warnings_of_the_boot_are_given_in_each_run() {
    let user = User::new();
    for _ in 0..2 {
        let outcome = user.vm("-Xshare:on --add-opens absent/p=ALL-UNNAMED Probe exit 0");
        assert_eq!(outcome.stderr, "WARNING: Unknown module: absent specified to --add-opens\n");
    }
}

#[test]
fn a_damaged_image_is_rebuilt() {
    let user = User::new();
    user.assert_works("-ea");
    let foreign = user.home.join("foreign");
    fs::rename(user.only_image(), &foreign).unwrap();
    user.assert_works("");
    let image = user.only_image();
    let open = || File::options().write(true).open(&image).unwrap();
    let size = || fs::metadata(&image).unwrap().len();
    let damages: [&dyn Fn(); 5] = [
        &|| open().set_len(0).unwrap(),
        &|| open().set_len(size() / 2).unwrap(),
        &|| open().write_all_at(&[0xFF; 1 << 16], size() / 2).unwrap(),
        &|| fs::rename(&foreign, &image).unwrap(),
        &|| set_mode(&image, 0o666),
    ];
    for damage in damages {
        damage();
        let damaged = File::open(&image).unwrap();
        user.assert_works("");
        assert_eq!(damaged.metadata().unwrap().nlink(), 0, "it is still there");
        assert_eq!(user.only_image(), image);
    }
}

#[test]
fn twenty_first_runs_at_once() {
    let user = User::new();
    let start = |run| user.command(&format!("-Dkey={run} Probe property key")).stdout(Stdio::piped()).spawn().unwrap();
    for (run, child) in Vec::from_iter((0..20).map(start)).into_iter().enumerate() {
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.stdout, output.status.code()), (format!("{run}\n").into_bytes(), Some(0)));
    }
    user.only_image();
}

#[test]
fn a_run_that_is_killed_while_building_does_no_harm() {
    let user = User::new();
    let mut child = user.command("-Xshare:dump").spawn().unwrap();
    while user.files().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    user.assert_works("-Xshare:on");
    assert_eq!(user.only_image().extension().unwrap(), "image");
}

#[test]
fn programs_run_without_a_usable_cache() {
    let user = User::new();
    let probe = "-Dkey=value Probe property key";
    // Nobody can write to /proc, not even root.
    for home in [&user.home.join("missing"), Path::new("/proc"), Path::new("")] {
        run(user.command(probe).env("HOME", home), &user.home).assert_prints("value\n", 0);
        let refusal = run(user.command("-Xshare:dump").env("HOME", home), &user.home);
        assert!(refusal.stderr.starts_with("Error: cannot build a start-up image: "), "{refusal:?}");
    }
    assert!(!user.home.join("missing").exists());

    let mut without_room = Command::new("sh");
    without_room.args(["-c", "ulimit -f 100; exec \"$0\" \"$@\"", OWN_VM]).args(user.command(probe).get_args());
    run(without_room.env("XDG_CACHE_HOME", user.home.join(".cache")), &user.home).assert_prints("value\n", 0);
    assert_eq!(fs::metadata(user.cache()).unwrap().mode() & 0o777, 0o700);

    set_mode(&user.cache(), 0o777);
    user.assert_works("");
    assert!(user.vm("-Xshare:on Probe").stderr.contains("someone else could have written to it"));
    assert!(user.files().is_empty());
}

#[test]
fn images_are_made_on_request_and_old_ones_are_removed() {
    let user = User::new();
    user.assert_works("-Xshare:off");
    assert!(user.files().is_empty());
    fs::create_dir_all(user.cache()).unwrap();
    set_mode(&user.cache(), 0o700);
    for (name, days) in [("recent.image", 1), ("old.image", 0), ("older.image", 0)] {
        let file = File::create(user.cache().join(name)).unwrap();
        file.set_len(200 << 20).unwrap();
        file.set_times(fs::FileTimes::new().set_accessed(SystemTime::now() + Duration::from_hours(24 * days))).unwrap();
    }
    user.vm("-Xshare:dump").assert_prints("", 0);
    fs::remove_file(user.cache().join("recent.image")).unwrap();
    let dumped = File::open(user.only_image()).unwrap();
    user.assert_works("-Xshare:on");
    assert_eq!(dumped.metadata().unwrap().nlink(), 1, "it was built again");
}
