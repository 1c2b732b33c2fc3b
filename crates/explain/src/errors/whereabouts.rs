//! Where a class that was not found is after all, and why it was not seen there.

use std::fs;
use std::path::{Path, PathBuf};

use class_loader::settings;
use method_area::{LoaderKind, LoaderRef, ModuleRef};
use parser::mutf8;

use super::explanation::{Explanation, clauses};
use super::not_found::Search;
use super::outline::{Outline, jdk_module_of};
use super::survey::{Place, classes_named, dotted, file_of, package, path_name};
use crate::location::{Contents, Location};
use crate::search_path::{Role, ancestry, is_closed, loaders};
use crate::text;

/// How many jars that are on no path are opened, and how many finds are shown.
const MAX_JARS: usize = 1000;
const MAX_FINDS: usize = 3;

/// Packages that JDK 8 had, and the release that dropped each.
const REMOVED: [(&str, u16); 7] = [
    ("javax/activation/", 11),
    ("javax/jws/", 11),
    ("javax/xml/bind/", 11),
    ("javax/xml/soap/", 11),
    ("javax/xml/ws/", 11),
    ("org/omg/", 11),
    ("jdk/nashorn/", 15),
];

pub fn add(out: &mut Explanation, search: &Search) {
    if search.loaders.is_empty() {
        return;
    }
    for look in [
        on_the_path,
        in_the_jdk,
        in_a_subfolder,
        on_another_path,
        with_another_loader,
        in_a_nearby_jar,
        no_longer_in_the_jdk,
    ] {
        if !out.has_help() {
            look(out, search);
        }
    }
}

/// The module of the boot layer that has a class's package.
fn owner_of(name: &str) -> Option<ModuleRef> {
    let built_in = loaders().into_iter().filter(|loader| !loader.holder.unloadable);
    built_in.filter_map(|it| it.find_package(package(name).as_bytes())).map(|it| it.module()).find(|it| it.is_named())
}

fn on_the_path(out: &mut Explanation, search: &Search) {
    for place in &search.places {
        let (location, position) = (&place.location, place.position());
        if let Contents::Unreadable(_) = place.contents {
            if location.open().class(&search.name).is_some() {
                out.row("found", location, &position);
                out.help("end the URL of a folder with /, and not that of a jar: File.toURI does so");
            }
        } else if place.contents.class(&search.name).is_some() {
            let owner = owner_of(&search.name).filter(|_| place.loader.kind == LoaderKind::Application);
            if is_closed(place.loader) {
                out.row("found", location, clauses(&[&position, "which is closed"]));
                out.help("close the loader only once its classes are no longer in use");
            } else if let Some(module) = owner.filter(|_| !matches!(place.role, Role::Module(_))) {
                let (module, package) = (mutf8::to_string(&module.name), dotted(package(&search.name)));
                out.row("found", location, format_args!("{position}, but {package} is a package of module {module}"));
                out.help(format_args!("the class path is not searched for a module's package: rename the package, or run with --patch-module {module}={location}"));
            } else {
                out.row("found", location, clauses(&[&position, "has it now"]));
                out.help(format_args!(
                    "check whether the file came later, or {} passes it over",
                    text::loader(place.loader)
                ));
            }
            return;
        }
    }
}

fn in_the_jdk(out: &mut Explanation, search: &Search) {
    let Some(module) = jdk_module_of(&search.name) else { return };
    let file = Location::Jdk(module.clone());
    match owner_of(&search.name) {
        None => {
            out.row("found", file, "a module that was not resolved at start-up");
            out.help(format_args!("run with --add-modules {module}"));
        }
        Some(owner) if !search.loaders.contains(&owner.loader) => {
            out.row("found", file, format_args!("{}, which was not asked", text::loader(owner.loader)));
            let parent = if owner.loader.is_boot() {
                "its parent"
            } else {
                "a parent such as ClassLoader.getPlatformClassLoader()"
            };
            out.help(format_args!("have {} ask {parent}", text::loader(search.loaders[0])));
        }
        Some(_) => {}
    }
}

fn in_a_subfolder(out: &mut Explanation, search: &Search) {
    let end = format!("/{}.class", search.name);
    for place in &search.places {
        let is_it = |file: &&String| {
            place.contents.read(file).and_then(|it| Outline::parse(&it)).is_some_and(|it| it.name == search.name)
        };
        let files = place.contents.files();
        let file = files.iter().filter(|file| file.ends_with(&end) && !file.starts_with("META-INF/")).find(is_it);
        if let Some((folder, advice)) = file.and_then(|file| subfolder(place, file.strip_suffix(&end)?)) {
            out.row("found", folder, "not searched");
            return out.help(advice);
        }
    }
}

/// A folder inside `place` in which packages start, and how to have it searched.
pub fn subfolder(place: &Place, folders: &str) -> Option<(Location, String)> {
    let Location::File(path) = &place.location else { return None };
    if let Contents::Folder(_) = place.contents {
        let folder = Location::File(path.join(folders));
        return Some((folder.clone(), format!("add {folder} to {}", path_name(place.loader))));
    }
    let advice = format!("move what is in {folders} to the top of the jar, or use the jar's own launcher with -jar");
    Some((Location::Nested(path.clone(), folders.to_owned()), advice))
}

