//! Parses the main section of a jar's `META-INF/MANIFEST.MF`.

use std::io;

use crate::corrupt;

/// The attributes that describe a jar as a whole, such as `Main-Class`.
#[derive(Debug)]
pub struct Manifest {
    attributes: Vec<(String, String)>,
}

impl Manifest {
    /// Lines end in CRLF, LF or CR. As in the JDK, a last line without a line end does not count.
    pub fn parse(mut bytes: &[u8]) -> io::Result<Manifest> {
        // Joined as bytes, because a line may be broken in the middle of a character.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        while let Some(end @ 1..) = bytes.iter().position(|byte| b"\r\n".contains(byte)) {
            let (line, rest) = bytes.split_at(end);
            match (line.strip_prefix(b" "), lines.last_mut()) {
                (Some(continuation), Some(last)) => last.extend(continuation),
                _ => lines.push(line.to_vec()),
            }
            bytes = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        }
        let attributes = lines.iter().map(|line| match String::from_utf8_lossy(line).split_once(": ") {
            Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
            None => Err(corrupt(format!("the manifest line `{}` is not `Name: value`", line.escape_ascii()))),
        });
        Ok(Manifest { attributes: attributes.collect::<Result<_, _>>()? })
    }

    /// The value of an attribute. Names ignore case, and the last of several wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}
