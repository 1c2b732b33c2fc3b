//! Handles: how Rust code names objects while they move.
//!
//! An [`Object`] points to a root. Local roots lie on the current thread's handle stack and last until the enclosing
//! [`Scope`](crate::Scope) ends, which is at the latest when the native method returns. [`Global`] and [`Weak`] own
//! their roots.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use parking_lot::Mutex;

use crate::{LOCK_WORD, Layout, Mutator, Ptr, Ref, Root, cards};

/// A handle to an object that is not null. Two handles are equal when they name the same object.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Object(NonNull<Root>);

impl Object {
    /// Makes a local handle.
    ///
    /// # Safety
    /// `reference` is not stale.
    #[inline]
    pub unsafe fn new(reference: Ref) -> Option<Self> {
        (!reference.is_null()).then(|| Self(Mutator::push_handle(reference)))
    }

    /// Makes a local handle to what `root` holds now.
    #[inline]
    pub fn read(root: &Root) -> Option<Self> {
        // SAFETY: the collector keeps roots up to date.
        unsafe { Self::new(root.get()) }
    }

    /// Uses `root` itself as the handle.
    ///
    /// # Safety
    /// The collector visits `root`, and nobody changes it, for as long as the handle is used.
    #[inline(always)]
    pub unsafe fn borrow(root: *const Root) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { root.as_ref().filter(|root| !root.get().is_null()).map(|root| Self(root.into())) }
    }

    #[inline(always)]
    pub fn root(self) -> *const Root {
        self.0.as_ptr()
    }

    /// Where the object is until the next safepoint.
    #[inline(always)]
    pub fn raw(self) -> Ref {
        // SAFETY: a handle is not used after its scope.
        unsafe { self.0.as_ref().get() }
    }

    #[inline(always)]
    pub fn layout(self) -> Ptr<Layout> {
        // SAFETY: the class word of a live object is a live layout.
        unsafe { Ptr::from_offset(self.raw().constant(0)).unwrap_unchecked() }
    }

    pub fn size(self) -> usize {
        // SAFETY: the object is live.
        unsafe { self.raw().size() }
    }

    /// Runs `action`, which must not reach a safepoint, on the word that holds the lock and the identity hash.
    #[inline(always)]
    pub fn with_lock_word<R>(self, action: impl FnOnce(&AtomicU32) -> R) -> R {
        // SAFETY: every object has the word.
        action(unsafe { self.raw().word(LOCK_WORD) })
    }

    /// # Safety
    /// The object has a field or element of type `T` at `offset`.
    #[inline(always)]
    pub unsafe fn load<T: Stored>(self, offset: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::load(self.raw().address(offset)) }
    }

    /// # Safety
    /// The object has a field or element of type `T` at `offset`.
    #[inline(always)]
    pub unsafe fn store<T: Stored>(self, offset: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { value.store(self.raw().address(offset)) }
    }
}

impl Eq for Object {}
impl PartialEq for Object {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

/// What a field or an array element can hold. Accesses are relaxed atomics, as Java's are.
pub trait Stored: Copy {
    const SIZE: usize;
    const IS_REFERENCE: bool = false;

    /// # Safety
    /// `address` is an aligned place of this type, inside an object if the type is a reference.
    unsafe fn load(address: *mut u8) -> Self;

    /// # Safety
    /// As for [`Stored::load`].
    unsafe fn store(self, address: *mut u8);
}

/// A number of which every bit pattern is valid.
pub trait Scalar: Stored + Default {}

macro_rules! stored {
    ($($type:ty: $atomic:ty, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Stored for $type {
            const SIZE: usize = size_of::<$atomic>();

            #[inline(always)]
            unsafe fn load(address: *mut u8) -> Self {
                // SAFETY: the caller's promise.
                $from_bits(unsafe { <$atomic>::from_ptr(address.cast()) }.load(Relaxed))
            }

            #[inline(always)]
            unsafe fn store(self, address: *mut u8) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(address.cast()) }.store($to_bits(self), Relaxed);
            }
        }
    )*};
}
stored! {
    bool: AtomicU8, |bits| bits != 0, u8::from;
    u8: AtomicU8, u8::from, u8::from;
    i8: AtomicU8, u8::cast_signed, i8::cast_unsigned;
    u16: AtomicU16, u16::from, u16::from;
    i16: AtomicU16, u16::cast_signed, i16::cast_unsigned;
    u32: AtomicU32, u32::from, u32::from;
    i32: AtomicU32, u32::cast_signed, i32::cast_unsigned;
    u64: AtomicU64, u64::from, u64::from;
    i64: AtomicU64, u64::cast_signed, i64::cast_unsigned;
    f32: AtomicU32, f32::from_bits, f32::to_bits;
    f64: AtomicU64, f64::from_bits, f64::to_bits;
}

