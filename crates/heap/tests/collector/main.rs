//! Runs seeded random programs on the heap and on a plain graph, and compares the two after every collection.

mod world;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use minijvm_heap::{Array, Collection, Global, Object, Strength, Weak, reference};
use world::{Kind, MAX_HEAP, World, load, number, store, take_pending};

const REFERENT: usize = reference::REFERENT as usize;
const STRENGTHS: [Strength; 4] = [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom];

struct Node {
    kind: Kind,
    edges: Vec<Option<u32>>,
    referent: Option<u32>,
    /// Whether a final reference has been handed over, after which it is strong.
    is_finalizing: bool,
}

struct Program<'w> {
    world: &'w World,
    random: Rng,
    nodes: HashMap<u32, Node>,
    roots: Vec<(u32, Global)>,
    watched: Vec<(u32, Weak)>,
    allocated: u32,
    /// How many references of each strength the collector has handed over.
    enqueued: [u32; 4],
}

fn collections() -> u64 {
    minijvm_heap::usage().collections.iter().map(|tally| tally.count).sum()
}

impl Program<'_> {
    fn step(&mut self) {
        let _scope = self.world.mutator.scope();
        match self.random.u32(..1000) {
            0..500 => self.allocate(),
            500..900 => {
                let value = self.pick().filter(|_| self.random.u8(..8) > 0);
                self.link(value);
            }
            900..950 => self.copy_elements(),
            950..960 => self.pick().into_iter().for_each(|it| self.watched.push((number(it), Weak::new(it)))),
            960..990 => self.pick().into_iter().for_each(|object| self.add_root(object)),
            990..997 => self.collect(Collection::Young),
            997..999 => self.collect(Collection::Full),
            _ => self.collect(Collection::LastResort),
        }
    }

    /// The end of a short random walk from a root.
    fn pick(&mut self) -> Option<Object> {
        let mut object = self.random.choice(&self.roots)?.1.get();
        for _ in 0..self.random.u8(..6) {
            let offset = self.random.choice(self.nodes[&number(object)].kind.slots());
            object = offset.and_then(|offset| load(object, offset)).unwrap_or(object);
        }
        Some(object)
    }

    fn add_root(&mut self, object: Object) {
        if self.roots.len() == 48 {
            self.roots.swap_remove(self.random.usize(..48));
        }
        self.roots.push((number(object), Global::new(object)));
    }

    fn allocate(&mut self) {
        let kind = match self.random.u32(..400) {
            // Beyond an allocation buffer, and often large enough to start in the old space.
            0 => Kind::Bytes(self.random.u32(..300_000)),
            1 => Kind::References(self.random.u32(..70_000)),
            2..10 => Kind::Mirror(self.random.u32(..200)),
            10..60 => Kind::References(self.random.u32(..300)),
            60..120 => Kind::Bytes(self.random.u32(..2000)),
            120..200 => Kind::Reference(self.random.choice(STRENGTHS).unwrap()),
            _ => Kind::Pair,
        };
        self.allocated += 1;
        let before = collections();
        let object = self.world.allocate(kind, self.allocated);
        if collections() != before {
            self.compare(None);
        }
        let Some(object) = object else { return self.roots.clear() };
        let referent = self.pick().filter(|_| matches!(kind, Kind::Reference(_)));
        referent.inspect(|_| store(object, REFERENT, referent));
        let edges = vec![None; kind.slots().len()];
        self.nodes.insert(self.allocated, Node { kind, edges, referent: referent.map(number), is_finalizing: false });
        if self.random.u8(..8) == 0 { self.add_root(object) } else { self.link(Some(object)) }
    }

    fn link(&mut self, value: Option<Object>) {
        let Some(object) = self.pick() else { return };
        let node = self.nodes.get_mut(&number(object)).unwrap();
        if let Some((index, offset)) = self.random.choice(node.kind.slots().enumerate()) {
            store(object, offset, value);
            node.edges[index] = value.map(number);
        }
    }

    fn copy_elements(&mut self) {
        let mut array = || (0..20).find_map(|_| Array::<Option<Object>>::cast(self.pick()?));
        let (Some(from), Some(to)) = (array(), array()) else { return };
        let count = self.random.usize(..=from.len().min(to.len()));
        let (start, target) = (self.random.usize(..=from.len() - count), self.random.usize(..=to.len() - count));
        from.copy_to(start, to, target, count);
        let edges = self.nodes[&number(*from)].edges[start..][..count].to_vec();
        self.nodes.get_mut(&number(*to)).unwrap().edges[target..][..count].copy_from_slice(&edges);
    }

    fn collect(&mut self, collection: Collection) {
        self.world.mutator.collect(collection);
        self.compare(Some(collection).filter(|&it| it != Collection::Young));
    }

    /// What the roots reach, also through the references whose strength is among `followed`.
    fn reachable(&self, followed: &[Strength]) -> HashSet<u32> {
        let (mut reached, mut next) = (HashSet::new(), Vec::from_iter(self.roots.iter().map(|(number, _)| *number)));
        while let Some(number) = next.pop() {
            if reached.insert(number) {
                let node = &self.nodes[&number];
                let is_followed = node.is_finalizing || followed.iter().any(|&it| node.kind == Kind::Reference(it));
                next.extend(node.edges.iter().flatten().chain(node.referent.iter().filter(|_| is_followed)));
            }
        }
        reached
    }

    /// No collection may clear what is reachable. After a `full` one, all else must be gone too.
    fn compare(&mut self, full: Option<Collection>) {
        let followed: &[Strength] = if full.is_some_and(|it| it == Collection::Full) { &[Strength::Soft] } else { &[] };
        let (strong, kept) = (self.reachable(followed), self.reachable(&[followed, &[Strength::Final]].concat()));
        let pending = take_pending();
        let is_pending: HashSet<u32> = pending.iter().copied().map(number).collect();
        assert_eq!(is_pending.len(), pending.len(), "a reference is handed over once");

        let (mut seen, mut bytes) = (HashSet::new(), 0);
        let mut next: Vec<_> = self.roots.iter().map(|(number, root)| (Some(*number), Some(root.get()))).collect();
        next.extend(pending.iter().map(|&reference| (Some(number(reference)), Some(reference))));
        for (number, weak) in &self.watched {
            assert!(weak.get().is_some() || !strong.contains(number), "a weak handle to a live object was cleared");
            assert!(full.is_none() || weak.get().is_some() == kept.contains(number), "a weak handle is wrong");
            next.extend(weak.get().map(|object| (Some(*number), Some(object))));
        }
        while let Some((expected, object)) = next.pop() {
            assert_eq!(object.map(number), expected);
            let Some((id, object)) = expected.zip(object).filter(|&(id, _)| seen.insert(id)) else { continue };
            let node = self.nodes.get_mut(&id).unwrap();
            bytes += object.size();
            next.extend(node.kind.slots().zip(&node.edges).map(|(offset, &edge)| (edge, load(object, offset))));
            if let Kind::Bytes(length) = node.kind {
                assert!(Array::<u8>::cast(object).unwrap().to_vec() == vec![id as u8; length as usize]);
            }
            let Kind::Reference(strength) = node.kind else { continue };
            let active = node.referent.filter(|_| !node.is_finalizing);
            if is_pending.contains(&id) {
                assert!(!strong.contains(&active.expect("it was active")), "its referent lives");
                self.enqueued[strength as usize] += 1;
                if strength == Strength::Final { node.is_finalizing = true } else { node.referent = None }
            }
            // Of a reference that only a finalizer can reach, `java.lang.ref` promises less.
            if let Some(referent) = active.filter(|_| full.is_some() && strong.contains(&id)) {
                let survivors = if strength == Strength::Phantom { &kept } else { &strong };
                assert_eq!(is_pending.contains(&id), !survivors.contains(&referent), "{strength:?}");
            }
            next.push((node.referent, load(object, REFERENT)));
        }
        if full.is_some() {
            assert!(seen == kept && minijvm_heap::usage().used == bytes, "exactly what is reachable stays");
            self.nodes.retain(|number, _| seen.contains(number));
        }
        self.watched.retain(|(_, weak)| weak.get().is_some());
    }
}

