//! Objects, classes and class loaders, as the embedder holds them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use arrayvec::ArrayVec;
use class_loader::{call_static, call_virtual, initialize, instantiate, invoke};
use heap::Global;
use method_area::{ClassRef, Loader};
use thread::{Thread, Throws, Value, args};

use super::choices::Question;
use super::members::{self, Use};
use super::threads::enter;
use super::values::{MAX_ARGUMENTS, Typed, converted};
use super::{Arguments, EMBEDDING, FromJava, NativeClosure, Result, ToJava, closures};

/// A Java object that is not null. It stays alive until the last clone of the handle is dropped.
#[derive(Clone)]
pub struct Object {
    root: Arc<Global>,
    class: ClassRef,
}

/// A class, interface or array class. It stays loaded while there is a handle to it.
///
/// Public members of exported classes can be used, and all members of classes that are in no named module.
#[derive(Clone)]
pub struct Class {
    mirror: Object,
    record: ClassRef,
}

/// A `java.lang.ClassLoader`.
#[derive(Clone, Debug)]
pub struct ClassLoader(pub(super) Object);

impl Object {
    pub(super) fn keep(object: heap::Object) -> Object {
        Object { root: Arc::new(Global::new(object)), class: method_area::Class::of(object) }
    }

    /// Only for a thread that has entered the VM.
    pub(super) fn local(&self) -> heap::Object {
        self.root.get()
    }

    /// Calls an instance method. The overload is chosen as for [`Class::call`].
    pub fn call<R: FromJava>(&self, method: &str, arguments: impl Arguments) -> Result<R> {
        enter(|thread| {
            let result = arguments.with_values(thread, |arguments| {
                call(
                    thread,
                    Question { class: self.class, purpose: Use::Instance, name: method, arguments },
                    Some(self),
                )
            });
            R::from_java(thread, result?)
        })
    }

    /// Reads an instance field.
    pub fn field<R: FromJava>(&self, name: &str) -> Result<R> {
        enter(|thread| {
            let field = members::field(self.class, Use::Instance, name)?;
            R::from_java(thread, Typed::new(field.letter(), Value::of_field(self.local(), &field)))
        })
    }

    /// Converts the object, as if a method had returned it: a `String` to a `String`, an `Integer` to an `i32`.
    pub fn to<R: FromJava>(&self) -> Result<R> {
        enter(|thread| R::from_java(thread, self.to_java(thread)?))
    }

    /// The object's class.
    pub fn class(&self) -> Result<Class> {
        enter(|_| Ok(Class::keep(self.class.mirror())))
    }

    /// The name of the object's class.
    pub fn class_name(&self) -> String {
        self.class.to_string()
    }

    /// Whether its class, or a supertype of that, has this name.
    pub fn is_instance_of(&self, class_name: &str) -> bool {
        members::supertypes(self.class).any(|class| class.to_string() == class_name)
    }

    /// Java's `==`.
    pub fn is_same(&self, other: &Object) -> Result<bool> {
        enter(|_| Ok(self.local() == other.local()))
    }
}

impl Class {
    pub(super) fn keep(mirror: heap::Object) -> Class {
        Class { mirror: Object::keep(mirror), record: method_area::Class::mirrored_by(mirror) }
    }

    pub(super) fn record(&self) -> ClassRef {
        self.record
    }

    /// What `Class.getName` returns.
    pub fn name(&self) -> String {
        self.record.to_string()
    }

    /// Whether its static initialiser has run to the end.
    pub fn is_initialized(&self) -> bool {
        self.record.is_initialized()
    }

    /// Calls a static method, after initialising the class that declares it.
    ///
    /// The overload is chosen by Java's rules, from the classes that the arguments have at run time. To choose it
    /// yourself, put the parameters' descriptors after the name. Variable arguments are passed as one array.
    ///
    /// ```standalone_crate
    /// # let vm = minijvm::Vm::builder().build()?;
    /// let string = vm.for_name("java.lang.String")?;
    /// assert_eq!(string.call::<String>("valueOf", (7,))?, "7");
    /// assert_eq!(string.call::<String>("valueOf(D)", (7,))?, "7.0");
    /// assert_eq!(string.call::<String>("join", ("-", ["a", "b"]))?, "a-b");
    /// # Ok::<(), minijvm::Error>(())
    /// ```
    pub fn call<R: FromJava>(&self, method: &str, arguments: impl Arguments) -> Result<R> {
        enter(|thread| {
            let result = arguments.with_values(thread, |arguments| {
                call(thread, Question { class: self.record, purpose: Use::Static, name: method, arguments }, None)
            });
            R::from_java(thread, result?)
        })
    }

    /// Makes an instance, with the constructor that suits the arguments.
    pub fn new_instance(&self, arguments: impl Arguments) -> Result<Object> {
        enter(|thread| {
            let made = arguments.with_values(thread, |arguments| {
                call(thread, Question { class: self.record, purpose: Use::New, name: "<init>", arguments }, None)
            });
            Object::from_java(thread, made?)
        })
    }

