//! `--class-report`: one HTML page with the log in it, and the scripts that show it.
//!
//! The data is lists of rows, whose columns `model.js` names. Times are whole nanoseconds.

use std::io::{self, Write};

use heap::Ptr;
use method_area::{Class, ClassRef, FieldRef};
use parser::mutf8;
use thread::{Thread, Value};

use crate::events::places::{Place, Survey};
use crate::events::{ClassRecord, Id, Log, Outcome, Reason, Span};
use crate::json::Json;
use crate::location::Contents;

const HEAD: &str = concat!(include_str!("page.html"), "<style>\n", include_str!("page.css"), "</style>\n");
const SCRIPTS: &str = concat!(
    "<script type=\"module\">\n",
    include_str!("model.js"),
    include_str!("timeline.js"),
    include_str!("picture.js"),
    include_str!("story.js"),
    include_str!("page.js"),
    "</script>\n"
);
/// How many static fields the picture of a class shows.
const MAX_STATICS: usize = 5;
const CHUNK: usize = 64 << 10;

pub fn write(thread: &Thread, log: &Log, command: &str, file: &mut (impl Write + Send)) -> io::Result<()> {
    file.write_all(HEAD.as_bytes())?;
    file.write_all(br#"<script type="application/json" id="data">"#)?;
    // Only this thread may read objects. Meanwhile another writes the rest.
    let mut classes = Vec::new();
    std::thread::scope(|scope| {
        let steps = scope.spawn(|| write_steps(log, command, file));
        write_classes(thread, log, &mut classes).and(steps.join().expect("writing does not panic"))
    })?;
    [&classes, &b"}</script>\n"[..], SCRIPTS.as_bytes()].into_iter().try_for_each(|part| file.write_all(part))
}

fn write_steps(log: &Log, command: &str, file: &mut impl Write) -> io::Result<()> {
    let mut page = Page { json: Json::default(), file };
    page.json.raw(r#"{"run":"#).value((
        command,
        class_loader::settings().jdk_feature,
        log.end,
        log.left_out,
        log.unlisted,
    ));
    page.rows("reasons", Reason::WORDS, |json, words| json.value(words))?;
    page.rows("texts", log.texts.iter(), |json, text| json.value(text))?;
    page.rows("threads", &log.threads, |json, name| json.value(name))?;
    page.rows("sources", &log.sources, |json, source| json.value(source.to_string()))?;
    page.rows("loaders", &log.loaders, |json, it| json.value((&it.name, it.parent, it.fate.unloaded())))?;
    page.rows("paths", &log.paths, |json, path| json.value(path))?;
    page.rows("spans", &log.spans, span)?;
    page.flush()
}

fn write_classes(thread: &Thread, log: &Log, file: &mut impl Write) -> io::Result<()> {
    let (survey, mut page) = (Survey::of(log, |_| true), Page { json: Json::default(), file });
    page.rows("places", &survey.places, place)?;
    page.rows("hidden", &survey.hidden, |json, copy| json.value((copy.class, copy.place, copy.differs)))?;
    page.rows("classes", &log.classes, |json, record| class(json, thread, record))?;
    page.flush()
}

struct Page<'a, W> {
    json: Json,
    file: &'a mut W,
}

impl<W: Write> Page<'_, W> {
    fn rows<T>(
        &mut self,
        key: &str,
        rows: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Json, T) -> &mut Json,
    ) -> io::Result<()> {
        self.json.raw(",\n").value(key).raw(":[");
        for (index, row) in rows.into_iter().enumerate() {
            write(self.json.raw(if index > 0 { "," } else { "" }), row);
            if self.json.0.len() > CHUNK {
                self.flush()?;
            }
        }
        self.json.raw("]");
        Ok(())
    }

    /// A `<` can only be in a string, where it could end the script element.
    fn flush(&mut self) -> io::Result<()> {
        let text = str::from_utf8(&self.json.0).expect("JSON is UTF-8").replace('<', "\\u003c");
        self.json.0.clear();
        self.file.write_all(text.as_bytes())
    }
}

fn place<'a>(json: &'a mut Json, Place { loader, entry, classes, used }: &Place) -> &'a mut Json {
    let fault = match &entry.contents {
        Contents::Missing => Some("does not exist"),
        Contents::Unreadable(reason) => Some(&**reason),
        _ => None,
    };
    json.value((loader, entry.location.to_string(), entry.role.to_string(), classes, used, fault))
}

fn span<'a>(json: &'a mut Json, span: &Span) -> &'a mut Json {
    let &Span { kind, name, class, thread, depth, start, end, cause, path, .. } = span;
    // A failure is the index of its text, and anything else is negative.
    let outcome = match span.outcome {
        Outcome::Done => -1,
        Outcome::Defined => -2,
        Outcome::NotFound => -3,
        Outcome::Unseen => -4,
        Outcome::Unfinished => -5,
        Outcome::Failed(error) => i64::from(error),
    };
    let (reason, length) = (cause.reason as u8, end - start);
    json.value((
        kind as u8,
        outcome,
        name,
        class,
        thread,
        depth,
        start,
        length,
        reason,
        cause.subject,
        cause.origin,
        path,
    ))
}

fn class<'a>(json: &'a mut Json, thread: &Thread, record: &ClassRecord) -> &'a mut Json {
    let &ClassRecord { name, loader, source, file_size, is_preloaded, fate } = record;
    let _scope = thread.scope();
    let common: (Id, Id, Option<Id>, u32, u8) = (name, loader, source, file_size, is_preloaded.into());
    let Some(class) = fate.alive() else { return json.value((common, fate.unloaded())) };
    let mut statics = class.fields().filter(|field| field.is_static());
    let shown: Vec<_> =
        statics.by_ref().take(MAX_STATICS).map(|it| (mutf8::to_string(it.name()), value(class, it))).collect();
    let instance_size = (!class.is_interface() && !class.is_abstract()).then_some(class.layout.size);
    let entry = (class.offset(), class.superclass.map(Ptr::offset), class.state() as u8, instance_size);
    let counts = (class.pool().len() - 1, class.fields().len(), class.methods().len(), shown.len() + statics.count());
    json.value((common, (), entry, counts, (class.mirror().raw().0, class.mirror().size()), shown))
}

/// Of an object only its class: a report is passed around, and strings can be secrets.
fn value(class: ClassRef, field: FieldRef) -> String {
    match Value::of_field(class.mirror(), &field) {
        Value::Void | Value::Reference(None) => "null".to_owned(),
        Value::Reference(Some(object)) => format!("→ {}", parser::descriptor::to_java(&Class::of(object).descriptor())),
        Value::Int(number) if field.letter() == b'Z' => (number != 0).to_string(),
        Value::Int(number) => number.to_string(),
        Value::Long(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Double(number) => format!("{number:?}"),
    }
}
