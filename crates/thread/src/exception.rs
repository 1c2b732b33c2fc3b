//! Exceptions as Rust values.
//!
//! The VM describes an exception by class and message. The Java object is made only when Java code is about to see
//! it (`class_loader::materialize`), so any layer can throw, and an error that Rust code drops costs almost nothing.

use heap::{Global, Object};

/// The result of whatever may throw.
pub type Throws<T> = Result<T, Exception>;

pub struct Exception(Box<Kind>);

pub enum Kind {
    /// Not yet an object. The class is the boot loader's, in internal form.
    Described {
        class: &'static str,
        message: Option<String>,
        cause: Option<Exception>,
    },
    Thrown(Global),
    /// An embedded VM has halted with this status. No Java handler catches it.
    Halt(i32),
}

/// Throws a new exception with a message.
#[cold]
pub fn throw<T>(class: &'static str, message: impl Into<String>) -> Throws<T> {
    Err(Exception::new(class, message))
}

impl Exception {
    #[cold]
    pub fn new(class: &'static str, message: impl Into<String>) -> Self {
        Kind::Described { class, message: Some(message.into()), cause: None }.into()
    }

    /// An exception without a message.
    #[cold]
    pub fn bare(class: &'static str) -> Self {
        Kind::Described { class, message: None, cause: None }.into()
    }

    pub fn thrown(throwable: Object) -> Self {
        Kind::Thrown(Global::new(throwable)).into()
    }

    /// Gives an exception that is only described a cause.
    pub fn caused_by(mut self, exception: Exception) -> Self {
        if let Kind::Described { cause, .. } = &mut *self.0 {
            *cause = Some(exception);
        }
        self
    }

    pub fn kind(&self) -> &Kind {
        &self.0
    }

    pub fn into_kind(self) -> Kind {
        *self.0
    }
}

impl From<Kind> for Exception {
    fn from(kind: Kind) -> Self {
        Self(Box::new(kind))
    }
}

impl std::fmt::Debug for Exception {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (class, message) = match self.kind() {
            Kind::Described { class, message, .. } => (class.replace('/', "."), message.clone()),
            Kind::Thrown(object) => (method_area::Class::of(object.get()).to_string(), message_of(object.get())),
            Kind::Halt(status) => return write!(formatter, "halt with status {status}"),
        };
        write!(formatter, "{class}{}", message.map(|message| format!(": {message}")).unwrap_or_default())
    }
}

method_area::known_fields! {
    "java/lang/Throwable" {
        pub DETAIL_MESSAGE: "detailMessage" Option<Object>,
        pub BACKTRACE: "backtrace" Option<Object>,
        pub CAUSE: "cause" Option<Object>,
    }
}

/// The message that a `Throwable` was made with. Runs no Java code.
pub fn message_of(throwable: Object) -> Option<String> {
    DETAIL_MESSAGE.get(throwable).map(crate::strings::to_string)
}

macro_rules! classes {
    ($($constant:ident = $name:literal),* $(,)?) => { $(pub const $constant: &str = concat!("java/lang/", $name);)* };
}
classes! {
    ABSTRACT_METHOD = "AbstractMethodError",
    ARITHMETIC = "ArithmeticException",
    ARRAY_INDEX = "ArrayIndexOutOfBoundsException",
    ARRAY_STORE = "ArrayStoreException",
    BOOTSTRAP_METHOD = "BootstrapMethodError",
    CLASS_CAST = "ClassCastException",
    CLASS_CIRCULARITY = "ClassCircularityError",
    CLASS_FORMAT = "ClassFormatError",
    CLASS_NOT_FOUND = "ClassNotFoundException",
    CLONE_NOT_SUPPORTED = "CloneNotSupportedException",
    ERROR = "Error",
    ILLEGAL_ACCESS = "IllegalAccessError",
    ILLEGAL_ARGUMENT = "IllegalArgumentException",
    ILLEGAL_MONITOR_STATE = "IllegalMonitorStateException",
    ILLEGAL_STATE = "IllegalStateException",
    INCOMPATIBLE_CHANGE = "IncompatibleClassChangeError",
    INDEX_OUT_OF_BOUNDS = "IndexOutOfBoundsException",
    INITIALIZER_ERROR = "ExceptionInInitializerError",
    INSTANTIATION_ERROR = "InstantiationError",
    INSTANTIATION_EXCEPTION = "InstantiationException",
    INTERNAL = "InternalError",
    INTERRUPTED = "InterruptedException",
    LINKAGE = "LinkageError",
    NEGATIVE_ARRAY_SIZE = "NegativeArraySizeException",
    NO_CLASS_DEF = "NoClassDefFoundError",
    NO_SUCH_FIELD = "NoSuchFieldError",
    NO_SUCH_METHOD = "NoSuchMethodError",
    NULL_POINTER = "NullPointerException",
    OUT_OF_MEMORY = "OutOfMemoryError",
    SECURITY = "SecurityException",
    STACK_OVERFLOW = "StackOverflowError",
    UNSATISFIED_LINK = "UnsatisfiedLinkError",
    UNSUPPORTED_CLASS_VERSION = "UnsupportedClassVersionError",
    UNSUPPORTED_OPERATION = "UnsupportedOperationException",
    VERIFY = "VerifyError",
}
