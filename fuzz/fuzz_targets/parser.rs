//! No bytes make the parser or its views panic, and whatever passes the format check reads back in full.

#![no_main]

use parser::{Attributes, CheckOptions, Constant, access, bytecode, descriptor, mutf8};
use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = CheckOptions { name: None, max_major_version: 69, preview_enabled: true };
    let checked = parser::parse_checked(bytes, &options);
    let Ok(class) = parser::parse(bytes) else { return assert!(checked.is_err()) };
    let pool = class.pool();
    for index in 0..pool.len() as u16 {
        black_box((pool.class_name(index), pool.member_ref(index)));
        if let Some(Constant::Utf8(text)) = pool.get(index) {
            black_box((mutf8::to_string(text), descriptor::to_java(text), descriptor::return_type(text)));
        }
    }
    let members = class.fields.iter().chain(&class.methods);
    members.map(|member| member.attributes).chain([class.attributes]).for_each(|offset| read(pool.attributes(offset)));

    let Ok(checked) = checked else { return };
    assert_eq!((&checked.constant_offsets, checked.attributes), (&class.constant_offsets, class.attributes));
    for method in &checked.methods {
        let has_code = method.access_flags & (access::NATIVE | access::ABSTRACT) == 0;
        assert_eq!(pool.attributes(method.attributes).code().is_some(), has_code);
    }
    for index in 0..pool.len() as u16 {
        if let Some(Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. }) = pool.get(index) {
            assert!(pool.attributes(class.attributes).bootstrap_method(bootstrap).is_some());
        }
    }
});

fn read(attributes: Attributes) {
    black_box((attributes.constant_value(), attributes.exceptions(), attributes.signature(), attributes.source_file()));
    black_box((attributes.inner_classes(), attributes.enclosing_method(), attributes.method_parameters()));
    black_box((attributes.nest_host(), attributes.nest_members(), attributes.permitted_subclasses()));
    black_box((attributes.bootstrap_method(1), attributes.record_components(), attributes.annotation_types()));
    let Some(code) = attributes.code() else { return };
    black_box((code.handlers().last(), code.line_number(3), code.local_variable_name(1, 3)));
    let mut bci = 0;
    while let Ok((_, next)) = bytecode::decode(code.bytecode, bci) {
        assert!(bci < next && next <= code.bytecode.len());
        bci = next;
    }
}
