package library;

import static support.Report.*;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.RandomAccessFile;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Where the VM's own natives for files and zips end and the JDK's begin: both must give the same answers. */
public class NativeEdges {
    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"plain", "né"}) files(new File(name));
        attempt("absent", () -> new FileInputStream("absent"));
        attempt("folder", () -> new FileInputStream("."));
        attempt("canonical", () -> new File("absent/../other").getCanonicalFile().getName());
        try (var full = new FileOutputStream("/dev/full")) {
            attempt("full", () -> { full.write(1); return null; });
        }
        inflater();
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                var accepted = server.accept()) {
            client.getOutputStream().write(7);
            show("socket", accepted.getInputStream().read());
        }
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        show("a proxy's package is not listed as null", Arrays.asList(Package.getPackages()).contains(null));
    }

    static void files(File file) throws Exception {
        for (boolean append : new boolean[] {false, true}) {
            try (var out = new FileOutputStream(file, append)) {
                out.write(new byte[] {1, 2, 3, -1}, 1, 3);
            }
        }
        Path path = file.toPath();
        show("file", file.isFile(), file.length(), file.lastModified() == Files.getLastModifiedTime(path).toMillis());
        show("stat", Files.readAttributes(path, "unix:*").equals(Files.readAttributes(path, "unix:*", LinkOption.NOFOLLOW_LINKS)));
        var in = new FileInputStream(file);
        show("read", in.skip(2), in.read(), in.available(), in.read(new byte[0]), in.readAllBytes(), in.read());
        failure("range", () -> in.read(new byte[2], 1, 2));
        in.close();
        attempt("closed", in::read);
        try (var random = new RandomAccessFile(file, "r")) {
            random.seek(100);
            show("past the end", random.read(), random.getFilePointer());
            attempt("read-only", () -> { random.write(new byte[1]); return null; });
            show("mapped", random.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, 6).load().get(2));
        }
    }

    static void inflater() throws Exception {
        byte[] text = "to be or not to be".getBytes(), packed = new byte[100];
        Deflater deflater = new Deflater();
        deflater.setDictionary(text, 0, 5);
        deflater.setInput(text);
        deflater.finish();
        int length = deflater.deflate(packed);
        Inflater inflater = new Inflater();
        ByteBuffer out = ByteBuffer.allocateDirect(100);
        inflater.setInput(ByteBuffer.allocateDirect(length).put(packed, 0, length).flip());
        show("dictionary", inflater.inflate(out), inflater.needsDictionary(), inflater.getAdler());
        failure("wrong dictionary", () -> { inflater.setDictionary(text); return null; });
        inflater.setDictionary(text, 0, 5);
        show("inflated", inflater.inflate(new byte[0]), inflater.inflate(out), inflater.finished());
        CRC32 crc = new CRC32();
        crc.update(out.flip());
        crc.update(text, 3, 0);
        crc.update(200);
        show("checksum", crc.getValue());
        inflater.reset();
        inflater.setInput(text);
        attempt("corrupt", () -> inflater.inflate(packed));
    }
}
