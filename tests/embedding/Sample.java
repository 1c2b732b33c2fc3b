import java.util.List;

/** What the tests of the Rust API call. */
public class Sample {
    static final long LIMIT = 1L << 40;
    static volatile String log = "";
    private final String name;

    Sample(String name) { this.name = name; }

    String greet() { return "Hello, " + name; }

    static String kind(int value) { return "int"; }
    static String kind(long value) { return "long"; }
    static String kind(double value) { return "double"; }
    static String kind(Object value) { return "Object"; }
    static String kind(CharSequence value) { return "CharSequence"; }
    static String kind(List<?> value) { return "List"; }

    static String show(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
        return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d;
    }

    static Object same(Object value) { return value; }

    static void fail() { throw new IllegalStateException("outer", new java.io.IOException("inner")); }

    static native long scale(int value, double factor);
    static native String late();
    static native String changing();
    static native int wrongType();
    static native int factorial(int n);
    static native void broken(boolean panic);
    native String describe(String prefix);

    static int multiply(int n) { return n * factorial(n - 1); }

    static String catching(boolean panic) {
        try {
            broken(panic);
            return "returned";
        } catch (RuntimeException e) {
            return e.toString();
        }
    }

    static long scaleOnAnotherThread() {
        return java.util.concurrent.CompletableFuture.supplyAsync(() -> scale(4, 2.5), task -> new Thread(task).start()).join();
    }

    public static void main(String[] arguments) { log = String.join("+", arguments); }

    static class Polite extends Sample {
        Polite() { super("you"); }

        @Override
        String greet() { return "Good day"; }
    }

    static class French {
        static String greet() { return "Bonjour"; }
    }

    static class German {
        static String other() { return "Hallo"; }

        static String greet() { return "Guten Tag"; }
    }

    static class Lazy {
        static int runs;

        static { runs++; }
    }

    static class Unready {
        static { Integer.parseInt("x"); }
    }

    /** Leaves a thread and a hook that each write a file, and ends as its second argument says. */
    static class Ending {
        public static void main(String[] arguments) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> new java.io.File(arguments[0], "hook").mkdir()));
            if (arguments[1].equals("exit")) {
                try {
                    System.exit(7);
                } finally {
                    new java.io.File(arguments[0], "finally").mkdir();
                }
            }
            new Thread(() -> {
                java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
                new java.io.File(arguments[0], "worker").mkdir();
            }).start();
        }
    }
}
