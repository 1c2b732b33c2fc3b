//! `java.lang.Shutdown`, and waiting for the threads that keep the VM alive (JVMS 5.7).

use std::sync::OnceLock;

use class_loader::call_static;
use method_area::globals;
use parking_lot::{Condvar, Mutex};
use thread::exception::Kind;
use thread::{Thread, Throws};

use super::settings;
use crate::registry::{Natives, natives};

const SHUTDOWN: &str = "java/lang/Shutdown";

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Shutdown" { "beforeHalt" => |thread: &Thread| announce(thread, Exit::Begins), "halt0" => halt }
};

/// The ids of the live threads that the VM waits for.
static USER_THREADS: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// The status with which an embedded VM has halted.
static HALTED: OnceLock<i32> = OnceLock::new();
static CHANGED: Condvar = Condvar::new();

/// How far the VM has come in ending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The shutdown hooks have not run yet.
    Begins,
    Halts,
}

/// Hears of each stage from every thread that gets there.
pub static EXIT_WATCHER: OnceLock<fn(&Thread, Exit)> = OnceLock::new();

fn announce(thread: &Thread, stage: Exit) {
    if stage == Exit::Begins {
        class_loader::witness::tell(|it| it.conclude(thread));
    }
    EXIT_WATCHER.get().inspect(|watcher| watcher(thread, stage));
}

/// Ends the process or, if that is another program's, only the VM.
pub fn halt(thread: &Thread, status: i32) -> Throws<()> {
    announce(thread, Exit::Halts);
    if !settings().is_embedded {
        std::process::exit(status);
    }
    _ = HALTED.set(status);
    let _after_any_waiter_has_looked = USER_THREADS.lock();
    CHANGED.notify_all();
    check_not_halted()
}

#[inline]
pub fn check_not_halted() -> Throws<()> {
    HALTED.get().map_or(Ok(()), |&status| Err(Kind::Halt(status).into()))
}

pub(super) fn add_user_thread(thread: &Thread) {
    USER_THREADS.lock().push(thread.id);
}

pub(super) fn remove_user_thread(thread: &Thread) {
    let mut threads = USER_THREADS.lock();
    threads.retain(|&id| id != thread.id);
    if threads.len() <= 1 {
        CHANGED.notify_all();
    }
}

/// Waits until no other thread but daemons is left, or the VM halts.
pub fn await_last_thread(thread: &Thread) -> Throws<()> {
    let own = thread.id;
    let goes_on = |threads: &mut Vec<u32>| HALTED.get().is_none() && threads.iter().any(|&id| id != own);
    thread.blocking(|| CHANGED.wait_while(&mut USER_THREADS.lock(), goes_on));
    check_not_halted()
}

pub fn run_shutdown_hooks(thread: &Thread) -> Throws<()> {
    announce(thread, Exit::Begins);
    // Registering a hook initialises the class.
    if globals().boot_loader().find(SHUTDOWN.as_bytes()).is_some_and(|class| class.is_initialized()) {
        call_static(thread, SHUTDOWN, "shutdown", "()V", &[])?;
    }
    Ok(())
}
