package samples;

import java.io.*;
import java.lang.annotation.*;
import java.util.*;

/** Seeds for mutation, which between them use most instructions and attributes. They stay within Java 8. */
public class Samples {
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Note {
        String[] value() default {"a"};
        ElementType kind() default ElementType.TYPE;
    }

    public enum Colour { RED, GREEN }

    public interface Shape extends Comparable<Shape> {
        long SIDES = 4;
        double area() throws IOException;
    }

    @Note({"x", "y"})
    @Deprecated
    public static class Numbers {
        static final String NAME = "n\u00e4me";
        static final float HALF = 0.5f;
        long total;

        double mix(int i, long l, float f, double d) {
            total += l << i ^ l >>> 3 | -l & 100_000_000_000L;
            i += 1000;
            return l > i ? (byte) i + (char) f * (short) d : f < d ? i % 7 / 2.5 : -f + (long) d + total++;
        }

        static int arrays(boolean[] z, byte[] b, char[] c, short[] s, long[] l, float[] f, double[] d) {
            int[][] grid = new int[3][b.length];
            Object[] rows = new String[2][];
            for (int i = 0; i < c.length; i++) {
                z[i] = (l[i] += s[i]) > (d[i] = f[i]--);
                grid[i][0] = b[i]++ + c[i];
                rows[i] = new char[i];
            }
            return rows[0] instanceof int[] ? ((int[]) rows[0]).clone()[0] : 100_000;
        }
    }

    public static class Control {
        static int choose(int key, String text) {
            switch (key) {
                case 1: case 2: case 3: key++; break;
                default: long wide = key; key = (int) (wide * wide);
            }
            switch (text) {
                case "one": return 1;
                case "many": return key;
            }
            return text == null || text == "" ? 0 : -1;
        }

        synchronized Number recover(@Note Reader source, boolean exact) throws IOException {
            try (BufferedReader reader = new BufferedReader(source)) {
                synchronized (this) {
                    Number result = exact ? (Number) Long.valueOf(reader.read()) : (Number) new java.math.BigDecimal(exact ? 1 : 2);
                    return result;
                }
            } catch (IllegalStateException | ArithmeticException e) {
                throw new IOException(e);
            } finally {
                notifyAll();
            }
        }
    }

    public static class Objects<T> extends AbstractList<T> implements Cloneable {
        private final List<T> items;
        static Class<?> kind = Objects.class;

        public Objects(List<T> items) {
            this.items = items;
            modCount = 1;
        }

        Objects(boolean linked) {
            this(linked ? new LinkedList<T>() : new ArrayList<T>());
        }

        public T get(int index) {
            return items.get(index);
        }

        public int size() {
            return super.hashCode();
        }

        native void outside();

        Object copy(Objects<T> other, AbstractList<T> plain) throws CloneNotSupportedException {
            other.removeRange(0, other.modCount + plain.size());
            return other.clone();
        }

        Runnable task(final int index) {
            return new Runnable() {
                public void run() {
                    get(index);
                }
            };
        }
    }
}
