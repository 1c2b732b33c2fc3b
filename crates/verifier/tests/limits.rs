//! Valid methods at the limits of the format (JVMS 4.11), each shaped to make a simple verifier quadratic.

mod support;

use std::time::{Duration, Instant};
use support::builder::{Body, Builder, u2};
use support::library::Library;

const MAX: u16 = u16::MAX;
const RETURN: u8 = 177;
/// Far more than any of these takes on a busy machine, and far less than quadratic work would.
const PATIENCE: Duration = Duration::from_secs(10);

/// Verifies a static method by type checking and by type inference.
fn verifies_quickly(body: impl Fn(&mut Builder) -> Body) {
    ends_quickly(None, body);
}

fn ends_quickly(fault: Option<&str>, body: impl Fn(&mut Builder) -> Body) {
    let options = parser::CheckOptions { name: None, max_major_version: 61, preview_enabled: false };
    let library = Library::new([], options);
    for version in [61, 49] {
        let mut builder = Builder::new(version, "java/lang/Object");
        let body = body(&mut builder);
        builder.method(8, "run", "(I)V", &body);
        let (bytes, start) = (builder.build(), Instant::now());
        let verdict = library.judge(&bytes);
        println!("version {version}: {:?}", start.elapsed());
        let is_expected = fault.map_or(verdict.error.is_empty(), |fault| verdict.message.contains(fault));
        assert!(is_expected, "version {version}: {verdict:?}");
        assert!(start.elapsed() < PATIENCE, "version {version} took {:?}", start.elapsed());
    }
}

fn body(max_stack: u16, max_locals: u16, code: &[u8], frames: &[Vec<u8>]) -> Body {
    Body { max_stack, max_locals, code: code.into(), frames: frames.into(), handlers: vec![] }
}

/// A frame with an `int` in local 0 and `TOP` in the rest of `locals`, and with `int`s on the stack.
fn full_frame(delta: u16, locals: u16, stack: u16) -> Vec<u8> {
    let unused = vec![0; usize::from(locals) - 1];
    [vec![255], u2(&[delta, locals]), vec![1], unused, u2(&[stack]), vec![1; stack.into()]].concat()
}

/// The frame of a handler, whose locals are those of the frame before.
fn catching_frame(builder: &mut Builder, delta: u16) -> Vec<u8> {
    [vec![247], u2(&[delta]), vec![7], u2(&[builder.class("java/lang/Throwable")])].concat()
}

#[test]
fn all_the_locals_and_a_frame_at_every_instruction() {
    let chop_and_append = [vec![250, 0, 0], vec![252, 0, 0, 0]];
    let frames = [full_frame(0, MAX, 0)].into_iter().chain(chop_and_append.into_iter().cycle().take(65534));
    let code = [vec![0; 65534], vec![RETURN]].concat();
    verifies_quickly(|_| Body {
        max_locals: MAX,
        code: code.clone(),
        frames: frames.clone().collect(),
        ..Body::default()
    });
}

#[test]
fn a_store_to_a_new_local_before_every_branch() {
    // iconst_0, wide istore, iload_0, ifeq to the next instruction.
    let step = |n: u16| [vec![3, 196, 54], u2(&[1 + n * 9]), vec![26, 153, 0, 3]].concat();
    let code: Vec<u8> = (0..7000).flat_map(step).chain([RETURN]).collect();
    let frames = [vec![full_frame(9, MAX, 0)], vec![vec![8]; 6999]].concat();
    verifies_quickly(|_| body(1, MAX, &code, &frames));
}

#[test]
fn a_switch_with_a_target_for_every_case() {
    let (cases, first) = (13000, 16 + 4 * 13000);
    let words = [first - 1, 0, cases - 1].into_iter().chain(first - 1..first - 1 + cases).flat_map(u32::to_be_bytes);
    let code: Vec<u8> = [26, 170, 0, 0].into_iter().chain(words).chain([RETURN; 13000]).collect();
    let frames = [vec![full_frame(first as u16, MAX, 0)], vec![vec![0]; 12999]].concat();
    verifies_quickly(|_| body(1, MAX, &code, &frames));
}

