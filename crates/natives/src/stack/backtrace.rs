//! The stack that a `Throwable` records.
//!
//! Most are never looked at, so the record is just a `long[]` with a method and a bytecode index for each frame. If
//! some of the classes could be unloaded, it is the first element of an `Object[]` that also holds their mirrors.
//! After the frames come any notes for explaining the error.

use class_loader::witness;
use heap::{Array, Object, Ptr};
use method_area::{Class, ClassRef, MethodRef, globals, known_fields};
use thread::exception::BACKTRACE;
use thread::exception::INDEX_OUT_OF_BOUNDS;
use thread::{Activation, Exception, Thread, Throws};

use super::{element, null_pointer};
use crate::fast_paths::reflection;
use crate::registry::{Natives, natives};
use crate::runtime::settings;

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Throwable" { "fillInStackTrace" => fill_in_stack_trace }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => |thread: &Thread, elements: Array<Option<Object>>, throwable: Object| {
            init_elements(thread, elements, BACKTRACE.get(throwable), DEPTH.get(throwable))
        },
        "initStackTraceElements" => init_elements,
    }
    "java/lang/NullPointerException" { "getExtendedNPEMessage" => extended_message }
};

known_fields! {
    "java/lang/Throwable" { DEPTH: "depth" i32 }
}

/// Marks the first frame if the exception arose in a hidden frame above it.
const BELOW_HIDDEN: i64 = 1 << 48;

fn pack(activation: Activation) -> i64 {
    i64::from(activation.method.offset()) | i64::from(activation.bci) << 32
}

fn unpack(frame: i64) -> Activation {
    // SAFETY: `pack` made it, and the backtrace keeps the method's class loaded.
    Activation { method: unsafe { Ptr::from_offset(frame as u32) }.unwrap(), bci: (frame >> 32) as u16 }
}

fn frames_of(backtrace: Object) -> Option<Array<i64>> {
    Array::cast(backtrace).or_else(|| Array::cast(Array::<Option<Object>>::cast(backtrace)?.get(0)?))
}

/// The frames that a throwable recorded, whose classes it keeps loaded, and the notes.
pub fn backtrace_of(throwable: Object) -> (Vec<Activation>, Vec<i64>) {
    let mut frames = BACKTRACE.get(throwable).and_then(frames_of).map(Array::to_vec).unwrap_or_default();
    let notes = frames.split_off(frames.len().min(DEPTH.get(throwable) as usize));
    (frames.into_iter().map(unpack).collect(), notes)
}

/// Whether stack traces have a method's frames.
#[inline]
pub fn is_shown(method: MethodRef) -> bool {
    !method.is_hidden() && !reflection::is_extra_frame(method)
}

/// The most frames that a stack trace shows.
pub fn max_depth() -> usize {
    (settings().max_stack_trace_depth as usize).wrapping_sub(1).saturating_add(1)
}

fn fill_in_stack_trace(thread: &Thread, throwable: Object, _: i32) -> Throws<Object> {
    let class = Class::of(throwable);
    let is_own = |it: &Activation, name: &[u8]| it.method.name() == name && class.is_subtype_of(it.method.class);
    let activations = thread.activations().skip_while(|it| is_own(it, b"fillInStackTrace"));
    let mut activations = activations.skip_while(|it| is_own(it, b"<init>")).peekable();
    let mut mark = if activations.peek().is_some_and(|top| top.method.is_hidden()) { BELOW_HIDDEN } else { 0 };

    let (mut frames, mut unloadable) = (Vec::with_capacity(128), Vec::<ClassRef>::new());
    for activation in activations.filter(|it| is_shown(it.method)).take(max_depth()) {
        frames.push(pack(activation) | std::mem::take(&mut mark));
        let class = activation.method.class;
        if class.layout.unloadable && unloadable.last().is_none_or(|last| last.holder != class.holder) {
            unloadable.push(class);
        }
    }
    let depth = frames.len() as i32;
    witness::tell(|it| it.annotate(thread, class, &mut frames));
    let mut backtrace = *thread.new_array_from(&frames)?;
    if !unloadable.is_empty() {
        let keeper = thread.new_object_array(globals().object(), 1 + unloadable.len())?;
        keeper.set(0, Some(backtrace));
        (1..).zip(unloadable).for_each(|(index, class)| keeper.set(index, Some(class.mirror())));
        backtrace = *keeper;
    }
    BACKTRACE.set(throwable, Some(backtrace));
    DEPTH.set(throwable, depth);
    Ok(throwable)
}

fn init_elements(
    thread: &Thread,
    elements: Array<Option<Object>>,
    backtrace: Option<Object>,
    depth: i32,
) -> Throws<()> {
    if elements.len() != depth as usize {
        return Err(Exception::bare(INDEX_OUT_OF_BOUNDS));
    }
    let frames = backtrace.and_then(frames_of).map(Array::to_vec).unwrap_or_default();
    for (index, frame) in frames.into_iter().take(elements.len()).enumerate() {
        let _scope = thread.scope();
        elements.get(index).map(|it| element::fill(thread, it, unpack(frame))).transpose()?;
    }
    Ok(())
}

fn extended_message(_: &Thread, exception: Object) -> Option<String> {
    let top = frames_of(BACKTRACE.get(exception)?)?.iter().next()?;
    (settings().helpful_null_pointer_messages && top & BELOW_HIDDEN == 0).then(|| null_pointer::explain(unpack(top)))?
}
