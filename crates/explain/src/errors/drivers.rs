//! `No suitable driver`: why each registered driver was passed over, and why others never registered.

use std::sync::Arc;

use heap::Object;
use method_area::{Class, ClassRef, Loader, LoaderKind, LoaderRef, State};
use parking_lot::Mutex;
use parser::access::{ABSTRACT, PUBLIC};
use parser::{Constant, mutf8};
use thread::{Activation, Thread};

use super::evidence::{Failure, loader_with};
use super::explanation::{Explanation, MAX_SHOWN, clauses};
use super::outline::{Outline, World};
use super::survey::{Place, Survey, dotted, file_of, frame_row, path_name};
use super::whereabouts::{advise_on_jar, nearby_jars};
use crate::search_path::loaders;
use crate::{peek, text};

pub const MANAGER: &[u8] = b"java/sql/DriverManager";
const SERVICE_FILE: &str = "META-INF/services/java.sql.Driver";
/// How many classes are read in search of drivers, besides those whose names suggest one.
const MAX_UNLIKELY_CLASSES: usize = 5000;

/// The errors that `DriverManager` caught while it loaded drivers, each with its causes.
static SWALLOWED: Mutex<Vec<Arc<[Failure]>>> = Mutex::new(Vec::new());

pub fn note_swallowed(throwable: Object, handler: Activation) {
    if matches!(handler.method.name(), b"run" | b"ensureDriversInitialized") {
        let chain = Failure::chain(throwable);
        SWALLOWED.lock().push(chain.into());
    }
}

fn registered() -> Vec<ClassRef> {
    let manager = loaders().into_iter().find(|it| it.kind == LoaderKind::Platform).and_then(|it| it.find(MANAGER));
    let list = manager.and_then(|manager| peek::static_value(manager, "registeredDrivers")?.object());
    let drivers = list.map(peek::elements).unwrap_or_default().into_iter();
    drivers.filter_map(|info| peek::object(info, "driver")).map(Class::of).collect()
}

/// What may have changed by the time of the explanation: the thread's context loader, and how many drivers there are.
pub fn notes(thread: &Thread) -> Vec<i64> {
    if !thread.activations().take(8).any(|frame| frame.method.class.name() == MANAGER) {
        return Vec::new();
    }
    let context = thread.java_object().and_then(|it| peek::object(it, "contextClassLoader"));
    vec![Loader::of(context).identity.into(), registered().len() as i64]
}

pub fn explain(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let (rest, &[context, count]) = (failure.message.strip_prefix("No suitable driver")?, &failure.notes[..]) else {
        return None;
    };
    let context = loader_with(context as u32)?;
    let is_passed_over = |class: ClassRef| {
        class.name() == MANAGER
            || class.name().starts_with(b"jdk/internal/reflect/")
            || class.name() == b"java/lang/reflect/Method"
    };
    let caller = failure.stack.frames().find(|frame| !is_passed_over(frame.method.class))?;
    let loader = Some(caller.method.class.loader).filter(|it| !it.is_boot_or_platform()).unwrap_or(context);
    let drivers: Vec<ClassRef> = registered().into_iter().take(count as usize).collect();

    // The rest of a URL may hold a password.
    let url = rest.strip_prefix(" found for ");
    let scheme = url.map(|url| {
        url.split_inclusive(':')
            .take(2)
            .filter(|part| part.ends_with(':') && !part.starts_with('/'))
            .collect::<String>()
    });
    let finding = match scheme.filter(|scheme| !scheme.is_empty()) {
        _ if drivers.is_empty() => "no driver is registered".to_owned(),
        Some(scheme) => format!("no driver that the caller may use accepts a URL that starts with {scheme:?}"),
        None => "no driver that the caller may use accepts the URL".to_owned(),
    };
    let mut out = Explanation::new(failure.kind(), finding);
    frame_row(&mut out, "caller", caller, &text::loader(loader));
    if url.is_some_and(|url| !url.starts_with("jdbc:")) {
        out.help("start the URL with jdbc:, with nothing before it");
    }
    drivers.iter().for_each(|&driver| passed_over(&mut out, driver, loader));
    let was_cut_short = swallowed(&mut out, survey);
    let places = survey.places_above(&[loader, context]);
    unregistered(&mut out, survey, &places, &drivers, url, was_cut_short);
    for (jar, relation, place) in
        nearby_jars(&places).into_iter().filter(|it| it.0.open().read(SERVICE_FILE).is_some()).take(MAX_SHOWN)
    {
        if drivers.is_empty() || relation != "beside" {
            out.row("found", &jar, format_args!("has a driver, {relation} {}, and not searched", place.location));
            advise_on_jar(&mut out, &jar, place);
        }
    }
    if !out.has_help() {
        out.help(format_args!("check the URL, and add the jar of its driver to {}", path_name(loader)));
    }
    Some(out)
}

