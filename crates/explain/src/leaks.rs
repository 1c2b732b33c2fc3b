//! `--find-loader-leaks`: the program's loaders that are still alive, and what keeps each one so.

use std::fmt::Write;

use class_loader::describe;
use heap::paths::{Edge, Path, global_roots, shortest_paths};
use heap::{ARRAY_BASE, Object, Ref, Shape};
use method_area::{Class, ClassRef, Loader, LoaderKind, globals};
use parser::mutf8;
use thread::{Activation, Thread};

use crate::events::site;
use crate::peek;
use crate::search_path::is_closed;
use crate::text::safe;

const MAX_CLASSES: usize = 12;
const WIDTH: usize = 110;

pub fn find(thread: &Thread) -> String {
    let _scope = thread.scope();
    thread.mutator.stop_the_world(|_| {
        // A monitor holds its object until a collection finds it idle.
        thread::deflate_idle_monitors();
        let roots = roots();
        let class_loader = globals().boot_loader().find(b"java/lang/ClassLoader").expect("loaded at boot");
        let groups: Vec<Vec<Ref>> = roots.iter().map(|group| group.iter().map(|it| it.0).collect()).collect();
        // SAFETY: the world is stopped, and the roots were read since.
        let mut paths =
            unsafe { shortest_paths(&groups, |layout| Class::with_layout(layout).is_subtype_of(class_loader)) };
        paths.retain(|path| is_users(path.goal));
        paths.sort_by_key(|path| (path.is_soft, Loader::existing(path.goal).map(|loader| loader.identity)));

        let mut text = match paths.len() {
            0 => "minijvm: no class loader of the program's is alive at exit\n".to_owned(),
            1 => "minijvm: 1 class loader of the program's is alive at exit\n".to_owned(),
            count => format!("minijvm: {count} class loaders of the program's are alive at exit\n"),
        };
        let names: Vec<&Option<String>> = roots.iter().flatten().map(|it| &it.1).collect();
        for path in &paths {
            let loader = Loader::of(Some(path.goal));
            _ = writeln!(text, "  loader {}", safe(&describe::loader(loader)));
            write_row(&mut text, "classes:", &classes(loader.holder.classes()), ",");
            write_row(&mut text, "held by:", &steps(names[path.root].clone(), path), " →");
            if is_closed(loader) {
                text += "    note:    it has been closed\n";
            }
            if path.is_soft {
                text += "    note:    only a soft reference holds it, so it goes when memory runs short\n";
            }
        }
        text
    })
}

fn is_users(loader: Object) -> bool {
    let jdk = [&b"sun/reflect/misc/MethodUtil"[..], b"jdk/internal/loader/ClassLoaders$BootClassLoader"];
    !jdk.contains(&Class::of(loader).name()) && Loader::of(Some(loader)).kind == LoaderKind::Other
}

/// What holds objects for good, then what holds them for now. A mirror needs no name, since its field has one.
fn roots() -> [Vec<(Ref, Option<String>)>; 2] {
    let permanent = globals().holders().filter(|holder| !holder.unloadable).flat_map(|holder| holder.classes());
    let mut lasting: Vec<_> = permanent.map(|class| (class.layout.mirror.get(), None)).collect();
    let mut passing = Vec::new();
    for thread in Thread::all() {
        let name = thread.java_object().and_then(|it| peek::string(it, "name")).unwrap_or_default();
        lasting.push((thread.object.get(), Some(format!("thread \"{name}\""))));
        for (frame, code, at) in thread.java_frames() {
            let (method, bci) = code.activations(at).last().expect("a frame has its own method");
            let place = format!("{} on thread \"{name}\"", site(Activation { method, bci }));
            let variable = Some(format!("a variable of {place}"));
            code.for_each_reference(at, |register| passing.push((frame.root(register).get(), variable.clone())));
            passing.push((method.class.layout.mirror.get(), Some(format!("running {place}"))));
        }
    }
    passing.extend(global_roots().into_iter().map(|root| (root, Some("native code, or a monitor in use".to_owned()))));
    [lasting, passing]
}

fn classes(all: impl Iterator<Item = ClassRef>) -> Vec<String> {
    let mut names: Vec<String> = all.filter(|it| !it.is_array() && !it.is_hidden).map(|it| it.to_string()).collect();
    // The first that a loader defined say best what it is for.
    names.reverse();
    match names.len().checked_sub(MAX_CLASSES + 1) {
        Some(more) => _ = names.splice(MAX_CLASSES.., [format!("and {} more", more + 1)]),
        None if names.is_empty() => names.push("none".to_owned()),
        None => {}
    }
    names
}

fn steps(root: Option<String>, path: &Path) -> Vec<String> {
    let names: Vec<String> =
        root.into_iter().chain(path.steps.iter().map(|&(object, edge)| step(object, edge))).collect();
    // A linked list is one step many times over.
    let with_count =
        |run: &[String]| if run.len() > 1 { format!("{} ({} times)", run[0], run.len()) } else { run[0].clone() };
    names.chunk_by(|first, second| first == second).map(with_count).collect()
}

fn step(object: Object, edge: Edge) -> String {
    let class = Class::of(object);
    let offset = match edge {
        Edge::Class => return format!("an instance of {class}"),
        Edge::Slot(offset) if class.is_array() => {
            return format!("[{}]", (offset - ARRAY_BASE) / size_of::<Ref>() as u32);
        }
        Edge::Slot(offset) => offset,
    };
    let mirrored = (object.layout().shape == Shape::Mirror).then(|| Class::mirrored_by(object));
    let statics = mirrored.into_iter().flat_map(|it| it.fields()).filter(|field| field.is_static());
    match (statics.chain(peek::fields(object)).find(|field| field.offset == offset), mirrored) {
        (Some(field), _) if field.is_static() => field.to_string(),
        (Some(field), Some(mirrored)) if field.name() == b"classLoader" => format!("the loader of {mirrored}"),
        (Some(field), Some(mirrored)) => format!("{mirrored}.class.{}", mutf8::to_string(field.name())),
        (Some(field), None) => {
            let name = class.to_string();
            let name = if class.is_trusted { name.rsplit('.').next().unwrap_or(&name) } else { &name };
            format!("{name}.{}", mutf8::to_string(field.name()))
        }
        (None, Some(mirrored)) => format!("what the VM keeps for {mirrored}"),
        (None, None) => format!("what the VM keeps for a {class}"),
    }
}

fn write_row(text: &mut String, label: &str, items: &[String], separator: &str) {
    let mut line = format!("    {label}");
    for (index, item) in items.iter().enumerate() {
        if index > 0 && line.chars().count() + item.len() > WIDTH {
            _ = writeln!(text, "{line}");
            line = " ".repeat(label.len() + 4);
        }
        _ = write!(line, " {}{}", safe(item), if index + 1 < items.len() { separator } else { "" });
    }
    _ = writeln!(text, "{line}");
}