#[test]
fn all_the_handlers_around_stores_that_change_a_type() {
    // iconst_0, istore_1, fconst_0, fstore_1.
    let code = [[3, 60, 11, 68].repeat(16000), vec![RETURN, 191]].concat();
    verifies_quickly(|builder| Body {
        max_stack: 1,
        max_locals: 2,
        code: code.clone(),
        handlers: (0..MAX).map(|n| [n % 32000, 64000 - n % 31999, 64001, 0]).collect(),
        frames: vec![catching_frame(builder, 64001)],
    });
}

#[test]
fn a_handler_for_every_instruction() {
    let code = [vec![0; 30000], vec![RETURN], vec![191; 30000]].concat();
    verifies_quickly(|builder| Body {
        max_stack: 1,
        max_locals: MAX,
        code: code.clone(),
        handlers: (0..30000).map(|n| [n, 30000, 30001 + n, 0]).collect(),
        frames: [vec![catching_frame(builder, 30001)], vec![catching_frame(builder, 0); 29999]].concat(),
    });
}

#[test]
fn branches_under_a_deep_stack() {
    let branches = (0..8000u16).flat_map(|n| [vec![26, 153], u2(&[32000 - 4 * n - 1])].concat());
    let code: Vec<u8> = [3; 30000].into_iter().chain(branches).chain([RETURN]).collect();
    let frames = vec![full_frame(62000, 1, 30000)];
    verifies_quickly(|_| body(MAX, 1, &code, &frames));
}

#[test]
fn a_chain_of_backward_jumps() {
    let jumps = (0..20000).flat_map(|n| [167, 255, if n == 0 { 255 } else { 253 }]);
    let code: Vec<u8> = [200].into_iter().chain(60003u32.to_be_bytes()).chain([RETURN]).chain(jumps).collect();
    let frames = [vec![vec![5], vec![0]], vec![vec![2]; 19999]].concat();
    verifies_quickly(|_| Body { max_locals: MAX, code: code.clone(), frames: frames.clone(), ..Body::default() });
}

#[test]
fn constructors_among_all_the_locals() {
    verifies_quickly(|builder| {
        let constructor = builder.member(builder.this_class, "<init>", "()V");
        let create = [vec![187], u2(&[builder.this_class]), vec![183], u2(&[constructor])].concat();
        let stores = (0..4000).flat_map(|n| [vec![3, 196, 54], u2(&[n * 16])].concat());
        let code = stores.chain(create.repeat(7000)).chain([RETURN]).collect();
        Body { max_stack: 1, max_locals: MAX, code, ..Body::default() }
    });
}

#[test]
fn a_long_loop_that_widens_a_class_under_many_handlers() {
    verifies_quickly(|builder| {
        let (this, object) = (builder.this_class, builder.super_class);
        // aconst_null, checkcast, astore_1.
        let store = |class| [vec![1, 192], u2(&[class]), vec![76]].concat();
        let back = [&[200][..], &(-30005i32).to_be_bytes()].concat();
        let code = [store(this), vec![0; 30000], store(object), back, vec![191; 30000]].concat();
        let head = [vec![252], u2(&[5]), vec![7], u2(&[object])].concat();
        Body {
            max_stack: 1,
            max_locals: 2,
            code,
            handlers: (0..30000).map(|n| [5 + n, 30005, 30015 + n, 0]).collect(),
            frames: [vec![head, catching_frame(builder, 30009)], vec![catching_frame(builder, 0); 29999]].concat(),
        }
    });
}

#[test]
fn thousands_of_handlers_around_thousands_of_changes_are_refused() {
    // iconst_0, istore_1, fconst_0, fstore_1.
    let code = [[3, 60, 11, 68].repeat(8000), vec![RETURN], vec![191; 30000]].concat();
    ends_quickly(Some("too complex"), |builder| Body {
        max_stack: 1,
        max_locals: 2,
        code: code.clone(),
        handlers: (0..30000).map(|n| [0, 32000, 32001 + n, 0]).collect(),
        frames: [vec![catching_frame(builder, 32001)], vec![catching_frame(builder, 0); 29999]].concat(),
    });
}
