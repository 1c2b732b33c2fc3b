//! What a check has found, by class path entry, and printing it.

use std::collections::BTreeMap;
use std::fmt::Write;

use class_loader::describe;
use method_area::{Class, ClassRef, MethodRef};
use parser::mutf8;
use serde_json::{Value, json};
use thread::Exception;
use thread::exception::{self, ABSTRACT_METHOD, NO_CLASS_DEF, NO_SUCH_FIELD, NO_SUCH_METHOD, VERIFY, message_of};

use crate::search_path::Entry;
use crate::text::safe;

/// How many referrers the text lists for one fault, and how many methods on the way to one.
const MAX_REFERRERS: usize = 3;
const MAX_CHAIN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    MissingClass,
    MissingMethod,
    MissingField,
    Unimplemented,
    Unverifiable,
    Incompatible,
    // The rest break nothing by themselves.
    OptionalClass,
    Uncalled,
    Duplicate,
    UnusableEntry,
}

/// By [`Kind`]: its name in JSON, how the text starts, and how it starts each referrer.
const NAMES: [(&str, &str, &str); 10] = [
    ("missing-class", "missing class", "needed by "),
    ("missing-method", "missing method", "needed by "),
    ("missing-field", "missing field", "needed by "),
    ("unimplemented-methods", "methods that are called are not implemented in", ""),
    ("unverifiable-class", "verification fails for", ""),
    ("linkage-error", "would throw", "in "),
    ("optional-class", "a static initialiser tests for the missing class", "needed by "),
    ("uncalled-methods", "methods that the class path never calls are not implemented in", ""),
    ("duplicate-classes", "has classes that differ from those used, which are in", ""),
    ("unusable-entry", "is ignored:", ""),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub kind: Kind,
    pub subject: String,
    pub note: Option<String>,
    /// The internal name of the error that a run would throw.
    pub error: String,
}

impl Fault {
    pub fn new(kind: Kind, subject: String) -> Fault {
        Fault { kind, subject, note: None, error: String::new() }
    }

    /// `class` is the class that was being loaded, linked or resolved for.
    pub fn of(exception: &Exception, class: &[u8]) -> Fault {
        let (error, message) = match exception.kind() {
            exception::Kind::Described { class, message, .. } => (class.to_string(), message.clone()),
            exception::Kind::Thrown(it) => (mutf8::to_string(Class::of(it.get()).name()), message_of(it.get())),
            exception::Kind::Halt(_) => Default::default(),
        };
        let message = message.unwrap_or_default();
        let (kind, subject, note) = match (&*error, message.split_once(" (wrong name: ")) {
            (NO_CLASS_DEF, Some((name, other))) => {
                let note = format!("its file holds {}", other.trim_end_matches(')').replace('/', "."));
                (Kind::MissingClass, name.replace('/', "."), Some(note))
            }
            (NO_CLASS_DEF, None) if !message.contains(' ') => (Kind::MissingClass, message.replace('/', "."), None),
            (NO_SUCH_METHOD, _) => (Kind::MissingMethod, message, None),
            (NO_SUCH_FIELD, _) => (Kind::MissingField, message, None),
            (ABSTRACT_METHOD, _) => (Kind::Unimplemented, message, None),
            (VERIFY, _) => {
                let note = match Vec::from_iter(message.lines().map(str::trim))[..] {
                    [fault, _, "Location:", place, "Reason:", reason, ..] => {
                        let place = place.rsplit_once(": ").map_or(place, |(place, _opcode)| place);
                        format!("{fault} in {}: {reason}", place.replace(" @", " at offset "))
                    }
                    _ => message.replace('\n', " "),
                };
                (Kind::Unverifiable, describe::dotted(class), Some(note))
            }
            _ => {
                let (reason, note) = shorten(&message);
                (Kind::Incompatible, format!("{}: {reason}", error.rsplit('/').next().unwrap_or_default()), note)
            }
        };
        Fault { kind, subject, note, error }
    }

    /// Whether it says that there is no class of this name, rather than that loading one went wrong.
    pub fn is_absence_of(&self, name: &[u8]) -> bool {
        self.kind == Kind::MissingClass && self.subject == describe::dotted(name)
    }
}

