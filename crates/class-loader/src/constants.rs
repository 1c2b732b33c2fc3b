//! Loadable constants and dynamic call sites (JVMS 5.4.3.5, 5.4.3.6).
//!
//! `java.lang.invoke.MethodHandleNatives` does the work of making handles and running bootstrap methods. What it
//! returns for a call is an invoker method and an *appendix*, which the call passes as an extra last argument.

use heap::{Array, Object};
use method_area::{CallSite, ClassRef, Method, MethodRef, Package, globals, injected};
use parser::{Constant, descriptor, mutf8};
use thread::exception::INCOMPATIBLE_CHANGE;
use thread::{Thread, Throws, Value, args, throw};

use crate::resolve::OBJECT_TAG;
use crate::{
    Resolver, boot_class, bootstraps, box_value, constrain_field, initialize, invoke, link, load_type, reflect,
    resolve_field, select_for_special_handle, settings, unbox, uses,
};

const REF_PUT_STATIC: u8 = 4;
const REF_INVOKE_SPECIAL: u8 = 7;
const REF_INVOKE_VIRTUAL: i32 = 5;

/// What `ldc` pushes.
#[derive(Clone, Copy)]
pub enum Loadable {
    /// As a register holds it.
    Number(u64),
    /// The index among the class's constants.
    Object(u32),
}

#[derive(Clone, Copy)]
pub struct LinkedCall {
    pub invoker: MethodRef,
    /// The index among the class's constants.
    pub appendix: u32,
}

/// Calls the only static method of that name in `MethodHandleNatives`.
fn call_linker(thread: &Thread, name: &str, arguments: &[Value]) -> Throws<Option<Object>> {
    let linker = boot_class(thread, "java/lang/invoke/MethodHandleNatives")?;
    initialize(thread, linker)?;
    let method =
        linker.methods().find(|method| method.name() == name.as_bytes()).expect("the JDK has the linker method");
    Ok(invoke(thread, method, arguments)?.object())
}

