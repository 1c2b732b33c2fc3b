//! Classes whose names are close to one that was not found.

use std::collections::HashSet;

use class_loader::settings;
use parser::mutf8;

use super::explanation::Explanation;
use super::not_found::Search;
use super::outline::{Outline, jdk_module_of};
use super::survey::{Place, dotted, package, simple};
use super::whereabouts::subfolder;
use crate::location::Location;

const MAX_SUGGESTIONS: usize = 3;

/// How two names differ, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Difference {
    /// In case, separators, spaces or a file's suffix.
    Form,
    /// One has more in front: a package, or folders.
    Prefix,
    /// By this many letters.
    Spelling(usize),
    Package,
}

/// Without what people get wrong about a name that they know.
fn normalize(name: &str) -> String {
    let name = name.trim().trim_matches(['"', '\'', '\u{FEFF}']).to_lowercase().replace(['/', '$', '\\'], ".");
    let name = [".class", ".java"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    name.trim_start_matches('.').to_owned()
}

/// Both names are normalised.
fn difference(wanted: &str, found: &str, is_compiled: bool) -> Option<Difference> {
    let extends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|front| front.ends_with('.'));
    let tolerance = match simple(wanted).len() {
        _ if is_compiled => 0,
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    let (ours, theirs) = (package(wanted), package(found));
    // Many libraries have a `Driver` or a `Logger`, so the packages must be related too.
    let is_related = || {
        let (from, to) = (|| ours.split('.'), || theirs.split('.'));
        from().take(2).eq(to().take(2)) || from().count() > 1 && from().skip(1).eq(to().skip(1))
    };
    let distance = || strsim::osa_distance(wanted, found);
    match () {
        _ if wanted == found => Some(Difference::Form),
        _ if extends(found, wanted) || !is_compiled && extends(wanted, found) => Some(Difference::Prefix),
        _ if wanted.len().abs_diff(found.len()) <= tolerance && distance() <= tolerance => {
            Some(Difference::Spelling(distance()))
        }
        _ => (simple(wanted) == simple(found) && is_related()).then_some(Difference::Package),
    }
}

pub fn add(out: &mut Explanation, search: &Search) {
    if search.is_main_class && search.spelling.ends_with(".jar") {
        return out.help("to run a jar, put -jar before its name");
    }
    let wanted = normalize(&search.spelling);
    let rate = |name: &str| difference(&wanted, &normalize(name), search.is_compiled);
    let (mut near, mut source): (Vec<(Difference, String, Option<&Place>)>, _) = (Vec::new(), None);
    for place in &search.places {
        for file in place.contents.files() {
            if let Some(name) = file.strip_suffix(".class") {
                near.extend(rate(name).map(|difference| (difference, name.to_owned(), Some(place))));
            } else if file.strip_suffix(".java") == Some(&search.name) {
                source = Some((file, place));
            }
        }
    }
    if !search.is_main_class && !search.is_compiled {
        let names = settings().image.class_names().filter(|(_, name)| name.starts_with(b"java"));
        let names = names.map(|(_, name)| mutf8::to_string(&name));
        near.extend(names.filter_map(|name| Some((rate(&name)?, name, None))));
    }
    near.sort_by_key(|&(difference, ..)| difference);
    let best = near.first().map(|&(difference, ..)| difference);
    near.retain(|&(difference, ..)| Some(difference) == best);
    let mut seen = HashSet::new();
    near.retain(|(_, path, _)| seen.insert(path.clone()));

    if let Some((file, place)) = source {
        out.row("source", &file, format_args!("in {}, with no class file beside it", place.location));
        out.help(format_args!("compile {file}"));
    }
    for (difference, path, place) in near.into_iter().take(MAX_SUGGESTIONS) {
        suggest(out, search, difference, &path, place);
    }
}

/// `path` is the class file's, without its suffix, in `place` or else in the JDK.
fn suggest(
    out: &mut Explanation,
    search: &Search,
    difference: Difference,
    path: &str,
    place: Option<&Place>,
) -> Option<()> {
    let name = place.map_or(Some(path.to_owned()), |place| Some(Outline::parse(&place.contents.class(path)?)?.name))?;
    let location = place.map(|place| place.location.clone()).or_else(|| jdk_module_of(path).map(Location::Jdk))?;
    let shown = Some(dotted(&name)).filter(|shown| *shown != search.spelling)?;
    let folders = path.strip_suffix(&name)?.trim_end_matches('/');
    let (location, advice) = match place.filter(|_| !folders.is_empty()) {
        Some(place) => {
            subfolder(place, folders).map(|(folder, advice)| (folder, format!("{advice}, and ask for {shown}")))?
        }
        None if search.is_compiled => (
            location,
            format!("use a version of the library that has {}, or build the caller for {shown}", search.spelling),
        ),
        None if difference == Difference::Form => (location, format!("write the name as {shown}")),
        None => (location, format!("did you mean {shown}?")),
    };
    out.row("similar", &shown, format_args!("in {location}"));
    if !out.has_help() {
        out.help(advice);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::Difference::*;
    use super::{difference, normalize};

    #[test]
    fn only_related_names_are_near() {
        for (wanted, found, expected) in [
            ("a.Outer.Inner ", "a/Outer$Inner", Some(Form)),
            ("main.class", "Main", Some(Form)),
            ("Main", "shop/Main", Some(Prefix)),
            ("Main", "Domain", None),
            ("org.h2.Drievr", "org/h2/Driver", Some(Spelling(1))),
            ("a.B", "a/C", None),
            ("javax.servlet.Filter", "jakarta/servlet/Filter", Some(Package)),
            ("com.mysql.jdbc.Driver", "com/mysql/cj/jdbc/Driver", Some(Package)),
            ("com.mysql.jdbc.Driver", "org/h2/Driver", None),
        ] {
            assert_eq!(difference(&normalize(wanted), &normalize(found), false), expected, "{wanted} {found}");
        }
        assert_eq!(difference("a.parser1", "a.parser2", true), None);
    }
}
