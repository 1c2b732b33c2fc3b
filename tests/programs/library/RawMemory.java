package library;

import static support.Report.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** System.arraycopy, and Unsafe as buffers and VarHandles use it. */
public class RawMemory {
    static long counter;
    volatile byte small;
    double real;
    Object link;

    static void copy(Object source, int from, Object target, int to, int count) {
        attempt("arraycopy", () -> {
            System.arraycopy(source, from, target, to, count);
            return target;
        });
    }

    public static void main(String[] args) throws Exception {
        int[] numbers = {1, 2, 3, 4};
        copy(numbers, 0, numbers, 1, 3);
        copy(numbers, 4, numbers, 4, 0);
        copy(numbers, -1, numbers, 0, 1);
        copy(numbers, 0, numbers, 0, -1);
        copy(numbers, 1, numbers, 0, Integer.MAX_VALUE);
        copy(new String[4], 0, new Object[2], 1, 2);
        copy(numbers, 0, new float[4], 0, 0);
        copy(numbers, 0, new Object[4], 0, 1);
        copy(new int[1][], 0, numbers, 0, 1);
        copy("text", 0, numbers, 0, 1);
        copy(numbers, 0, "text", 0, 1);
        String[] texts = new String[3];
        copy(new Object[] {"a", 1, "c"}, 0, texts, 0, 3);
        copy(new Integer[] {null, 1}, 0, texts, 1, 2);
        show("copied before the failure", (Object) texts);

        RawMemory holder = new RawMemory();
        var lookup = MethodHandles.lookup();
        VarHandle small = lookup.findVarHandle(RawMemory.class, "small", byte.class), real = lookup.findVarHandle(RawMemory.class, "real", double.class),
                link = lookup.findVarHandle(RawMemory.class, "link", Object.class), count = lookup.findStaticVarHandle(RawMemory.class, "counter", long.class);
        show("byte", small.getAndAdd(holder, (byte) -3), small.compareAndSet(holder, (byte) 0, (byte) 1), holder.small);
        show("double", real.compareAndSet(holder, -0.0, 1.0), real.compareAndExchange(holder, 0.0, 2.5), holder.real);
        show("reference", link.compareAndExchange(holder, null, "a"), link.compareAndExchange(holder, null, "b"), holder.link);
        show("static", count.getAndBitwiseOr(1L << 40), count.getAcquire(), counter);

        AtomicReferenceArray<Object> old = new AtomicReferenceArray<>(1);
        System.gc();
        old.compareAndSet(0, null, new int[] {7});
        for (int i = 0; i < 100_000; i++) {
            holder.link = new long[100];
        }
        show("a young object in an old one", old.get(0));

        ByteBuffer direct = ByteBuffer.allocateDirect(40).order(ByteOrder.BIG_ENDIAN);
        direct.position(1).asIntBuffer().put(new int[] {0x01020304, 2, 3, 4, 5, 6, 7, 8});
        short[] halves = new short[8];
        direct.asShortBuffer().get(halves);
        show("swapped and unaligned", direct.get(1), direct.getLong(3), halves, direct.get(39));
    }
}
