//! Finding the field that a name means, or the overload that suits some arguments (JLS 15.12.2).

use std::cell::RefCell;
use std::rc::Rc;

use class_loader::{load_type, select_virtual};
use method_area::{ClassRef, FieldRef, Member, MethodRef, globals};
use natives::widen;
use parser::descriptor;
use thread::exception::{ILLEGAL_ARGUMENT, NO_SUCH_FIELD, NO_SUCH_METHOD};
use thread::{Thread, Throws, Value, throw};

use super::choices::{Choices, Question, remembered};
use super::values::{Boxing, Typed};

thread_local! {
    static FIELDS: RefCell<Choices<FieldRef>> = RefCell::default();
    static METHODS: RefCell<Choices<Overload>> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Static,
    Instance,
    New,
}

/// The class, its superclasses, and then its interfaces.
pub fn supertypes(class: ClassRef) -> impl Iterator<Item = ClassRef> {
    class.ancestry().chain(class.get().all_interfaces.iter().copied())
}

/// The JDK's internals trust their callers, so they are as closed to Rust as they are to the class path.
fn is_usable(member: &Member, purpose: Use) -> bool {
    let class = member.class;
    let is_exported = || class.is_public() && class.package.is_exported_to(globals().boot_loader().unnamed_module());
    member.is_static() == (purpose == Use::Static)
        && (!class.module().is_named() || member.is_public() && is_exported())
}

pub fn field(class: ClassRef, purpose: Use, name: &str) -> Throws<FieldRef> {
    let search = || {
        let mut fields = supertypes(class).flat_map(|class| class.fields());
        let found = fields.find(|field| field.name() == name.as_bytes() && is_usable(field, purpose));
        found.map_or_else(|| throw(NO_SUCH_FIELD, format!("{class}.{name}")), Ok)
    };
    remembered(&FIELDS, Question { class, purpose, name, arguments: &[] }, search).map(|field| *field)
}

/// The methods that `class` declares with a name such as `max`, `max(II)` or `max(II)I`.
pub fn declared(class: ClassRef, name: &str) -> impl Iterator<Item = MethodRef> {
    let (name, start) = name.as_bytes().split_at(name.find('(').unwrap_or(name.len()));
    class.methods().filter(move |method| method.name() == name && method.descriptor().starts_with(start))
}

/// The method to call. That of an instance is the one that its class selects.
pub fn method(thread: &Thread, question: Question) -> Throws<Rc<Overload>> {
    remembered(&METHODS, question, || {
        let mut overload = choose(thread, question)?;
        if question.purpose == Use::Instance {
            overload.method = select_virtual(question.class, overload.method)?;
        }
        Ok(overload)
    })
}

#[cold]
fn choose(thread: &Thread, Question { class, purpose, name, arguments }: Question) -> Throws<Overload> {
    let passes_on = |supertype: &ClassRef| match purpose {
        Use::Instance => true,
        Use::Static => *supertype == class || !supertype.is_interface(),
        Use::New => *supertype == class,
    };
    let named = supertypes(class).filter(passes_on).flat_map(|class| declared(class, name)).filter(|method| {
        is_usable(method, purpose)
            && method.name().starts_with(b"<") == (purpose == Use::New)
            && !method.is_signature_polymorphic()
    });
    let named: Vec<MethodRef> = named.collect();
    for boxing in [Boxing::Forbidden, Boxing::Allowed] {
        let applicable =
            named.iter().filter_map(|&method| Overload::apply(thread, method, arguments, boxing).transpose());
        let mut applicable = applicable.collect::<Throws<Vec<_>>>()?;
        match applicable.iter().position(|it| applicable.iter().all(|other| it.is_as_specific_as(other))) {
            Some(best) => return Ok(applicable.swap_remove(best)),
            None if applicable.is_empty() => {}
            None => {
                let methods = list(applicable.iter().map(|overload| overload.method));
                return throw(ILLEGAL_ARGUMENT, format!("{class}.{name} is ambiguous: name one of {methods}"));
            }
        }
    }
    let kind = if purpose == Use::Static { "static method" } else { "method" };
    let types: Vec<String> = arguments.iter().map(Typed::to_string).collect();
    let others = if named.is_empty() { String::new() } else { format!("; there are {}", list(named)) };
    throw(NO_SUCH_METHOD, format!("{class} has no accessible {kind} {name} for ({}){others}", types.join(", ")))
}

/// In the form that [`declared`] takes.
pub fn list(methods: impl IntoIterator<Item = MethodRef>) -> String {
    let spell = |method: MethodRef| parser::mutf8::to_string(&[method.name(), method.descriptor()].concat());
    Vec::from_iter(methods.into_iter().map(spell).collect::<std::collections::BTreeSet<_>>()).join(" ")
}

/// A method that can take the arguments.
pub struct Overload {
    pub method: MethodRef,
    pub parameters: Vec<ClassRef>,
    /// The first letter of the return type.
    pub result: u8,
    /// Whether the arguments have to be widened, boxed or unboxed.
    pub converts: bool,
}

impl Overload {
    fn apply(thread: &Thread, method: MethodRef, arguments: &[Typed], boxing: Boxing) -> Throws<Option<Overload>> {
        if descriptor::parameters(method.descriptor()).count() != arguments.len() {
            return Ok(None);
        }
        let result = descriptor::return_type(method.descriptor())[0];
        let mut overload = Overload { method, parameters: Vec::new(), result, converts: boxing == Boxing::Allowed };
        for (parameter, argument) in descriptor::parameters(method.descriptor()).zip(arguments) {
            let parameter = load_type(thread, method.class.loader, parameter)?;
            if argument.convert(thread, parameter, boxing)?.is_none() {
                return Ok(None);
            }
            overload.parameters.push(parameter);
            overload.converts |= parameter.is_primitive() && parameter.primitive != argument.letter;
        }
        Ok(Some(overload))
    }

    fn is_as_specific_as(&self, other: &Overload) -> bool {
        self.parameters.iter().zip(&other.parameters).all(|(ours, theirs)| match (ours.primitive, theirs.primitive) {
            (0, 0) => ours.is_subtype_of(*theirs),
            (from, to) => widen(if from == b'F' { Value::Float(0.0) } else { Value::Int(0) }, from, to).is_ok(),
        })
    }
}
