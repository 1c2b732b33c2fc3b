//! Local, global and weak references. Each is the address of a root, with its kind in the two low bits.

use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use hashbrown::HashMap;
use heap::{Global, Object, Ref, Root, Scope, Weak};
use parking_lot::Mutex;
use thread::Thread;

const KIND: u64 = 3;
const WEAK: u64 = 1;
const GLOBAL: u64 = 2;
/// A local reference whose root is not its own, so that deleting it does nothing.
const ARGUMENT: u64 = 3;

/// A `jobject`. C code is trusted to use only those that are still valid.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Reference(pub u64);

/// The global and weak references, each with what owns its root.
static LASTING: LazyLock<Mutex<HashMap<Reference, Result<Global, Weak>>>> = LazyLock::new(Mutex::default);

impl Reference {
    pub const NULL: Self = Self(0);

    /// A handle that nothing else uses, as a local reference.
    #[inline(always)]
    pub fn local(object: Option<Object>) -> Self {
        Self(object.map_or(0, |object| object.root() as u64))
    }

    /// A local reference to what `root` holds, which stays there until the native method returns.
    #[inline(always)]
    pub fn argument(root: &Root) -> Self {
        if root.get().is_null() { Self::NULL } else { Self(std::ptr::from_ref(root) as u64 | ARGUMENT) }
    }

    pub fn global(object: Object) -> Self {
        let owner = Global::new(object);
        Self(std::ptr::from_ref(owner.root()) as u64 | GLOBAL).owned_by(Ok(owner))
    }

    pub fn weak(object: Object) -> Self {
        let owner = Weak::new(object);
        Self(std::ptr::from_ref(owner.root()) as u64 | WEAK).owned_by(Err(owner))
    }

    fn owned_by(self, owner: Result<Global, Weak>) -> Self {
        LASTING.lock().insert(self, owner);
        self
    }

    /// Deletes a global or weak reference.
    pub fn delete(self) {
        LASTING.lock().remove(&self);
    }

    #[inline(always)]
    pub fn root(self) -> Option<&'static Root> {
        // SAFETY: the reference is null or valid.
        unsafe { ((self.0 & !KIND) as *const Root).as_ref() }
    }

    #[inline(always)]
    pub fn object(self) -> Option<Object> {
        match self.0 & KIND {
            WEAK | GLOBAL => Object::read(self.root()?),
            // SAFETY: only this thread can delete a local reference, and it is busy with a JNI function.
            _ => unsafe { Object::borrow(self.root()?) },
        }
    }

    /// As [`Reference::object`], but never makes a handle.
    ///
    /// # Safety
    /// The object is not used past a safepoint, at which a weak reference may be cleared.
    #[inline(always)]
    pub unsafe fn peek(self) -> Option<Object> {
        // SAFETY: the caller's promise, and C does not delete a reference that it is using.
        unsafe { Object::borrow(self.root()?) }
    }

    /// The `jobjectRefType`.
    pub fn kind(self) -> i32 {
        match self.0 & KIND {
            _ if self == Self::NULL => 0,
            GLOBAL => 2,
            WEAK => 3,
            _ => 1,
        }
    }
}

/// The local references of a visit, which lie on the thread's handle stack.
#[derive(Default)]
pub struct Locals {
    /// The deleted ones of the current frame, so that a loop that deletes what it makes needs no more room.
    free: Vec<&'static Root>,
    /// For each frame that C has pushed, its scope and the free list of the frame around it. Those that it
    /// never pops are left to the enclosing scope, since the result may be in one of them.
    frames: Vec<(ManuallyDrop<Scope<'static>>, Vec<&'static Root>)>,
}

impl Locals {
    /// # Safety
    /// `object` is not stale.
    #[inline(always)]
    pub unsafe fn add(&mut self, object: Ref) -> Reference {
        match self.free.pop_if(|_| !object.is_null()) {
            Some(root) => {
                root.set(object);
                Reference(std::ptr::from_ref(root) as u64)
            }
            // SAFETY: the caller's promise.
            None => Reference::local(unsafe { Object::new(object) }),
        }
    }

    pub fn delete(&mut self, reference: Reference) {
        if let Some(root) = reference.root().filter(|root| reference.0 & KIND == 0 && !root.get().is_null()) {
            root.set(Ref::NULL);
            self.free.push(root);
        }
    }

    pub fn push_frame(&mut self, thread: &'static Thread) {
        self.frames.push((ManuallyDrop::new(thread.scope()), std::mem::take(&mut self.free)));
    }

    /// Returns a reference to `kept` in the frame around.
    pub fn pop_frame(&mut self, kept: Reference) -> Reference {
        let kept = kept.root().map_or(Ref::NULL, Root::get);
        if let Some((scope, free)) = self.frames.pop() {
            drop(ManuallyDrop::into_inner(scope));
            self.free = free;
        }
        // SAFETY: it was read just now.
        unsafe { self.add(kept) }
    }
}
