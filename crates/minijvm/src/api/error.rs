//! Why a call failed.

use std::fmt;

use class_loader::{call_static, call_virtual, materialize};
use thread::exception::{ILLEGAL_STATE, Kind};
use thread::{Exception, Thread, args, strings};

use super::threads::enter;
use super::values::{FromJava, Typed};
use super::{EMBEDDING, Object};

/// The result of whatever enters the VM.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// Java code threw an exception. So does a call that names no method, or asks for a result of the wrong type.
    Thrown(Throwable),
    /// Java code called `System.exit` or `Runtime.halt` with this status. Every later call fails in the same way.
    Exited(i32),
    /// The VM could not be built, or a thread could not join it.
    Start(String),
}

/// A Java exception.
#[derive(Clone, Debug)]
pub struct Throwable {
    object: Object,
    message: Option<String>,
}

impl Error {
    /// Whether this is an exception of the class with this name, or of a subclass.
    pub fn is(&self, class_name: &str) -> bool {
        matches!(self, Error::Thrown(throwable) if throwable.object.is_instance_of(class_name))
    }

    pub(super) fn caught(thread: &Thread, exception: Exception) -> Error {
        let throwable = match materialize(thread, exception) {
            Ok(throwable) => throwable,
            Err(halt) => match halt.kind() {
                Kind::Halt(status) => return Error::Exited(*status),
                _ => unreachable!("only a halt has no object"),
            },
        };
        let message = call_virtual(thread, throwable, "getMessage", "()Ljava/lang/String;", &[]);
        let message = message.ok().and_then(|message| message.object()).map(strings::to_string);
        Error::Thrown(Throwable { object: Object::keep(throwable), message })
    }

    pub(super) fn into_exception(self) -> Exception {
        match self {
            Error::Thrown(throwable) => Exception::thrown(throwable.object.local()),
            Error::Exited(status) => Kind::Halt(status).into(),
            Error::Start(message) => Exception::new(ILLEGAL_STATE, message),
        }
    }
}

impl Throwable {
    /// The name of its class, such as `java.io.IOException`.
    pub fn class_name(&self) -> String {
        self.object.class_name()
    }

    /// What `getMessage` returned.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// What `printStackTrace` would print, with the causes.
    pub fn stack_trace(&self) -> Result<String> {
        let descriptor = "(Ljava/lang/Throwable;)Ljava/lang/String;";
        enter(|thread| {
            let text = call_static(thread, EMBEDDING, "stackTrace", descriptor, args![self.object.local()])?;
            String::from_java(thread, Typed::reference(text.object()))
        })
    }

    /// The exception itself, for calling methods such as `getCause`.
    pub fn as_object(&self) -> &Object {
        &self.object
    }
}

impl fmt::Display for Throwable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.class_name())?;
        self.message().map_or(Ok(()), |message| write!(formatter, ": {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Thrown(throwable) => throwable.fmt(formatter),
            Error::Exited(status) => write!(formatter, "the VM has exited with status {status}"),
            Error::Start(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
