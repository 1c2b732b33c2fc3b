package library;

import java.util.Arrays;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import support.Check;

/** One call inflates all that it can, and leaves the rest of the array alone. */
public class Inflating {
    public static void main(String[] args) throws Exception {
        var random = new Random(1);
        for (int size : new int[] {0, 40, 1000, 5000, 256 << 10, 600_000}) {
            byte[] plain = new byte[size], packed = new byte[size + 100];
            for (int i = 0; i < size; i++) plain[i] = i < 40 || i % 23 == 0 ? (byte) random.nextInt() : plain[i - 37];
            var deflater = new Deflater();
            deflater.setInput(plain);
            deflater.finish();
            int packedSize = deflater.deflate(packed);
            for (int given : new int[] {packedSize / 3, packedSize / 2, packedSize, packed.length}) {
                for (int room : new int[] {size, size + 1000}) {
                    byte[] inflated = new byte[room];
                    var inflater = new Inflater();
                    inflater.setInput(packed, 0, given);
                    int count = inflater.inflate(inflated);
                    Check.same("bytes", Arrays.copyOf(Arrays.copyOf(plain, count), room), inflated);
                    Check.same("finished", given >= packedSize, inflater.finished());
                }
            }
        }
        var raw = new Inflater(true);
        raw.setInput(new byte[] {3, 0});
        raw.inflate(new byte[1]);
        Check.same("a raw stream's checksum", 0, raw.getAdler());
        Check.summarize();
    }
}
