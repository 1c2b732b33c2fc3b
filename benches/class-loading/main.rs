//! Class loading, step by step. An element is a class, so `elem/s` is classes per second.

// The name under which the verifier's test support knows it.
extern crate verifier as minijvm_verifier;

mod corpus;
#[expect(dead_code, reason = "the verifier's tests use the rest")]
#[path = "../../crates/verifier/tests/support/library.rs"]
mod library;

use std::hint::black_box;
use std::path::Path;
use std::sync::LazyLock;
use std::thread;

use class_path::{Jdk, JdkImage};
use corpus::Corpus;
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use library::Library;
use minijvm::{Class, ClassLoader, Result, Vm};

static VM: LazyLock<Vm> = LazyLock::new(|| Vm::builder().build().unwrap());

/// The work on bytes alone, for every class of `java.util` and its subpackages.
fn class_files(criterion: &mut Criterion) {
    let jdk = Jdk::locate().unwrap();
    let image = JdkImage::open(jdk.image_path()).unwrap();
    let mut files = library::image_classes(&image);
    let library = Library::new(files.iter().copied(), library::options(&jdk));
    let is_chosen = |class: parser::ClassFile| class.pool().class_name(class.this_class).starts_with(b"java/util/");
    files.retain(|file| parser::parse(file).is_ok_and(is_chosen));
    let parsed: Vec<_> = files.iter().map(|file| parser::parse(file).unwrap()).collect();

    let mut group = criterion.benchmark_group("class files");
    group.throughput(Throughput::Elements(files.len() as u64));
    group.bench_function("parse", |bencher| {
        bencher.iter(|| files.iter().for_each(|file| _ = black_box(parser::parse(file).unwrap())));
    });
    group.bench_function("parse and check", |bencher| {
        let check = |file| parser::parse_checked(file, &library.options).unwrap();
        bencher.iter(|| files.iter().for_each(|file| _ = black_box(check(file))));
    });
    group.bench_function("verify", |bencher| {
        let verify = |class| verifier::verify(class, &mut library.loader(class)).unwrap();
        bencher.iter(|| parsed.iter().for_each(verify));
    });
}

type Find = fn(&ClassLoader, &str) -> Result<Class>;

fn find_all(loader: &ClassLoader, find: Find, names: &[String]) {
    names.iter().for_each(|name| _ = black_box(find(loader, name).unwrap()));
}

/// Closes its jar when it is dropped, which is outside the timing.
struct FreshLoader(ClassLoader);

impl Drop for FreshLoader {
    fn drop(&mut self) {
        self.0.as_object().call::<()>("close", ()).unwrap();
    }
}

/// The whole path, through a `URLClassLoader`. Opening the jar, and collecting earlier loaders, count too.
fn loading(criterion: &mut Criterion) {
    let Corpus { names, folder, jar } = Corpus::build();
    let fresh = |path: &Path| FreshLoader(VM.system_loader().new_child([path]).unwrap());

    let mut group = criterion.benchmark_group("loading");
    group.throughput(Throughput::Elements(names.len() as u64)).sample_size(20);
    let mut with_fresh_loader = |title: &str, path: &Path, work: &dyn Fn(&ClassLoader)| {
        group.bench_function(title, |bencher| {
            bencher.iter_batched_ref(|| fresh(path), |loader| work(&loader.0), BatchSize::PerIteration);
        });
    };
    let load_class = |loader: &ClassLoader| find_all(loader, ClassLoader::load_class, &names);
    let for_name = |loader: &ClassLoader| find_all(loader, ClassLoader::for_name, &names);
    with_fresh_loader("loadClass from a folder", &folder, &load_class);
    with_fresh_loader("loadClass from a jar", &jar, &load_class);
    with_fresh_loader("forName with initialisation", &jar, &for_name);
    with_fresh_loader("forName on two threads", &jar, &|loader| {
        thread::scope(|scope| {
            for half in names.chunks(names.len() / 2) {
                scope.spawn(|| find_all(loader, ClassLoader::for_name, half));
            }
        });
    });

    let loader = fresh(&jar);
    for_name(&loader.0);
    group.bench_function("forName of a loaded class", |bencher| bencher.iter(|| for_name(&loader.0)));
}

criterion_group!(benches, class_files, loading);
criterion_main!(benches);
