//! Arenas hand out zeroed memory that nothing else has, from any number of threads, and give all of it back.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use minijvm_heap::{Arena, Ptr, method_area_has_room, method_area_in_use};

fn tail(record: Ptr<u32>) -> &'static [AtomicU8] {
    // SAFETY: the record is the length of the tail that it was allocated with.
    unsafe {
        std::slice::from_raw_parts(minijvm_heap::space::address(record.offset() as usize + 4).cast(), *record as usize)
    }
}

/// Allocates records of mixed sizes in random arenas, and fills each with a byte of its own.
fn fill(arenas: &[Arena], seed: u64) -> Vec<(Ptr<u32>, u8)> {
    let mut random = Rng::with_seed(seed);
    let allocate = |_| {
        let bits = if random.u8(..50) == 0 { 18 } else { 7 };
        let (length, byte) = (random.u32(..1 << bits), random.u8(1..));
        let record = random.choice(arenas).unwrap().allocate_with_tail(length, length as usize);
        assert!(record.offset().is_multiple_of(8) && tail(record).iter().all(|it| it.load(Relaxed) == 0));
        tail(record).iter().for_each(|it| it.store(byte, Relaxed));
        (record, byte)
    };
    (0..1000).map(allocate).collect()
}

#[test]
fn records_never_overlap_and_freed_blocks_are_used_again() {
    minijvm_heap::space::reserve().unwrap();
    let (mut highest, mut total) = (0, 0);
    for round in 0..12 {
        let arenas: &[Arena; 5] = &Default::default();
        let records = std::thread::scope(|scope| {
            [0, 1, 2].map(|index| scope.spawn(move || fill(arenas, 3 * round + index))).map(|it| it.join().unwrap())
        });
        for (record, byte) in records.into_iter().flatten() {
            assert!(tail(record).iter().all(|it| it.load(Relaxed) == byte));
            highest = highest.max(record.offset() as usize - minijvm_heap::space::METHOD_AREA.start);
        }
        total += method_area_in_use();
        assert!(method_area_has_room(0, method_area_in_use()) && !method_area_has_room(1, method_area_in_use()));
        // SAFETY: the records are not used again.
        arenas.iter().for_each(|arena| unsafe { arena.free() });
        assert_eq!(method_area_in_use(), 0);
    }
    assert!(highest < total / 4, "{highest} addresses served {total} bytes");
    assert!(!method_area_has_room(minijvm_heap::space::METHOD_AREA.len(), usize::MAX));
}
