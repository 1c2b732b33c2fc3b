package threads;

import static support.Report.*;

import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A virtual thread inherits nothing from those that its OS thread has run before. JDK 17 has none. */
public class Virtual {
    static final ThreadLocal<String> LOCAL = new ThreadLocal<>();

    static Thread start(Runnable work) throws Exception {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
    }

    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() == 17) return;
        var fresh = new AtomicInteger();
        for (int round = 0; round < 20; round++) {
            var threads = new ArrayList<Thread>();
            var all = new CountDownLatch(20);
            for (int i = 0; i < 20; i++) {
                threads.add(start(() -> {
                    try {
                        all.countDown();
                        all.await();
                        Thread.sleep(1);
                        if (LOCAL.get() == null) fresh.incrementAndGet();
                    } catch (InterruptedException inherited) {
                        show("interrupted");
                    }
                    LOCAL.set("used");
                    Thread.currentThread().interrupt();
                }));
            }
            for (var thread : threads) thread.join();
            threads.forEach(Thread::interrupt);
            System.gc();
            // Long enough for the idle OS threads to end.
            if (round == 10) Thread.sleep(1100);
        }
        show("fresh", fresh);
    }
}
