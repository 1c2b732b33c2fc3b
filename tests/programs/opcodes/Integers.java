package opcodes;

import static support.Report.*;

/** Arithmetic, shifts, comparisons and narrowing of int and long at their edges, on variables and constants. */
public class Integers {
    public static void main(String[] args) {
        int[][] ints = {{7, -2}, {-7, 2}, {Integer.MIN_VALUE, -1}, {Integer.MAX_VALUE, 33}, {-40000, -40000}};
        for (int[] pair : ints) {
            int a = pair[0], b = pair[1];
            show(a + " and " + b, a + b, a - b, a * b, a / b, a % b, -a, a << b, a >> b, a >>> b, a & b, a | b, a ^ b);
            show("  constants", a + 32768, 5 - a, a * -129, a / 4, a % 4, a / -1, a % -1, a << 35, a >>> 28, a & 0xFF);
            show("  compared", a < b, a <= b, a == b, a != b, a >= b, a > b, a < 0, a <= 0, a == 0, a >= 7, a > 7);
            show("  converted", (byte) a, (short) a, (int) (char) a, (long) a, (long) (float) a, (double) a);
            show("  incremented", a++ + a++, a += 30000, a -= 128, a + (a = 1) + a);
        }
        long[][] longs = {{-7, 2}, {Long.MIN_VALUE, -1}, {Long.MAX_VALUE, 65}, {0x1_8000_0001L, 0x2_8000_0001L}};
        for (long[] pair : longs) {
            long a = pair[0], b = pair[1];
            show(a + " and " + b, a + b, a - b, a * b, a / b, a % b, -a, a << b, a >> b, a >>> b, a & b, a | b, a ^ b);
            show("  constants", a + 1, a * 0x1_0000_0001L, a / 8, a % 8, a << 67, a >>> 32, a & -2, a & 0xFFFF_FFFFL);
            show("  compared and converted", a < b, a == b, a > b, (int) a, (long) (float) a, (long) (double) a);
        }
        int zero = args.length;
        attempt("idiv", () -> 1 / zero);
        attempt("irem", () -> 1 % zero);
        attempt("ldiv", () -> 1L / zero);
        attempt("lrem", () -> 1L % zero);
    }
}
