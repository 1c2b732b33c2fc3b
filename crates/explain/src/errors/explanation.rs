//! The form of an explanation: a finding, a table of the facts behind it, and what to do.

use std::fmt::{self, Display};
use std::io::Write;

use thread::Thread;

use crate::text::safe;

/// A longer item does not push the other rows' remarks to the right.
const WIDEST_ALIGNED: usize = 56;
/// How many of a kind are shown before the rest are only counted.
pub const MAX_SHOWN: usize = 6;

pub struct Explanation {
    pub title: String,
    /// What it is about. Of two with the same subject, one is enough.
    pub subject: String,
    /// Those of earlier errors that led to this one.
    pub earlier: Vec<Explanation>,
    lines: Vec<Line>,
    help: Vec<String>,
}

enum Line {
    Row { label: String, item: String, remark: String },
    Detail(String),
}

impl Explanation {
    pub fn new(error: &str, finding: impl Display) -> Self {
        let title = format!("{error}: {finding}");
        Self { subject: finding.to_string(), title, earlier: Vec::new(), lines: Vec::new(), help: Vec::new() }
    }

    pub fn row(&mut self, label: &str, item: impl Display, remark: impl Display) {
        let (item, remark) = (safe(&item.to_string()).into(), safe(&remark.to_string()).into());
        self.lines.push(Line::Row { label: format!("{label}:"), item, remark });
    }

    /// A line under the last row.
    pub fn detail(&mut self, text: impl Display) {
        self.lines.push(Line::Detail(text.to_string()));
    }

    pub fn help(&mut self, advice: impl Display) {
        let advice = advice.to_string();
        if !self.help.contains(&advice) {
            self.help.push(advice);
        }
    }

    pub fn has_help(&self) -> bool {
        !self.help.is_empty()
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut labels, mut items) = (0, 0);
        for line in &self.lines {
            if let Line::Row { label, item, remark } = line {
                let width = item.chars().count();
                labels = labels.max(label.len());
                items = items.max(if remark.is_empty() || width > WIDEST_ALIGNED { 0 } else { width });
            }
        }
        writeln!(f, "minijvm: {}", safe(&self.title))?;
        for line in &self.lines {
            let text = match line {
                Line::Row { label, item, remark } => format!("{label:labels$}  {item:items$}   {remark}"),
                Line::Detail(text) => format!("{:labels$}    {}", "", safe(text)),
            };
            writeln!(f, "  {}", text.trim_end())?;
        }
        self.help.iter().try_for_each(|advice| writeln!(f, "  help: {}", safe(advice)))?;
        self.earlier.iter().try_for_each(|earlier| earlier.fmt(f))
    }
}

/// In one write, so that two threads' lines do not mix.
pub fn print(thread: &Thread, explanations: &[Explanation]) {
    let text: String = explanations.iter().map(Explanation::to_string).collect();
    thread.blocking(|| _ = std::io::stderr().write_all(text.as_bytes()));
}

/// `a, b and c`, or `a, b and 7 more`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MAX_SHOWN + 1 {
        let more = items.split_off(MAX_SHOWN).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The parts that are not empty, with commas.
pub fn clauses(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