fn random_programs(world: &World) {
    for seed in 0..8 {
        println!("seed {seed}");
        let (random, nodes) = (Rng::with_seed(seed), HashMap::new());
        let mut program =
            Program { world, random, nodes, roots: vec![], watched: vec![], allocated: 0, enqueued: [0; 4] };
        (0..20_000).for_each(|_| program.step());
        assert!(program.enqueued.iter().all(|&count| count > 0), "the program exercised every strength");
        drop(program);
        world.mutator.collect(Collection::Full);
        assert_eq!(minijvm_heap::usage().used, 0);
    }
}

/// Objects of any size can fill most of the heap, and never more, and the room comes back.
fn exhaustion(world: &World) {
    for length in [0, 1000, 40_000, 500_000] {
        let _scope = world.mutator.scope();
        let objects: Vec<Object> = (0..).map_while(|number| world.allocate(Kind::Bytes(length), number)).collect();
        let filled: usize = objects.iter().map(|object| object.size()).sum();
        assert!((MAX_HEAP * 4 / 5..=MAX_HEAP * 21 / 20).contains(&filled), "{filled} bytes in arrays of {length}");
        assert!(objects.iter().copied().map(number).eq(0..objects.len() as u32));
    }
    assert!(world.allocate(Kind::References(i32::MAX as u32), 0).is_none());
}

/// One test, since a process has one heap.
#[test]
fn the_heap_agrees_with_a_model() {
    let world = World::start();
    random_programs(&world);
    exhaustion(&world);
}
