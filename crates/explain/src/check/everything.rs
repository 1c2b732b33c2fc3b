//! Checks every class on the class path, on all cores.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;
use method_area::{ClassRef, MethodRef};
use natives::runtime::thread_life;

use super::findings::{Findings, Referrer};
use super::references::Effect;
use super::{Checker, progress, supertypes, to_mutf8};

/// How many classes a thread takes at a time.
const BATCH: usize = 256;
/// Beyond this, threads mostly wait for each other in the loader.
const MAX_THREADS: usize = 8;
const STACK_SIZE: usize = 8 << 20;

/// What one thread has learnt of abstract methods.
#[derive(Default)]
struct Abstracts {
    called: HashSet<MethodRef>,
    unimplemented: Vec<(ClassRef, MethodRef)>,
}

pub fn check(checker: &mut Checker) {
    let &mut Checker { thread, path, .. } = checker;
    let mut names: Vec<(usize, &str)> = path.copies.iter().map(|(name, copies)| (copies[0], name.as_str())).collect();
    names.sort_unstable();
    let next = AtomicUsize::new(0);
    let work = || -> (Findings, Abstracts) {
        let thread = thread_life::attach(Some("check"), true).expect("a thread can attach");
        let (mut checker, mut abstracts) = (Checker::new(&thread, path), Abstracts::default());
        while let Some((index, batch)) = names.chunks(BATCH).enumerate().nth(next.fetch_add(1, Relaxed)) {
            progress(&format!("checked {} of {} classes", index * BATCH, names.len()));
            batch.iter().for_each(|(_, name)| check_class(&mut checker, &to_mutf8(name), &mut abstracts));
        }
        let findings = { checker }.findings;
        thread_life::detach(thread);
        (findings, abstracts)
    };
    let count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let results: Vec<_> = thread.blocking(|| {
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
            let workers: Vec<_> = (0..count).map(spawn).collect::<Result<_, _>>().expect("threads can start");
            workers.into_iter().map(|worker| worker.join().expect("a panic ends the process")).collect()
        })
    });
    progress("");

    let context = Referrer::default();
    for &(class, method) in results.iter().flat_map(|(_, it)| &it.unimplemented) {
        let is_called = results.iter().any(|(_, it)| it.called.contains(&method));
        checker.report_unselectable(class, method, is_called, &context);
    }
    results.into_iter().for_each(|(findings, _)| checker.findings.merge(findings));
    checker.checked.extend(path.copies.keys().map(String::as_str));
    for provider in path.providers() {
        checker.load_provider(&provider, &context);
    }
}

fn check_class(checker: &mut Checker, name: &[u8], abstracts: &mut Abstracts) {
    let (_scope, context) = (checker.thread.scope(), Referrer::default());
    let class = match checker.load(name) {
        Ok(class) if class.loader == checker.path.loader && !class.is_trusted => class,
        Ok(_) => return,
        Err(fault) => return checker.report_unloadable(name, fault, &context),
    };
    checker.link(class, &context);
    let mut note_call = |effect, _| match effect {
        Effect::Dispatch(_, method) if method.is_abstract() => _ = abstracts.called.insert(method),
        _ => {}
    };
    class.methods().for_each(|method| checker.check_method(method, &context, &mut note_call));
    if !class.is_abstract() {
        let inherited = supertypes(class).filter(|it| it.is_abstract()).flat_map(|it| it.methods());
        let lacking = inherited.filter(|&method| method.is_abstract() && class.select(method).is_err());
        abstracts.unimplemented.extend(lacking.map(|method| (class, method)));
    }
}
