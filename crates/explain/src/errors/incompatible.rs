//! A class is not what another was compiled against: a member is missing or abstract, or something changed its kind.
//!
//! The instruction that failed says what was needed. Each hidden copy is then tried in place of the one in use.

use class_loader::find_loaded;
use method_area::{ClassRef, LoaderRef};
use parser::bytecode::{Instruction, InvokeKind};
use parser::{Constant, access, descriptor, mutf8};
use thread::Activation;

use super::evidence::{Attempt, Failure, instruction_of, loader_with};
use super::explanation::{Explanation, MAX_SHOWN, list};
use super::hidden::{Hidden, advise_on_hidden, hidden_copies, hidden_rows};
use super::need::{Need, signature, type_of};
use super::outline::{Member, Outline, World, with_supertypes};
use super::survey::{
    Place, Survey, caller_row, classes_named, dotted, file_name, file_of, frame_row, internal_name, package, simple,
};
use super::twins;
use crate::location::Location;
use crate::text;

/// The class that has the need.
#[derive(Clone, Copy)]
enum User<'a> {
    Code(Activation),
    Subclass(&'a Attempt, &'a Outline),
}

pub fn explain(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    if let Some(attempt) = failure.attempt() {
        let (loader, subclass) = (loader_with(attempt.loader)?, Outline::parse(&attempt.bytes)?);
        let mut needs = needs_of_subclass(failure, loader, &subclass).into_iter();
        return needs.find_map(|(class, need)| {
            report(survey, failure, User::Subclass(attempt, &subclass), loader, class, &need)
        });
    }
    let frame = failure.stack.frames().find(|it| !it.method.class.name().starts_with(b"java/lang/invoke/"))?;
    let loader = frame.method.class.loader;
    let mut needs = operands(frame)?.into_iter().filter_map(|operand| needs_of_code(failure, frame, operand)).flatten();
    needs.find_map(|(class, need)| {
        let twin = || match &need {
            Need::Supertype(name) => twins::explain_mismatch(survey, failure, class, loader.find(name.as_bytes())?),
            _ => None,
        };
        report(survey, failure, User::Code(frame), loader, class, &need).or_else(twin)
    })
}

/// `Class.getMethod` and its kin often ask for what need not be there, so this speaks only of a hidden copy.
pub fn explain_reflective(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let (method, parameters) = failure.message.strip_suffix(')')?.split_once('(')?;
    let ((class, name), (frame, _)) = (method.rsplit_once('.')?, failure.stack.caller()?);
    let [class] = classes_named(class)[..] else { return None };
    let is_meant = |member: &Member| {
        let types = descriptor::parameters(member.descriptor.as_bytes()).map(|it| match it {
            [b'[', ..] => dotted(&mutf8::to_string(it)),
            _ => descriptor::to_java(it),
        });
        member.name == name && member.descriptor.starts_with('(') && types.collect::<Vec<_>>().join(",") == parameters
    };
    let places = survey.places_above(&[class.loader, frame.method.class.loader]);
    let copies = places.iter().filter_map(|place| Outline::parse(&place.contents.class(&internal_name(class))?));
    let member = copies.flat_map(|copy| copy.members).find(is_meant)?;
    report(survey, failure, User::Code(frame), frame.method.class.loader, class, &Need::Member(member))
}

/// For a change that no single copy accounts for, such as two default methods in conflict.
pub fn name_the_files(survey: &Survey, failure: &Failure) -> Option<Explanation> {
    let classes = mentioned_classes(&failure.message);
    let mut out = Explanation::new(failure.kind(), format_args!("{} do not fit together", list(&classes)));
    classes.iter().for_each(|&class| survey.class_row(&mut out, "used", class, &format!("has {class}")));
    caller_row(&mut out, "caller", &failure.stack);
    (classes.len() > 1).then_some(out)
}

/// The loaded classes that a message names, alone or as `a/B.member`.
fn mentioned_classes(message: &str) -> Vec<ClassRef> {
    let mut classes = Vec::new();
    for word in message.split([' ', '\'', '(', ',']).filter(|word| !word.is_empty()) {
        let owner = word.rsplit_once('.').map(|(class, _)| dotted(class));
        let found = [Some(word.to_owned()), owner].into_iter().flatten().map(|name| classes_named(&name));
        let found = found.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
        let new: Vec<ClassRef> = found.into_iter().filter(|it| !it.is_primitive() && !classes.contains(it)).collect();
        classes.extend(new);
    }
    classes
}

