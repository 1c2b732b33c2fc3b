package exceptions;

import static support.Report.*;

// status: 1
// gc-stress: 200
/** Handlers, finally blocks, stack traces, the VM's own exceptions, and an exception that nothing catches. */
public class Unwinding {
    static final Object LOCK = new Object();
    Unwinding next;
    int[] values;

    static int overridden() {
        try {
            throw new IllegalStateException();
        } finally {
            return 2;
        }
    }

    static void descend(int depth) {
        synchronized (LOCK) {
            try {
                if (depth == 0) {
                    throw new UnsupportedOperationException("bottom");
                }
                descend(depth - 1);
            } catch (IllegalArgumentException e) {
                show("the wrong handler");
            } finally {
                show("finally", depth);
            }
        }
    }

    static int forever(int depth) {
        return forever(depth + 1) + 1;
    }

    static int divide(int a, int b) {
        return a / b;
    }

    public static void main(String[] args) throws Exception {
        show("finally wins", overridden());
        try (AutoCloseable resource = () -> { throw new Exception("closing"); }) {
            descend(2);
        } catch (RuntimeException e) {
            show("caught", e, e.getSuppressed(), Thread.holdsLock(LOCK), e.getStackTrace());
        }
        int i = 100_000;
        try {
            while (true) {
                divide(1, --i);
            }
        } catch (ArithmeticException e) {
            show("from hot code", i, e.getStackTrace());
        }
        Unwinding node = new Unwinding();
        attempt("a null field", () -> node.next.next);
        attempt("a null array", () -> node.values[0] = 1);
        attempt("a null receiver", () -> node.next.toString());
        attempt("overflow", () -> forever(0));
        attempt("overflow again", () -> forever(0));
        show("walked", StackWalker.getInstance().<Object>walk(frames -> frames.map(f -> f.getMethodName()).toList()));

        Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> show("uncaught", thread.getName(), e));
        throw new Exception("the end");
    }
}
