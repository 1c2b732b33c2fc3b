//! A module refused access. The VM and the library both name the two modules and the package in their messages.

use method_area::{LoaderKind, ModuleRef};

use super::evidence::Failure;
use super::explanation::Explanation;
use super::survey::{Survey, caller_row, classes_named, package};
use crate::search_path::loaders;

/// A module by the words at the start of `text`: its name, or `None` for an unnamed module.
fn module_at(text: &str) -> Option<Option<&str>> {
    match text.strip_prefix("module ") {
        Some(rest) => Some(rest.split([' ', ')', '@']).next()),
        None => text.starts_with("unnamed module").then_some(None),
    }
}

/// The option, the module that refuses, the package (none for reading), and the other module.
type Refusal<'m> = (&'static str, &'m str, Option<String>, Option<&'m str>);

fn parse(message: &str) -> Option<Refusal<'_>> {
    let (before, after) = message.rsplit_once(" does not ")?;
    let module = module_at(&before[before.rfind("module ")?..])??;
    let (verb, rest) = after.trim_start_matches('"').split_once(' ')?;
    let option = match verb {
        "read" => return Some(("--add-reads", module, None, module_at(rest)?)),
        "open" | "opens" => "--add-opens",
        "export" | "exports" => "--add-exports",
        _ => return None,
    };
    let (package, other) = rest.split_once(" to ")?;
    Some((option, module, Some(package.trim_end_matches('"').to_owned()), module_at(other)?))
}

/// A `Lookup` names only the two classes.
fn parse_lookup(message: &str) -> Option<Refusal<'static>> {
    let (target, user) = message.strip_prefix("symbolic reference class is not accessible: ")?.split_once(", from ")?;
    let only = |text: &str| match classes_named(text.split(' ').nth(1)?)[..] {
        [class] => Some(class),
        _ => None,
    };
    let (target, user) = (only(target)?, only(user)?);
    let name = |module: ModuleRef| str::from_utf8(module.name.get()).ok().filter(|name| !name.is_empty());
    let is_refused = target.is_public() && !target.package.is_exported_to(user.module());
    let package = package(&target.to_string()).to_owned();
    is_refused.then_some(("--add-exports", name(target.module())?, Some(package), name(user.module())))
}

pub fn explain(_: &Survey, failure: &Failure) -> Option<Explanation> {
    let (option, module, package, other) = parse(&failure.message).or_else(|| parse_lookup(&failure.message))?;
    let whom = other.map_or("unnamed modules".to_owned(), |name| format!("module {name}"));
    let finding = match (&package, option) {
        (None, _) => format!("module {module} does not read {whom}"),
        (Some(package), "--add-opens") => format!("module {module} does not open {package} to {whom}"),
        (Some(package), _) => format!("module {module} does not export {package} to {whom}"),
    };
    let mut out = Explanation::new(failure.kind(), finding);
    caller_row(&mut out, "caller", &failure.stack);

    // The options reach only the modules that the VM starts with.
    let is_in_boot_layer = |name: &str| {
        let is_built_in = |kind| matches!(kind, LoaderKind::Boot | LoaderKind::Platform | LoaderKind::Application);
        let mut modules = loaders().into_iter().filter_map(|loader| loader.find_module(name.as_bytes()));
        modules.any(|module| is_built_in(module.loader.kind) && !module.location.get().is_empty())
    };
    let source = package.iter().fold(module.to_owned(), |module, package| format!("{module}/{package}"));
    if let Some(outside) = [Some(module), other].into_iter().flatten().find(|name| !is_in_boot_layer(name)) {
        let method = match option {
            "--add-opens" => "addOpens",
            "--add-exports" => "addExports",
            _ => "addReads",
        };
        out.row("note", format_args!("module {outside} is not in the boot layer, so {option} cannot name it"), "");
        out.help(format_args!("call {method} in {module} itself, or on the ModuleLayer.Controller of its layer"));
        return Some(out);
    }
    out.help(format_args!("run with {option} {source}={}", other.unwrap_or("ALL-UNNAMED")));
    if let Some(attribute) = option.strip_prefix("--add-").filter(|_| package.is_some() && other.is_none()) {
        let attribute = if attribute == "opens" { "Add-Opens" } else { "Add-Exports" };
        out.help(format_args!("or, for -jar, put `{attribute}: {source}` in the jar's manifest"));
    }
    Some(out)
}
