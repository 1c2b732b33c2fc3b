//! Rules that the comparison with HotSpot does not reach, and the wording of errors.

mod support;

use minijvm_verifier::{Failure, verify};
use support::builder::{Body, Builder};
use support::library::Library;

/// Verifies a class `T` with one instance method.
fn outcome(version: u16, descriptor: &str, code: &[u8], is_hidden: bool) -> Result<(), Failure<String>> {
    let mut builder = Builder::new(version, "java/lang/Object");
    builder.method(0, "run", descriptor, &Body { max_stack: 2, max_locals: 3, code: code.into(), ..Body::default() });
    let bytes = builder.build();
    let library =
        Library::new([&*bytes], parser::CheckOptions { name: None, max_major_version: 61, preview_enabled: false });
    let class = parser::parse_checked(&bytes, &library.options).unwrap();
    let mut loader = library.loader(&class);
    loader.is_hidden = is_hidden;
    verify(&class, &mut loader)
}

const RETURN_THIS: [u8; 2] = [42, 176];
const RETURN_ARGUMENT: [u8; 2] = [43, 176];

#[test]
fn a_hidden_class_is_not_the_class_of_its_name() {
    assert_eq!(outcome(61, "()LT;", &RETURN_THIS, false), Ok(()));
    assert!(matches!(outcome(61, "()LT;", &RETURN_THIS, true), Err(Failure::Verify(_))));
}

#[test]
fn a_class_is_loaded_only_if_names_do_not_decide() {
    for version in [49, 50, 61] {
        assert_eq!(outcome(version, "(LAbsent;)LAbsent;", &RETURN_ARGUMENT, false), Ok(()));
        assert_eq!(outcome(version, "([LAbsent;)[Ljava/lang/Object;", &RETURN_ARGUMENT, false), Ok(()));
        assert_eq!(outcome(version, "(LFrom;)LTo;", &RETURN_ARGUMENT, false), Err(Failure::Hierarchy("To".into())));
    }
}

#[test]
fn errors_say_where_they_are() {
    let message = |version| match outcome(version, "(F)I", &[0, 27, 172], false) {
        Err(Failure::Verify(message)) => message,
        other => panic!("{other:?}"),
    };
    let details = "Bad local variable type
Exception Details:
  Location:
    T.run(F)I @1: iload_1
  Reason:
    Type float (current frame, locals[1]) is not assignable to integer
  Current Frame:
    bci: @1
    flags: { }
    locals: { 'T', float }
    stack: { }
  Bytecode:
    0000000: 001b ac";
    assert_eq!(message(61).trim_end(), details);
    assert_eq!(message(49), "(class: T, method: run signature: (F)I) Register 1 contains wrong type");
}

#[test]
fn subroutines_end_with_version_50() {
    // jsr, return, astore_1, ret 1.
    let verdicts = [45, 50, 51].map(|version| outcome(version, "()V", &[168, 0, 4, 177, 76, 169, 1], false).is_ok());
    assert_eq!(verdicts, [true, true, false]);
}

#[test]
fn overwriting_half_of_a_long_spoils_it() {
    for version in [49, 61] {
        assert_eq!(outcome(version, "(J)J", &[31, 173], false), Ok(()));
        // iconst_0, istore_2, lload_1, lreturn.
        assert!(outcome(version, "(J)J", &[3, 61, 31, 173], false).is_err());
    }
}
