//! Gathers the names of classes and members, which otherwise lie scattered through their class files.

use std::collections::HashMap;
use std::mem::offset_of;

use heap::space::address;
use heap::{Arena, Ptr, Slice};

use crate::{Class, Member, globals};

/// Has every class and member use one shared copy of its name and descriptor. A run from a start-up image can then
/// look members up without paging in the JDK's classes.
///
/// # Safety
/// No other thread is running.
pub unsafe fn gather_names() {
    let (arena, mut copies) = (Arena::default(), HashMap::new());
    let mut gather = |record: u32, field: usize| {
        let place = address(record as usize + field).cast::<Slice<u8>>();
        // SAFETY: the record has a slice there, which is replaced by an equal one that is never freed.
        unsafe { *place = *copies.entry((*place).get()).or_insert_with_key(|name| arena.copy(name)) };
    };
    let classes: Vec<_> = globals().holders().filter(|holder| !holder.unloadable).flat_map(|it| it.classes()).collect();
    for class in classes.into_iter().rev() {
        gather(class.offset(), offset_of!(Class, name));
        let fields = class.fields().map(|field| Ptr::of(&field.member));
        for member in fields.chain(class.methods().map(|method| Ptr::of(&method.member))) {
            gather(member.offset(), offset_of!(Member, name));
            gather(member.offset(), offset_of!(Member, descriptor));
        }
    }
}