impl Resolver<'_> {
    /// The value of a number or string entry.
    pub(crate) fn literal(self, index: u16) -> Throws<Value> {
        Ok(match self.class.pool().get(index) {
            Some(Constant::Integer(value)) => value.into(),
            Some(Constant::Float(value)) => value.into(),
            Some(Constant::Long(value)) => value.into(),
            Some(Constant::Double(value)) => value.into(),
            Some(Constant::String(text)) => self.thread.intern_mutf8(self.class.pool().utf8(text))?.into(),
            _ => unreachable!("format checks allow only literals here"),
        })
    }

    /// The first letter of the descriptor of a loadable entry's type.
    pub fn type_of_constant(self, index: u16) -> u8 {
        match self.class.pool().get(index) {
            Some(Constant::Integer(_)) => b'I',
            Some(Constant::Float(_)) => b'F',
            Some(Constant::Long(_)) => b'J',
            Some(Constant::Double(_)) => b'D',
            Some(Constant::Dynamic { name_and_type, .. }) => self.class.pool().name_and_type(name_and_type).1[0],
            _ => b'L',
        }
    }

    /// Resolves any loadable entry but a class, whose mirror needs no place among the constants.
    pub fn constant(self, index: u16) -> Throws<Loadable> {
        let constant = self.class.pool().get(index).expect("the index was verified");
        if matches!(constant, Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_)) {
            return Ok(Loadable::Number(self.literal(index)?.to_bits()));
        }
        let resolve = || {
            self.require_loading()?;
            self.thread.check_native_stack()?;
            let object = match constant {
                Constant::MethodType(descriptor) => Some(self.method_type(self.class.pool().utf8(descriptor))?),
                Constant::MethodHandle { kind, reference } => self.method_handle(index, kind, reference)?,
                Constant::Dynamic { bootstrap, name_and_type } => {
                    self.dynamic_constant(index, bootstrap, name_and_type)?
                }
                _ => self.literal(index)?.object(),
            };
            Ok(self.class.keep(object) << 2 | OBJECT_TAG)
        };
        let kept = self.entry(index, resolve)? >> 2;
        Ok(match self.type_of_constant(index) {
            b'L' | b'[' => Loadable::Object(kept),
            _ => Loadable::Number(
                self.class.constants.get(kept).and_then(unbox).expect("the linker checks the type").1.to_bits(),
            ),
        })
    }

    /// A loadable entry as an object.
    pub fn boxed_constant(self, index: u16) -> Throws<Option<Object>> {
        if let Some(Constant::Class(_)) = self.class.pool().get(index) {
            return Ok(Some(self.class(index)?.mirror()));
        }
        match self.constant(index)? {
            Loadable::Object(kept) => Ok(self.class.constants.get(kept)),
            Loadable::Number(bits) => {
                let letter = self.type_of_constant(index);
                // SAFETY: the type is primitive.
                box_value(self.thread, letter, unsafe { Value::from_bits(letter, bits) })
            }
        }
    }

    /// The class for a field descriptor, if this class may access it.
    pub(crate) fn class_of_type(self, descriptor: &[u8]) -> Throws<ClassRef> {
        self.admit(load_type(self.thread, self.class.loader, descriptor)?)
    }

    /// The classes of a method descriptor's parameters, then of its result.
    ///
    /// As on HotSpot, the loader is not asked for those that all loaders must agree on, until any other has come.
    pub(crate) fn classes_of(self, descriptor: &[u8]) -> Throws<Vec<ClassRef>> {
        let mut is_universal = true;
        let resolve = |part: &[u8]| {
            let name = part[descriptor::dimensions(part)..].get(1..).unwrap_or_default();
            is_universal &= name.is_empty() || matches!(Package::name_of(name), b"java/lang" | b"java/lang/invoke");
            let universal = is_universal.then(|| load_type(self.thread, globals().boot_loader(), part).ok()).flatten();
            let universal = universal.filter(|class| class.is_public());
            is_universal = universal.is_some();
            universal.map_or_else(|| self.class_of_type(part), Ok)
        };
        descriptor::parameters(descriptor).chain([descriptor::return_type(descriptor)]).map(resolve).collect()
    }

    fn method_type(self, descriptor: &[u8]) -> Throws<Object> {
        let mut parameters = self.classes_of(descriptor)?;
        let result = parameters.pop().expect("a descriptor has a result");
        let parameters = reflect::mirrors(self.thread, parameters.into_iter().map(Ok))?;
        Ok(call_linker(self.thread, "findMethodHandleType", args![result, parameters])?.unwrap())
    }

    fn method_handle(self, index: u16, kind: u8, reference: u16) -> Throws<Option<Object>> {
        let member = self.class.pool().member_ref(reference);
        let named = self.class(member.class_index)?;
        // The library would resolve the member too, but report any failure as one of access.
        let member_type = if kind <= REF_PUT_STATIC {
            link(self.thread, named)?;
            constrain_field(self.class, resolve_field(None, named, member.name, member.descriptor)?)?;
            self.class_of_type(member.descriptor)?.mirror()
        } else if named.is_interface() == member.is_interface {
            link(self.thread, named)?;
            let method = self.method_to_call(uses::call_of(kind.into()), reference)?;
            if kind == REF_INVOKE_SPECIAL {
                select_for_special_handle(self.class, named, method)?;
            }
            self.method_type(member.descriptor)?
        } else {
            let method = Method::describe("", member.name, member.descriptor);
            let [actual, wanted] = [member.is_interface, named.is_interface()]
                .map(|is_interface| if is_interface { "CONSTANT_InterfaceMethodRef" } else { "CONSTANT_MethodRef" });
            let message = format!(
                "Inconsistent constant pool data in classfile for class {}. Method '{method}' at index {index} \
                 is {actual} and should be {wanted}",
                mutf8::to_string(named.name())
            );
            return throw(INCOMPATIBLE_CHANGE, message);
        };
        let name = self.thread.intern_mutf8(member.name)?;
        call_linker(
            self.thread,
            "linkMethodHandleConstant",
            args![self.class, i32::from(kind), named, name, member_type],
        )
    }

    /// The leading arguments of `linkCallSite` and `linkDynamicConstant`.
    fn bootstrap_arguments(self, index: u16, bootstrap: u16, name_and_type: u16) -> Throws<Vec<Value>> {
        let (name, descriptor) = self.class.pool().name_and_type(name_and_type);
        let bootstrap =
            self.class.attributes().and_then(|it| it.bootstrap_method(bootstrap)).expect("format checks find it");
        let method = self.boxed_constant(bootstrap.method)?;
        let name = self.thread.intern_mutf8(name)?;
        let of_type = if descriptor[0] == b'(' {
            self.method_type(descriptor)?
        } else {
            self.class_of_type(descriptor)?.mirror()
        };
        let statics =
            self.thread.new_object_array_from(globals().object(), bootstrap.arguments, |it| self.boxed_constant(it))?;
        let mut arguments =
            args![self.class, method, name, of_type, Some(*statics).filter(|_| !statics.is_empty())].to_vec();
        if settings().jdk_feature == 17 {
            arguments.insert(1, i32::from(index).into());
        }
        Ok(arguments)
    }

    fn dynamic_constant(self, index: u16, bootstrap: u16, name_and_type: u16) -> Throws<Option<Object>> {
        call_linker(self.thread, "linkDynamicConstant", &self.bootstrap_arguments(index, bootstrap, name_and_type)?)
    }

    /// Links the `invokedynamic` at `bci` in `method`. Each such instruction is a call site of its own.
    pub fn dynamic_call(self, method: MethodRef, bci: u16, index: u16) -> Throws<LinkedCall> {
        let Some(Constant::InvokeDynamic { bootstrap, name_and_type }) = self.class.pool().get(index) else {
            unreachable!("the index was verified")
        };
        let key = u32::from(method.index) << 16 | u32::from(bci);
        self.call_site(key, true, || {
            let direct = if settings().fast_paths { bootstraps::link(self, bootstrap, name_and_type)? } else { None };
            direct.map_or_else(
                || self.run_linker("linkCallSite", self.bootstrap_arguments(index, bootstrap, name_and_type)?),
                Ok,
            )
        })
    }

    /// Links the calls of a signature-polymorphic method, such as `invokeExact`, that use entry `index`.
    pub fn polymorphic_call(self, index: u16) -> Throws<LinkedCall> {
        // No method has the index 0xFFFF, so these keys are apart from those of `dynamic_call`.
        self.call_site(0xFFFF << 16 | u32::from(index), false, || {
            let member = self.class.pool().member_ref(index);
            let (named, of_type) = (self.class(member.class_index)?, self.method_type(member.descriptor)?);
            let name = self.thread.intern_mutf8(member.name)?;
            self.run_linker("linkMethod", args![self.class, REF_INVOKE_VIRTUAL, named, name, of_type].to_vec())
        })
    }

    fn call_site(self, key: u32, keeps_error: bool, link: impl FnOnce() -> Throws<CallSite>) -> Throws<LinkedCall> {
        let site = match self.class.call_sites.get(key) {
            Some(site) => site,
            None => {
                self.require_loading()?;
                let _scope = self.thread.scope();
                let (new, error) = match link() {
                    Ok(site) => (site, None),
                    Err(error) if !keeps_error => return Err(error),
                    Err(error) => self
                        .keep_error(error, None)
                        .map(|(appendix, error)| (CallSite { invoker: None, appendix }, Some(error)))?,
                };
                let new = self.class.arena().allocate(new);
                let site = self.class.call_sites.add(self.class.arena(), key, new);
                error.filter(|_| site == new).map_or(Ok(site), Err)?
            }
        };
        site.invoker
            .map(|invoker| LinkedCall { invoker, appendix: site.appendix })
            .ok_or_else(|| self.repeat_error(site.appendix, false))
    }

    fn run_linker(self, linker: &str, mut arguments: Vec<Value>) -> Throws<CallSite> {
        let appendix: Array<Option<Object>> = self.thread.new_object_array(globals().object(), 1)?;
        arguments.push(appendix.into());
        let invoker = call_linker(self.thread, linker, &arguments)?.expect("the linker returns a MemberName");
        // The invoker is usually in a weak hidden class, which its MemberName keeps alive.
        self.class.keep(Some(invoker));
        Ok(CallSite { invoker: injected::MEMBER_NAME_METHOD.get(invoker), appendix: self.class.keep(appendix.get(0)) })
    }
}
