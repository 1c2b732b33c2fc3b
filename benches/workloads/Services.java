import java.io.*;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** What the VM does for a program. Each method does work in proportion to its argument, and returns a checksum. */
class Services {
    static long files(int size) throws IOException {
        Path file = Files.createTempFile("workload", ".txt");
        long sum = 0;
        for (int i = 0; i < 30 * size; i++) {
            Files.write(file, Collections.nCopies(i % 200, "line " + i));
            sum += Files.readAllLines(file).size() + Files.size(file);
        }
        Files.delete(file);
        return sum;
    }

    static long sockets(int size) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (var server = new ServerSocket(0, 1, loopback);
                var client = new Socket(loopback, server.getLocalPort());
                var peer = server.accept()) {
            client.setTcpNoDelay(true);
            long sum = 0;
            for (int i = 0; i < 300 * size; i++) {
                client.getOutputStream().write(new byte[1 + i % 900]);
                sum += peer.getInputStream().readNBytes(1 + i % 900).length;
            }
            return sum;
        }
    }

    static long zip(int size) throws IOException {
        long sum = 0;
        for (int i = 0; i < 30 * size; i++) {
            var packed = new ByteArrayOutputStream();
            try (var out = new GZIPOutputStream(packed)) {
                out.write(("record " + i).repeat(1 + i % 3000).getBytes());
            }
            sum += new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes().length;
        }
        return sum;
    }

    static long threadStarts(int size) throws InterruptedException {
        long[] runs = {0};
        for (int i = 0; i < 30 * size; i++) {
            Thread thread = new Thread(() -> runs[0]++);
            thread.start();
            thread.join();
        }
        return runs[0];
    }

    static long contendedLocks(int size) throws InterruptedException {
        long[] counts = new long[2];
        ReentrantLock lock = new ReentrantLock();
        Runnable work = () -> {
            for (int i = 0; i < 5000 * size; i++) {
                synchronized (counts) {
                    counts[0]++;
                }
                lock.lock();
                counts[1]++;
                lock.unlock();
            }
        };
        List<Thread> threads = List.of(new Thread(work), new Thread(work), new Thread(work), new Thread(work));
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return counts[0] + counts[1];
    }

    static long stackWalks(int size) {
        long sum = 0;
        for (int i = 0; i < 100 * size; i++) {
            sum += walk(i % 40);
        }
        return sum;
    }

    private static int walk(int depth) {
        if (depth > 0) {
            return walk(depth - 1);
        }
        return StackWalker.getInstance().walk(frames -> frames.mapToInt(frame -> frame.getMethodName().length()).sum());
    }

    static long proxies(int size) {
        Class<?>[] interfaces = {IntUnaryOperator.class};
        var twice = (IntUnaryOperator) Proxy.newProxyInstance(null, interfaces, (proxy, method, in) -> 2 * (int) in[0]);
        long sum = 0;
        for (int i = 0; i < 20_000 * size; i++) {
            sum += twice.applyAsInt(i);
        }
        return sum;
    }

    record Order(String item, int count, List<Double> prices) implements Serializable {}

    static long serialization(int size) throws Exception {
        long sum = 0;
        for (int i = 0; i < 30 * size; i++) {
            var bytes = new ByteArrayOutputStream();
            try (var out = new ObjectOutputStream(bytes)) {
                out.writeObject(new HashMap<>(Map.of(i, new Order("tea", i, new ArrayList<>(List.of(1.5, 2.5))))));
            }
            sum += new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject().hashCode();
        }
        return sum;
    }

    static class Point {
        int x, y;
    }

    static long hiddenClasses(int size) throws Exception {
        byte[] bytes = Services.class.getResourceAsStream("Services$Point.class").readAllBytes();
        long sum = 0;
        for (int i = 0; i < 100 * size; i++) {
            sum += MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getDeclaredFields().length;
        }
        return sum;
    }

    static long interning(int size) {
        long sum = 0;
        for (int i = 0; i < 10_000 * size; i++) {
            sum += Integer.toString(i % 300_000).intern().length();
        }
        return sum;
    }
}
