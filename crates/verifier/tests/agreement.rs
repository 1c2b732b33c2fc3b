//! Agreement with the installed JDK: on its own classes, and on damaged and random ones.

mod support;

use class_path::{Jdk, JdkImage};
use support::library::{Library, image_classes, options};

#[test]
fn every_class_of_the_jdk_verifies() {
    let jdk = Jdk::locate().unwrap();
    let image = JdkImage::open(jdk.image_path()).unwrap();
    let files = image_classes(&image);
    let library = Library::new(files.iter().copied(), options(&jdk));
    let mut verified = 0;
    for file in files {
        let class = parser::parse(file).unwrap();
        if class.access_flags & parser::access::MODULE == 0 {
            let verdict = library.judge(file);
            assert_eq!(verdict.error, "", "{}: {verdict:?}", class.pool().class_name(class.this_class).escape_ascii());
            verified += 1;
        }
    }
    assert!(verified > 5000);
}

#[test]
fn mutants_get_the_verdicts_that_hotspot_gives() {
    let cases = support::hotspot::compare(&Jdk::locate().unwrap(), 0..8000);
    for case in &cases {
        assert!(case.agrees(), "seed {}: ours is {:?}, and HotSpot's {:?}", case.seed, case.ours, case.theirs);
    }
    // Both verdicts must be common for the comparison to mean anything.
    let accepted = cases.iter().filter(|case| case.ours.error.is_empty()).count();
    assert!(accepted > 1000 && cases.len() - accepted > 1000);

    for case in cases.iter().filter(|case| case.theirs.error.is_empty() && !case.depends_on_method_order()) {
        assert_eq!(case.ours.loaded, case.theirs.loaded, "seed {}", case.seed);
    }
    // The random programs have one method, so both sides meet the same fault first. A few of HotSpot's messages show
    // the state that its own work has left, and JDK 17 has a misspelling.
    let programs = cases.iter().filter(|case| case.seed.is_multiple_of(4) && case.theirs.error == "VerifyError");
    let (same, other): (Vec<_>, Vec<_>) =
        programs.partition(|case| case.ours.message == case.theirs.message.replace("unitialized", "uninitialized"));
    assert!(other.len() * 100 < same.len(), "{:?}", Vec::from_iter(other.iter().map(|case| case.seed)));
}
