//! Folders, jars, manifests and wildcards.

use std::fs;
use std::io::{Cursor, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Barrier;

use minijvm_class_path::{ClassPath, Index, Jar, MAX_ENTRY_SIZE, Manifest, expand_wildcards};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

fn put(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("search").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn zip_with(options: SimpleFileOptions, name: &str, content: &[u8]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file(name, options).unwrap();
    writer.write_all(content).unwrap();
    writer.finish().unwrap().into_inner()
}

fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), name, content)
}

#[test]
fn the_first_usable_entry_wins() {
    let folder = put("order/classes/A.class", "loose").with_file_name("");
    put("order/classes/p/B.class", "hidden");
    put("order/Outside.class", "outside");
    let jar = put("order/lib.jar", zip("p/B.class", b"packed"));
    let class_path =
        ClassPath::new([folder.join("absent"), put("order/text.jar", "text"), jar.clone(), folder.clone()]);
    let find = |name: &str| class_path.find(name.as_bytes()).unwrap().map(|found| (found.bytes, found.source));
    assert_eq!(find("A"), Some((b"loose".to_vec(), &*folder)));
    assert_eq!(find("p/B"), Some((b"packed".to_vec(), &*jar)));
    assert_eq!(find("C"), None);
    assert_eq!(find("../Outside"), None);
}

#[test]
fn jars_of_every_shape_are_read() {
    let plain = SimpleFileOptions::default();
    for options in [plain, plain.compression_method(CompressionMethod::Stored), plain.large_file(true)] {
        for script in ["", "#!/bin/sh\nexec java -jar \"$0\"\n"] {
            let path = put("shape.jar", [script.as_bytes(), &zip_with(options, "café/A.class", b"bytes")].concat());
            assert_eq!(Jar::open(path).unwrap().read("café/A.class").unwrap().unwrap(), b"bytes");
        }
    }
}

#[test]
fn a_truncated_jar_is_corrupt() {
    let whole = zip("A.class", b"bytes");
    for length in 0..whole.len() - 2 {
        assert_eq!(Jar::open(put("cut.jar", &whole[..length])).err().unwrap().cause.kind(), ErrorKind::InvalidData);
    }
}

#[test]
fn a_zip_bomb_is_refused_whatever_size_it_states() {
    let mut bomb = zip("A.class", &vec![0; MAX_ENTRY_SIZE as usize + 1]);
    let error = ClassPath::new([put("bomb.jar", &bomb)]).find(b"A").unwrap_err().to_string();
    assert!(error.ends_with("bomb.jar: A.class has 67108865 bytes, more than the limit of 64 MiB"), "{error}");

    let directory = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[directory + 24..][..4].copy_from_slice(&100u32.to_le_bytes());
    assert_eq!(ClassPath::new([put("liar.jar", &bomb)]).find(b"A").unwrap_err().cause.kind(), ErrorKind::InvalidData);
}

#[test]
fn manifests() {
    for (text, main_class) in [
        (&b"Main-Class: a.B\n"[..], Some("a.B")),
        (b"X: y\r\nmain-class: a.\r\n B\r\n\r\nName: a/\r\nMain-Class: C\r\n", Some("a.B")),
        (b"X: y\rMain-Class: Caf\xc3\r \xa9\r", Some("Café")),
        (b"X: y\nMain-Class: Unfinished", None),
    ] {
        let jar = Jar::open(put("manifest.jar", zip("meta-inf/manifest.mf", text))).unwrap();
        assert_eq!(jar.manifest().unwrap().unwrap().get("Main-Class"), main_class);
    }
    assert!(Manifest::parse(b"Main-Class a.B\n").is_err());
}

#[test]
fn wildcards_stand_for_the_jars_of_one_folder() {
    let [jar, ..] = ["one.jar", "two.zip", "nested/three.jar"].map(|name| put(&format!("wild/{name}"), ""));
    let lib = jar.parent().unwrap().display();
    assert_eq!(expand_wildcards(&format!("a::{lib}/*")), format!("a::{lib}/one.jar"));
    let unchanged = format!("{lib}/*.jar:{lib}/absent/*:{lib}*");
    assert_eq!(expand_wildcards(&unchanged), unchanged);
}

#[test]
fn a_jar_index_is_left_to_the_library_only_where_it_leads_elsewhere() {
    put("indexed/other.jar", zip("A.class", b"a"));
    let is_indexed = |named: &str, release| {
        let index = format!("JarIndex-Version: 1.0\r\n\r\n{named}\r\na/b\r\n");
        let path = put("indexed/own.jar", zip("META-INF/INDEX.LIST", index.as_bytes()));
        Index::<()>::default().push(path.to_str().unwrap(), release).is_ok()
    };
    assert!(is_indexed("own.jar", 17) && is_indexed("own-1.0.jar", 17));
    assert!(!is_indexed("other.jar", 17) && is_indexed("other.jar", 21));
}

#[test]
fn classes_that_are_read_ahead_are_the_right_ones() {
    let name = |number: usize| format!("p/C{number}.class");
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for number in 0..200 {
        writer.start_file(name(number), SimpleFileOptions::default()).unwrap();
        write!(writer, "{number}").unwrap();
    }
    let mut index = Index::default();
    index.push(put("ahead.jar", writer.finish().unwrap().into_inner()).to_str().unwrap(), 17).unwrap();
    static HAS_FINISHED: Barrier = Barrier::new(2);
    let even = |bytes: &[u8]| {
        let number: usize = str::from_utf8(bytes).unwrap().parse().unwrap();
        (number == 199).then(|| HAS_FINISHED.wait());
        number.is_multiple_of(2).then_some(number)
    };
    let read = |number| {
        let name = name(number).into_bytes();
        let class = index.read(index.places(&name, 0)[0], &name, Some(even)).unwrap().unwrap();
        assert_eq!(class.bytes, number.to_string().as_bytes());
        class.checked
    };
    (0..50).for_each(|number| _ = read(number));
    HAS_FINISHED.wait();
    assert_eq!([100, 101, 100].map(read), [Some(100), None, None]);
}
