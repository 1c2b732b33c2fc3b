//! `StackWalker`. The library calls `callStackWalk`, which calls back with a first batch of frames; while that call
//! lasts, the frames below it stay as they are and the library can fetch more.

use std::cell::RefCell;

use class_loader::{boot_class, call_virtual, instantiate, settings};
use heap::{Array, Object};
use method_area::{Annotation, Class, ClassRef, globals, injected, known_fields};
use thread::exception::{INTERNAL, UNSUPPORTED_OPERATION};
use thread::{Activation, Exception, Thread, Throws, Value, args, strings, throw};

use super::backtrace::is_shown;
use super::element;
use crate::classes::method_handles::{method_flags, set_method};
use crate::fast_paths::reflection::usual_frame;
use crate::registry::{Natives, natives};

type Buffer = Array<Option<Object>>;
type Ignored = Option<Object>;

// Until JDK 21 the mode is a `long`, and a batch has a size; later it ends with the buffer.
pub static NATIVES: &[Natives] = natives! {
    "java/lang/StackStreamFactory" { "checkStackWalkModes" => |_: &Thread| true }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => |thread: &Thread, this: Object, mode: i64, skip: i32, size: i32, start: i32, buffer: Buffer| {
            walk(thread, this, skip, Batch { mode, buffer, start, end: start + size })
        },
        "callStackWalk" =>
        |thread: &Thread, this: Object, mode: i64, skip: i32, _: Ignored, _: Ignored, size: i32, start: i32, buffer: Buffer| {
            walk(thread, this, skip, Batch { mode, buffer, start, end: start + size })
        },
        "callStackWalk" =>
        |thread: &Thread, this: Object, mode: i32, skip: i32, _: Ignored, _: Ignored, end: i32, start: i32, buffer: Buffer| {
            walk(thread, this, skip, Batch { mode: mode.into(), buffer, start, end })
        },
        "fetchStackFrames" => |thread: &Thread, _: Object, mode: i64, anchor: i64, size: i32, start: i32, buffer: Buffer| {
            Batch { mode, buffer, start, end: start + size }.fetch(thread, anchor).map(|count| start + count)
        },
        "fetchStackFrames" =>
        |thread: &Thread, _: Object, mode: i32, anchor: i64, _: i32, end: i32, start: i32, buffer: Buffer| {
            Batch { mode: mode.into(), buffer, start, end }.fetch(thread, anchor)
        },
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => |thread: &Thread, it: Object, info: Object| element::fill(thread, it, recall(thread, info)?),
    }
};

known_fields! {
    "java/lang/StackFrameInfo" {
        BCI: "bci" i32,
        /// Until JDK 21. Later releases have the other fields instead.
        MEMBER_NAME: "memberName" Option<Object>,
        NAME: "name" Option<Object>,
        TYPE: "type" Option<Object>,
    }
    "java/lang/ClassFrameInfo" { CLASS_OR_METHOD: "classOrMemberName" Option<Object>, FLAGS: "flags" i32 }
    "java/lang/invoke/ResolvedMethodName" { METHOD_HOLDER: "vmholder" Option<Object> }
}

const CLASSES_ONLY: i64 = 0x2;
const GET_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN_FRAMES: i64 = 0x20;

thread_local! {
    /// What is left of each walk that is under way. A walk's anchor is its position here, from 1.
    static WALKS: RefCell<Vec<Box<dyn Iterator<Item = Activation>>>> = const { RefCell::new(Vec::new()) };
}

fn is_walker(class: ClassRef) -> bool {
    let names: [&[u8]; 2] = [b"java/lang/StackWalker", b"java/lang/StackStreamFactory$AbstractStackWalker"];
    class.ancestry().take(2).any(|class| names.contains(&class.name()))
}

