//! Finding the JDK and reading its image.

use std::fs;
use std::path::Path;

use minijvm_class_path::{Jdk, JdkImage};

fn image() -> JdkImage {
    JdkImage::open(Jdk::locate().unwrap().image_path()).unwrap()
}

/// An image whose only resource is `java.lang.Object`, with the bytes `body`.
fn tiny_image(compressed_size: u8) -> Vec<u8> {
    let location = [1 << 3, 1, 2 << 3, 11, 3 << 3, 21, 4 << 3, 28, 6 << 3, compressed_size, 7 << 3, 4, 0];
    let strings = b"\0java.base\0java/lang\0Object\0class\0";
    let words = [0xCAFE_DADA, 0x1_0000, 0, 1, 1, location.len() as u32, strings.len() as u32, u32::MAX, 0];
    [words.map(u32::to_le_bytes).as_flattened(), &location, strings, b"body"].concat()
}

#[test]
fn every_class_is_found_through_its_package() {
    let image = image();
    assert!(image.class_names().count() > 5000);
    for (module, name) in image.class_names() {
        let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap()];
        assert_eq!(image.module_of_package(package), Some(module), "{}", name.escape_ascii());
        assert!(image.bytes()[image.find_class(module, &name).unwrap()].starts_with(b"\xCA\xFE\xBA\xBE"));
    }
}

#[test]
fn absent_names_are_not_found() {
    let image = image();
    assert_eq!(image.find_class(b"java.sql", b"java/lang/String"), None);
    assert_eq!(image.module_of_package(b"java"), None);
    assert_eq!(image.module_of_package(b""), None);
    for n in 0..1000 {
        assert_eq!(image.find_class(b"java.base", format!("java/lang/Absent{n}").as_bytes()), None);
    }
}

#[test]
fn a_compressed_image_is_refused() {
    assert!(JdkImage::from_bytes(tiny_image(3)).err().unwrap().to_string().contains("--compress"));
}

#[test]
fn a_damaged_image_never_points_outside_itself() {
    let good = tiny_image(0);
    let object = |bytes: &[u8]| {
        let image = JdkImage::from_bytes(bytes).ok()?;
        assert!(image.class_names().count() <= bytes.len());
        Some(bytes[image.find_class(b"java.base", b"java/lang/Object")?].to_vec())
    };
    assert_eq!(object(&good).unwrap(), b"body");
    for position in 0..good.len() {
        assert_eq!(object(&good[..position]), None);
        for byte in 0..=255 {
            let mut damaged = good.clone();
            damaged[position] = byte;
            assert!(object(&damaged).is_none_or(|body| body.len() <= good.len()));
        }
    }
}

#[test]
fn a_wrong_jdk_is_explained() {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wrong-jdk");
    fs::create_dir_all(&home).unwrap();
    for (release, expected) in [
        ("", "it has no `release` file"),
        ("JAVA_VERSION=\"1.8.0_402\"", "is JDK 1.8.0_402, which is not supported"),
        ("JAVA_VERSION=\"22-ea\"", "is JDK 22-ea, which is not supported"),
        ("JAVA_VERSION=\"21.0.1\"", "it has no lib/modules"),
    ] {
        fs::write(home.join("release"), release).unwrap();
        let message = Jdk::at(&home).unwrap_err().to_string();
        assert!(
            message.contains(expected) && message.contains("wrong-jdk") && message.contains("Install"),
            "{message}"
        );
    }
}
