//! No bytes make the reader of the JDK image panic, or point outside the file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = class_path::JdkImage::from_bytes(bytes) else { return };
    let known = (&b"java.base"[..], b"java/lang/Object".to_vec());
    for (module, name) in image.class_names().take(100).chain([known]) {
        assert!(image.find_class(module, &name).is_none_or(|range| bytes.get(range).is_some()));
        let package = name.iter().rposition(|&byte| byte == b'/').map_or(&[][..], |end| &name[..end]);
        std::hint::black_box(image.module_of_package(package));
    }
});
