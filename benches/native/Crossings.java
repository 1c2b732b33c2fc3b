import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Prints the CPU time of one JNI call or I/O operation, in nanoseconds. The argument is crossings.c as a library. */
public class Crossings {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    int field;

    static native int add(int a, int b);
    native boolean compare(Object a, String b, byte[] c);
    native void callBack(int count);
    native void bumpField(int count);
    static native void copyString(String text, int count);

    int next(int value, Object unused) { return value + 1; }

    interface Work { void run(int count) throws Exception; }

    static void measure(String name, int count, Work work) throws Exception {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 5; round++) {
            long start = CLOCK.getCurrentThreadCpuTime();
            work.run(count);
            best = Math.min(best, CLOCK.getCurrentThreadCpuTime() - start);
        }
        System.out.println(name + "|" + best / count);
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        Crossings it = new Crossings();
        byte[] bytes = new byte[8192];
        measure("Java calls C with two ints", 500_000, n -> { while (n-- > 0) add(n, n); });
        measure("Java calls C with four objects", 500_000, n -> { while (n-- > 0) it.compare(it, "", bytes); });
        measure("C calls Java", 200_000, it::callBack);
        measure("C reads and writes a field", 500_000, it::bumpField);
        measure("C reads and makes a string", 200_000, n -> copyString("hello, native world", n));

        File file = File.createTempFile("crossings", null);
        file.deleteOnExit();
        measure("Write 8 KiB to a file", 2000, n -> {
            try (var out = new FileOutputStream(file)) { while (n-- > 0) out.write(bytes); }
        });
        measure("Read 8 KiB from a file", 2000, n -> {
            try (var in = new FileInputStream(file)) { while (n-- > 0) in.read(bytes); }
        });
        measure("Open and close a file", 3000, n -> { while (n-- > 0) new FileInputStream(file).close(); });
        measure("Read 512 bytes from a `FileChannel`", 5000, n -> {
            ByteBuffer buffer = ByteBuffer.allocate(512);
            try (var channel = FileChannel.open(file.toPath())) { while (n-- > 0) channel.read(buffer.clear(), 0); }
        });
        measure("Send and receive 100 bytes over loopback", 3000, n -> {
            try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                    var client = new Socket(server.getInetAddress(), server.getLocalPort());
                    var accepted = server.accept()) {
                client.setTcpNoDelay(true);
                while (n-- > 0) {
                    client.getOutputStream().write(bytes, 0, 100);
                    accepted.getInputStream().read(bytes);
                }
            }
        });
        var packed = new ByteArrayOutputStream();
        try (var in = Files.newInputStream(Path.of(System.getProperty("java.home"), "lib", "modules"));
                var out = new GZIPOutputStream(packed)) {
            in.skipNBytes(20 << 20);
            out.write(in.readNBytes(1 << 20));
        }
        measure("Inflate 1 MiB", 5, n -> {
            while (n-- > 0) new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
        });
    }
}
