//! Joins the parts of a string concatenation, for the call sites that [`class_loader::bootstraps`] links.

use heap::{NoCollection, Object};
use interpreter::Arguments;
use thread::exception::OUT_OF_MEMORY;
use thread::strings::LATIN1;
use thread::{Thread, Throws, Value, throw};

use super::text::{Text, with_units};

/// In a recipe, stands for the next argument.
const ARGUMENT: u16 = 1;

/// Takes strings and integral values, whose descriptor letters its name spells, and then the recipe.
pub fn join(thread: &Thread, arguments: Arguments) -> Throws<Option<u64>> {
    let recipe = argument(arguments, arguments.method.name().len() - 1).object().expect("the call site's appendix");
    let (mut length, mut coder) = (0, LATIN1);
    for_each_part(arguments, recipe, |part| {
        length += part.len() as usize;
        coder |= part.smallest_coder();
    });
    if length << coder > i32::MAX as usize {
        return throw(OUT_OF_MEMORY, "Overflow: String length out of range");
    }
    let (value, mut end) = (thread.new_array(length << coder)?, 0);
    for_each_part(arguments, recipe, |part| {
        part.write(value, coder, end);
        end += part.len();
    });
    Ok(Some(Value::from(thread.new_string_around(value, coder)?).to_bits()))
}

#[inline(always)]
fn argument(arguments: Arguments, index: usize) -> Value {
    // SAFETY: a joiner's name has the letter of each parameter.
    unsafe { arguments.get(index, arguments.method.name()[index]) }
}

#[inline(always)]
fn for_each_part(arguments: Arguments, recipe: Object, mut visit: impl FnMut(Text)) {
    let pin = NoCollection::begin();
    let (recipe, mut start) = (Text::of(&pin, recipe), 0);
    for (index, &letter) in arguments.method.name().iter().enumerate() {
        let rest = recipe.part(start, recipe.len() - start).expect("within the recipe");
        let count =
            with_units!(rest, |units| units.iter().take_while(|&&unit| u32::from(unit) != ARGUMENT.into()).count())
                as i32;
        rest.part(0, count).filter(|_| count > 0).map(&mut visit);
        if count == rest.len() {
            return;
        }
        start += count + 1;
        match (letter, argument(arguments, index)) {
            (b'L', value) => visit(value.object().map_or(Text::Latin1(b"null"), |string| Text::of(&pin, string))),
            (b'Z', value) => visit(Text::Latin1(if value.int() != 0 { b"true" } else { b"false" })),
            (b'C', value) => visit(Text::Utf16(&[value.int() as u16])),
            (b'J', value) => visit(Text::Latin1(itoa::Buffer::new().format(value.long()).as_bytes())),
            (_, value) => visit(Text::Latin1(itoa::Buffer::new().format(value.int()).as_bytes())),
        }
    }
}