fn walk(thread: &Thread, walker: Object, skip: i32, batch: Batch) -> Throws<Value> {
    let shows_hidden = batch.mode & SHOW_HIDDEN_FRAMES != 0;
    let activations = thread.activations().skip_while(|it| is_walker(it.method.class)).skip(skip as usize);
    let mut activations = activations.filter(move |it| shows_hidden || is_shown(it.method)).peekable();
    let asker = activations.peek().map(|it| it.method).filter(|_| batch.mode & GET_CALLER_CLASS != 0);
    if let Some(method) = asker.filter(|method| method.has(Annotation::CallerSensitive)) {
        let message = format!("StackWalker::getCallerClass called from @CallerSensitive {method} method");
        return throw(UNSUPPORTED_OPERATION, message);
    }
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(Box::new(activations));
        walks.len() as i64
    });
    let result = batch.fetch(thread, anchor).and_then(|count| {
        let arguments = args![anchor, skip, count, batch.start, batch.start + count];
        call_virtual(thread, walker, "doStackWalk", "(JIIII)Ljava/lang/Object;", arguments)
    });
    WALKS.with_borrow_mut(Vec::pop);
    result
}

/// The part of the library's buffer that is to be filled.
struct Batch {
    mode: i64,
    buffer: Buffer,
    start: i32,
    end: i32,
}

impl Batch {
    /// Returns how many frames there were.
    fn fetch(&self, thread: &Thread, anchor: i64) -> Throws<i32> {
        let indices = self.start as usize..self.buffer.len().min(self.end as usize);
        let activations: Option<Vec<_>> = WALKS.with_borrow_mut(|walks| {
            Some(walks.get_mut((anchor as usize).wrapping_sub(1))?.take(indices.len()).collect())
        });
        let activations = activations.ok_or_else(|| Exception::new(INTERNAL, "doStackWalk: corrupted buffers"))?;
        for (index, &activation) in indices.zip(&activations) {
            let _scope = thread.scope();
            let activation = usual_frame(thread, activation).unwrap_or(activation);
            if self.mode & CLASSES_ONLY != 0 && settings().jdk_feature <= 21 {
                self.buffer.set(index, Some(activation.method.class.mirror()));
            } else if let Some(info) = self.buffer.get(index) {
                self.record(thread, info, activation)?;
            }
        }
        Ok(activations.len() as i32)
    }

    fn record(&self, thread: &Thread, info: Object, Activation { method, bci }: Activation) -> Throws<()> {
        let mirror = Some(method.class.mirror());
        if settings().jdk_feature > 21 {
            FLAGS.set(info, FLAGS.get(info) | method_flags(method));
            if self.mode & CLASSES_ONLY != 0 {
                CLASS_OR_METHOD.set(info, mirror);
                return Ok(());
            }
            let resolved = instantiate(thread, boot_class(thread, "java/lang/invoke/ResolvedMethodName")?)?;
            METHOD_HOLDER.set(resolved, mirror);
            CLASS_OR_METHOD.set(info, Some(resolved));
            // With these two set, the library never needs `expandStackFrameInfo`.
            NAME.set(info, Some(thread.intern_mutf8(method.name())?));
            TYPE.set(info, Some(thread.intern_mutf8(method.descriptor())?));
        } else if let Some(member) = MEMBER_NAME.get(info) {
            set_method(member, method.class, method, false);
        }
        BCI.set(info, bci.into());
        Ok(())
    }
}

/// The frame that a `StackFrameInfo` records.
fn recall(thread: &Thread, info: Object) -> Throws<Activation> {
    let method = if settings().jdk_feature <= 21 {
        MEMBER_NAME.get(info).and_then(|member| injected::MEMBER_NAME_METHOD.get(member))
    } else {
        let descriptor = match TYPE.get(info) {
            Some(it) if Class::of(it) != globals().string() => {
                call_virtual(thread, it, "toMethodDescriptorString", "()Ljava/lang/String;", &[])?.object()
            }
            text => text,
        };
        let class = CLASS_OR_METHOD.get(info).and_then(|it| METHOD_HOLDER.get(it)).map(Class::mirrored_by);
        let [name, descriptor] = [NAME.get(info), descriptor].map(|it| it.map(strings::to_mutf8).unwrap_or_default());
        class.and_then(|class| class.declared_method(&name, &descriptor))
    };
    Ok(Activation { method: method.ok_or_else(|| Exception::bare(INTERNAL))?, bci: BCI.get(info) as u16 })
}
