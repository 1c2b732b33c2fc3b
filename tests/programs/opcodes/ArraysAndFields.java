package opcodes;

import static support.Report.*;

// gc-stress: 200
/** Loads and stores of every width, the dup family that compound assignments compile to, and each check. */
public class ArraysAndFields {
    static byte staticByte = 127;
    static volatile long staticLong = 1L << 40;

    boolean flag;
    byte small = -128;
    char letter = 0xFFFF;
    short medium = 32767;
    volatile int number;
    long large = -1;
    float single;
    double wide;

    public static void main(String[] args) {
        ArraysAndFields o = new ArraysAndFields();
        show("fields", o.flag ^= true, --o.small, (int) ++o.letter, ++o.medium, o.number--, o.large >>>= 1,
                o.single += 0.5f, o.wide--, ++staticByte, staticLong++);
        show("read back", o.flag, o.small, (int) o.letter, o.medium, o.number, o.large, o.single, o.wide, staticLong);

        boolean[] flags = {false, true};
        byte[] bytes = {127, 1};
        char[] chars = {0, 'a'};
        short[] shorts = {-32768, 1};
        int[] ints = {1, 2, 3, 4};
        long[] longs = {1L << 62, 1};
        float[] floats = {1, 2};
        double[] doubles = {1, 2};
        show("elements", flags[0] |= true, ++bytes[0], (int) --chars[0], shorts[0]--, ints[ints[0]++]++, longs[0] *= 2,
                floats[1] /= 4, doubles[0] = doubles[1]++);
        show("read back", flags, bytes, (int) chars[0], shorts, ints, longs, floats, doubles);
        show("dimensions", new int[2][1][2], new long[2][], new String[1][0][3]);
        System.arraycopy(ints, 0, ints, 1, 3);
        show("an overlapping copy", ints, ints.clone() != ints);

        Object[] strings = new String[2];
        attempt("past the end", () -> ints[4]);
        attempt("negative index", () -> longs[-1] = 0);
        attempt("negative size", () -> new byte[-1]);
        attempt("negative inner size", () -> new int[0][-2]);
        attempt("wrong element", () -> strings[0] = 1);
        attempt("wrong cast", () -> (Integer[]) strings);
        failure("a copy that stops half way", () -> {
            System.arraycopy(new Object[] {"copied", 2}, 0, strings, 0, 2);
            return null;
        });
        show("what it left", strings);
    }
}
