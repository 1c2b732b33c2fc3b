//! Monitors: locking, waiting and identity hashes, for whatever the lock word alone cannot hold.
//!
//! A monitor is made on contention, on `wait`, or when an object is both locked and hashed. Before each collection the
//! idle ones are folded back into their lock words.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::time::Instant;

use heap::{Block, Global, Object, Ptr, plain};
use parking_lot::Mutex;
use parking_lot_core::{DEFAULT_PARK_TOKEN, DEFAULT_UNPARK_TOKEN, ParkResult};

use crate::exception::{ILLEGAL_MONITOR_STATE, INTERRUPTED};
use crate::lock_word::{LockWord, thin};
use crate::{Exception, Status, Thread, Throws, throw};

/// How often to try a lock before sleeping: most are held for less than a system call takes.
const SPINS: u32 = 200;

plain! {
    #[derive(Default)]
    pub struct Monitor {
        /// A thread id, or 0.
        owner: AtomicU32,
        extra_holds: AtomicU32,
        hash: AtomicU32,
        /// Threads that are blocked on entry or waiting. The monitor stays while there are any.
        users: AtomicU32,
        /// Threads that are asleep on entry.
        sleepers: AtomicU32,
        /// Its place in `INFLATED`.
        index: AtomicU32,
    }
}

struct Inflated {
    monitor: Ptr<Monitor>,
    object: Global,
    wait_set: VecDeque<Arc<Thread>>,
}

static INFLATED: Mutex<Vec<Inflated>> = Mutex::new(Vec::new());

fn with_wait_set<R>(monitor: Ptr<Monitor>, action: impl FnOnce(&mut VecDeque<Arc<Thread>>) -> R) -> R {
    action(&mut INFLATED.lock()[monitor.index.load(Relaxed) as usize].wait_set)
}

fn lock_word(object: Object) -> LockWord {
    LockWord::decode(object.with_lock_word(|word| word.load(Acquire)))
}

fn replace(object: Object, old: LockWord, new: LockWord) -> bool {
    object.with_lock_word(|word| word.compare_exchange(old.encode(), new.encode(), AcqRel, Acquire).is_ok())
}

fn inflate(object: Object) -> Ptr<Monitor> {
    if let LockWord::Inflated(monitor) = lock_word(object) {
        return monitor;
    }
    let mut inflated = INFLATED.lock();
    let monitor =
        Block::allocate(&[], |_| Monitor { index: AtomicU32::new(inflated.len() as u32), ..Monitor::default() });
    loop {
        let old = lock_word(object);
        let (owner, extra_holds, hash) = match old {
            LockWord::Unlocked { hash } => (0, 0, hash),
            LockWord::Thin { owner, extra_holds } => (owner, extra_holds, 0),
            LockWord::Inflated(theirs) => {
                // SAFETY: nothing has seen this one.
                unsafe { Block::free(monitor, 0) };
                return theirs;
            }
        };
        monitor.owner.store(owner, Relaxed);
        monitor.extra_holds.store(extra_holds, Relaxed);
        monitor.hash.store(hash, Relaxed);
        if replace(object, old, LockWord::Inflated(monitor)) {
            inflated.push(Inflated { monitor, object: Global::new(object), wait_set: VecDeque::new() });
            return monitor;
        }
    }
}

/// Frees the monitors that nobody holds or waits for. The world is stopped.
pub fn deflate_idle_monitors() {
    let mut kept = 0..;
    INFLATED.lock().retain(|inflated| {
        let monitor = inflated.monitor;
        let is_busy = monitor.owner.load(Relaxed) != 0 || monitor.users.load(Relaxed) != 0;
        if is_busy {
            monitor.index.store(kept.next().unwrap(), Relaxed);
        } else {
            // SAFETY: the global root stays while the handle is used, and then nothing refers to the monitor.
            unsafe {
                let unlocked = LockWord::Unlocked { hash: monitor.hash.load(Relaxed) };
                replace(Object::borrow(inflated.object.root()).unwrap(), LockWord::Inflated(monitor), unlocked);
                Block::free(monitor, 0);
            }
        }
        is_busy
    });
}

/// The id of the thread that holds `object`'s monitor.
pub fn lock_owner(object: Object) -> Option<u32> {
    match lock_word(object) {
        LockWord::Unlocked { .. } => None,
        LockWord::Thin { owner, .. } => Some(owner),
        LockWord::Inflated(monitor) => Some(monitor.owner.load(Relaxed)).filter(|&owner| owner != 0),
    }
}

impl Monitor {
    fn try_acquire(&self, thread: &Thread) -> bool {
        self.owner.load(SeqCst) == 0 && self.owner.compare_exchange(0, thread.id, SeqCst, SeqCst).is_ok()
    }