/// The constants that an instruction names, each with whether it is used as a static member.
fn operands(frame: Activation) -> Option<Vec<(u16, bool)>> {
    use Instruction::*;
    let (class, pool) = (frame.method.class, frame.method.class.pool());
    let through_handle = |index: u16| match pool.get(index) {
        // JVMS table 5.4.3.5-A.
        Some(Constant::MethodHandle { kind, reference }) => (reference, matches!(kind, 2 | 4 | 6)),
        _ => (index, false),
    };
    Some(match instruction_of(frame)? {
        GetStatic(index) | PutStatic(index) | Invoke(InvokeKind::Static, index) => vec![(index, true)],
        GetField(index) | PutField(index) | Invoke(_, index) | New(index) | CheckCast(index) | InstanceOf(index) => {
            vec![(index, false)]
        }
        Ldc(index) | NewReferenceArray(index) | NewMultiArray(index, _) => vec![through_handle(index)],
        InvokeDynamic(index) => {
            let Constant::InvokeDynamic { bootstrap, .. } = pool.get(index)? else { return None };
            class.attributes()?.bootstrap_method(bootstrap)?.arguments.into_iter().map(through_handle).collect()
        }
        _ => return None,
    })
}

/// What may have caused this kind of error, in the order in which linking checks it.
fn needs_of_code(
    failure: &Failure,
    frame: Activation,
    (index, is_static): (u16, bool),
) -> Option<Vec<(ClassRef, Need)>> {
    let (user, pool, message) = (frame.method.class, frame.method.class.pool(), &failure.message);
    let named = |index| find_loaded(user.loader, pool.class_name(index)).map(|class| class.element());
    let is_hidden_class = message.starts_with("failed to access class");
    let reference = match pool.get(index)? {
        Constant::Class(_) if is_hidden_class => return Some(vec![(named(index)?, Need::Public)]),
        Constant::Class(_) if failure.kind() == "InstantiationError" => {
            return Some(vec![(named(index)?, Need::Instantiable)]);
        }
        Constant::Fieldref { .. } | Constant::Methodref { .. } | Constant::InterfaceMethodref { .. } => {
            pool.member_ref(index)
        }
        _ => return None,
    };
    let (class, flags) = (named(reference.class_index)?, if is_static { access::STATIC } else { 0 });
    let [name, descriptor] = [reference.name, reference.descriptor].map(mutf8::to_string);
    let member = Member { flags, name, descriptor };
    // The receiver is long gone, but the message has its name.
    let receiver = |is_instance: bool| {
        let mut classes = mentioned_classes(message);
        let name = classes.first()?.name();
        classes.retain(|it| it.name() == name && it.is_subtype_of(class) == is_instance);
        classes.iter().all(|&it| Location::of(it) == Location::of(classes[0])).then(|| classes.pop())?
    };
    Some(match failure.kind() {
        "NoSuchMethodError" | "NoSuchFieldError" => vec![(class, Need::Member(member))],
        "AbstractMethodError" => vec![(receiver(true).unwrap_or(class), Need::Implementation(member))],
        "IllegalAccessError" if is_hidden_class => vec![(class, Need::Public)],
        "IllegalAccessError" if message.contains("tried to access") => vec![(class, Need::PublicMember(member))],
        "IncompatibleClassChangeError" if message.contains("does not implement the requested interface") => {
            vec![(receiver(false)?, Need::Supertype(internal_name(class)))]
        }
        "IncompatibleClassChangeError" => {
            let kind = member.descriptor.starts_with('(').then_some(Need::Interface(reference.is_interface));
            kind.into_iter().chain([Need::Staticness(member)]).map(|need| (class, need)).collect()
        }
        _ => return None,
    })
}

fn needs_of_subclass(failure: &Failure, loader: LoaderRef, subclass: &Outline) -> Vec<(ClassRef, Need)> {
    let mut needs = Vec::new();
    for (name, class) in subclass.supertypes().filter_map(|name| Some((name, loader.find(name.as_bytes())?))) {
        if failure.kind() == "IllegalAccessError" {
            needs.extend(failure.message.contains(&format!(" {class} ")).then_some((class, Need::Public)));
            continue;
        }
        let is_interface = subclass.superclass.as_ref() != Some(name);
        needs.extend([(class, Need::Interface(is_interface)), (class, Need::Subclass(subclass.name.clone()))]);
        let is_named = |it: &&Member| failure.message.ends_with(&format!(".{}{}", it.name, it.descriptor));
        needs.extend(subclass.members.iter().filter(is_named).map(|method| (class, Need::Overridable(method.clone()))));
    }
    needs
}

