package support;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;

/** Compares results with those of a plain computation. Prints each difference, and at the end how many agreed. */
public class Check {
    private static final Map<String, Integer> AGREED = new TreeMap<>();

    public static void same(String label, Object expected, Object actual) {
        if (Objects.deepEquals(expected, actual)) {
            AGREED.put(label, AGREED.getOrDefault(label, 0) + 1);
        } else {
            System.out.println(label + " differs: " + Arrays.deepToString(new Object[] {expected, actual}));
        }
    }

    /** Stands for any exception of a class, where a result is expected. */
    public static Object outcome(Class<? extends Exception> expected, Callable<?> action) {
        try {
            return action.call();
        } catch (Exception thrown) {
            return expected.isInstance(thrown) ? expected : thrown;
        }
    }

    public static void summarize() {
        AGREED.forEach((label, count) -> System.out.println(label + ": " + count));
    }
}
