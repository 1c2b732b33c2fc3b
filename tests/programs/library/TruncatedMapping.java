package library;

import static support.Report.*;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Using a mapped file past its end is an InternalError, and harms neither the thread nor the mapping. */
public class TruncatedMapping {
    static final int SIZE = 1 << 16;

    /** The error may come some time after the access. */
    static void fault(String label, Runnable access) {
        failure(label, () -> {
            for (int i = 0; i < 100; i++) {
                access.run();
                Thread.sleep(1);
            }
            return null;
        });
    }

    static long sum(ByteBuffer buffer) {
        long sum = 0;
        for (int i = 0; i < SIZE; i += 8) sum += buffer.getLong(i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        var file = FileChannel.open(Path.of("data"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
        mapped.put(0, (byte) 7);
        for (int i = 0; i < 20; i++) sum(mapped);
        file.truncate(1);

        fault("byte", () -> mapped.get(SIZE - 1));
        fault("double", () -> mapped.getDouble(SIZE / 2));
        fault("across the end", () -> mapped.getInt(4094));
        fault("store", () -> mapped.putShort(SIZE / 2, (short) 1));
        fault("hot loop", () -> sum(mapped));
        for (int size : new int[] {24, 200, 1000, SIZE / 2}) {
            fault("copy out " + size, () -> mapped.get(SIZE / 2, new byte[size]));
            fault("copy in " + size, () -> mapped.put(SIZE / 2, new byte[size]));
        }
        show("what is left", mapped.get(0));
        file.write(ByteBuffer.wrap(new byte[] {9}), SIZE - 1);
        show("grown again", mapped.get(SIZE - 1));
    }
}