/// A message without the clauses on modules and loaders, and the option that grants an access if one does.
fn shorten(message: &str) -> (&str, Option<String>) {
    let refusal = message.rsplit_once(" because module ").and_then(|it| it.1.split_once(" to unnamed module"));
    match refusal.and_then(|(reason, _)| Some((reason, reason.split_once(" does not export ")?))) {
        Some((reason, (module, package))) => {
            (reason, Some(format!("allow it with --add-exports {module}/{package}=ALL-UNNAMED")))
        }
        None => (message.split_once(" (").filter(|it| it.1.contains(" of loader ")).map_or(message, |it| it.0), None),
    }
}

/// The linkage errors that handlers catch by name, a bit for each. `Error` and `Throwable` are not among them: code
/// catches those to report them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Guard(u16);

const GUARDED: [&str; 10] = [
    "LinkageError",
    "IncompatibleClassChangeError",
    "NoSuchMethodError",
    "NoSuchFieldError",
    "AbstractMethodError",
    "IllegalAccessError",
    "InstantiationError",
    "NoClassDefFoundError",
    "VerifyError",
    "UnsupportedClassVersionError",
];
/// The bits of `IncompatibleClassChangeError` and its subclasses.
const CHANGES: u16 = 0b111_1110;

impl Guard {
    /// With a handler for the class of this internal name.
    pub fn and(self, caught: &[u8]) -> Guard {
        let position =
            caught.strip_prefix(b"java/lang/").and_then(|name| GUARDED.iter().position(|it| it.as_bytes() == name));
        Guard(self.0 | position.map_or(0, |bit| [u16::MAX, CHANGES].get(bit).copied().unwrap_or(1 << bit)))
    }

    pub fn or(self, other: Guard) -> Guard {
        Guard(self.0 | other.0)
    }

    fn catches(self, fault: &Fault) -> bool {
        let needed = Guard::default().and(fault.error.as_bytes()).0;
        needed != 0 && self.0 & needed == needed
    }
}

#[derive(Clone, Default)]
pub struct Referrer {
    pub place: String,
    pub guard: Guard,
    /// The calls that lead here from `main`.
    pub chain: Vec<MethodRef>,
}

impl Referrer {
    pub fn in_class(&self, name: &[u8], how: &str) -> Referrer {
        Referrer { place: format!("{}, {how}", describe::dotted(name)), ..self.clone() }
    }

    fn chain(&self) -> Vec<String> {
        self.chain.iter().map(|method| format!("{}.{}", method.class, mutf8::to_string(method.name()))).collect()
    }
}

/// The referrers of one fault, by whether they catch it and by place.
type Referrers = BTreeMap<(bool, String), Referrer>;

/// By the index of the entry that is at fault; none stands for the command line.
#[derive(Default)]
pub struct Findings(BTreeMap<Option<usize>, BTreeMap<Fault, Referrers>>);

fn breaks(fault: &Fault, referrers: &Referrers) -> bool {
    fault.kind < Kind::OptionalClass && referrers.keys().any(|(is_caught, _)| !is_caught)
}

fn severity(fault: &Fault, referrers: &Referrers) -> &'static str {
    if breaks(fault, referrers) { "error" } else { "warning" }
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

impl Findings {
    pub fn add_plain(&mut self, entry: Option<usize>, fault: Fault) -> &mut Referrers {
        self.0.entry(entry).or_default().entry(fault).or_default()
    }

    pub fn add(&mut self, entry: Option<usize>, fault: Fault, referrer: Referrer) {
        let key = (referrer.guard.catches(&fault), referrer.place.clone());
        self.add_plain(entry, fault).entry(key).or_insert(referrer);
    }

    pub fn merge(&mut self, other: Findings) {
        for (entry, faults) in other.0 {
            faults.into_iter().for_each(|(fault, referrers)| self.add_plain(entry, fault).extend(referrers));
        }
    }

