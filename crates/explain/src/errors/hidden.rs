//! Copies of a class that are not in use because another came first, and how to bring one into use.

use std::collections::HashSet;

use method_area::{ClassRef, LoaderRef};

use super::explanation::{Explanation, MAX_SHOWN, clauses, list};
use super::survey::{Place, Survey, file_name, internal_name, path_name};
use crate::location::{Contents, Location};
use crate::search_path::Role;
use crate::text;

/// A copy that is not in use, and how it would fall short.
pub struct Hidden {
    pub place: Place,
    pub shortfall: Option<String>,
}

pub fn hidden_copies(places: &[Place], class: ClassRef, shortfall: impl Fn(&Place) -> Option<String>) -> Vec<Hidden> {
    let (name, used) = (internal_name(class), Location::of(class));
    // A loader that names no file may have read any of its places.
    let is_used = |place: &Place, bytes: &[u8]| match &used {
        Some(used) => *used == place.location && bytes == &*class.bytes,
        None => bytes == &*class.bytes,
    };
    let copies = places.iter().filter(|place| place.contents.class(&name).is_some_and(|it| !is_used(place, &it)));
    let hidden = copies.map(|place| Hidden { place: place.clone(), shortfall: shortfall(place) });
    // The file in use differs from the class if its loader rewrites code, which matters only if the file would do.
    hidden.filter(|copy| copy.shortfall.is_none() || Some(&copy.place.location) != used.as_ref()).collect()
}

pub fn hidden_rows(out: &mut Explanation, hidden: &[Hidden], if_fit: &str) {
    let first_fit = hidden.iter().position(|copy| copy.shortfall.is_none());
    for (_, copy) in hidden.iter().enumerate().filter(|&(index, _)| index < MAX_SHOWN || Some(index) == first_fit) {
        let remark = clauses(&[&copy.place.position(), copy.shortfall.as_deref().unwrap_or(if_fit)]);
        out.row("hidden", &copy.place.location, remark);
    }
}

/// Says how to bring the first copy that fits into use, in place of the one from that loader and location.
pub fn advise_on_hidden(
    survey: &Survey,
    out: &mut Explanation,
    used: (LoaderRef, Option<Location>),
    hidden: &[Hidden],
) {
    let Some(fit) = hidden.iter().position(|copy| copy.shortfall.is_none()) else { return };
    let (better, (loader, location)) = (&hidden[fit].place, used);
    let (file, path) = (file_name(location.as_ref()), path_name(loader));
    let Some(used) = survey.places(loader).into_iter().find(|place| Some(&place.location) == location.as_ref()) else {
        return match location {
            Some(Location::Jdk(_)) => {
                out.help(format_args!("{file} hides {}: use a library built for this JDK", better.location))
            }
            _ => out.help(format_args!("have {} load it from {}", text::loader(loader), better.location)),
        };
    };
    let packages = |place: &Place| -> HashSet<String> {
        let classes =
            place.contents.files().into_iter().filter(|it| it.ends_with(".class") && it != "module-info.class");
        classes.map(|file| file.rsplit_once('/').map_or("", |(package, _)| package).to_owned()).collect()
    };
    let in_the_way: Vec<&Place> =
        [&used].into_iter().chain(hidden[..fit].iter().map(|it| &it.place).filter(|it| it.loader == loader)).collect();
    if used.location == better.location {
        out.help(format_args!(
            "{file} is not what was loaded: restart if it has changed, or check what rewrites the class"
        ));
    } else if better.loader != loader {
        out.help(format_args!("{} came first: replace its {file} with {}", text::loader(loader), better.location));
    } else if let Role::NamedBy(jar) = &used.role {
        out.help(format_args!("remove {file} from the Class-Path in the manifest of {jar}"));
    } else if in_the_way.iter().any(|place| matches!(place.contents, Contents::Folder(_))) {
        out.help(format_args!("put {} before {file}, or delete the stale class files", better.location));
    } else if in_the_way.iter().all(|place| packages(place).is_subset(&packages(better))) {
        out.help(format_args!("remove {} from {path}", list(in_the_way.iter().map(|place| &place.location))));
    } else {
        out.help(format_args!("put {} before {file}, which also has other packages", better.location));
    }
}
