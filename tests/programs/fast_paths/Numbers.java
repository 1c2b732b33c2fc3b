package fast_paths;

import static support.Check.*;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Random;

/** Bit counts, decimal forms, Math and BigInteger, against loops and exact arithmetic. */
// gc-stress: 200
public class Numbers {
    static final Random RANDOM = new Random(3);
    static final long PRIME = 2_147_483_629;

    static String decimal(long number) {
        StringBuilder digits = new StringBuilder();
        for (long rest = number; rest != 0 || digits.length() == 0; rest /= 10) {
            digits.insert(0, (char) ('0' + Math.abs(rest % 10)));
        }
        return (number < 0 ? "-" : "").concat(digits.toString());
    }

    /** The count of ones, of leading zeros and of trailing zeros, and the bits reversed. */
    static long[] census(long bits, int width) {
        long[] census = {0, width, width, 0};
        for (int i = 0; i < width; i++) {
            if ((bits >> i & 1) != 0) {
                census = new long[] {census[0] + 1, width - 1 - i, Math.min(census[2], i), census[3] | 1L << width - 1 - i};
            }
        }
        return census;
    }

    static void integers(long wide) {
        int narrow = (int) wide;
        same("long bits", census(wide, 64), new long[] {Long.bitCount(wide), Long.numberOfLeadingZeros(wide),
            Long.numberOfTrailingZeros(wide), Long.reverse(wide)});
        same("int bits", census(narrow, 32), new long[] {Integer.bitCount(narrow), Integer.numberOfLeadingZeros(narrow),
            Integer.numberOfTrailingZeros(narrow), Integer.reverse(narrow) & 0xFFFFFFFFL});
        same("reverseBytes", (long) Integer.reverseBytes(narrow) << 32 | Integer.reverseBytes((int) (wide >> 32)) & 0xFFFFFFFFL,
                Long.reverseBytes(wide));
        same("toString", decimal(wide).concat(decimal(narrow)), Long.toString(wide).concat(Integer.toString(narrow)));
        for (String prefix : new String[] {"a", "\u0161"}) {
            String expected = prefix.concat(decimal(wide)).concat(decimal(narrow));
            same("append", expected, new StringBuilder(prefix).append(wide).append(narrow).toString());
            same("concatenation", expected, prefix + wide + narrow);
        }
        int radix = 2 + RANDOM.nextInt(35);
        same("parseLong", wide, Long.parseLong(Long.toString(wide, radix), radix));
        same("parseInt", wide == narrow ? narrow : NumberFormatException.class,
                outcome(NumberFormatException.class, () -> Integer.parseInt(decimal(wide))));
        String real = decimal(wide) + "." + RANDOM.nextInt(99) + "e" + (RANDOM.nextInt(700) - 350);
        same("parseDouble", Double.parseDouble(real + "d"), Double.parseDouble(real));
        same("parseFloat", Float.parseFloat(real + "f"), Float.parseFloat(real));
        long other = RANDOM.nextLong();
        same("multiplyHigh", BigInteger.valueOf(wide).multiply(BigInteger.valueOf(other)).shiftRight(64).longValue(),
                Math.multiplyHigh(wide, other));
    }

    static double rounded(double value, RoundingMode mode) {
        return Math.copySign(new BigDecimal(value).setScale(0, mode).doubleValue(), value);
    }

    static void near(String name, double strict, double actual) {
        same(name, strict, Math.abs(strict - actual) <= 2 * Math.ulp(strict) && strict != 0 ? strict : actual);
    }

    /** The doubles that are nearest of all to a multiple of pi / 2 or of pi. */
    static void hugeAngles() {
        for (int doublings = 0; doublings < 4; doublings++) {
            double angle = Math.scalb(6381956970095103.0, 797 + doublings);
            near("huge angle", StrictMath.sin(angle), Math.sin(angle));
            near("huge angle", StrictMath.cos(angle), Math.cos(angle));
            near("huge angle", StrictMath.tan(angle), Math.tan(angle));
        }
    }

