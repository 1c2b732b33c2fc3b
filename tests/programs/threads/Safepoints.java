package threads;

import static support.Report.*;

import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

/** No thread holds a collection up, endless collections starve no thread, and busy daemons do not delay the exit. */
public class Safepoints {
    static volatile Object garbage;

    static <T> FutureTask<T> daemon(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    public static void main(String[] args) throws Exception {
        Pipe pipe = Pipe.open();
        CountDownLatch started = new CountDownLatch(2);
        daemon(() -> {
            started.countDown();
            while (true) {}
        });
        FutureTask<Byte> reader = daemon(() -> {
            ByteBuffer buffer = ByteBuffer.allocate(1);
            started.countDown();
            pipe.source().read(buffer);
            return buffer.get(0);
        });
        started.await();

        FutureTask<Integer> worker = daemon(() -> "x".repeat(20).chars().map(letter -> letter - 'w').sum());
        do {
            System.gc();
        } while (!worker.isDone());
        pipe.sink().write(ByteBuffer.wrap(new byte[] {7}));
        show("worked, read", worker.get(), reader.get());

        daemon(() -> {
            while (true) {
                garbage = new byte[100_000];
            }
        });
        while (garbage == null) {
            Thread.yield();
        }
    }
}
