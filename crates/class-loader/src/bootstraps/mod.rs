//! Links the call sites of the bootstrap methods that `javac` uses, without running them.
//!
//! The library would make method handles and spin classes for each, which takes milliseconds in an interpreter. Here a
//! site gets one small class that does the same, and that is verified like any other. Whatever `javac` would not have
//! written is left to the library, so that errors are its own.

mod assembler;
mod concatenation;
mod lambda;
mod record;
mod type_switch;

use heap::Object;
use method_area::{CallSite, Class, ClassRef, MethodRef, injected};
use parser::{Constant, descriptor};
use thread::Throws;

use self::assembler::Assembler;
use crate::{Definition, Hidden, Resolver, define, initialize};

/// The method that a call site calls. It takes the site's arguments and then the appendix.
const INVOKER: &[u8] = b"invoke$site";
const OBJECT: &[u8] = b"Ljava/lang/Object;";
const STRING: &[u8] = b"Ljava/lang/String;";

/// Whether a method exists only for a call site, so that reflection must not show it.
pub fn is_invoker(method: MethodRef) -> bool {
    method.class.is_hidden && method.name() == INVOKER
}

/// Whether a native method is the one that joins the parts of a concatenation.
pub fn is_joiner(method: MethodRef) -> bool {
    method.class.is_hidden && method.class.loader.is_boot() && method.class.name().starts_with(concatenation::CLASS)
}

/// An `invokedynamic` instruction that is being linked.
struct Site<'t> {
    resolver: Resolver<'t>,
    name: &'static [u8],
    descriptor: &'static [u8],
    /// The static arguments, as indices into the constant pool.
    arguments: Vec<u16>,
}

/// The invoker and the appendix; `None` leaves the site to the library.
type Linked = Throws<Option<(MethodRef, Object)>>;

pub(crate) fn link(resolver: Resolver, bootstrap: u16, name_and_type: u16) -> Throws<Option<CallSite>> {
    const LEADING: &[u8] = b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/";
    let (class, pool) = (resolver.class, resolver.class.pool());
    let bootstrap = class.attributes().and_then(|it| it.bootstrap_method(bootstrap)).expect("format checks find it");
    let Some(Constant::MethodHandle { kind: lambda::INVOKE_STATIC, reference }) = pool.get(bootstrap.method) else {
        return Ok(None);
    };
    let method = pool.member_ref(reference);
    let link = match (pool.class_name(method.class_index), method.name) {
        (b"java/lang/invoke/LambdaMetafactory", b"metafactory") => lambda::link,
        (b"java/lang/invoke/StringConcatFactory", b"makeConcatWithConstants") => concatenation::link,
        (b"java/lang/runtime/ObjectMethods", b"bootstrap") => record::link,
        (b"java/lang/runtime/SwitchBootstraps", b"typeSwitch") => type_switch::link,
        _ => return Ok(None),
    };
    // No other class can name a hidden one.
    if class.is_hidden || method.is_interface || !method.descriptor.starts_with(LEADING) {
        return Ok(None);
    }
    if resolver.class(method.class_index)?.declared_method(method.name, method.descriptor).is_none() {
        return Ok(None);
    }
    let (name, descriptor) = pool.name_and_type(name_and_type);
    let site = Site { resolver, name, descriptor, arguments: bootstrap.arguments };
    // The class's loader sees the same requests as it would from the library.
    site.types(method.descriptor)?;
    Ok(link(&site)?
        .map(|(invoker, appendix)| CallSite { invoker: Some(invoker), appendix: class.keep(Some(appendix)) }))
}

/// The classes of a method descriptor.
struct Types {
    parameters: Vec<ClassRef>,
    result: ClassRef,
}

impl Site<'_> {
    fn argument(&self, position: usize) -> Option<Constant<'static>> {
        self.resolver.class.pool().get(*self.arguments.get(position)?)
    }

    fn types(&self, descriptor: &[u8]) -> Throws<Types> {
        let mut parameters = self.resolver.classes_of(descriptor)?;
        Ok(Types { result: parameters.pop().expect("a descriptor has a result"), parameters })
    }

    /// The site's descriptor with the appendix added.
    fn invoker_descriptor(&self) -> Vec<u8> {
        let result = descriptor::return_type(self.descriptor);
        [&self.descriptor[..self.descriptor.len() - result.len() - 1], OBJECT, b")", result].concat()
    }

    /// Starts a class that is named after the caller.
    fn assembler(&self, suffix: &str, interface: Option<ClassRef>) -> Assembler {
        Assembler::new(&[self.resolver.class.name(), suffix.as_bytes()].concat(), interface.map(|it| it.name()))
    }

    /// Defines a hidden class that may use all that the caller may, except its protected inheritance.
    fn define_nestmate(&self, assembler: Assembler) -> Throws<ClassRef> {
        self.define_beside(self.resolver.class, Some(self.resolver.nest_host()?), assembler)
    }

    fn define_beside(
        &self,
        neighbour: ClassRef,
        nest_host: Option<ClassRef>,
        assembler: Assembler,
    ) -> Throws<ClassRef> {
        let (bytes, source) = (assembler.finish(), crate::settings().is_verbose().then(|| neighbour.to_string()));
        let definition = Definition {
            protection_domain: injected::MIRROR_PROTECTION_DOMAIN.get(neighbour.mirror()),
            source: source.as_deref(),
            hidden: Some(Hidden { is_strong: true, nest_host, class_data: None }),
            ..Definition::new(neighbour.loader, None, &bytes)
        };
        let class = define(self.resolver.thread, &definition)?;
        initialize(self.resolver.thread, class).map(|()| class)
    }

    /// Finishes a site whose invoker needs no appendix.
    fn link_to(&self, assembler: Assembler) -> Linked {
        let class = self.define_nestmate(assembler)?;
        Ok(Some((invoker_of(&class), class.mirror())))
    }
}

fn invoker_of(class: &Class) -> MethodRef {
    class.methods().find(|method| method.name() == INVOKER).expect("it was assembled with one")
}