/// `None` if `class` meets the need after all.
fn report(
    survey: &Survey,
    failure: &Failure,
    user: User,
    user_loader: LoaderRef,
    class: ClassRef,
    need: &Need,
) -> Option<Explanation> {
    let world = |preferred: Option<&Place>| World { survey, loader: class.loader, preferred }.hierarchy_of(class);
    let hierarchy = world(None);
    let shortfall = need.shortfall(&hierarchy)?;
    // The wrong copy may be that of a supertype.
    let places = survey.places_above(&[class.loader, user_loader]);
    let copies_of = |suspect| (suspect, hidden_copies(&places, suspect, |place| need.shortfall(&world(Some(place)))));
    let fits = |copies: &[Hidden]| copies.iter().any(|copy| copy.shortfall.is_none());
    let mut suspects = with_supertypes(class).into_iter().map(copies_of);
    let (culprit, hidden) = suspects.find(|(_, copies)| fits(copies)).unwrap_or_else(|| copies_of(class));

    let is_missing = matches!(need, Need::Member(_) | Need::Implementation(_));
    let finding = match need.member() {
        Some(member) if is_missing && fits(&hidden) => {
            let shown = signature(member, &internal_name(class));
            format!("{culprit}.{shown} is in a copy of the class that is hidden")
        }
        _ if fits(&hidden) => {
            format!("{class} {shortfall}, but a hidden copy of {} would link", name_or_it(culprit, class))
        }
        _ => format!("{class} {shortfall}"),
    };
    let mut out = Explanation::new(failure.kind(), finding);
    survey.class_row(&mut out, "used", culprit, if culprit == class || is_missing { &shortfall } else { "" });
    hidden_rows(&mut out, &hidden, if is_missing { "has it" } else { "would link" });
    if fits(&hidden) {
        advise_on_hidden(survey, &mut out, (culprit.loader, Location::of(culprit)), &hidden);
    }
    if let Need::Member(wanted) = need {
        let namesakes = hierarchy.iter().take(if wanted.name == "<init>" { 1 } else { usize::MAX });
        let namesakes = namesakes.flat_map(|it| &it.members).filter(|it| it.name == wanted.name && !out.has_help());
        let namesakes: Vec<&Member> = namesakes.take(MAX_SHOWN).collect();
        if !namesakes.is_empty() {
            out.row("wanted", in_full(wanted, class), "");
        }
        namesakes.into_iter().for_each(|member| out.row("has", in_full(member, class), ""));
    }
    let (user_name, user_file) = match user {
        User::Code(frame) => {
            frame_row(&mut out, "caller", frame, "");
            if let (Need::Member(member), false) = (need, out.has_help()) {
                other_callers(survey, &mut out, frame.method.class, class, member);
            }
            (internal_name(frame.method.class), Location::of(frame.method.class))
        }
        User::Subclass(attempt, subclass) => {
            survey.attempt_row(&mut out, "subtype", attempt, &format!("has {}", dotted(&subclass.name)));
            (subclass.name.clone(), attempt.location.clone())
        }
    };
    if out.has_help() {
        return Some(out);
    }
    let is_about_access = matches!(need, Need::Public | Need::PublicMember(_)) && !shortfall.contains("a private");
    if is_about_access && user_loader != class.loader && package(&user_name) == package(&internal_name(class)) {
        let [ours, theirs] = [user_loader, class.loader].map(text::loader);
        out.row("note", format_args!("the package is split between {ours} and {theirs}"), "");
        out.help("let one loader define both classes: a package of two loaders is two packages");
    } else if let Need::Implementation(method) = need {
        let declares =
            |it: &ClassRef| it.declared_method(method.name.as_bytes(), method.descriptor.as_bytes()).is_some();
        let declarer = with_supertypes(class).into_iter().find(declares)?;
        survey.class_row(&mut out, "declared", declarer, &format!("abstract in {declarer}"));
        out.help(format_args!("use a version of {class} that was built for {}", file_of(declarer)));
    } else if class.is_trusted {
        out.help(format_args!("run on the JDK that {} was built for", file_name(user_file.as_ref())));
    } else {
        let user = dotted(&user_name);
        out.help(format_args!("use the version of {class} that {user} was compiled against, or compile {user} again"));
    }
    Some(out)
}

/// The stale copy may be the caller's.
fn other_callers(survey: &Survey, out: &mut Explanation, caller: ClassRef, named: ClassRef, member: &Member) {
    let uses_it = |place: &Place| {
        let bytes = place.contents.class(&internal_name(caller))?;
        let file = parser::parse(&bytes).ok()?;
        let pool = file.pool();
        let is_it = |index| {
            matches!(pool.get(index), Some(Constant::NameAndType { .. }))
                && pool.name_and_type(index) == (member.name.as_bytes(), member.descriptor.as_bytes())
        };
        (1..pool.len() as u16).any(is_it).then(|| format!("has a copy of {caller} that uses it too"))
    };
    let hidden = hidden_copies(&survey.places_above(&[caller.loader]), caller, uses_it);
    let shown = signature(member, &internal_name(named));
    hidden_rows(out, &hidden, &format!("has a copy of {caller} that does not use {shown}"));
    advise_on_hidden(survey, out, (caller.loader, Location::of(caller)), &hidden);
}

fn name_or_it(culprit: ClassRef, class: ClassRef) -> String {
    if culprit == class { "it".to_owned() } else { culprit.to_string() }
}

/// With all the packages, since those may be the only difference.
fn in_full(member: &Member, class: ClassRef) -> String {
    match (member.descriptor.starts_with('('), &*member.name) {
        (false, name) => format!("{} {name}", type_of(member)),
        (true, name) => {
            let shown = method_area::Method::describe("", name.as_bytes(), member.descriptor.as_bytes());
            shown.replace("void <init>", simple(&class.to_string()))
        }
    }
}
