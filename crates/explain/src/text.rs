//! How things are named for the user.

use std::borrow::Cow;
use std::path::Path;

use class_loader::describe;
use method_area::LoaderRef;

/// `text` with escapes for the characters that a terminal would act on: controls, and marks that reorder a line.
pub fn safe(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// `loader 'app'` or `loader com.acme.Loader @1b6d3586`, as the errors' own messages have it.
pub fn loader(loader: LoaderRef) -> String {
    format!("loader {}", describe::loader(loader))
}

/// Relative to the working folder, if it is in there.
pub fn path(path: &Path) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    match here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path) {
        relative if relative.as_os_str().is_empty() => ".".to_owned(),
        path => path.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_active_characters_are_escaped() {
        assert_eq!(super::safe("é\x1b[2J\n\u{202E}\\ 字"), r"é\u{1b}[2J\n\u{202e}\ 字");
    }
}
