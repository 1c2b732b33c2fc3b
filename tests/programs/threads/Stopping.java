package threads;

import static support.Report.*;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** Thread.stop, which only JDK 17 has. */
@SuppressWarnings({"deprecation", "removal"})
public class Stopping {
    static final Object LOCK = new Object();

    static void stop(String label, Callable<?> work) throws Exception {
        var started = new CountDownLatch(1);
        var victim = new Thread(() -> failure(label, () -> {
            synchronized (LOCK) {
                started.countDown();
                return work.call();
            }
        }));
        victim.start();
        started.await();
        Thread.sleep(20);
        victim.stop();
        victim.join();
    }

    static int recurse(int depth) {
        return depth == 0 ? 0 : recurse(depth - 1) + recurse(depth - 1);
    }

    public static void main(String[] args) throws Exception {
        failure("itself", () -> {
            Thread.currentThread().stop();
            return null;
        });
        if (Runtime.version().feature() > 17) return;
        stop("looping", () -> {
            while (true) {}
        });
        stop("calling", () -> recurse(60));
        stop("sleeping", () -> {
            Thread.sleep(Long.MAX_VALUE);
            return null;
        });
        stop("waiting", () -> {
            while (true) LOCK.wait();
        });
        stop("parked", () -> {
            new CountDownLatch(1).await();
            return null;
        });
    }
}
