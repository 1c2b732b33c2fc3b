package support;

import java.util.Arrays;
import java.util.concurrent.Callable;

/** Prints results, one to a line. */
public class Report {
    public static void show(String label, Object... values) {
        System.out.println(label + ": " + Arrays.deepToString(values));
    }

    /** Prints the action's result, or what it throws. */
    public static void attempt(String label, Callable<?> action) {
        try {
            show(label, action.call());
        } catch (Throwable thrown) {
            show(label, thrown);
        }
    }

    /** Prints only the class of what the action throws, for messages that differ between runs or JDK releases. */
    public static void failure(String label, Callable<?> action) {
        try {
            show(label, "no failure", action.call());
        } catch (Throwable thrown) {
            show(label, thrown.getClass().getName());
        }
    }
}
