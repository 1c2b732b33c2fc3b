//! `java.lang.ref`: handing over the references that the collector has cleared.

use heap::{Object, Ref, pending_references};
use method_area::known_fields;
use thread::Thread;

use crate::registry::{Natives, natives};

known_fields! { "java/lang/ref/Reference" { REFERENT: "referent" Option<Object> } }

pub static NATIVES: &[Natives] = natives! {
    "java/lang/ref/Reference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
        "getAndClearReferencePendingList" => take_pending,
        "hasReferencePendingList" => |_: &Thread| !pending_references().get().is_null(),
        "waitForReferencePendingList" => class_loader::await_pending_references,
    }
    "java/lang/ref/PhantomReference" { "refersTo0" => refers_to, "clear0" => clear }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &Thread| class_loader::settings().finalization,
        // Only for a flight recorder's statistics.
        "reportComplete" => |_: &Thread, _: Option<Object>| (),
    }
};

fn refers_to(_: &Thread, this: Object, object: Option<Object>) -> bool {
    REFERENT.get(this) == object
}

fn clear(_: &Thread, this: Object) {
    REFERENT.set(this, None);
}

fn take_pending(_: &Thread) -> Option<Object> {
    Object::read(pending_references()).inspect(|_| pending_references().set(Ref::NULL))
}
