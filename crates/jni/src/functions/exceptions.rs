//! The pending exception, which C code must look for and which is thrown when it returns.

use std::io::Write;

use class_loader::{call_virtual, invoke, materialize};
use heap::Object;
use method_area::ClassRef;
use parser::mutf8;
use thread::{Exception, Thread, Throws, Value, args, strings};

use super::entry::{Status, Text};
use super::{calls, classes};
use crate::env::Visit;

pub extern "C" fn check() -> bool {
    Visit::current().pending.borrow().is_some()
}

pub fn throw_object(_: &Thread, throwable: Object) {
    Visit::current().pending.replace(Some(Exception::thrown(throwable)));
}

pub fn throw_new(thread: &Thread, class: ClassRef, message: Option<Text>) -> Status {
    let make = || {
        let descriptor: &[u8] = if message.is_some() { b"(Ljava/lang/String;)V" } else { b"()V" };
        let constructor = classes::method_id::<false>(thread, class, b"<init>", descriptor)?;
        let message = message.map(|message| super::strings::new_utf(thread, message)).transpose()?;
        let throwable = calls::allocate(thread, class)?;
        invoke(thread, constructor, &[throwable].into_iter().chain(message).map(Value::from).collect::<Vec<_>>())?;
        Ok(throwable)
    };
    Status(make().map(|throwable| throw_object(thread, throwable)))
}

fn take(thread: &Thread) -> Throws<Option<Object>> {
    Visit::current().catch().map(|exception| materialize(thread, exception)).transpose()
}

pub fn occurred(thread: &Thread) -> Throws<Option<Object>> {
    Ok(take(thread)?.inspect(|&throwable| throw_object(thread, throwable)))
}

pub fn describe(thread: &Thread) -> Throws<()> {
    let (Some(throwable), Some(current)) = (take(thread)?, thread.java_object()) else { return Ok(()) };
    let name = call_virtual(thread, current, "getName", "()Ljava/lang/String;", args![])?.object();
    _ = write!(std::io::stderr(), "Exception in thread \"{}\" ", name.map(strings::to_string).unwrap_or_default());
    // The function promises to leave nothing pending.
    _ = call_virtual(thread, throwable, "printStackTrace", "()V", args![]);
    Ok(())
}

pub fn fatal_error(thread: &Thread, message: Text) {
    let stack: String = thread.activations().map(|activation| format!("\tat {}\n", activation.method)).collect();
    _ = write!(std::io::stdout(), "FATAL ERROR in native method: {}\n{stack}", mutf8::to_string(message));
    std::process::abort()
}
