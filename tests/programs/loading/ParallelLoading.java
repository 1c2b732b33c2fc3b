package loading;

import static support.Report.*;

import java.util.Collections;
import java.util.HashSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import support.Loader;

/** Threads that race to load and initialise a class get one class, initialised once, and wait until it is. */
public class ParallelLoading {
    public static final AtomicInteger INITIALISED = new AtomicInteger();

    static class Slow implements IntSupplier {
        static int value;

        static {
            INITIALISED.incrementAndGet();
            java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            value = 7;
        }

        @Override
        public int getAsInt() {
            return value;
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        CyclicBarrier start = new CyclicBarrier(4);
        var classes = new HashSet<Class<?>>();
        int sum = 0;
        for (int round = 0; round < 20; round++) {
            Loader loader = new Loader("loading.ParallelLoading$Slow");
            Callable<Object> race = () -> {
                start.await();
                Object slow = loader.create("loading.ParallelLoading$Slow");
                return new Object[] {slow.getClass(), ((IntSupplier) slow).getAsInt()};
            };
            for (Future<Object> result : pool.invokeAll(Collections.nCopies(4, race))) {
                Object[] seen = (Object[]) result.get();
                classes.add((Class<?>) seen[0]);
                sum += (int) seen[1];
            }
        }
        pool.shutdown();
        show("classes, initialisations, sum", classes.size(), INITIALISED, sum);
    }
}
