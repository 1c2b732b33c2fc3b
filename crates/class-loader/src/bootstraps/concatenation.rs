//! `StringConcatFactory.makeConcatWithConstants`.
//!
//! Sites whose arguments have the same kinds share a class, and pass their recipe as the appendix. Its native method
//! joins strings and integral values; for any other argument an invoker comes first, and turns it into a string.

use method_area::{MethodRef, globals, hash};
use parser::{Constant, access, descriptor};
use thread::Throws;

use super::assembler::*;
use super::{INVOKER, Linked, OBJECT, STRING, Site};

pub const CLASS: &[u8] = b"java/lang/String$$Concatenation";
/// The library's own limit.
const MAX_SLOTS: usize = 200;
// The tags in a recipe.
const ARGUMENT: u8 = 1;
const CONSTANT: u8 = 2;

pub fn link(site: &Site) -> Linked {
    let [Some(Constant::String(recipe)), None] = [0, 1].map(|position| site.argument(position)) else {
        return Ok(None);
    };
    let (recipe, types) = (site.resolver.class.pool().utf8(recipe), site.types(site.descriptor)?);
    if types.result != globals().string()
        || recipe.contains(&CONSTANT)
        || recipe.iter().filter(|&&byte| byte == ARGUMENT).count() != types.parameters.len()
        || descriptor::parameter_slots(site.descriptor) > MAX_SLOTS
    {
        return Ok(None);
    }
    let erase = |parameter| match parameter {
        STRING => STRING,
        [b'L' | b'[', ..] => OBJECT,
        b"B" | b"S" => b"I",
        primitive => primitive,
    };
    let shape = with_recipe(descriptor::parameters(site.descriptor).map(erase));
    let (known, is_wanted) = (&globals().concatenations, |method: MethodRef| method.descriptor() == shape);
    let invoker = match known.find(hash(&shape), is_wanted) {
        Some(invoker) => invoker,
        None => define(site, &shape)
            .map(|new| known.find_or_add(globals().boot_arena(), hash(&shape), is_wanted, || new))?,
    };
    Ok(Some((invoker, site.resolver.thread.new_string_from_mutf8(recipe)?)))
}

fn with_recipe<'a>(parameters: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    [&b"("[..]].into_iter().chain(parameters).chain([STRING, b")", STRING]).flatten().copied().collect()
}

fn define(site: &Site, shape: &[u8]) -> Throws<MethodRef> {
    let needs_converting = |parameter: &[u8]| matches!(parameter, OBJECT | b"F" | b"D");
    let joined: Vec<&[u8]> =
        descriptor::parameters(shape).map(|it| if needs_converting(it) { STRING } else { it }).collect();
    // Its name tells the native method its parameters' types more quickly than the descriptor could.
    let name: Vec<u8> = joined.iter().map(|parameter| parameter[0]).collect();
    let joiner = with_recipe(joined[..joined.len() - 1].iter().copied());
    let mut class = Assembler::new(CLASS, None);
    if joiner != shape {
        class.load_each(shape, 0, |class, _, parameter| {
            let descriptor = [b"(", parameter, b")", STRING].concat();
            match parameter {
                OBJECT => {
                    _ = class.with_member(INVOKESTATIC, b"java/lang/StringConcatHelper", b"stringOf", &descriptor)
                }
                b"F" | b"D" => _ = class.with_member(INVOKESTATIC, b"java/lang/String", b"valueOf", &descriptor),
                _ => {}
            }
        });
        class.with_member(INVOKESTATIC, CLASS, &name, &joiner).return_value(STRING);
        class.method(access::PRIVATE | access::STATIC, INVOKER, shape);
    }
    class.method(access::PRIVATE | access::STATIC | access::NATIVE, &name, &joiner);
    Ok(site.define_beside(globals().string(), None, class)?.method_at(0).expect("just assembled"))
}