    /// Reads a static field, after initialising the class that declares it.
    pub fn field<R: FromJava>(&self, name: &str) -> Result<R> {
        enter(|thread| {
            let field = members::field(self.record, Use::Static, name)?;
            initialize(thread, field.class)?;
            R::from_java(thread, Typed::new(field.letter(), Value::of_field(field.class.mirror(), &field)))
        })
    }

    /// Makes a closure the body of one of this class's `native` methods, in place of any that it had.
    ///
    /// The closure takes the receiver, if the method is not static, and then the parameters. It may block and may call
    /// Java. An `Err` is thrown, and a panic becomes a `RuntimeException`. The class stays loaded from now on.
    ///
    /// ```no_run
    /// # let vm = minijvm::Vm::builder().build()?;
    /// // class Host { static native String greet(String name); }
    /// vm.load_class("Host")?.register_native("greet", |name: String| Ok(format!("Hello, {name}")))?;
    /// # Ok::<(), minijvm::Error>(())
    /// ```
    pub fn register_native<Signature>(&self, method: &str, closure: impl NativeClosure<Signature>) -> Result<()> {
        closures::register(self, method, closure)
    }

    /// The `java.lang.Class` object, for calling methods such as `getSuperclass`.
    pub fn as_object(&self) -> &Object {
        &self.mirror
    }
}

impl ClassLoader {
    /// `Class.forName(name, true, loader)`: finds a class or array class, and initialises it.
    pub fn for_name(&self, name: &str) -> Result<Class> {
        const DESCRIPTOR: &str = "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        enter(|thread| {
            if let Some(class) = natives::find_known(Loader::of(Some(self.0.local())), name.as_bytes()) {
                return initialize(thread, class).map(|()| Class::keep(class.mirror()));
            }
            let arguments = args![thread.new_string(name)?, true, self.0.local()];
            let class = call_static(thread, "java/lang/Class", "forName", DESCRIPTOR, arguments)?;
            Class::from_java(thread, Typed::reference(class.object()))
        })
    }

    /// `loader.loadClass(name)`: finds a class, and neither links nor initialises it.
    ///
    /// ```standalone_crate
    /// # let vm = minijvm::Vm::builder().build()?;
    /// let class = vm.system_loader().load_class("java.sql.JDBCType")?;
    /// assert!(!class.is_initialized());
    /// assert_eq!(vm.system_loader().for_name("java.sql.JDBCType")?, class);
    /// assert!(class.is_initialized());
    /// # Ok::<(), minijvm::Error>(())
    /// ```
    pub fn load_class(&self, name: &str) -> Result<Class> {
        const DESCRIPTOR: &str = "(Ljava/lang/String;)Ljava/lang/Class;";
        enter(|thread| {
            let class = call_virtual(thread, self.0.local(), "loadClass", DESCRIPTOR, args![thread.new_string(name)?])?;
            Class::from_java(thread, Typed::reference(class.object()))
        })
    }

    /// A new `URLClassLoader` for folders and jars, which asks this loader first.
    pub fn new_child(&self, entries: impl IntoIterator<Item: AsRef<Path>>) -> Result<ClassLoader> {
        const DESCRIPTOR: &str = "([Ljava/lang/String;Ljava/lang/ClassLoader;)Ljava/lang/ClassLoader;";
        let paths: Vec<String> = entries.into_iter().map(|entry| entry.as_ref().to_string_lossy().into()).collect();
        enter(|thread| {
            let arguments = args![paths.to_java(thread)?.value.object(), self.0.local()];
            let loader = call_static(thread, EMBEDDING, "newClassLoader", DESCRIPTOR, arguments)?;
            ClassLoader::from_java(thread, Typed::reference(loader.object()))
        })
    }

    /// The loader as an object, for calling methods such as `close`.
    pub fn as_object(&self) -> &Object {
        &self.0
    }
}

/// The result of a constructor is its object.
fn call(thread: &Thread, question: Question, receiver: Option<&Object>) -> Throws<Typed> {
    let overload = members::method(thread, question)?;
    let receiver = match question.purpose {
        Use::Instance => receiver.map(Object::local),
        Use::Static => initialize(thread, overload.method.class).map(|()| None)?,
        Use::New => Some(instantiate(thread, question.class)?),
    };
    let mut values = ArrayVec::<Value, { 1 + MAX_ARGUMENTS }>::new();
    values.extend(receiver.map(Value::from));
    for (&argument, &parameter) in question.arguments.iter().zip(&overload.parameters) {
        values.push(if overload.converts { converted(thread, argument, parameter)? } else { argument.value });
    }
    let result = invoke(thread, overload.method, &values)?;
    Ok(if question.purpose == Use::New { Typed::reference(receiver) } else { Typed::new(overload.result, result) })
}

impl Eq for Class {}
impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        self.record == other.record
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Object({})", self.class)
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Class({})", self.record)
    }
}