fn on_another_path(out: &mut Explanation, search: &Search) {
    let entries = |path: &'static str| path.split(':').filter(|entry| !entry.is_empty()).map(PathBuf::from);
    let is_new = |location: &Location| !search.places.iter().any(|place| place.location == *location);
    let has_it = |location: &Location| is_new(location) && location.open().class(&search.name).is_some();
    let replaced = entries(&super::settings().replaced_class_path).map(|entry| Location::file(&entry));
    if let Some(location) = replaced.into_iter().find(has_it) {
        out.row("found", &location, "on a class path that -jar or a later -cp replaced");
        out.help("give one -cp with all the entries, and name the main class in place of -jar");
    }
    let modules = entries(&super::settings().module_path).flat_map(|entry| [children(&entry), vec![entry]].concat());
    let mut modules = modules.take(MAX_JARS).map(|module| Location::file(&module));
    if let Some(location) = modules.find(has_it).filter(|_| owner_of(&search.name).is_none()) {
        out.row("found", &location, "on the module path, in a module that was not resolved");
        let module = module_name(&location.open());
        out.help(format_args!(
            "run with --add-modules {}, or require the module",
            module.as_deref().unwrap_or("ALL-MODULE-PATH")
        ));
    }
}

fn module_name(contents: &Contents) -> Option<String> {
    let declared = || {
        let bytes = contents.class("module-info")?;
        let file = parser::parse(&bytes).ok()?;
        let &[high, low, ..] = file.pool().attributes(file.attributes).find("Module")? else { return None };
        let parser::Constant::Module(name) = file.pool().get(u16::from_be_bytes([high, low]))? else { return None };
        Some(mutf8::to_string(file.pool().utf8(name)))
    };
    declared().or_else(|| Some(contents.manifest()?.get("Automatic-Module-Name")?.to_owned()))
}

fn with_another_loader(out: &mut Explanation, search: &Search) {
    let first = search.loaders[0];
    let has_it = |loader: LoaderRef| {
        let place = search.survey.places(loader).into_iter().find(|it| it.contents.class(&search.name).is_some());
        let loaded = || classes_named(&dotted(&search.name)).into_iter().find(|class| class.loader == loader);
        Some((loader, place.map(|place| place.location.to_string()).or_else(|| loaded().map(file_of))?))
    };
    let others = loaders().into_iter().rev().filter(|loader| !search.loaders.contains(loader) && !is_closed(*loader));
    for (loader, file) in others.take(MAX_JARS).filter_map(has_it).take(MAX_FINDS) {
        let (name, asker) = (text::loader(loader), text::loader(first));
        let (relation, advice) = if ancestry(loader).any(|it| it == first) {
            let advice = format!(
                "a loader never asks its children: load the class through {name}, or add {file} to {}",
                path_name(first)
            );
            (format!("a child of {asker}"), advice)
        } else if ancestry(first).any(|it| it == loader) {
            (format!("a parent of {asker}"), format!("have {asker} ask its parent for the class"))
        } else {
            (format!("not a parent of {asker}"), format!("add {file} to {}, or to a parent of it", path_name(first)))
        };
        out.row("found", &file, format_args!("{name}, {relation}"));
        if !out.has_help() {
            out.help(advice);
        }
    }
}

/// Sorted.
fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Jars that are not searched, but are in a place that is, or next to one. Each comes with how it is related.
pub fn nearby_jars(places: &[Place]) -> Vec<(Location, &'static str, &Place)> {
    let (mut jars, mut folders) = (Vec::new(), Vec::new());
    for place in places {
        let Location::File(path) = &place.location else { continue };
        let inside = place.contents.files().into_iter().filter(|file| file.ends_with(".jar"));
        if let Contents::Folder(folder) = &place.contents {
            jars.extend(inside.map(|jar| (Location::File(folder.join(jar)), "inside the folder", place)));
            continue;
        }
        jars.extend(inside.map(|jar| (Location::Nested(path.clone(), jar), "inside the jar", place)));
        folders.extend(path.parent().filter(|it| folders.iter().all(|(known, _)| known != it)).map(|it| (it, place)));
    }
    for (folder, place) in folders {
        let beside = children(folder).into_iter().filter(|it| it.extension().is_some_and(|end| end == "jar"));
        jars.extend(beside.map(|jar| (Location::File(jar), "beside", place)));
    }
    let mut seen: std::collections::HashSet<Location> = places.iter().map(|place| place.location.clone()).collect();
    jars.retain(|(jar, ..)| seen.insert(jar.clone()));
    jars.truncate(MAX_JARS);
    jars
}

/// Says how to have a jar from [`nearby_jars`] searched.
pub fn advise_on_jar(out: &mut Explanation, jar: &Location, place: &Place) {
    match (jar, &place.role) {
        (Location::Nested(..), _) => {
            out.help("a jar inside a jar is not searched: unpack it, or use the jar's own launcher with -jar")
        }
        (_, Role::NamedBy(owner)) if place.loader.kind == LoaderKind::Application => {
            out.help(format_args!("add {jar} to the Class-Path in the manifest of {owner}"))
        }
        _ if matches!(place.contents, Contents::Folder(_)) => {
            out.help(format_args!("add {jar} to {}: the jars in a folder are not searched", path_name(place.loader)))
        }
        _ => out.help(format_args!("add {jar} to {}", path_name(place.loader))),
    }
}

fn in_a_nearby_jar(out: &mut Explanation, search: &Search) {
    let jars = nearby_jars(&search.places).into_iter().filter(|(jar, ..)| jar.open().class(&search.name).is_some());
    for (jar, relation, place) in jars.take(MAX_FINDS) {
        out.row("found", &jar, format_args!("{relation} {}, and not searched", place.location));
        if !out.has_help() {
            advise_on_jar(out, &jar, place);
        }
    }
}

fn no_longer_in_the_jdk(out: &mut Explanation, search: &Search) {
    if let Some((package, release)) = REMOVED.iter().find(|(package, _)| search.name.starts_with(package)) {
        let (package, running) = (dotted(package.trim_end_matches('/')), settings().jdk_feature);
        out.row("note", format_args!("{package} left the JDK in release {release}, and this is {running}"), "");
    }
}
