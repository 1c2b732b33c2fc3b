//! A static initialiser failed, now or earlier. Later uses of the class say little, so the first failure is recalled.

use parser::bytecode::{Instruction, InvokeKind};

use super::evidence::{Failure, Initialization, instruction_of};
use super::explain_chain;
use super::explanation::Explanation;
use super::survey::{Survey, caller_row, frame_row};

/// For an earlier failure, the explanations of what it threw follow.
pub fn explain(survey: &Survey, failure: &Failure, causes: &[Failure]) -> Option<Explanation> {
    let is_later_use = failure.kind() == "NoClassDefFoundError" && failure.message.starts_with("Could not initialize");
    // The cause of a later use is a summary of the first failure, and is covered with it.
    let is_summary = failure.kind() == "ExceptionInInitializerError" && failure.message.starts_with("Exception ");
    let record = if is_later_use { causes.first() } else { Some(failure).filter(|_| !is_summary) };
    let record = record?.initialization()?;
    // The class may have failed because its superclass did, or a class that it used.
    let first = record.chain.first().and_then(Failure::initialization).unwrap_or(record);
    let (class, culprit) = (record.class.get()?, first.class.get()?);

    let whose = if class == culprit { "its initialiser".to_owned() } else { format!("the initialiser of {culprit}") };
    let mut out = match is_later_use {
        true => Explanation::new(failure.kind(), format_args!("{class} is unusable, because {whose} failed earlier")),
        false => Explanation::new(failure.kind(), format_args!("the initialiser of {culprit} failed")),
    };
    out.subject = format!("the initialiser of {culprit}");
    survey.class_row(&mut out, "file", culprit, "");
    describe_failure(&mut out, first);
    if is_later_use {
        caller_row(&mut out, "used by", &failure.stack);
        out.help("fix that first failure: an initialiser never runs a second time");
        out.earlier = explain_chain(survey, &first.chain);
        out.earlier.retain(|earlier| earlier.subject != out.subject);
    }
    Some(out)
}

fn describe_failure(out: &mut Explanation, first: &Initialization) {
    let thrown = match &first.chain[..] {
        [wrapper, rest @ ..] if wrapper.kind() == "ExceptionInInitializerError" && !rest.is_empty() => rest,
        chain => chain,
    };
    let root = thrown.last().filter(|root| thrown.len() > 1 && root.message != thrown[0].message.replace('/', "."));
    for (label, failure) in [("threw", thrown.first()), ("cause", root)] {
        let Some(failure) = failure else { continue };
        out.row(label, failure, "");
        let frame = failure.stack.caller().map(|(frame, _)| frame).or_else(|| failure.stack.frames().next());
        frame.inspect(|&frame| out.detail(format_args!("at {}", natives::stack::describe(frame))));
    }
    let thread = format!("in thread \"{}\"", first.thread);
    match first.trigger.caller() {
        Some((frame, None)) => frame_row(out, "trigger", frame, &format!("{} {thread}", action(instruction_of(frame)))),
        Some(_) => {
            caller_row(out, "trigger", &first.trigger);
            out.detail(thread);
        }
        None if first.trigger.frames().next().is_none() => out.row("trigger", "the launcher", thread),
        None => caller_row(out, "trigger", &first.trigger),
    }
}

fn action(instruction: Option<Instruction>) -> &'static str {
    match instruction {
        Some(Instruction::New(_)) => "new",
        Some(Instruction::GetStatic(_)) => "getstatic",
        Some(Instruction::PutStatic(_)) => "putstatic",
        Some(Instruction::Invoke(InvokeKind::Static, _)) => "invokestatic",
        _ => "a call",
    }
}
