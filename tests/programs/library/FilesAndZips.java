package library;

import static support.Report.*;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.RandomAccessFile;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import support.Loader;

/** I/O that goes through JNI to the JDK's own libraries: libjava, libnio and libzip. */
public class FilesAndZips {
    public static void main(String[] args) throws Exception {
        Path file = Files.createDirectories(Path.of("a folder")).resolve("données.txt");
        Files.writeString(file, "one\ntwo €\n");
        try (var random = new RandomAccessFile(file.toFile(), "rw")) {
            random.seek(1);
            random.write('N');
            show("java.io", random.length(), random.getFilePointer(), file.getParent().toFile().list());
        }
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer direct = ByteBuffer.allocateDirect(4);
            show("java.nio", Files.readAllLines(file), channel.read(direct, 4), (char) direct.get(0),
                    (char) channel.map(FileChannel.MapMode.READ_ONLY, 0, 3).get(1));
        }
        attempt("absent stream", () -> new FileInputStream("absent"));
        attempt("absent path", () -> Files.size(Path.of("absent")));

        byte[] data = "compressible ".repeat(20_000).getBytes();
        try (var zip = new ZipOutputStream(new FileOutputStream("test.jar"))) {
            zip.putNextEntry(new ZipEntry("data"));
            zip.write(data);
            zip.putNextEntry(new ZipEntry("support/Report.class"));
            zip.write(Loader.bytes("support.Report"));
        }
        try (var zip = new ZipFile("test.jar")) {
            ZipEntry entry = zip.getEntry("data");
            show("zip", zip.size(), entry.getSize(), entry.getCrc(), entry.getCompressedSize() < 2000,
                    Arrays.equals(data, zip.getInputStream(entry).readAllBytes()));
        }
        try (var loader = new URLClassLoader(new URL[] {Path.of("test.jar").toUri().toURL()}, null)) {
            show("a class from it", Class.forName("support.Report", true, loader).getClassLoader() == loader);
        }
        attempt("not a zip", () -> new ZipFile(file.toFile()));
    }
}
