//! The views and decoders, on bytes written out by hand. The verifier's tests compare the format checks with HotSpot's.

use minijvm_parser::bytecode::{Condition, DecodeError, Element, Instruction, Kind, Operator, decode, skip};
use minijvm_parser::*;

fn u2(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn attribute(name: u16, body: &[u8]) -> Vec<u8> {
    [&u2(&[name]), &(body.len() as u32).to_be_bytes()[..], body].concat()
}

/// A class `A`, which is constant 2. The `texts` are constants 5 and up.
fn class(version: u16, texts: &[&str], methods: &[Vec<u8>], attributes: &[Vec<u8>]) -> Vec<u8> {
    let utf8 = |text: &str| [&[1], &*u2(&[text.len() as u16]), text.as_bytes()].concat();
    let table = |items: &[Vec<u8>]| [u2(&[items.len() as u16]), items.concat()].concat();
    let mut bytes = u2(&[0xCAFE, 0xBABE, 0, version, 5 + texts.len() as u16]);
    bytes.extend([utf8("A"), vec![7, 0, 1], utf8("java/lang/Object"), vec![7, 0, 3]].concat());
    bytes.extend(texts.iter().flat_map(|text| utf8(text)));
    [bytes, u2(&[0x21, 2, 4, 0, 0]), table(methods), table(attributes)].concat()
}

fn checked(bytes: &[u8]) -> Result<ClassFile<'_>, FormatError> {
    parse_checked(bytes, &CheckOptions { name: Some(b"A"), max_major_version: 61, preview_enabled: false })
}

fn class_with_code() -> Vec<u8> {
    let code = [
        u2(&[1, 2, 0, 4]),
        vec![0, 0, 0, 177],
        u2(&[1, 0, 2, 3, 4, 3]),
        attribute(8, &u2(&[1, 2, 20])),
        attribute(8, &u2(&[1, 0, 10])),
        attribute(9, &u2(&[1, 1, 1, 5, 10, 1])),
    ];
    let texts = ["m", "()V", "Code", "LineNumberTable", "LocalVariableTable", "I"];
    class(61, &texts, &[[u2(&[8, 5, 6, 1]), attribute(7, &code.concat())].concat()], &[])
}

#[test]
fn code_and_its_tables() {
    let bytes = class_with_code();
    for class in [parse(&bytes).unwrap(), checked(&bytes).unwrap()] {
        let code = class.pool().attributes(class.methods[0].attributes).code().unwrap();
        assert_eq!((code.max_stack, code.max_locals, code.bytecode), (1, 2, &[0, 0, 0, 177][..]));
        assert!(code.handlers().eq([ExceptionHandler { start: 0, end: 2, handler: 3, catch_type: 4 }]));
        assert_eq!([0, 1, 2, 3].map(|bci| code.line_number(bci).unwrap()), [10, 10, 20, 20]);
        assert_eq!([0, 1, 3].map(|bci| code.local_variable_name(1, bci)), [None, Some(&b"m"[..]), None]);
    }
}

#[test]
fn every_prefix_is_refused_and_so_is_one_byte_more() {
    let mut bytes = class_with_code();
    for length in 0..bytes.len() {
        assert!(parse(&bytes[..length]).is_err() && checked(&bytes[..length]).is_err(), "{length} bytes");
    }
    bytes.push(0);
    assert_eq!(checked(&bytes).err().unwrap().message, "Extra bytes at the end of class file A");
}

#[test]
fn an_attribute_means_nothing_before_its_version() {
    let host = |version, index| {
        let bytes = class(version, &["NestHost"], &[], &[attribute(5, &u2(&[index]))]);
        checked(&bytes).map(|class| class.pool().attributes(class.attributes).nest_host()).ok()
    };
    assert_eq!([host(55, 4), host(54, 4), host(55, 99), host(54, 99)], [Some(Some(4)), Some(None), None, Some(None)]);
}

#[test]
fn only_some_attributes_may_be_repeated() {
    let twice = |name| {
        let method = [u2(&[0x100, 5, 6, 2]), attribute(7, &[0, 0]).repeat(2)].concat();
        checked(&class(61, &["m", "()V", name], &[method], &[])).err().map(|error| error.message)
    };
    assert_eq!(twice("Exceptions").unwrap(), "Multiple Exceptions attributes in class file A");
    assert_eq!([twice("Mine"), twice("SourceFile")], [None, None]);
}

