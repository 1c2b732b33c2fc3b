package fast_paths;

import static support.Check.*;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** The methods of Arrays for every element type, against loops over boxed elements. */
// gc-stress: 200
public class ArrayMethods {
    static final Random RANDOM = new Random(2);
    static final Class<?>[] TYPES = {boolean.class, byte.class, char.class, short.class, int.class, long.class,
        float.class, double.class, Object.class};

    static Object element(Class<?> type) {
        long bits = RANDOM.nextLong();
        Object[] choices = {bits < 0, (byte) bits, (char) bits, (short) bits, (int) bits, bits, (float) bits, (double) bits, "s" + bits};
        return choices[Arrays.asList(TYPES).indexOf(type)];
    }

    static Object[] boxed(Object array) {
        Object[] boxed = new Object[Array.getLength(array)];
        Arrays.setAll(boxed, i -> Array.get(array, i));
        return boxed;
    }

    /** A result, or the class of the exception. */
    static Object call(String name, Class<?>[] types, Object... arguments) throws Exception {
        try {
            return Arrays.class.getMethod(name, types).invoke(null, arguments);
        } catch (InvocationTargetException e) {
            return e.getCause().getClass();
        }
    }

    static Class<?>[] types(Class<?>... types) {
        return types;
    }

    static void check(Class<?> type) throws Exception {
        int length = RANDOM.nextInt(40), start = RANDOM.nextInt(length / 2 + 2) - 1, end = RANDOM.nextInt(length + 3);
        Class<?> of = type.arrayType();
        Object array = Array.newInstance(type, length), value = element(type);
        int hash = 1;
        for (int i = 0; i < length; i++) {
            Array.set(array, i, element(type));
            hash = 31 * hash + Array.get(array, i).hashCode();
        }
        same("hashCode", hash, call("hashCode", types(of), array));

        Object range = call("copyOfRange", types(of, int.class, int.class), array, start, end);
        if (start >= 0 && start <= end && start <= length) {
            Object expected = Array.newInstance(type, end - start);
            for (int i = start; i < Math.min(end, length); i++) {
                Array.set(expected, i - start, Array.get(array, i));
            }
            same("copyOfRange", boxed(expected), boxed(range));
        } else {
            same("copyOfRange refused", true, range instanceof Class);
        }

        Object copy = call("copyOf", types(of, int.class), array, length);
        Object refusal = call("fill", types(of, int.class, int.class, type), copy, start, end, value);
        same("fill refused", start < 0 || start > end || end > length, refusal != null);
        Object[] expected = boxed(array);
        int mismatch = -1;
        for (int i = end - 1; refusal == null && i >= start; i--) {
            mismatch = expected[i].equals(value) ? mismatch : i;
            expected[i] = value;
        }
        same("fill", expected, boxed(copy));
        same("mismatch", mismatch, call("mismatch", types(of, of), array, copy));
        same("equals", mismatch < 0, call("equals", types(of, of), array, copy));
        call("fill", types(of, type), copy, value);
        Arrays.setAll(expected, i -> value);
        same("fill", expected, boxed(copy));

        if (type == int.class || type == long.class) {
            expected = boxed(array);
            if (call("sort", types(of, int.class, int.class), array, start, end) == null) {
                Arrays.sort(expected, start, end);
            }
            same("sort", expected, boxed(array));
            call("sort", types(of), array);
            Arrays.sort(expected);
            same("sort", expected, boxed(array));
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 40; round++) {
            for (Class<?> type : TYPES) {
                check(type);
            }
            ByteBuffer direct = ByteBuffer.allocateDirect(50).put(round + 3, (byte) 1).position(3);
            same("buffer mismatch", round, direct.mismatch(ByteBuffer.allocate(47)));
        }
        same("copy's class", String[].class, Arrays.copyOf(new String[1], 2).getClass());
        same("negative length", NegativeArraySizeException.class, call("copyOf", types(int[].class, int.class), new int[1], -1));
        same("wrong element", ArrayStoreException.class, call("fill", types(Object[].class, Object.class), new String[1], 1));
        same("null", true, Arrays.equals((int[]) null, null) && Arrays.hashCode((int[]) null) == 0);
        summarize();
    }
}