    fn key(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    fn acquire(&self, thread: &Thread, object: Object) {
        if spin(|| self.try_acquire(thread)) {
            return;
        }
        self.users.fetch_add(1, Relaxed);
        let sleep_until_acquired = |patience| {
            let deadline = Instant::now().checked_add(patience);
            while !spin(|| self.try_acquire(thread)) {
                let is_still_held = || {
                    self.sleepers.fetch_add(1, SeqCst);
                    self.owner.load(SeqCst) != 0
                };
                // SAFETY: the key is this monitor's address, and the callbacks neither panic nor park.
                let outcome = unsafe {
                    parking_lot_core::park(self.key(), is_still_held, || (), |_, _| (), DEFAULT_PARK_TOKEN, deadline)
                };
                self.sleepers.fetch_sub(1, SeqCst);
                if outcome == ParkResult::TimedOut {
                    return None;
                }
            }
            Some(())
        };
        thread.while_in(Status::Blocked, Some(object), || thread.block_until(sleep_until_acquired));
        self.users.fetch_sub(1, Relaxed);
    }

    fn release(&self) {
        self.owner.store(0, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            // SAFETY: the key is this monitor's address, and the callback neither panics nor parks.
            unsafe { parking_lot_core::unpark_one(self.key(), |_| DEFAULT_UNPARK_TOKEN) };
        }
    }
}

fn spin(mut attempt: impl FnMut() -> bool) -> bool {
    (0..SPINS).any(|_| {
        attempt() || {
            std::hint::spin_loop();
            false
        }
    })
}

impl Thread {
    pub fn monitor_enter(&self, object: Object) {
        let mut is_entered = false;
        // Another thread's thin lock is usually gone in a moment, which spares the object a monitor.
        spin(|| {
            is_entered = object.with_lock_word(|word| thin::try_enter(word, self.thin_lock));
            is_entered || !matches!(lock_word(object), LockWord::Thin { .. } | LockWord::Unlocked { hash: 0 })
        });
        if is_entered {
            return;
        }
        let monitor = inflate(object);
        if monitor.owner.load(Relaxed) == self.id {
            monitor.extra_holds.store(monitor.extra_holds.load(Relaxed) + 1, Relaxed);
        } else {
            monitor.acquire(self, object);
        }
    }

    pub fn monitor_exit(&self, object: Object) -> Throws<()> {
        if !object.with_lock_word(|word| thin::try_exit(word, self.thin_lock)) {
            let monitor = self.owned_monitor(object)?;
            match monitor.extra_holds.load(Relaxed) {
                0 => monitor.release(),
                holds => monitor.extra_holds.store(holds - 1, Relaxed),
            }
        }
        Ok(())
    }

    /// Runs `action` as the body of a `synchronized` block.
    pub fn synchronized<R>(&self, object: Object, action: impl FnOnce() -> Throws<R>) -> Throws<R> {
        self.monitor_enter(object);
        let result = action();
        self.monitor_exit(object).and(result)
    }

    pub fn holds_lock(&self, object: Object) -> bool {
        lock_owner(object) == Some(self.id)
    }

    fn check_owner(&self, object: Object) -> Throws<()> {
        if self.holds_lock(object) { Ok(()) } else { throw(ILLEGAL_MONITOR_STATE, "current thread is not owner") }
    }

    fn owned_monitor(&self, object: Object) -> Throws<Ptr<Monitor>> {
        self.check_owner(object).map(|()| inflate(object))
    }

    /// `Object.wait`.
    pub fn wait(&self, object: Object, deadline: Option<Instant>) -> Throws<()> {
        let monitor = self.owned_monitor(object)?;
        let mut was_notified = false;
        if !self.is_interrupted() {
            monitor.users.fetch_add(1, Relaxed);
            self.is_notified.store(false, SeqCst);
            let this = Thread::with_id(self.id).unwrap();
            with_wait_set(monitor, |waiters| waiters.push_back(this));
            let extra_holds = monitor.extra_holds.swap(0, Relaxed);
            self.while_in(
                if deadline.is_some() { Status::TimedWaiting } else { Status::Waiting },
                Some(object),
                || {
                    monitor.release();
                    self.wait_until(deadline, || self.is_notified.load(SeqCst));
                },
            );
            // A thread that leaves by itself must do so before it can be notified, or that notification would be lost.
            was_notified = with_wait_set(monitor, |waiters| {
                let was_notified = self.is_notified.load(SeqCst);
                if !was_notified {
                    waiters.retain(|waiter| waiter.id != self.id);
                }
                was_notified
            });
            monitor.acquire(self, object);
            monitor.extra_holds.store(extra_holds, Relaxed);
            monitor.users.fetch_sub(1, Relaxed);
        }
        if !was_notified && self.take_interrupt() { Err(Exception::bare(INTERRUPTED)) } else { Ok(()) }
    }

    /// `Object.notify`, or `notifyAll`.
    pub fn notify(&self, object: Object, all: bool) -> Throws<()> {
        self.check_owner(object)?;
        if let LockWord::Inflated(monitor) = lock_word(object) {
            with_wait_set(monitor, |waiters| {
                for waiter in waiters.drain(..waiters.len().min(if all { usize::MAX } else { 1 })) {
                    waiter.is_notified.store(true, SeqCst);
                    waiter.waker.unparker().unpark();
                }
            });
        }
        Ok(())
    }

    /// `System.identityHashCode`. Never collects.
    pub fn identity_hash(&self, object: Object) -> i32 {
        loop {
            match lock_word(object) {
                old @ LockWord::Unlocked { hash: 0 } => {
                    _ = replace(object, old, LockWord::Unlocked { hash: self.next_hash() })
                }
                LockWord::Unlocked { hash } => return hash as i32,
                LockWord::Thin { .. } => _ = inflate(object),
                LockWord::Inflated(monitor) => match monitor.hash.load(Acquire) {
                    0 => _ = monitor.hash.compare_exchange(0, self.next_hash(), AcqRel, Acquire),
                    hash => return hash as i32,
                },
            }
        }
    }
}
