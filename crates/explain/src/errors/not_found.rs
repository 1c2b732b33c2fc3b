//! No loader had the class: who needed it, who was asked and where they looked.

use std::collections::BTreeMap;

use class_loader::witness::loaders_asked_for;
use method_area::{Class, LoaderKind, LoaderRef};
use parser::mutf8;

use super::evidence::{Failure, Record, loader_with};
use super::explanation::{Explanation, MAX_SHOWN, clauses, list};
use super::outline::Outline;
use super::survey::{Place, Survey, caller_row, dotted, file_name, file_of};
use super::{near_names, whereabouts};
use crate::location::{Contents, Location};
use crate::search_path::{Role, loaders};
use crate::text;

/// A search for a class that came to nothing.
pub struct Search<'a> {
    pub survey: &'a Survey,
    /// In internal form.
    pub name: String,
    /// As it was given.
    pub spelling: String,
    /// In the order in which they were asked.
    pub loaders: Vec<LoaderRef>,
    pub places: Vec<Place>,
    /// Whether a compiler wrote the name, so that it has no typing mistake.
    pub is_compiled: bool,
    pub is_main_class: bool,
}

pub fn explain(survey: &Survey, failure: &Failure, causes: &[Failure]) -> Option<Explanation> {
    let search = Search::behind(survey, failure, causes)?;
    let is_plain = !search.spelling.is_empty() && !search.spelling.contains(char::is_whitespace);
    let name = if is_plain { search.spelling.clone() } else { format!("\"{}\"", search.spelling) };
    let finding = match () {
        _ if search.loaders.is_empty() => format!("{name} is not a well-formed class name"),
        _ if search.is_main_class => format!("no loader has the main class {name}"),
        _ => format!("no loader that was asked has {name}"),
    };
    let mut out = Explanation::new(failure.kind(), finding);
    out.subject = search.name.clone();
    if !search.is_main_class {
        needed_by(&mut out, &search, failure);
    }
    search.loaders.iter().for_each(|&loader| asked(&mut out, survey, loader));
    whereabouts::add(&mut out, &search);
    if !out.has_help() {
        near_names::add(&mut out, &search);
    }
    unusable_places(&mut out, &search);
    Some(out)
}

/// The launcher looks for the main class in its module alone, and is told of a miss without any exception.
pub fn explain_main_of_module(survey: &Survey) -> Option<Explanation> {
    let (module, class) = super::settings().main_module.as_ref()?.split_once('/')?;
    let places = loaders().into_iter().flat_map(|loader| survey.places(loader));
    let places: Vec<Place> = places.filter(|place| place.role == Role::Module(module.to_owned())).collect();
    let (name, spelling) = (class.replace('.', "/"), class.to_owned());
    let place = places.first().filter(|place| place.contents.class(&name).is_none())?;
    let mut out = Explanation::new("launch failed", format_args!("module {module} has no class {class}"));
    out.row("module", &place.location, "");
    let search =
        Search { survey, name, spelling, loaders: Vec::new(), places, is_compiled: false, is_main_class: true };
    near_names::add(&mut out, &search);
    Some(out)
}

impl<'a> Search<'a> {
    fn behind(survey: &'a Survey, failure: &Failure, causes: &[Failure]) -> Option<Self> {
        let (message, is_compiled) = (&*failure.message, failure.class == "java.lang.NoClassDefFoundError");
        let spellings = match &*failure.class {
            // Containers add words of their own after the name.
            "java.lang.ClassNotFoundException" => [message, message.split(' ').next()?].map(str::to_owned),
            "java.lang.NoClassDefFoundError" => [message, element_of(message)].map(dotted),
            "java.util.ServiceConfigurationError" => {
                [message.split_once(": Provider ")?.1.strip_suffix(" not found")?; 2].map(str::to_owned)
            }
            _ => return None,
        };
        // An error that is thrown again has its first cause.
        let cause = causes.first().filter(|cause| is_compiled && cause.class == "java.lang.ClassNotFoundException");
        let notes = &cause.unwrap_or(failure).notes;
        let asked_for = |spelling: &String| {
            let name = mutf8::from_utf16(&spelling.replace('.', "/").encode_utf16().collect::<Vec<_>>());
            let loaders: Vec<LoaderRef> = loaders_asked_for(&name, notes).into_iter().filter_map(loader_with).collect();
            (!loaders.is_empty()).then(|| (spelling.clone(), loaders))
        };
        // `forName` refuses a malformed name without asking anyone.
        let refused = || {
            let (top, (caller, _)) = (failure.stack.frames().next()?, failure.stack.caller()?);
            let is_malformed = message.is_empty() || message.contains(['/', ';', '[']) || message.contains("..");
            (top.method.name() == b"forName0" && is_malformed && !is_compiled).then(|| caller.method.class.loader)
        };
        let (spelling, loaders, places) = match spellings.iter().find_map(asked_for) {
            Some((spelling, loaders)) => {
                let places = loaders.iter().flat_map(|&loader| survey.places(loader)).collect();
                (spelling, loaders, places)
            }
            None => (message.to_owned(), Vec::new(), survey.places_above(&[refused()?])),
        };
        // The request that is remembered succeeded, so the error has another source.
        if !is_compiled && loaders.first().is_some_and(|it| it.find(spelling.replace('.', "/").as_bytes()).is_some()) {
            return None;
        }
        let is_main_class = !is_compiled && failure.stack.is_in_launcher() && failure.stack.caller().is_none();
        Some(Search { survey, name: spelling.replace('.', "/"), spelling, loaders, places, is_compiled, is_main_class })
    }
}