#[test]
fn annotations_may_nest_to_any_depth() {
    let nested = [&[b'@'][..], &u2(&[6, 1, 1])].concat().repeat(1_000_000);
    let body = [u2(&[2, 6, 1, 1]), nested, vec![b'[', 0, 1, b'e', 0, 1, 0, 1], u2(&[7, 0])].concat();
    let bytes = class(61, &["RuntimeVisibleAnnotations", "LDeep;", "LNext;"], &[], &[attribute(5, &body)]);
    let class = checked(&bytes).unwrap();
    assert_eq!(class.pool().attributes(class.attributes).annotation_types(), [b"LDeep;", b"LNext;"]);
}

#[test]
fn a_newer_version_is_unsupported() {
    let error = checked(&class(62, &[], &[], &[])).err().unwrap();
    assert_eq!(error.kind, FormatErrorKind::UnsupportedClassVersion);
    assert!(error.message.contains("(class file version 62.0)") && error.message.ends_with("up to 61.0"));
}

#[test]
fn descriptors() {
    let method = b"(J[[DLa)b;Z)[Lc/D;";
    assert!(descriptor::is_method_descriptor(method));
    assert_eq!(
        descriptor::parameters(method).map(descriptor::to_java).collect::<Vec<_>>(),
        ["long", "double[][]", "a)b", "boolean"]
    );
    assert_eq!(descriptor::parameter_slots(method), 5);
    assert_eq!(descriptor::to_java(descriptor::return_type(method)), "c.D[]");
    for bad in ["", "I", "()", "(V)V", "(L;)V", "(La//b;)V", "(La.b;)V", "()[V", "()II", "([)V"] {
        assert!(!descriptor::is_method_descriptor(bad.as_bytes()), "{bad}");
    }
}

#[test]
fn modified_utf8_holds_any_code_unit() {
    let units: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = mutf8::from_utf16(&units);
    assert!(!bytes.contains(&0));
    assert_eq!(mutf8::to_utf16(&bytes), units);
    assert_eq!(mutf8::to_string(b"\xC0\x80\xED\xA0\xBD\xED\xB8\x80"), "\0\u{1F600}");
}

/// Verification cannot tell these from their neighbours, which have the same types.
#[test]
fn instructions_keep_their_meaning() {
    use Instruction::*;
    let cases: [(&[u8], Instruction); 14] = [
        (&[2], Int(-1)),
        (&[13], Float(2.0)),
        (&[16, 0x80], Int(-128)),
        (&[17, 0xFF, 0xFE], Int(-2)),
        (&[101], Binary(Kind::Long, Operator::Sub)),
        (&[114], Binary(Kind::Float, Operator::Rem)),
        (&[125], Binary(Kind::Long, Operator::Ushr)),
        (&[128], Binary(Kind::Int, Operator::Or)),
        (&[146], Narrow(Element::Char)),
        (&[151], Compare { kind: Kind::Double, nan: -1 }),
        (&[156, 0xFF, 0xFF], If(Condition::Ge, 0)),
        (&[166, 0, 5], IfSame(false, 6)),
        (&[198, 0, 5], IfNull(true, 6)),
        (&[196, 132, 1, 0, 0xFF, 0], Iinc(256, -256)),
    ];
    for (bytes, expected) in cases {
        let code = [&[0], bytes].concat();
        assert_eq!(decode(&code, 1), Ok((expected, code.len())));
        assert_eq!(decode(&code[..bytes.len()], 1), Err(DecodeError::Truncated));
    }
}

#[test]
fn a_switch_may_end_at_the_largest_key() {
    let words = [9, i32::MAX - 1, i32::MAX, -1, 7].into_iter().flat_map(i32::to_be_bytes);
    let code: Vec<u8> = [0, 170, 0, 0].into_iter().chain(words).collect();
    let Ok((Instruction::Switch(switch), 24)) = decode(&code, 1) else { panic!("not a switch of that length") };
    assert_eq!((switch.default, switch.cases().collect()), (10, vec![(i32::MAX - 1, 0), (i32::MAX, 8)]));
}

#[test]
fn skipping_an_instruction_ends_where_decoding_it_does() {
    for (opcode, filler, length) in
        (0..=255).flat_map(|it| [(it, 0, 40), (it, 4, 40), (it, 21, 4), (it, 0, 2), (it, 0, 1)])
    {
        let code = [vec![0, opcode], vec![filler; length - 1]].concat();
        assert_eq!(skip(&code, 1), decode(&code, 1).map(|(_, next)| next), "{code:?}");
    }
}
