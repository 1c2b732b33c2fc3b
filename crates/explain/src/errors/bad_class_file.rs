//! A file that cannot become the class: it has another name inside, is for a newer Java, or is damaged.

use class_loader::settings;
use parser::CheckOptions;

use super::evidence::{Attempt, Failure, loader_with};
use super::explanation::Explanation;
use super::hidden::{Hidden, advise_on_hidden, hidden_rows};
use super::outline::Outline;
use super::survey::{Survey, caller_row, dotted, file_name};
use crate::location::Location;

const MAGIC: [u8; 4] = [0xCA, 0xFE, 0xBA, 0xBE];
const PREVIEW: u16 = 0xFFFF;
/// The major version of a release is this much more than its number (JVMS table 4.1-A).
const RELEASE_OFFSET: u16 = 44;

pub fn explain(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let attempt = failure.attempt()?;
    let actual = Outline::parse(&attempt.bytes).map(|outline| outline.name);
    let name = attempt.name.as_ref().or(actual.as_ref()).map_or("the class", |name| name);
    let (finding, remark, advice) = match failure.kind() {
        "UnsupportedClassVersionError" => too_new(attempt, &dotted(name))?,
        "ClassFormatError" => damaged(attempt, &dotted(name)),
        _ => wrong_name(attempt, name, actual.as_ref().filter(|actual| *actual != name)?),
    };
    let mut out = Explanation::new(failure.kind(), finding);
    survey.attempt_row(&mut out, "file", attempt, &remark);
    if let Some(loader) = loader_with(attempt.loader) {
        let hidden = hidden_copies(survey, loader, name, attempt);
        hidden_rows(&mut out, &hidden, "would load");
        advise_on_hidden(survey, &mut out, (loader, attempt.location.clone()), &hidden);
    }
    caller_row(&mut out, "needed by", &failure.stack);
    if !out.has_help() {
        out.help(advice);
    }
    Some(out)
}

fn hidden_copies(survey: &Survey, loader: method_area::LoaderRef, name: &str, attempt: &Attempt) -> Vec<Hidden> {
    let (max_major_version, preview_enabled) = (settings().max_major_version(), settings().preview);
    let options = CheckOptions { name: Some(name.as_bytes()), max_major_version, preview_enabled };
    let copy = |place: super::survey::Place| {
        let bytes = place.contents.class(name).filter(|_| Some(&place.location) != attempt.location.as_ref())?;
        let loads = parser::parse_checked(&bytes, &options)
            .is_ok_and(|it| it.pool().class_name(it.this_class) == name.as_bytes());
        (bytes != attempt.bytes)
            .then(|| Hidden { place, shortfall: (!loads).then(|| "would not load either".to_owned()) })
    };
    survey.places_above(&[loader]).into_iter().filter_map(copy).collect()
}

/// The finding, a remark on the file, and what to do.
type Verdict = (String, String, String);

fn too_new(attempt: &Attempt, name: &str) -> Option<Verdict> {
    let [_, _, minor, major] = parser::Reader::new(&attempt.bytes).row().ok()?;
    let (needed, running) = (major.checked_sub(RELEASE_OFFSET)?, settings().jdk_feature);
    let version = format!("class-file version {major}.{minor}");
    let rebuild = format!("compile it with --release {running}");
    if minor == PREVIEW {
        let jdk = if needed == running { String::new() } else { format!(" on JDK {needed}") };
        let finding = format!("{name} uses preview features of Java {needed}");
        return Some((finding, version, format!("run{jdk} with --enable-preview")));
    }
    let advice = match class_path::Jdk::SUPPORTED.into_iter().find(|&release| release >= needed) {
        Some(release) => format!("set JAVA_HOME to a JDK {release}, or {rebuild}"),
        None => format!("{rebuild}: minijvm does not run on JDK {needed}"),
    };
    (needed > running).then(|| (format!("{name} needs Java {needed}, and this is Java {running}"), version, advice))
}

fn damaged(attempt: &Attempt, name: &str) -> Verdict {
    let (bytes, size) = (&attempt.bytes, attempt.bytes.len());
    let remark = match bytes.starts_with(&MAGIC) || bytes.is_empty() {
        true => format!("{size} bytes"),
        false => format!("{size} bytes, starting with \"{}\"", bytes[..size.min(16)].escape_ascii()),
    };
    let advice = match &attempt.location {
        Some(file) => format!("build or fetch {file} again"),
        None => "check the bytes that are given to defineClass".to_owned(),
    };
    (format!("the file for {name} is not a valid class file"), remark, advice)
}

fn wrong_name(attempt: &Attempt, asked: &str, actual: &str) -> Verdict {
    let (place, full_name) = (file_name(attempt.location.as_ref()), dotted(actual));
    let extra_folders = asked.strip_suffix(actual).and_then(|folders| folders.strip_suffix('/'));
    let lost_package = actual.strip_suffix(asked).and_then(|package| package.strip_suffix('/'));
    let advice = match (&attempt.location, extra_folders, lost_package) {
        (Some(Location::File(folder)), Some(folders), _) if folder.is_dir() => {
            format!("put {} on the class path, and ask for {full_name}", Location::File(folder.join(folders)))
        }
        (Some(Location::File(folder)), _, Some(package)) if folder.ends_with(package) => {
            let root = folder.ancestors().nth(package.split('/').count()).unwrap_or(folder);
            format!("put {} on the class path, and ask for {full_name}", Location::file(root))
        }
        (None, ..) => format!("pass {full_name} or null as the name to defineClass"),
        _ => format!("move the file to {actual}.class in {place}, and ask for {full_name}"),
    };
    (format!("the file for {} holds the class {full_name}", dotted(asked)), format!("has {asked}.class"), advice)
}