    /// Libraries find out once whether an optional class is there, by catching its absence or by its name, and then
    /// use it under a flag.
    pub fn excuse_probed_classes(&mut self, is_mentioned: impl Fn(&str) -> bool) {
        let is_probe = |((is_caught, _), referrer): (&(bool, String), &Referrer)| {
            *is_caught && referrer.chain.last().is_some_and(|method| method.name() == b"<clinit>")
        };
        for faults in self.0.values_mut() {
            let is_probed = |fault: &Fault, referrers: &mut Referrers| {
                fault.kind == Kind::MissingClass && (is_mentioned(&fault.subject) || referrers.iter().any(is_probe))
            };
            let probed: Vec<_> = faults.extract_if(.., is_probed).collect();
            faults.extend(
                probed.into_iter().map(|(fault, referrers)| (Fault { kind: Kind::OptionalClass, ..fault }, referrers)),
            );
        }
    }

    pub fn add_missing_main(&mut self, class: ClassRef, referrer: Referrer) {
        self.add(None, Fault::new(Kind::MissingMethod, format!("void {class}.main(java.lang.String[])")), referrer);
    }

    /// How many errors and warnings there are.
    fn totals(&self) -> (usize, usize) {
        let errors = self.0.values().flatten().filter(|(fault, referrers)| breaks(fault, referrers)).count();
        (errors, self.0.values().flatten().count() - errors)
    }

    pub fn would_break(&self) -> bool {
        self.totals().0 > 0
    }

    pub fn to_text(&self, entries: &[Entry], classes: usize, main: Option<&str>) -> String {
        let mut text = String::new();
        let mut line = |line: &str| _ = writeln!(text, "{}", safe(line));
        for (entry, faults) in &self.0 {
            line(
                &entry.map_or("the main class".to_owned(), |it| {
                    format!("{}   {}", entries[it].location, entries[it].role)
                }),
            );
            let mut faults = Vec::from_iter(faults);
            faults.sort_by_key(|(fault, referrers)| !breaks(fault, referrers));
            for (fault, referrers) in faults {
                line(&format!("  {}: {} {}", severity(fault, referrers), NAMES[fault.kind as usize].1, fault.subject));
                fault.note.iter().for_each(|note| line(&format!("    note: {note}")));
                let label = NAMES[fault.kind as usize].2;
                let shown = referrers.keys().take(if fault.kind == Kind::Unverifiable { 0 } else { MAX_REFERRERS });
                for (is_caught, place) in shown {
                    line(&format!("    {label}{place}{}", if *is_caught { " (the error is caught)" } else { "" }));
                }
                if referrers.len() > MAX_REFERRERS {
                    line(&format!("    and {} more", referrers.len() - MAX_REFERRERS));
                }
                let mut chain = referrers.values().next().map(Referrer::chain).unwrap_or_default();
                if chain.len() > MAX_CHAIN {
                    chain.splice(2..chain.len() + 3 - MAX_CHAIN, ["…".to_owned()]);
                }
                if !chain.is_empty() {
                    line(&format!("    reached by {}", chain.join(" → ")));
                }
            }
            line("");
        }
        let ((errors, warnings), classes) = (self.totals(), count(classes, "class", "classes"));
        let scope = main.map(|main| format!(" that {main} can reach")).unwrap_or_default();
        let (errors, warnings) = (count(errors, "error", "errors"), count(warnings, "warning", "warnings"));
        line(&format!(
            "checked {classes}{scope} in {}: {errors}, {warnings}",
            count(entries.len(), "entry", "entries")
        ));
        text
    }

    pub fn to_json(&self, entries: &[Entry], classes: usize, main: Option<&str>) -> String {
        let referrer = |((is_caught, place), referrer): (&(bool, String), &Referrer)| json!({ "place": place, "caught": is_caught, "reachedBy": referrer.chain() });
        let problem = |(fault, referrers): (&Fault, &Referrers)| {
            json!({
                "severity": severity(fault, referrers),
                "kind": NAMES[fault.kind as usize].0,
                "subject": fault.subject,
                "note": fault.note,
                "referrers": Value::from_iter(referrers.iter().map(referrer)),
            })
        };
        let groups = self.0.iter().map(|(entry, faults)| {
            let path = entry.map(|index| entries[index].location.to_string());
            json!({ "path": path, "problems": Value::from_iter(faults.iter().map(problem)) })
        });
        let (errors, warnings) = self.totals();
        let all = json!({
            "ok": errors == 0,
            "mainClass": main,
            "classesChecked": classes,
            "errors": errors,
            "warnings": warnings,
            "entries": Value::from_iter(groups),
        });
        format!("{all:#}\n")
    }
}
