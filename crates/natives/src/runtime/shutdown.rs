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

struct Life {
    /// The ids of the live threads that the VM waits for.
    user_threads: Vec<u32>,
    /// The status with which an embedded VM has halted.
    halted: Option<i32>,
}

static LIFE: Mutex<Life> = Mutex::new(Life { user_threads: Vec::new(), halted: None });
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
    LIFE.lock().halted.get_or_insert(status);
    CHANGED.notify_all();
    check_not_halted()
}

pub fn check_not_halted() -> Throws<()> {
    LIFE.lock().halted.map_or(Ok(()), |status| Err(Kind::Halt(status).into()))
}

pub(super) fn add_user_thread(thread: &Thread) {
    LIFE.lock().user_threads.push(thread.id);
}

pub(super) fn remove_user_thread(thread: &Thread) {
    let mut life = LIFE.lock();
    life.user_threads.retain(|&id| id != thread.id);
    if life.user_threads.len() <= 1 {
        CHANGED.notify_all();
    }
}

/// Waits until no other thread but daemons is left, or the VM halts.
pub fn await_last_thread(thread: &Thread) -> Throws<()> {
    let own = thread.id;
    let goes_on = |life: &mut Life| life.halted.is_none() && life.user_threads.iter().any(|&id| id != own);
    thread.blocking(|| CHANGED.wait_while(&mut LIFE.lock(), goes_on));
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
