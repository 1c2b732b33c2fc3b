//! Safepoints: how one thread stops all the others.
//!
//! A mutator is *running*, and may touch objects, or *safe*, and may not. The world is stopped when all others are
//! safe. A running mutator becomes safe only in [`Mutator::blocking`], so it must not block in any other way on a
//! thread that may collect.
//!
//! A mutator writes its state and then reads the request; the stopping thread does the opposite. Each needs a fence in
//! between. But states change at every JNI call and stops are rare, so the stopping thread has the kernel fence the
//! others, where the kernel can.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence, fence};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Collection, Mutator};

struct World {
    mutators: Vec<&'static Mutator>,
    /// How many of them wait for a stop to end.
    held_up: usize,
}

static STOP_REQUESTED: AtomicBool = AtomicBool::new(false);
static KERNEL_FENCES: AtomicBool = AtomicBool::new(false);
static TURN: Mutex<()> = Mutex::new(());
static WORLD: Mutex<World> = Mutex::new(World { mutators: Vec::new(), held_up: 0 });
/// Heard only by the thread whose turn it is.
static CHANGED: Condvar = Condvar::new();
static RESUMED: Condvar = Condvar::new();

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call touches no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Makes entering and leaving the VM cheaper. Once the process has a second thread this takes milliseconds.
pub fn let_kernel_fence() {
    let agrees = membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    let _between_stops = TURN.lock();
    KERNEL_FENCES.store(agrees, Relaxed);
}

pub(crate) fn join(mutator: &'static Mutator) {
    WORLD.lock().mutators.push(mutator);
    mutator.become_running();
}

pub(crate) fn leave(mutator: &Mutator) {
    WORLD.lock().mutators.retain(|other| !std::ptr::eq(*other, mutator));
    CHANGED.notify_one();
}

/// The right to stop the world, which one running mutator has at a time.
pub(crate) struct Turn<'m> {
    mutator: &'m Mutator,
    _guard: MutexGuard<'static, ()>,
}

impl Turn<'_> {
    pub fn stop_the_world<R>(self, action: impl FnOnce(&[&Mutator]) -> R) -> R {
        let mut world = WORLD.lock();
        // Those whom the last stop held up go first, or a loop of collections would starve them.
        CHANGED.wait_while(&mut world, |world| world.held_up > 0);
        STOP_REQUESTED.store(true, SeqCst);
        world.mutators.iter().for_each(|mutator| mutator.poll_limit.store(0, SeqCst));
        if world.mutators.len() > 1 && KERNEL_FENCES.load(Relaxed) {
            assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "the kernel had agreed to fence");
        }
        let is_in_the_way = |other: &&Mutator| !std::ptr::eq(*other, self.mutator) && other.running.load(SeqCst);
        CHANGED.wait_while(&mut world, |world| world.mutators.iter().any(is_in_the_way));
        let result = action(&world.mutators);
        for mutator in world.mutators.iter().filter(|mutator| !mutator.is_alerted.load(SeqCst)) {
            mutator.poll_limit.store(mutator.stack_limit(), Relaxed);
        }
        STOP_REQUESTED.store(false, SeqCst);
        RESUMED.notify_all();
        result
    }
}

impl Mutator {
    /// Stops here if another thread wants the world stopped.
    #[inline]
    pub fn poll(&self) {
        if self.collects_at_poll.take() {
            self.collect(Collection::Young);
        } else if STOP_REQUESTED.load(SeqCst) {
            self.blocking(|| ());
        }
    }

    /// Makes the mutator's thread poll soon. It is the calling thread, or the caller is running.
    pub fn alert(&self) {
        self.is_alerted.store(true, SeqCst);
        self.poll_limit.store(0, SeqCst);
    }

    /// Whether it has been alerted since its thread last asked.
    pub fn take_alert(&self) -> bool {
        // An alert that was taken between its two stores has left the limit at 0.
        if self.poll_limit.load(SeqCst) != 0 && !self.is_alerted.load(SeqCst) {
            return false;
        }
        self.poll_limit.store(self.stack_limit(), SeqCst);
        if STOP_REQUESTED.load(SeqCst) {
            self.poll_limit.store(0, SeqCst);
        }
        self.is_alerted.swap(false, SeqCst)
    }

    pub fn is_running(&self) -> bool {
        self.running.load(Relaxed)
    }

    /// Runs `action`, which must not touch objects or handles, while other threads are free to collect.
    #[inline]
    pub fn blocking<R>(&self, action: impl FnOnce() -> R) -> R {
        self.become_safe();
        let result = action();
        self.become_running();
        result
    }

    /// One half of [`Mutator::blocking`], for JNI, where the two halves are in different calls.
    #[inline]
    pub fn become_safe(&self) {
        assert!(self.pins.get() == 0, "a safepoint while objects are pinned");
        if self.set_running(false) {
            Self::tell_stopper();
        }
    }

    /// The other half of [`Mutator::blocking`].
    #[inline]
    pub fn become_running(&self) {
        if self.set_running(true) {
            self.wait_for_resume();
        }
    }

    /// Returns whether a stop is requested.
    #[inline(always)]
    fn set_running(&self, running: bool) -> bool {
        self.running.store(running, Release);
        if KERNEL_FENCES.load(Relaxed) {
            compiler_fence(SeqCst)
        } else {
            fence(SeqCst)
        }
        STOP_REQUESTED.load(SeqCst)
    }

    #[cold]
    fn tell_stopper() {
        let _world = WORLD.lock();
        CHANGED.notify_one();
    }

    #[cold]
    fn wait_for_resume(&self) {
        let mut world = WORLD.lock();
        self.running.store(false, SeqCst);
        world.held_up += 1;
        CHANGED.notify_one();
        RESUMED.wait_while(&mut world, |_| STOP_REQUESTED.load(SeqCst));
        self.running.store(true, SeqCst);
        world.held_up -= 1;
        if world.held_up == 0 {
            CHANGED.notify_one();
        }
    }

    pub(crate) fn await_turn(&self) -> Turn<'_> {
        Turn { mutator: self, _guard: self.blocking(|| TURN.lock()) }
    }

    /// Runs `action` while every other mutator is safe. It must not reach a safepoint itself.
    pub fn stop_the_world<R>(&self, action: impl FnOnce(&[&Mutator]) -> R) -> R {
        self.await_turn().stop_the_world(action)
    }
}