macro_rules! scalars {
    ($($type:ty),*) => { $(impl Scalar for $type {})* };
}
scalars!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

/// A pointer into the method area, in a field that the VM adds to a JDK class.
impl<T> Stored for Option<Ptr<T>> {
    const SIZE: usize = 4;

    #[inline(always)]
    unsafe fn load(address: *mut u8) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Ptr::from_offset(u32::load(address)) }
    }

    unsafe fn store(self, address: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.map_or(0, Ptr::offset).store(address) }
    }
}

impl Stored for Ref {
    const SIZE: usize = 4;
    const IS_REFERENCE: bool = true;

    #[inline(always)]
    unsafe fn load(address: *mut u8) -> Self {
        // SAFETY: the caller's promise.
        unsafe { &*address.cast::<Root>() }.get()
    }

    #[inline(always)]
    unsafe fn store(self, address: *mut u8) {
        // SAFETY: the caller's promise.
        let slot: &Root = unsafe { &*address.cast() };
        slot.set(self);
        cards::dirty_slot(slot);
    }
}

impl Stored for Option<Object> {
    const SIZE: usize = 4;
    const IS_REFERENCE: bool = true;

    #[inline(always)]
    unsafe fn load(address: *mut u8) -> Self {
        // SAFETY: the caller's promise.
        Object::read(unsafe { &*address.cast() })
    }

    #[inline(always)]
    unsafe fn store(self, address: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.map_or(Ref::NULL, Object::raw).store(address) }
    }
}

/// Roots that outlive scopes. They never move; a free one holds null.
pub(crate) struct RootPool {
    chunks: Vec<&'static [Root]>,
    free: Vec<&'static Root>,
}

pub(crate) static GLOBALS: Mutex<RootPool> = Mutex::new(RootPool { chunks: Vec::new(), free: Vec::new() });
pub(crate) static WEAKS: Mutex<RootPool> = Mutex::new(RootPool { chunks: Vec::new(), free: Vec::new() });

impl RootPool {
    fn take(&mut self, object: Object) -> &'static Root {
        if self.free.is_empty() {
            let chunk = Vec::leak(std::iter::repeat_with(Root::default).take(128).collect());
            self.chunks.push(chunk);
            self.free.extend(chunk.iter());
        }
        let root = self.free.pop().unwrap();
        root.set(object.raw());
        root
    }

    fn give_back(&mut self, root: &'static Root) {
        root.set(Ref::NULL);
        self.free.push(root);
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = &'static Root> {
        self.chunks.iter().copied().flatten()
    }
}

/// Keeps an object alive, for any thread, until dropped.
pub struct Global(&'static Root);

impl Global {
    pub fn new(object: Object) -> Self {
        Self(GLOBALS.lock().take(object))
    }

    /// A local handle to the object.
    pub fn get(&self) -> Object {
        Object::read(self.0).unwrap()
    }

    pub fn root(&self) -> &'static Root {
        self.0
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        GLOBALS.lock().give_back(self.0);
    }
}

/// Watches an object without keeping it alive. It is cleared when a phantom reference would be.
pub struct Weak(&'static Root);

impl Weak {
    pub fn new(object: Object) -> Self {
        Self(WEAKS.lock().take(object))
    }

    pub fn get(&self) -> Option<Object> {
        Object::read(self.0)
    }

    pub fn root(&self) -> &'static Root {
        self.0
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        WEAKS.lock().give_back(self.0);
    }
}
