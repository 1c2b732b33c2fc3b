package threads;

import static support.Report.*;

import java.util.ArrayList;
import java.util.List;

/** Mutual exclusion, and wait and notify on a monitor that is held more than once. */
public class Monitors {
    int count, turn;
    final StringBuilder order = new StringBuilder();

    synchronized void increment() {
        count++;
    }

    synchronized void takeTurn(int player) throws InterruptedException {
        synchronized (this) {
            while (turn % 4 != player) {
                wait();
            }
        }
        order.append(player);
        turn++;
        notifyAll();
    }

    public static void main(String[] args) throws Exception {
        Monitors shared = new Monitors();
        int hash = shared.hashCode();
        List<Thread> threads = new ArrayList<>();
        for (int i = 3; i >= 0; i--) {
            int player = i;
            threads.add(new Thread(new java.util.concurrent.FutureTask<>(() -> {
                for (int n = 0; n < 20_000; n++) {
                    shared.increment();
                }
                for (int round = 0; round < 3; round++) {
                    shared.takeTurn(player);
                }
                return null;
            })));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        show("count, order, same hash", shared.count, shared.order, shared.hashCode() == hash);

        synchronized (shared) {
            long start = System.nanoTime();
            shared.wait(20);
            show("a timed wait", System.nanoTime() - start >= 19_000_000, Thread.holdsLock(shared));
        }
        attempt("notify without the monitor", () -> {
            shared.notify();
            return null;
        });
    }
}
