package threads;

import static support.Report.*;

import java.util.concurrent.locks.LockSupport;

/** Thread states, interruption of each kind of waiting, and what the VM waits for before it exits. */
public class Lifecycle {
    interface Blocking {
        void run() throws InterruptedException;
    }

    static Thread reaching(Thread.State state, Blocking body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
                show("  returned, interrupted", Thread.interrupted());
            } catch (InterruptedException e) {
                show("  threw, interrupted", Thread.interrupted());
            }
        });
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != state) {
            Thread.yield();
        }
        return thread;
    }

    static void interrupt(String label, Thread.State state, Blocking body) throws InterruptedException {
        Thread thread = reaching(state, body);
        show(label, state, thread.isAlive());
        thread.interrupt();
        thread.join();
        show("  ended", thread.getState(), thread.isAlive());
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        Thread main = Thread.currentThread();
        show("main", main.getName(), main.getThreadGroup().getName(), main.getPriority(), main.getState());
        interrupt("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(600_000));
        interrupt("wait", Thread.State.WAITING, () -> { synchronized (lock) { lock.wait(); } });
        interrupt("join", Thread.State.WAITING, main::join);
        interrupt("park", Thread.State.WAITING, () -> {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
        });
        Thread blocked;
        synchronized (lock) {
            blocked = reaching(Thread.State.BLOCKED, () -> { synchronized (lock) { show("entered"); } });
            blocked.interrupt();
        }
        blocked.join();
        LockSupport.unpark(main);
        LockSupport.park();

        reaching(Thread.State.TIMED_WAITING, () -> Thread.sleep(600_000));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("the hook runs, though a daemon sleeps")));
        new Thread(() -> attempt("outlives main", () -> {
            main.join();
            return main.getState();
        })).start();
    }
}
