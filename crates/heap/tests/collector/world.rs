//! A heap with one class of each shape, and objects that carry a number.

use minijvm_heap::{
    ARRAY_BASE, Arena, Array, LOCK_WORD, Layout, Mutator, Object, Ptr, Ref, Root, Roots, Shape, Strength,
};
use minijvm_heap::{mirror, reference};

pub const MAX_HEAP: usize = 4 << 20;
const MIRROR_SIZE: u32 = 24;

struct NoRoots;

impl Roots for NoRoots {}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Pair,
    Bytes(u32),
    References(u32),
    /// With this many static references.
    Mirror(u32),
    Reference(Strength),
}

impl Kind {
    /// The offsets of the strong references that a program may set.
    pub fn slots(self) -> impl ExactSizeIterator<Item = usize> {
        let (first, count) = match self {
            Kind::Pair => (8, 2),
            Kind::Bytes(_) => (0, 0),
            Kind::References(length) => (ARRAY_BASE, length),
            Kind::Mirror(statics) => (MIRROR_SIZE, statics),
            Kind::Reference(_) => (12, 1),
        };
        (0..count).map(move |index| (first + 4 * index) as usize)
    }
}

pub struct World {
    pub mutator: &'static Mutator,
    layouts: Vec<Ptr<Layout>>,
}

impl World {
    pub fn start() -> Self {
        minijvm_heap::space::reserve().unwrap();
        minijvm_heap::start(minijvm_heap::Settings { max_heap: MAX_HEAP, min_heap: 0, stress: None }, &NoRoots);
        let mutator = Box::leak(Box::new(Mutator::new(usize::MAX).unwrap()));
        // SAFETY: it is leaked.
        unsafe { mutator.attach() };
        let arena = Arena::default();
        let layout = |shape, size, element_shift, references: &[u32]| {
            let references = arena.copy(references);
            arena.allocate(Layout {
                shape,
                size,
                element_shift,
                references,
                unloadable: false,
                mirror: Root::default(),
            })
        };
        let mut layouts = vec![
            layout(Shape::Instance, 16, 0, &[8, 12]),
            layout(Shape::PrimitiveArray, 0, 0, &[]),
            layout(Shape::ReferenceArray, 0, 2, &[]),
            layout(Shape::Mirror, MIRROR_SIZE, 0, &[]),
        ];
        for strength in [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom] {
            layouts.push(layout(Shape::Reference(strength), 24, 0, &[12, reference::NEXT, reference::DISCOVERED]));
        }
        Self { mutator, layouts }
    }

    /// The number goes in the lock word, and into every byte of a byte array.
    pub fn allocate(&self, kind: Kind, number: u32) -> Option<Object> {
        let object = match kind {
            Kind::Pair => self.mutator.allocate(&self.layouts[0], 0)?,
            Kind::Bytes(length) => self.mutator.allocate(&self.layouts[1], length)?,
            Kind::References(length) => self.mutator.allocate(&self.layouts[2], length)?,
            Kind::Mirror(statics) => {
                let object =
                    minijvm_heap::allocate_old(&self.layouts[3], (MIRROR_SIZE + 4 * statics).next_multiple_of(8));
                // SAFETY: every mirror has the word.
                unsafe { object.store(mirror::STATIC_REFERENCES as usize, statics) };
                object
            }
            Kind::Reference(strength) => self.mutator.allocate(&self.layouts[4 + strength as usize], 0)?,
        };
        assert!(kind.slots().all(|offset| load(object, offset).is_none()), "new references are null");
        if let Some(bytes) = Array::<u8>::cast(object) {
            assert!(bytes.iter().all(|byte| byte == 0), "new bytes are zero");
            bytes.write(0, &vec![number as u8; bytes.len()]);
        }
        // SAFETY: every object has the word.
        unsafe { object.store(LOCK_WORD as usize, number) };
        Some(object)
    }
}

pub fn number(object: Object) -> u32 {
    // SAFETY: every object has the word.
    unsafe { object.load(LOCK_WORD as usize) }
}

pub fn load(object: Object, offset: usize) -> Option<Object> {
    // SAFETY: callers take offsets from the object's kind.
    unsafe { object.load(offset) }
}

pub fn store(object: Object, offset: usize, value: Option<Object>) {
    // SAFETY: as for `load`.
    unsafe { object.store(offset, value) }
}

/// Does what the reference handler does.
pub fn take_pending() -> Vec<Object> {
    let next = |&reference: &Object| load(reference, reference::DISCOVERED as usize);
    let pending: Vec<Object> = std::iter::successors(Object::read(minijvm_heap::pending_references()), next).collect();
    minijvm_heap::pending_references().set(Ref::NULL);
    pending.iter().for_each(|&reference| store(reference, reference::DISCOVERED as usize, None));
    pending
}
