//! Helpful `NullPointerException` messages (JEP 358): what could not be done, and which expression was null.
//!
//! They cost nothing until asked for: all that the exception records is where it arose.

use std::cell::Cell;

use class_loader::describe::dotted;
use hashbrown::HashMap;
use method_area::MethodRef;
use parser::bytecode::{Element, Instruction, InvokeKind, Kind, decode};
use parser::{Code, ConstantPool, descriptor, mutf8};
use thread::Activation;

use super::operand_sources::{State, analyze, stack_effect};

/// How many links of a chain such as `a.b[0].c` are shown.
const MAX_LINKS: u32 = 5;
/// How many parts a whole expression may have. Indices can nest without limit.
const MAX_PARTS: u32 = 200;

/// None if the instruction cannot have met a null, as when the exception was made with `new`.
pub fn explain(Activation { method, bci }: Activation) -> Option<String> {
    let (code, pool) = (method.bytecode()?, method.class.pool());
    let (instruction, _) = decode(code.bytecode, bci.into()).ok()?;
    let action = failed_action(pool, instruction)?;
    // Whatever the instruction, the reference that it needs is its deepest operand.
    let depth = stack_effect(pool, instruction)?.0 - 1;
    let sources = Sources { method, code, states: analyze(pool, &code, bci), parts_left: Cell::new(MAX_PARTS) };
    let Some((_, source)) = sources.source(bci, depth) else { return Some(action) };
    // HotSpot breaks off just so, for a dynamic constant or call site.
    let Some(expression) = sources.expression(bci, depth, MAX_LINKS) else { return Some(action + " because \"") };
    let is_call = matches!(source, Instruction::Invoke(..));
    Some(format!("{action} because {}\"{expression}\" is null", if is_call { "the return value of " } else { "" }))
}

fn failed_action(pool: ConstantPool, instruction: Instruction) -> Option<String> {
    use Instruction::*;
    Some(match instruction {
        ArrayLoad(element) => format!("Cannot load from {} array", element_name(element)),
        ArrayStore(element) => format!("Cannot store to {} array", element_name(element)),
        ArrayLength => "Cannot read the array length".into(),
        Throw => "Cannot throw exception".into(),
        MonitorEnter => "Cannot enter synchronized block".into(),
        MonitorExit => "Cannot exit synchronized block".into(),
        GetField(index) => format!("Cannot read field \"{}\"", member_name(pool, index)),
        PutField(index) => format!("Cannot assign field \"{}\"", member_name(pool, index)),
        Invoke(kind, index) if kind != InvokeKind::Static && pool.member_ref(index).name != b"<init>" => {
            format!("Cannot invoke \"{}\"", method_name(pool, index))
        }
        _ => return None,
    })
}

fn element_name(element: Element) -> &'static str {
    match element {
        Element::Boolean | Element::Byte => "byte/boolean",
        Element::Char => "char",
        Element::Short => "short",
        Element::Int => "int",
        Element::Long => "long",
        Element::Float => "float",
        Element::Double => "double",
        Element::Reference => "object",
    }
}

fn member_name(pool: ConstantPool, index: u16) -> String {
    mutf8::to_string(pool.member_ref(index).name)
}

/// These two lose their package.
const FAMILIAR: [&str; 2] = ["java.lang.Object", "java.lang.String"];

fn shortened(name: &str, is_familiar: bool) -> &str {
    if is_familiar { &name["java.lang.".len()..] } else { name }
}

fn qualified_name(pool: ConstantPool, index: u16) -> String {
    let class = dotted(pool.class_name(pool.member_ref(index).class_index));
    format!("{}.{}", shortened(&class, FAMILIAR.contains(&&*class)), member_name(pool, index))
}

fn method_name(pool: ConstantPool, index: u16) -> String {
    // Among parameters HotSpot looks only at how a name starts, so `StringBuilder` is shortened too.
    let shorten = |name: String| shortened(&name, FAMILIAR.iter().any(|it| name.starts_with(it))).to_owned();
    let parameters = descriptor::parameters(pool.member_ref(index).descriptor).map(descriptor::to_java).map(shorten);
    format!("{}({})", qualified_name(pool, index), parameters.collect::<Vec<_>>().join(", "))
}

struct Sources {
    method: MethodRef,
    code: Code<'static>,
    states: HashMap<u16, State>,
    parts_left: Cell<u32>,
}

impl Sources {
    /// The instruction that pushed the operand at `depth` of the one at `bci`.
    fn source(&self, bci: u16, depth: usize) -> Option<(u16, Instruction<'static>)> {
        let source = self.states.get(&bci)?.source(depth)?;
        Some((source, decode(self.code.bytecode, source.into()).ok()?.0))
    }

    /// That operand as Java source would spell it.
    fn expression(&self, bci: u16, depth: usize, links: u32) -> Option<String> {
        use Instruction::*;
        self.parts_left.set(self.parts_left.get().checked_sub(1)?);
        let (pool, fewer_links) = (self.method.class.pool(), links.checked_sub(1)?);
        let (source, instruction) = self.source(bci, depth)?;
        Some(match instruction {
            Null => "null".into(),
            Int(value) => value.to_string(),
            Load(Kind::Int | Kind::Reference, local) => {
                self.local(source, local, self.states[&bci].is_untouched(local))
            }
            ArrayLoad(Element::Int | Element::Reference) => {
                let array = self.expression(source, 1, fewer_links).unwrap_or("<array>".into());
                format!("{array}[{}]", self.expression(source, 0, links).unwrap_or("...".into()))
            }
            GetStatic(index) => qualified_name(pool, index),
            GetField(index) => {
                let holder = self.expression(source, 0, fewer_links).map(|holder| holder + ".");
                holder.unwrap_or_default() + &member_name(pool, index)
            }
            Invoke(_, index) => method_name(pool, index),
            _ => return None,
        })
    }

    fn local(&self, bci: u16, local: u16, is_untouched: bool) -> String {
        if let Some(name) = self.code.local_variable_name(local, bci) {
            return mutf8::to_string(name);
        }
        let receiver = (!self.method.is_static()).then_some(0);
        let parameters = (1..).zip(descriptor::parameters(self.method.descriptor()));
        let numbers = parameters.flat_map(|(number, it)| std::iter::repeat_n(number, descriptor::slots(it)));
        match receiver.into_iter().chain(numbers).nth(local.into()).filter(|_| is_untouched) {
            Some(0) => "this".into(),
            Some(number) => format!("<parameter{number}>"),
            None => format!("<local{local}>"),
        }
    }
}
