//! Splits `@files` and option variables into words.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::str::Chars;

use class_path::os_text::{from_os, to_os};

use super::Exit;

/// The arguments still to be read. An `@file` is expanded only on being reached, because those that follow the main
/// class belong to the program.
pub struct Words {
    /// The rest of the current `@file`. These words are final: files do not nest.
    from_file: VecDeque<String>,
    given: VecDeque<String>,
    pub expand_files: bool,
}

impl Words {
    pub fn new(given: Vec<String>) -> Words {
        Words { from_file: VecDeque::new(), given: given.into(), expand_files: true }
    }

    pub fn next(&mut self) -> Result<Option<String>, Exit> {
        while self.from_file.is_empty() {
            let Some(word) = self.given.pop_front() else { break };
            match word.strip_prefix('@').filter(|path| self.expand_files && !path.is_empty()) {
                // The kernel passes all of a `#!` line's options as one word.
                None if word.starts_with("--source") && word.contains(' ') => {
                    self.from_file =
                        split_variable(&word).ok_or_else(|| Exit::error("Unmatched quote in --source"))?.into();
                }
                None => return Ok(Some(word)),
                Some(escaped) if escaped.starts_with('@') => return Ok(Some(escaped.to_owned())),
                Some(path) => {
                    let bytes = fs::read(to_os(path)).map_err(|_| Exit::error(&format!("could not open `{path}'")))?;
                    self.from_file = split_file(&from_os(OsStr::from_bytes(&bytes))).into();
                }
            }
        }
        Ok(self.from_file.pop_front())
    }

    pub fn rest(self) -> impl Iterator<Item = String> {
        self.from_file.into_iter().chain(self.given)
    }
}

/// Splits at white space outside quotes. `None` if a quote is left open.
pub fn split_variable(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' | '\'' => {
                let (quoted, rest) = chars.as_str().split_once(c)?;
                word.get_or_insert_with(String::new).push_str(quoted);
                chars = rest.chars();
            }
            _ if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Some(words)
}

/// Like [`split_variable`], with comments, and escapes inside quotes.
pub fn split_file(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = None;
    let mut chars = text.trim_start_matches('\u{FEFF}').chars();
    while let Some(c) = chars.next() {
        match c {
            '#' => {
                // As with `java`, a comment that touches a word takes the word with it.
                word = None;
                chars.find(|c| matches!(c, '\n' | '\r'));
            }
            '"' | '\'' => read_quoted(&mut chars, c, word.get_or_insert_default()),
            _ if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Reads through the closing quote, or up to the end of the line.
fn read_quoted(chars: &mut Chars, quote: char, word: &mut String) {
    while !chars.as_str().starts_with(['\n', '\r']) {
        match chars.next() {
            Some('\\') => match chars.next() {
                Some('\n' | '\r') => *chars = chars.as_str().trim_ascii_start().chars(),
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                Some('f') => word.push('\x0C'),
                other => word.extend(other),
            },
            Some(c) if c != quote => word.push(c),
            _ => return,
        }
    }
}