/// The class in a descriptor such as `[La/B;`.
fn element_of(name: &str) -> &str {
    name.trim_start_matches('[').strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(name)
}

fn needed_by(out: &mut Explanation, search: &Search, failure: &Failure) {
    let mut wanted = search.name.clone();
    for record in &failure.records {
        match &**record {
            Record::Define(attempt) => {
                let Some(class) = Outline::parse(&attempt.bytes) else { continue };
                let verb = if class.superclass.as_ref() == Some(&wanted) { "extends" } else { "implements" };
                if class.supertypes().any(|name| *name == wanted) {
                    let remark = format!("in {}, {verb} {}", file_name(attempt.location.as_ref()), dotted(&wanted));
                    out.row("needed by", dotted(&class.name), remark);
                    wanted = class.name;
                }
            }
            Record::Link(class) => {
                if let Some(class) = class.get() {
                    out.row("needed by", class, format_args!("in {}, to verify its code", file_of(class)));
                }
                break;
            }
            Record::Initialize(_) => break,
        }
    }
    if let Some((service, _)) = failure.message.split_once(": Provider ") {
        let file = format!("META-INF/services/{service}");
        let lists_it = |place: &&Place| place.contents.providers(&file).contains(&search.spelling);
        search
            .places
            .iter()
            .filter(lists_it)
            .for_each(|it| out.row("listed in", &file, format_args!("in {}", it.location)));
    }
    caller_row(out, "needed by", &failure.stack);
}

fn asked(out: &mut Explanation, survey: &Survey, loader: LoaderRef) {
    let is_usable = |place: &Place| !matches!(place.contents, Contents::Missing | Contents::Unreadable(_));
    let (seen, searched): (Vec<Place>, Vec<Place>) = survey
        .places(loader)
        .into_iter()
        .filter(is_usable)
        .partition(|it| matches!(it.role, Role::Field(_) | Role::Source));
    let jdk = loader.is_boot_or_platform().then(|| "the JDK".to_owned());
    let searched = list(jdk.into_iter().chain(summary(&searched)));
    let is_known = loader.kind != LoaderKind::Other
        || loader.object().is_some_and(|it| Class::of(it).name() == b"java/net/URLClassLoader");
    let remark = match (searched.is_empty(), seen.is_empty()) {
        (true, true) if is_known => "has nowhere to look".to_owned(),
        (true, true) => "searches in a way of its own".to_owned(),
        (no_path, nothing_seen) => {
            let looked = if no_path { String::new() } else { format!("looks in {searched}") };
            clauses(&[&looked, &if nothing_seen { String::new() } else { format!("uses {}", list(summary(&seen))) }])
        }
    };
    out.row("asked", text::loader(loader), remark);
}

/// The places by name, or if there are many, with the jars of each folder counted.
fn summary(places: &[Place]) -> Vec<String> {
    let mut groups: BTreeMap<String, Vec<(usize, String)>> = BTreeMap::new();
    for (index, name) in places.iter().map(|place| place.location.to_string()).enumerate() {
        let folder = name.rsplit_once('/').filter(|_| places.len() > MAX_SHOWN && name.ends_with(".jar"));
        groups.entry(folder.map_or(name.clone(), |(folder, _)| format!("{folder}/"))).or_default().push((index, name));
    }
    let shown = |(folder, jars): (String, Vec<(usize, String)>)| match &jars[..] {
        [only] => only.clone(),
        _ => (jars[0].0, format!("{} jars in {folder}", jars.len())),
    };
    let mut shown: Vec<(usize, String)> = groups.into_iter().map(shown).collect();
    shown.sort();
    shown.into_iter().map(|(_, text)| text).collect()
}

fn unusable_places(out: &mut Explanation, search: &Search) {
    let is_accounted_for = out.has_help();
    let problem = |place: &Place| match &place.contents {
        // A custom loader's fields may hold any file.
        _ if matches!(place.role, Role::Field(_) | Role::Source) => None,
        // Libraries often name optional jars in their manifests.
        Contents::Missing if is_accounted_for && matches!(place.role, Role::NamedBy(_)) => None,
        Contents::Missing => Some(("missing", "does not exist".to_owned())),
        Contents::Unreadable(reason) => Some(("unusable", reason.clone())),
        _ => None,
    };
    let mut bad: Vec<_> = search.places.iter().filter_map(|place| Some((place, problem(place)?))).collect();
    bad.sort_by_key(|(place, _)| matches!(place.role, Role::NamedBy(_)));
    for (place, (label, problem)) in bad.iter().take(MAX_SHOWN) {
        out.row(label, &place.location, clauses(&[&place.position(), problem]));
        let (Location::File(path), Contents::Missing) = (&place.location, &place.contents) else { continue };
        let (path, is_given) = (text::path(path), matches!(place.role, Role::ClassPath(_)));
        match () {
            _ if path.contains(';') && is_given => out.help("separate the entries of the class path with :, not ;"),
            _ if path.starts_with('~') => out.help("write the home folder in full: only a shell expands ~"),
            _ if path.contains('*') && !is_given => out.help("list each jar: only the command line expands *"),
            _ if path.ends_with("*.jar") => {
                out.help(format_args!("write {} for all the jars", path.trim_end_matches(".jar")))
            }
            _ => {}
        }
    }
    if bad.len() > MAX_SHOWN {
        out.detail(format_args!("and {} more", bad.len() - MAX_SHOWN));
    }
}
