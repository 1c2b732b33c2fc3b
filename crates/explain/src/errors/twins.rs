//! Two classes with one name: a cast between them, a loader constraint, or a second definition.

use class_loader::describe;
use method_area::{ClassRef, LoaderRef};
use parser::bytecode::Instruction;

use super::evidence::{Failure, instruction_of, loader_with};
use super::explanation::{Explanation, MAX_SHOWN, clauses};
use super::outline::{Outline, with_supertypes};
use super::survey::{Survey, caller_row, classes_named, file_of, frame_row};
use crate::location::Location;
use crate::search_path::{ancestry, is_closed, loaders};
use crate::text;

/// `checkcast`, `Class.cast`, and the check that `ServiceLoader` makes of a provider.
pub fn explain_cast(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let message = &failure.message;
    let (from, to) = match message.split(' ').collect::<Vec<_>>()[..] {
        ["class", from, "cannot", "be", "cast", "to", "class", to, ..] | ["Cannot", "cast", from, "to", to] => {
            (from, to)
        }
        [to, from, "not", "a", "subtype"] | [to, "class", from, "not", "a", "subtype"] => (from, to.strip_suffix(':')?),
        _ => return None,
    };
    let mut targets = classes_named(to);
    let top = failure.stack.frames().next()?;
    if let Some(Instruction::CheckCast(index)) = instruction_of(top) {
        let named = class_loader::find_loaded(top.method.class.loader, top.method.class.pool().class_name(index));
        if let Some(named) = named.filter(|named| targets.contains(named)) {
            targets = vec![named];
        }
    }
    let pairs = classes_named(from).into_iter().flat_map(|from| targets.iter().map(move |&to| (from, to)));
    let is_meant = |&(from, to): &(ClassRef, ClassRef)| {
        let is_worded_so = !message.starts_with("class ") || describe::failed_cast(from, to) == *message;
        is_worded_so && !from.is_subtype_of(to) && twin_of(from, to).is_some()
    };
    match pairs.filter(is_meant).collect::<Vec<_>>()[..] {
        [] => None,
        [(from, to)] => explain_mismatch(survey, failure, from, to),
        // The message does not say which way round it was.
        _ => Some(compare_all(survey, failure, &classes_named(to))),
    }
}

/// The supertype of `from` that has the name of `to`.
fn twin_of(from: ClassRef, to: ClassRef) -> Option<ClassRef> {
    with_supertypes(from.element()).into_iter().find(|it| it.name() == to.element().name() && *it != to.element())
}

/// An instance of `from` was used as a `to`, and is one of another loader's class of that name.
pub fn explain_mismatch(survey: &Survey, failure: &Failure, from: ClassRef, to: ClassRef) -> Option<Explanation> {
    let (twin, from, to) = (twin_of(from, to)?, from.element(), to.element());
    let mut out = Explanation::new(failure.kind(), format_args!("two loaders have each defined {to}"));
    let relation = if twin == from { String::new() } else { format!("a supertype of {from}") };
    twin_row(survey, &mut out, "object's", twin, &relation);
    twin_row(survey, &mut out, "wanted", to, "");
    conclude(&mut out, failure, &[twin, to]);
    Some(out)
}

pub fn explain_constraint(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let message = failure.message.strip_prefix("loader constraint violation")?;
    let starts =
        ["objects for the type ", "objects for type ", "load class ", "load interface ", "load abstract class "];
    let (_, rest) = starts.iter().find_map(|start| message.split_once(start))?;
    let name = rest.split(' ').next()?.trim_end_matches('.').replace('/', ".");
    // The message ends with the parents of the loaders that disagree.
    let parties = message.split_once(" is in ").map_or(message, |(parties, _)| parties);
    let parties: Vec<LoaderRef> = loaders().into_iter().filter(|&it| parties.contains(&describe::loader(it))).collect();
    let all = classes_named(&name);
    let is_meant =
        |class: &ClassRef| parties.iter().any(|it| *it == class.loader || it.find(class.name()) == Some(*class));
    let meant: Vec<ClassRef> = all.iter().copied().filter(is_meant).collect();
    [meant, all].iter().find(|classes| classes.len() > 1).map(|classes| compare_all(survey, failure, classes))
}

fn compare_all(survey: &Survey, failure: &Failure, classes: &[ClassRef]) -> Explanation {
    let count = if classes.len() == 2 { "two".to_owned() } else { classes.len().to_string() };
    let mut out =
        Explanation::new(failure.kind(), format_args!("{count} loaders have each defined {}", classes[0].element()));
    classes.iter().take(MAX_SHOWN).for_each(|class| twin_row(survey, &mut out, "copy", class.element(), ""));
    conclude(&mut out, failure, &classes.iter().map(|class| class.element()).collect::<Vec<_>>());
    out
}

fn twin_row(survey: &Survey, out: &mut Explanation, label: &str, class: ClassRef, remark: &str) {
    let (position, loader) = (survey.position(class.loader, Location::of(class).as_ref()), text::loader(class.loader));
    let position = if position.contains(&loader) { position } else { format!("{position} of {loader}") };
    let closed = if is_closed(class.loader) { "which is closed" } else { "" };
    out.row(label, file_of(class), clauses(&[&position, closed, remark]));
}

fn bytes_row(out: &mut Explanation, are_equal: bool) {
    out.row("bytes", if are_equal { "identical" } else { "different" }, "");
}

fn conclude(out: &mut Explanation, failure: &Failure, classes: &[ClassRef]) {
    bytes_row(out, classes.iter().all(|class| *class.bytes == *classes[0].bytes));
    caller_row(out, "caller", &failure.stack);
    let is_below = |child: ClassRef, parent: ClassRef| ancestry(child.loader).any(|it| it == parent.loader);
    match *classes {
        [child, parent] | [parent, child] if is_below(child, parent) => {
            let [inner, outer] = [child, parent].map(|class| text::loader(class.loader));
            match Location::of(child).filter(|file| Some(file) != Location::of(parent).as_ref()) {
                Some(file) => {
                    out.help(format_args!("leave {child} out of {file}, so that it comes from {outer} alone"))
                }
                None => out.help(format_args!("have {inner} ask its parent for {child} first")),
            }
        }
        [old, _] | [_, old] if is_closed(old.loader) => {
            out.help(format_args!("drop what is still kept from {}, which is closed", text::loader(old.loader)))
        }
        _ => out.help(format_args!("load {} once, in a parent that these loaders share", classes[0])),
    }
}

pub fn explain_duplicate(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let attempt = failure.attempt().filter(|_| failure.message.contains(" attempted duplicate "))?;
    let loader = loader_with(attempt.loader)?;
    let first = loader.find(Outline::parse(&attempt.bytes)?.name.as_bytes())?;
    let mut out = Explanation::new(failure.kind(), format_args!("{} has already loaded {first}", text::loader(loader)));
    twin_row(survey, &mut out, "first", first, if first.loader == loader { "" } else { "by delegation" });
    survey.attempt_row(&mut out, "second", attempt, "");
    bytes_row(&mut out, *first.bytes == *attempt.bytes);
    if let Some(definer) = failure.stack.frames().find(|frame| !frame.method.class.is_trusted) {
        frame_row(&mut out, "caller", definer, "");
    }
    out.help("call findLoadedClass before defineClass, both while holding getClassLoadingLock(name)");
    if *first.bytes != *attempt.bytes {
        out.help("another version of a class needs a new loader");
    }
    Some(out)
}
