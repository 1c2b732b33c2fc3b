//! Writes JSON piece by piece, for files with too many rows to build as one value first.

use serde_core::Serialize;

#[derive(Default)]
pub struct Json(pub Vec<u8>);

impl Json {
    /// Punctuation and keys, which are JSON already.
    pub fn raw(&mut self, json: &str) -> &mut Json {
        self.0.extend(json.as_bytes());
        self
    }

    pub fn value(&mut self, value: impl Serialize) -> &mut Json {
        serde_json::to_writer(&mut self.0, &value).expect("numbers, strings and lists are valid JSON");
        self
    }
}
