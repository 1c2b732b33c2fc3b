//! `StringBuilder` and `StringBuffer`. An append that needs a longer or wider buffer is left to the library.

use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use method_area::known_fields;
use thread::Thread;

use super::regions::{pinned, region};
use super::string::copy_of;
use super::text::{Text, is_string};
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/AbstractStringBuilder" {
        "append(Ljava/lang/String;)" => |_: &Thread, this: Object, string: Object| {
            pinned(|pin| append(this, Text::of(pin, string)))
        },
        "append(Ljava/lang/CharSequence;II)" => |_: &Thread, this: Object, text: Object, start: i32, end: i32| {
            pinned(|pin| append(this, is_string(text).then(|| Text::of(pin, text))?.part(start, end.checked_sub(start)?)?))
        },
        "append([CII)" => |_: &Thread, this: Object, characters: Array<u16>, start: i32, count: i32| {
            pinned(|pin| append(this, Text::Utf16(region(pin, characters, start, count)?)))
        },
        "append(C)" => |_: &Thread, this: Object, character: u16| pinned(|_| append(this, Text::Utf16(&[character]))),
        "append(I)" => |_: &Thread, this: Object, number: i32| append_number(this, number.into()),
        "append(J)" => |_: &Thread, this: Object, number: i64| append_number(this, number),
    }
    "java/lang/StringBuilder" {
        "toString" => |thread: &Thread, this: Object| match value(this) {
            Some(value) => copy_of(thread, value, CODER.get(this), 0, COUNT.get(this)),
            None => Fast::Declined,
        },
    }
};

known_fields! {
    "java/lang/AbstractStringBuilder" { VALUE: "value" Option<Object>, CODER: "coder" u8, COUNT: "count" i32 }
}

#[inline(always)]
fn value(builder: Object) -> Option<Array<u8>> {
    Array::cast(VALUE.get(builder)?)
}

#[inline(always)]
fn append(builder: Object, text: Text) -> Option<Object> {
    let count = COUNT.get(builder);
    text.write(value(builder)?, CODER.get(builder), count)?;
    COUNT.set(builder, count + text.len());
    Some(builder)
}

fn append_number(builder: Object, number: i64) -> Fast<Object> {
    pinned(|_: &NoCollection| append(builder, Text::Latin1(itoa::Buffer::new().format(number).as_bytes())))
}
