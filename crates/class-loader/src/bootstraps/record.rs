//! `ObjectMethods.bootstrap`: the `equals`, `hashCode` and `toString` of a record.

use method_area::{ClassRef, FieldRef};
use parser::{Constant, access};
use thread::{Thread, Throws, Value, strings};

use super::assembler::*;
use super::lambda::wrapper;
use super::{INVOKER, Linked, OBJECT, STRING, Site};
use crate::{Resolver, boot_class, call_virtual};

const GET_FIELD: u8 = 1;
const OBJECTS: &[u8] = b"java/util/Objects";
const BUILDER: &[u8] = b"java/lang/StringBuilder";
/// No constructor can take more.
const MAX_COMPONENTS: usize = 255;

pub fn link(site: &Site) -> Linked {
    let (record, pool) = (site.resolver.class, site.resolver.class.pool());
    let [Some(Constant::Class(class)), Some(Constant::String(names))] = [0, 1].map(|position| site.argument(position))
    else {
        return Ok(None);
    };
    let field = |position| {
        let Constant::MethodHandle { kind: GET_FIELD, reference } = site.argument(position)? else { return None };
        let member = Some(pool.member_ref(reference)).filter(|it| pool.class_name(it.class_index) == record.name())?;
        record.declared_field(member.name, member.descriptor).filter(|field| !field.is_static())
    };
    let Some(fields) = (2..site.arguments.len()).map(field).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let own_names = fields.iter().map(|field| field.name()).collect::<Vec<_>>().join(&b';');
    if pool.utf8(class) != record.name() || pool.utf8(names) != own_names || fields.len() > MAX_COMPONENTS {
        return Ok(None);
    }
    fields.iter().try_for_each(|field| site.resolver.class_of_type(field.descriptor()).map(drop))?;

    let mut class = site.assembler("$$Methods", None);
    match (site.name, site.descriptor.strip_prefix(&*[b"(", &*record.descriptor()].concat())) {
        (b"equals", Some(b"Ljava/lang/Object;)Z")) => write_equals(&mut class, record, &fields),
        (b"hashCode", Some(b")I")) => write_hash_code(&mut class, &fields),
        (b"toString", Some(b")Ljava/lang/String;")) => {
            // This loads any enclosing class, and checks that it lists the record.
            let name =
                call_virtual(site.resolver.thread, record.mirror(), "getSimpleName", "()Ljava/lang/String;", &[]);
            let Ok(Some(name)) = name.map(Value::object) else { return Ok(None) };
            write_to_string(&mut class, &strings::to_mutf8(name), &fields)
        }
        _ => return Ok(None),
    }
    class.method(access::PRIVATE | access::STATIC, INVOKER, &site.invoker_descriptor());
    let linked = site.link_to(class)?;
    linked.map_or(Ok(()), |(invoker, _)| resolve_helpers(site.resolver.thread, invoker.class)).map(|()| linked)
}

/// The library's method handles reach these classes without asking the record's loader for them.
fn resolve_helpers(thread: &Thread, class: ClassRef) -> Throws<()> {
    let pool = class.pool();
    for index in 1..pool.len() as u16 {
        if let Some(Constant::Class(name)) = pool.get(index)
            && let Ok(name) = str::from_utf8(pool.utf8(name))
            && name.starts_with("java/")
            && !class.loader.is_boot_or_platform()
        {
            Resolver::new(thread, class).entry(index, || Ok(boot_class(thread, name)?.offset()))?;
        }
    }
    Ok(())
}

fn get(class: &mut Assembler, field: FieldRef) -> &mut Assembler {
    class.with_member(GETFIELD, field.class.name(), field.name(), field.descriptor())
}

/// Calls the static method of `Objects`, or of the wrapper class, that takes `count` of the field's values.
fn call_helper(class: &mut Assembler, field: FieldRef, name: &[u8], count: usize, result: &[u8]) {
    let (owner, parameter) =
        if field.is_reference() { (OBJECTS, OBJECT) } else { (wrapper(field.letter()).as_bytes(), field.descriptor()) };
    class.with_member(INVOKESTATIC, owner, name, &[b"(", &*parameter.repeat(count), b")", result].concat());
}

fn write_equals(class: &mut Assembler, record: ClassRef, fields: &[FieldRef]) {
    let is_other = class.load(OBJECT, 0).load(OBJECT, 1).branch(IF_ACMPNE);
    class.int(1).return_value(b"Z").target([is_other]);
    let mut unequal = vec![class.load(OBJECT, 1).with_class(INSTANCEOF, record.name()).branch(IFEQ)];
    // The library compares from the last component to the first.
    for &field in fields.iter().rev() {
        get(class.load(OBJECT, 0), field);
        get(class.load(OBJECT, 1).with_class(CHECKCAST, record.name()), field);
        let (name, result, test) =
            if field.is_reference() { (&b"equals"[..], b"Z", IFEQ) } else { (&b"compare"[..], b"I", IFNE) };
        call_helper(class, field, name, 2, result);
        unequal.push(class.branch(test));
    }
    class.int(1).return_value(b"Z").target(unequal).op(ICONST_0).return_value(b"Z");
}

fn write_hash_code(class: &mut Assembler, fields: &[FieldRef]) {
    class.op(ICONST_0);
    for &field in fields {
        call_helper(get(class.int(31).op(IMUL).load(OBJECT, 0), field), field, b"hashCode", 1, b"I");
        class.op(IADD);
    }
    class.return_value(b"I");
}

fn write_to_string(class: &mut Assembler, simple_name: &[u8], fields: &[FieldRef]) {
    let append = |class: &mut Assembler, parameter: &[u8]| {
        class.with_member(INVOKEVIRTUAL, BUILDER, b"append", &[b"(", parameter, b")L", BUILDER, b";"].concat());
    };
    class.with_class(NEW, BUILDER).op(DUP).with_member(INVOKESPECIAL, BUILDER, b"<init>", b"()V");
    append(class.string(simple_name), STRING);
    for (position, &field) in fields.iter().enumerate() {
        append(class.string(&[if position == 0 { &b"["[..] } else { b", " }, field.name(), b"="].concat()), STRING);
        let parameter = match field.letter() {
            b'L' | b'[' => OBJECT,
            b'B' | b'S' => b"I",
            _ => field.descriptor(),
        };
        append(get(class.load(OBJECT, 0), field), parameter);
    }
    append(class.string(if fields.is_empty() { b"[]" } else { b"]" }), STRING);
    class.with_member(INVOKEVIRTUAL, BUILDER, b"toString", &[b"()", STRING].concat()).return_value(STRING);
}
