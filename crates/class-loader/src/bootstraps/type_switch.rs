//! `SwitchBootstraps.typeSwitch`: the index of the first label, from a given one on, that matches a value.

use parser::{Constant, access};

use super::assembler::*;
use super::{INVOKER, Linked, OBJECT, Site};

/// Keeps the method well within the limit on code.
const MAX_LABELS: usize = 1000;

pub fn link(site: &Site) -> Linked {
    let types = site.types(site.descriptor)?;
    let is_usual = matches!(&*types.parameters, [value, first] if !value.is_primitive() && first.primitive == b'I');
    if !is_usual || types.result.primitive != b'I' || site.arguments.len() > MAX_LABELS {
        return Ok(None);
    }
    let (mut class, count) = (site.assembler("$$TypeSwitch", None), site.arguments.len() as i16);
    class.load(b"I", 1).int(count + 1).with_member(INVOKESTATIC, b"java/util/Objects", b"checkIndex", b"(II)I").op(POP);
    let is_present = class.load(OBJECT, 0).branch(IFNONNULL);
    class.int(-1).return_value(b"I").target([is_present]);
    for (position, &label) in (0..).zip(&site.arguments) {
        let is_passed = class.load(b"I", 1).int(position).branch(IF_ICMPGT);
        match site.resolver.class.pool().get(label) {
            Some(Constant::Class(_)) => {
                class.load(OBJECT, 0).with_class(INSTANCEOF, site.resolver.class(label)?.name());
            }
            Some(Constant::String(text)) => {
                class.string(site.resolver.class.pool().utf8(text)).load(OBJECT, 0);
                class.with_member(INVOKEVIRTUAL, b"java/lang/String", b"equals", b"(Ljava/lang/Object;)Z");
            }
            _ => return Ok(None),
        }
        let differs = class.branch(IFEQ);
        class.int(position).return_value(b"I").target([is_passed, differs]);
    }
    class.int(count).return_value(b"I").method(access::PRIVATE | access::STATIC, INVOKER, &site.invoker_descriptor());
    site.link_to(class)
}