    static void reals(double x, double y) {
        near("sin", StrictMath.sin(x), Math.sin(x));
        near("cos", StrictMath.cos(x), Math.cos(x));
        near("tan", StrictMath.tan(x), Math.tan(x));
        near("exp", StrictMath.exp(x), Math.exp(x));
        near("log", StrictMath.log(x), Math.log(x));
        near("log10", StrictMath.log10(x), Math.log10(x));
        near("pow", StrictMath.pow(x, y), Math.pow(x, y));
        if (Double.isFinite(x) && Double.isFinite(y)) {
            same("floor", rounded(x, RoundingMode.FLOOR), Math.floor(x));
            same("ceil", rounded(x, RoundingMode.CEILING), Math.ceil(x));
            same("rint", rounded(x, RoundingMode.HALF_EVEN), Math.rint(x));
            RoundingMode halfUp = x < 0 ? RoundingMode.HALF_DOWN : RoundingMode.HALF_UP;
            same("round", (long) rounded(x, halfUp), Math.round(x));
            same("round", (int) rounded((float) x, halfUp), Math.round((float) x));
            double error = new BigDecimal(x).multiply(new BigDecimal(y)).subtract(new BigDecimal(x * y)).doubleValue();
            same("fma", error + 0.0, Math.fma(x, y, -(x * y)) + 0.0);
        }
    }

    /** Runs of ones and of zeros make carries travel. */
    static BigInteger big() {
        byte[] bytes = new byte[4 * (1 + RANDOM.nextInt(20))];
        RANDOM.nextBytes(bytes);
        java.util.Arrays.fill(bytes, 0, RANDOM.nextInt(bytes.length), (byte) (RANDOM.nextInt(3) - 1));
        return new BigInteger(1, bytes).setBit(0);
    }

    static long residue(BigInteger number) {
        long residue = 0;
        for (byte digit : number.abs().toByteArray()) {
            residue = (residue << 8 | digit & 0xFF) % PRIME;
        }
        return Math.floorMod(number.signum() * residue, PRIME);
    }

    static void bigIntegers(BigInteger x, BigInteger y) {
        long a = residue(x), b = residue(y);
        int hash = 0;
        for (int shift = (x.bitLength() - 1) / 32 * 32; shift >= 0; shift -= 32) {
            hash = 31 * hash + x.shiftRight(shift).intValue();
        }
        same("hashCode", hash, x.hashCode());
        same("add", (a + b) % PRIME, residue(x.add(y)));
        same("subtract", Math.floorMod(a - b, PRIME), residue(x.subtract(y)));
        same("multiply", a * b % PRIME, residue(x.multiply(y)));
        same("square", a * a % PRIME, residue(x.pow(2)));
        BigInteger[] parts = x.divideAndRemainder(y);
        same("divide", a, parts[1].compareTo(y) < 0 ? (residue(parts[0]) * b + residue(parts[1])) % PRIME : -1);
        int exponent = RANDOM.nextInt(24);
        BigInteger power = BigInteger.ONE.mod(y);
        for (int i = 0; i < exponent; i++) {
            power = power.multiply(x).mod(y);
        }
        same("modPow", power, x.modPow(BigInteger.valueOf(exponent), y));
    }

    public static void main(String[] args) {
        for (long edge : new long[] {0, -1, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, 1L << 31}) {
            integers(edge);
        }
        double[] edges = {0.0, -0.0, 1, -1, 0.5, -0.5, 2, 2.5, -2.5, 0.49999999999999994, 0x1p52 + 1, 1e22, Double.NaN,
            Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
        for (double x : edges) {
            for (double y : edges) {
                reals(x, y);
            }
        }
        for (int round = 0; round < 200; round++) {
            integers(RANDOM.nextLong() >> RANDOM.nextInt(64));
            reals(RANDOM.nextDouble() * 200 - 50, RANDOM.nextDouble() * 20 - 10);
            bigIntegers(big(), big());
        }
        for (String malformed : new String[] {"", "+", "-", "1 ", "--1", "1_0", "0x1", "\u00b2"}) {
            same("malformed", NumberFormatException.class, outcome(NumberFormatException.class, () -> Long.parseLong(malformed)));
        }
        for (String real : new String[] {"", ".", "1.", ".5", "+.5e+1", "-0", "e5", "1e", "1e+", "1.2.3", "1e99999999999", "inf", "nan"}) {
            same("odd reals", outcome(NumberFormatException.class, () -> Double.parseDouble(real + " ")),
                    outcome(NumberFormatException.class, () -> Double.parseDouble(real)));
        }
        same("other digits", 12, Integer.parseInt("+\u0661\u0662"));
        hugeAngles();
        summarize();
    }
}