/// `DriverManager` has asked the caller's loader for each driver's name, and tried those that it gave.
fn passed_over(out: &mut Explanation, driver: ClassRef, loader: LoaderRef) {
    let (owner, callers) = (text::loader(driver.loader), text::loader(loader));
    let reason = match loader.find(driver.name()) {
        Some(seen) if seen == driver => "declined the URL".to_owned(),
        Some(_) => {
            out.help(format_args!("have the caller register its own copy with Class.forName(\"{driver}\")"));
            format!("skipped: it belongs to {owner}, and {callers} has another copy")
        }
        None => {
            out.help(format_args!(
                "add {} to {}, or call connect on the driver itself",
                file_of(driver),
                path_name(loader)
            ));
            format!("skipped: it belongs to {owner}, and {callers} cannot see it")
        }
    };
    out.row("registered", driver, format_args!("in {}, {reason}", file_of(driver)));
}

/// Whether an error ended the reading of the service files.
fn swallowed(out: &mut Explanation, survey: &Survey) -> bool {
    let swallowed = SWALLOWED.lock().clone();
    for chain in swallowed.iter() {
        out.row("swallowed", &chain[0], "");
        chain.last().filter(|_| chain.len() > 1).inspect(|root| out.detail(format_args!("caused by {root}")));
        out.help("fix the error that DriverManager swallowed");
        out.earlier.extend(super::explain_chain(survey, chain));
    }
    // A class named in `jdbc.drivers` that is missing does not.
    swallowed.iter().any(|chain| chain[0].kind() != "ClassNotFoundException")
}

fn unregistered(
    out: &mut Explanation,
    survey: &Survey,
    places: &[Place],
    drivers: &[ClassRef],
    url: Option<&str>,
    was_cut_short: bool,
) {
    let listed: Vec<String> = places.iter().flat_map(|place| place.contents.providers(SERVICE_FILE)).collect();
    let mut shown: Vec<String> = drivers.iter().map(|driver| driver.to_string()).collect();
    for (name, place) in driver_classes(survey, places) {
        let is_listed = listed.contains(&name);
        // A jar that has registered a driver often has others, for old names or for pools.
        let has_registered = place
            .contents
            .providers(SERVICE_FILE)
            .iter()
            .any(|it| drivers.iter().any(|driver| driver.to_string() == *it));
        if shown.contains(&name) || shown.len() >= drivers.len() + MAX_SHOWN || !is_listed && has_registered {
            continue;
        }
        let class = place.loader.find(name.replace('.', "/").as_bytes());
        let state = class.map(|class| class.state());
        let reason = match state {
            Some(State::Erroneous) => "its initialiser failed",
            Some(State::Initialized) => "initialised, but not registered",
            _ if !is_listed => "no service file lists it",
            _ if was_cut_short => "listed, but DriverManager stopped at the error",
            _ => "listed, but DriverManager reads service files only once, through its first caller's context loader",
        };
        let other_urls = url.and_then(|url| other_urls(place, &name, url)).unwrap_or_default();
        out.row("unused", &name, clauses(&[&format!("in {}", place.location), reason, &other_urls]));
        match state {
            _ if !other_urls.is_empty() => {}
            Some(State::Erroneous) => {}
            Some(State::Initialized) => out.help(format_args!("add DriverManager.registerDriver(new {name}());")),
            _ => out.help(format_args!("add Class.forName(\"{name}\"); before asking for the connection")),
        }
        shown.push(name);
    }
}

/// A remark if the driver's class file has the starts of JDBC URLs in it, and `url` has none of them.
fn other_urls(place: &Place, driver: &str, url: &str) -> Option<String> {
    let bytes = place.contents.class(&driver.replace('.', "/"))?;
    let file = parser::parse(&bytes).ok()?;
    let subprotocol = |text: &str| Some(text.strip_prefix("jdbc:")?.split(':').next()?.to_lowercase());
    let texts = (1..file.pool().len() as u16).filter_map(|index| match file.pool().get(index)? {
        Constant::String(text) => subprotocol(&mutf8::to_string(file.pool().utf8(text))),
        _ => None,
    });
    let known: Vec<String> = texts.filter(|it| !it.is_empty() && it.chars().all(char::is_alphanumeric)).collect();
    let first = known.first().filter(|_| subprotocol(url).is_some_and(|wanted| !known.contains(&wanted)))?;
    Some(format!("mentions jdbc:{first}: and not this URL's start"))
}

/// The binary names of the public, concrete classes that implement `java.sql.Driver`.
fn driver_classes<'p>(survey: &Survey, places: &'p [Place]) -> Vec<(String, &'p Place)> {
    let (mut found, mut unlikely) = (Vec::new(), 0);
    for place in places {
        let world = World { survey, loader: place.loader, preferred: Some(place) };
        let listed = place.contents.providers(SERVICE_FILE);
        for name in place.contents.files().iter().filter_map(|file| file.strip_suffix(".class")) {
            let is_likely = name.contains("Driver") || name.ends_with("JDBC") || listed.contains(&dotted(name));
            unlikely += usize::from(!is_likely);
            let outline =
                (is_likely || unlikely <= MAX_UNLIKELY_CLASSES).then(|| Outline::parse(&place.contents.class(name)?));
            let is_candidate = |it: &Outline| it.name == name && it.is(PUBLIC) && !it.is(ABSTRACT);
            let Some(outline) = outline.flatten().filter(is_candidate) else { continue };
            let hierarchy = if is_likely { world.hierarchy(outline, &[]) } else { vec![outline] };
            if hierarchy.iter().any(|class| class.interfaces.iter().any(|it| it == "java/sql/Driver")) {
                found.push((dotted(name), place));
            }
        }
    }
    found
}
