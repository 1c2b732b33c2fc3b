//! `--explain-class`: all that happened to the classes whose names match.

use std::collections::BTreeMap;
use std::fmt::Write;

use method_area::State;
use wildmatch::WildMatch;

use crate::events::places::Survey;
use crate::events::{Id, Kind, Log, Outcome, Span, Time};
use crate::text::safe;

/// How many requests that defined nothing a story lists.
const MAX_REQUESTS: usize = 5;

pub fn tell(log: &Log, globs: &[String]) -> String {
    let patterns: Vec<WildMatch> = globs.iter().map(|glob| WildMatch::new(&glob.replace('/', "."))).collect();
    let is_wanted = |name: &str| patterns.iter().any(|pattern| pattern.matches(name));
    // A name has a story for each class that has it, and one for the requests that gave no class.
    let mut stories: BTreeMap<(&str, Option<Id>), Vec<&Span>> = BTreeMap::new();
    for (id, class) in (0..).zip(&log.classes).filter(|(_, class)| is_wanted(&log.texts[class.name])) {
        stories.insert((&log.texts[class.name], Some(id)), Vec::new());
    }
    for span in log.spans.iter().filter(|span| span.outcome != Outcome::Unseen && is_wanted(&log.texts[span.name])) {
        stories.entry((&log.texts[span.name], span.class)).or_default().push(span);
    }

    let mut teller = Teller { log, survey: Survey::of(log, is_wanted), text: String::new() };
    for (&(name, class), spans) in &stories {
        teller.story(name, class, spans);
    }
    for glob in
        globs.iter().zip(&patterns).filter(|(_, it)| !stories.keys().any(|key| it.matches(key.0))).map(|it| it.0)
    {
        _ = writeln!(teller.text, "minijvm: no class named {} was loaded or asked for", safe(glob));
        let suffix = format!(".{glob}");
        for name in log.classes.iter().map(|class| &log.texts[class.name]).filter(|name| name.ends_with(&suffix)) {
            teller.row("help", &format!("try --explain-class={name}"));
        }
    }
    teller.text
}

struct Teller<'a> {
    log: &'a Log,
    survey: Survey,
    text: String,
}

fn milliseconds(time: Time) -> String {
    format!("{:.3} ms", time as f64 / 1e6)
}

impl Teller<'_> {
    fn row(&mut self, label: &str, text: &str) {
        let label = if label.is_empty() { String::new() } else { format!("{label}:") };
        _ = writeln!(self.text, "  {label:<13}{}", safe(text));
    }

    fn story(&mut self, name: &str, class: Option<Id>, spans: &[&Span]) {
        let is_request = |span: &&Span| span.kind == Kind::Load && span.outcome != Outcome::Defined;
        let (requests, steps): (Vec<&Span>, Vec<&Span>) = spans.iter().copied().partition(is_request);
        let Some(id) = class else {
            _ = writeln!(self.text, "minijvm: requests for {} that gave no class", safe(name));
            return self.requests(&requests);
        };
        let (log, record) = (self.log, &self.log.classes[id as usize]);
        let loader = &log.loaders[record.loader as usize].name;
        _ = writeln!(self.text, "minijvm: {} of loader {}", safe(name), safe(loader));
        self.sources(id);

        let state = record.fate.alive().map(|class| class.state());
        let stages = [
            (Kind::Load, "loaded", State::Loaded),
            (Kind::Link, "linked", State::Linked),
            (Kind::Initialize, "initialised", State::Erroneous),
        ];
        for (kind, label, reached) in stages {
            // Linking can fail, and be tried again.
            let mut attempts: Vec<&Span> = steps.iter().copied().filter(|span| span.kind == kind).collect();
            attempts.dedup_by_key(|span| matches!(span.outcome, Outcome::Failed(_)));
            attempts.iter().for_each(|span| self.step(label, span));
            if attempts.is_empty() {
                let was_before = record.is_preloaded && state.is_none_or(|state| state >= reached);
                self.row(label, if was_before { "before this run, in the start-up image" } else { "never" });
            }
        }
        self.requests(&requests);
        if let Some(time) = record.fate.unloaded() {
            self.row("unloaded", &format!("at {}", milliseconds(time)));
        }
    }

    fn sources(&mut self, class: Id) {
        let (log, record) = (self.log, &self.log.classes[class as usize]);
        let source = record.source.map(|source| &log.sources[source as usize]);
        let place =
            self.survey.places.iter().find(|it| it.loader == record.loader && Some(&it.entry.location) == source);
        let source = match (source, place) {
            (Some(source), Some(place)) => format!("{source}   {}", place.entry.role),
            (Some(source), None) => source.to_string(),
            (None, _) => "generated, or its loader did not say".to_owned(),
        };
        self.row("source", &source);
        let copies = self.survey.hidden.iter().filter(|copy| copy.class == class).map(|copy| {
            let place = &self.survey.places[copy.place as usize];
            let loader = &log.loaders[place.loader as usize].name;
            let loader = if place.loader == record.loader { String::new() } else { format!(" of loader {loader}") };
            let bytes = if copy.differs { ", different bytes" } else { ", the same bytes" };
            format!("{}   {}{loader}{bytes}", place.entry.location, place.entry.role)
        });
        copies.collect::<Vec<_>>().iter().for_each(|copy| self.row("hidden", copy));
    }

    fn requests(&mut self, requests: &[&Span]) {
        for span in requests.iter().take(MAX_REQUESTS) {
            self.step(if span.outcome == Outcome::NotFound { "not found" } else { "requested" }, span);
        }
        if requests.len() > MAX_REQUESTS {
            self.row("requested", &format!("{} more times", requests.len() - MAX_REQUESTS));
        }
    }

    fn step(&mut self, label: &str, span: &Span) {
        let log = self.log;
        let (start, length) = (milliseconds(span.start), milliseconds(span.end - span.start));
        self.row(label, &format!("by {}", log.cause(span.cause)));
        self.row("", &format!("at {start}, for {length}, on thread \"{}\"", log.threads[span.thread as usize]));
        let mut path: Vec<&str> = log.path(span.path).map(|loader| &*log.loaders[loader as usize].name).collect();
        path.reverse();
        if !path.is_empty() {
            self.row("", &format!("asked {}", path.join(" → ")));
        }
        match span.outcome {
            Outcome::Failed(error) => {
                self.row("", &format!("failed with {}", log.texts[error].lines().next().unwrap_or("")))
            }
            Outcome::Unfinished => self.row("", "had not finished at exit"),
            _ => {}
        }
    }
}
