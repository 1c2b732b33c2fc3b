//! `jdk.internal.misc.Signal`.
//!
//! A signal handler may do next to nothing, so it only counts the signal and wakes a dispatcher. That thread becomes a
//! Java thread when the first signal arrives, which in most runs is never.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use class_loader::call_static;
use libc::{SIG_DFL, SIG_IGN, sighandler_t};
use method_area::globals;
use thread::{Attachment, Thread, args};

use super::{settings, thread_dump, thread_life};
use crate::registry::{Natives, natives};

/// What the library passes for a handler that is written in Java, and expects back for a signal that it cannot have.
pub const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

/// Linux's signals, from number 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
                     TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];
static DISPATCHER: OnceLock<Option<std::thread::Thread>> = OnceLock::new();

pub static NATIVES: &[Natives] = natives! {
    "jdk/internal/misc/Signal" { "findSignal0" => find, "handle0" => handle, "raise0" => raise }
};

/// Takes the signals that the VM answers itself.
pub fn install() {
    // Writes must fail rather than end the process. Child processes would inherit an ignored signal, but not a handler.
    extern "C" fn do_nothing(_: c_int) {}
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        if !settings().is_embedded || exchange(signal, None) == Some(SIG_DFL) {
            exchange(signal, Some(do_nothing as *const () as sighandler_t));
        }
    }
    crate::memory::faults::install();
    if settings().handle_signals {
        exchange(libc::SIGQUIT, dispatching_handler());
    }
}

fn find(_: &Thread, name: String) -> i32 {
    NAMES.split(' ').position(|known| known == name).map_or(-1, |index| index as i32 + 1)
}

fn raise(_: &Thread, signal: i32) {
    // SAFETY: it has no preconditions.
    unsafe { libc::raise(signal) };
}

/// Sets a signal's handler, and returns the one before.
pub fn handle(_: &Thread, signal: i32, handler: i64) -> i64 {
    match signal {
        libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT => return REFUSED,
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if !settings().handle_signals => return REFUSED,
        // As under `nohup`: whoever started the process wants it to survive this signal.
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if exchange(signal, None) == Some(SIG_IGN) => {
            return SIG_IGN as i64;
        }
        _ => {}
    }
    let handler = if handler == JAVA_HANDLER { dispatching_handler() } else { Some(handler as sighandler_t) };
    match handler.and_then(|handler| exchange(signal, Some(handler))) {
        Some(old) if old == count as *const () as sighandler_t => JAVA_HANDLER,
        old => old.map_or(REFUSED, |old| old as i64),
    }
}

/// Returns a signal's handler, and replaces it if there is a new one.
fn exchange(signal: c_int, handler: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: the records are valid as zeroes. A handler is one of this module's, or one that was installed before.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let new = handler.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..old });
        let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// Makes the calling thread the one that answers signals, which it does by calling what this returns.
pub fn volunteer() -> fn() -> ! {
    _ = DISPATCHER.set(Some(std::thread::current()));
    dispatch_forever
}

/// Starts a dispatcher if there is none, and returns the handler that wakes it.
fn dispatching_handler() -> Option<sighandler_t> {
    let spawn = || std::thread::Builder::new().name("Signal Dispatcher".into()).spawn(|| dispatch_forever()).ok();
    let dispatcher = DISPATCHER.get_or_init(|| spawn().map(|it| it.thread().clone()));
    dispatcher.as_ref().map(|_| count as *const () as sighandler_t)
}

extern "C" fn count(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    if let Some(Some(dispatcher)) = DISPATCHER.get() {
        // On Linux this is an atomic exchange and a futex call, which are safe in a handler.
        dispatcher.unpark();
    }
}

fn dispatch_forever() -> ! {
    let thread: Attachment = loop {
        while PENDING.iter().all(|pending| pending.load(SeqCst) == 0) {
            std::thread::park();
        }
        // Java code can run on a second thread only once the first has got this far.
        while !globals().modules_are_defined.load(SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        if let Some(thread) = thread_life::attach(Some("Signal Dispatcher"), true) {
            break thread;
        }
    };
    loop {
        for (signal, pending) in (0..).zip(&PENDING) {
            (0..pending.swap(0, SeqCst)).for_each(|_| dispatch(&thread, signal));
        }
        thread.blocking(std::thread::park);
    }
}

fn dispatch(thread: &Thread, signal: c_int) {
    let _scope = thread.scope();
    if signal == libc::SIGQUIT {
        thread_dump::print_all(thread);
    } else if let Err(exception) = call_static(thread, "jdk/internal/misc/Signal", "dispatch", "(I)V", args![signal]) {
        thread_life::report_uncaught(thread, exception);
    }
}
