package opcodes;

import static support.Report.*;

/** IEEE 754 corners. Results are in hexadecimal, which is exact and the same in every JDK. */
public class FloatingPoint {
    static String hex(double... values) {
        return String.join(" ", java.util.Arrays.stream(values).mapToObj(Double::toHexString).toList());
    }

    public static void main(String[] args) {
        double nan = Double.NaN, infinity = Double.POSITIVE_INFINITY;
        double[][] pairs = {{-5.5, 2}, {0.1, 3}, {0.0, -0.0}, {nan, 1}, {1, nan}, {infinity, infinity},
            {-1e19, 0}, {3e9, -infinity}, {Double.MIN_VALUE, 2}, {Double.MAX_VALUE, 7}};
        for (double[] pair : pairs) {
            double a = pair[0], b = pair[1];
            float x = (float) a, y = (float) b;
            show(hex(a, b), hex(a + b, a - b, a * b, a / b, a % b, -a, Math.min(a, b), Math.sqrt(a)));
            show("  float", hex(x + y, x - y, x * y, x / y, x % y, -x, Math.max(x, y), Math.abs(x)));
            show("  compared", a < b, a <= b, a == b, a >= b, a > b, !(a < b), x < y, x == y, x > y, !(x >= y));
            show("  converted", (int) a, (long) a, (int) x, (long) x, (byte) a, Math.round(a));
        }
        long roundedOnce = (1L << 60) + (1L << 36) + 1;
        show("l2f does not go through double", hex((float) roundedOnce, (float) (double) roundedOnce));
        show("bits", Float.floatToRawIntBits(-0f), Double.doubleToRawLongBits(Double.longBitsToDouble(-1)));
        show("StrictMath", hex(StrictMath.sin(1), StrictMath.log(10), StrictMath.pow(2, 0.5)));
    }
}
