//! `--class-trace`: the log in Chrome's trace event format, which Perfetto opens.

use std::io::{self, Write};

use crate::events::{Log, Outcome, Time};
use crate::json::Json;

const CHUNK: usize = 64 << 10;
/// By [`Kind`](crate::events::Kind).
const CATEGORIES: [&str; 3] = ["load", "link", "initialize"];

pub fn write(log: &Log, file: &mut impl Write) -> io::Result<()> {
    let microseconds = |time: Time| time as f64 / 1e3;
    let sources: Vec<String> = log.sources.iter().map(ToString::to_string).collect();
    let mut json = Json::default();
    json.raw(r#"{"displayTimeUnit":"ms","otherData":{"searchesLeftOut":"#).value(log.left_out);
    json.raw("},\"traceEvents\":[\n").raw(r#"{"name":"process_name","ph":"M","pid":1,"args":{"name":"minijvm"}}"#);
    for (id, name) in (1..).zip(&log.threads) {
        json.raw(",\n").raw(r#"{"name":"thread_name","ph":"M","pid":1,"tid":"#).value(id);
        json.raw(r#","args":{"name":"#).value(name).raw("}}");
    }
    for span in &log.spans {
        json.raw(",\n{\"name\":").value(&log.texts[span.name]).raw(r#","cat":""#).raw(CATEGORIES[span.kind as usize]);
        json.raw(r#"","ph":"X","pid":1,"tid":"#)
            .value(span.thread + 1)
            .raw(r#","ts":"#)
            .value(microseconds(span.start));
        json.raw(r#","dur":"#).value(microseconds(span.end - span.start));
        json.raw(r#","args":{"by":"#).value(log.cause(span.cause));
        match (span.outcome, span.class.map(|class| &log.classes[class as usize])) {
            (Outcome::Defined, Some(class)) => {
                json.raw(r#","loader":"#).value(&log.loaders[class.loader as usize].name);
                json.raw(r#","source":"#).value(class.source.map(|source| &sources[source as usize]))
            }
            (Outcome::Failed(error), _) => json.raw(r#","error":"#).value(&log.texts[error]),
            (Outcome::NotFound, _) => json.raw(r#","error":"not found""#),
            (Outcome::Unfinished, _) => json.raw(r#","error":"unfinished at exit""#),
            _ => &mut json,
        }
        .raw("}}");
        if json.0.len() > CHUNK {
            file.write_all(&json.0)?;
            json.0.clear();
        }
    }
    file.write_all(&json.raw("\n]}\n").0)
}
