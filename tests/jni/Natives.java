import java.lang.ref.WeakReference;
import java.lang.reflect.Member;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Uses every family of JNI functions through natives.c. The arguments are the paths of two copies of that library. */
public class Natives {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
    static double total = 1;

    Natives() {}

    Natives(int i, float f) {
        this.i = i;
        this.f = f;
    }

    String name() { return "base"; }

    static class Derived extends Natives {
        @Override String name() { return "derived"; }
    }

    static native String spill(boolean z, byte b, char c, short s, int i, long j, float f1, double d2, float f3,
            double d4, float f5, double d6, float f7, double d8, float f9, double d10, String text);

    static String spilled(boolean z, byte b, char c, short s, int i, long j, float f1, double d2, float f3,
            double d4, float f5, double d6, float f7, double d8, float f9, double d10, String text) {
        System.gc();
        return Arrays.asList(z, b, c, s, i, j, f1, d2, f3, d4, f5, d6, f7, d8, f9, d10, text).toString();
    }

    /** The most arguments that registers take, and one more. */
    static native long four(int a, int[] b, long c, Object d);
    static native long five(int a, int[] b, long c, Object d, byte e);
    native long ownFour(int a, int[] b, long c, Object d);
    native long ownFive(int a, int[] b, long c, Object d, byte e);
    synchronized native int deleteArguments(Object argument);
    static native int moved(String text);
    synchronized native int movedWhileLocked(String text);
    native int throughLastingReferences();

    static native boolean narrowZ();
    static native byte narrowB();
    static native char narrowC();
    static native short narrowS();
    static native float half(float value);
    static native double half(double value);
    static native int déjà_vu(int[][] unused);
    static native int registered(int value);
    static native void unregister();
    static native void absent(String text);
    native void bumpFields();
    synchronized native boolean holdsOwnLock();
    static native String names(Natives receiver);
    static native Natives construct();
    static native Object[] reflect();
    static native String strings(String text);
    static native void arrays(int[] values, double[] more, boolean[] flags);
    static native long sumWhilePinned(byte[] bytes);
    static native Object fail(int how);
    static native String catchAndRethrow(Runnable action);
    static native int[] references(Object object);
    static native void watch(Object object);
    static native boolean isCollected();
    static native Object churn();
    static native ByteBuffer buffer(ByteBuffer direct, ByteBuffer heap);
    static native int[] fromNewThread(Runnable action, ThreadGroup group, boolean daemon);
    static native Class<?> define(ClassLoader loader, byte[] bytes);
    static native int recurse(int depth);

    static int deeper(int depth) { return recurse(depth + 1); }

    /** Loaded by a loader of its own, with which its library goes. */
    public static class Plugin implements Runnable {
        static { System.load(System.getProperty("second")); }

        static native Class<?> findSelf();

        public void run() { System.out.println("FindClass uses the caller's loader: " + (findSelf() == Plugin.class)); }
    }

    static void show(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + Arrays.deepToString(new Object[] {action.call()}));
        } catch (Throwable thrown) {
            System.out.println(label + ": " + thrown);
        }
    }

    static String kindOfFailure(Callable<?> action) {
        try {
            return "none: " + action.call();
        } catch (Throwable thrown) {
            return thrown.getClass().getName();
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        calls();
        data();
        failures();
        lifetimes();
        System.setProperty("second", args[1]);
        for (int round = 0; round < 2; round++) {
            WeakReference<?> loader = runPlugin();
            while (loader.get() != null || System.clearProperty("unloaded") == null) {
                System.gc();
                Thread.sleep(10);
            }
        }
    }

    static WeakReference<?> runPlugin() throws Exception {
        URL classes = Natives.class.getProtectionDomain().getCodeSource().getLocation();
        try (var loader = new URLClassLoader(new URL[] {classes}, null)) {
            ((Runnable) loader.loadClass("Natives$Plugin").getConstructor().newInstance()).run();
            return new WeakReference<>(loader);
        }
    }

    static void calls() {
        show("arguments", () -> spill(true, (byte) -2, '€', (short) -4, -5, 1L << 40, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "x"));
        Natives own = new Natives(1, 0);
        show("registers", () -> Arrays.asList(four(1, new int[2], 3, null), five(1, new int[2], 3, own, (byte) -5),
                own.ownFour(1, new int[2], 3, own), own.ownFive(1, new int[2], 3, null, (byte) 5)));
        show("deleted arguments", () -> own.deleteArguments("x") + " " + Thread.holdsLock(own));
        show("moved arguments", () -> moved("a".repeat(5)) + " " + new Natives().movedWhileLocked("b".repeat(7)));
        show("lasting references", own::throughLastingReferences);
        show("results", () -> Arrays.asList(narrowZ(), narrowB(), (int) narrowC(), narrowS(), half(3f), half(5d)));
        show("escaped name", () -> déjà_vu(null));
        show("registered", () -> registered(20));
        show("dispatch", () -> names(new Derived()));
        show("constructed", () -> construct().i + " " + construct().f);
        show("synchronized", () -> new Natives().holdsOwnLock());
        show("reflection", () -> Arrays.stream(reflect()).map(member -> ((Member) member).getName()).toList());
        for (boolean daemon : new boolean[] {false, true}) {
            Thread[] seen = new Thread[1];
            show("attach", () -> fromNewThread(() -> {
                seen[0] = Thread.currentThread();
                System.out.println("group: " + seen[0].getThreadGroup().getName());
            }, daemon ? new ThreadGroup("own") : null, daemon));
            show("attached", () -> Arrays.asList(seen[0].getName(), seen[0].isDaemon(), seen[0].isAlive()));
        }
        show("define", () -> {
            byte[] bytes = Natives.class.getResourceAsStream("Natives$Derived.class").readAllBytes();
            ClassLoader loader = new URLClassLoader(new URL[0]);
            return define(loader, bytes).getClassLoader() == loader;
        });
    }

    static void data() {
        show("fields", () -> {
            Natives it = new Natives(4, 0.5f);
            it.bumpFields();
            return Arrays.asList(it.z, it.b, (int) it.c, it.s, it.i, it.j, it.f, it.d, it.l == it, total);
        });
        show("strings", () -> strings("aé\0€😀").chars().mapToObj(Integer::toHexString).toList());
        show("arrays", () -> {
            Object[] all = {new int[] {1, 2, 3}, new double[] {1.5, 2.5, 3.5}, new boolean[2]};
            arrays((int[]) all[0], (double[]) all[1], (boolean[]) all[2]);
            return all;
        });
        show("critical", () -> {
            Thread collector = new Thread(() -> { for (int i = 0; i < 10; i++) System.gc(); });
            collector.start();
            long sum;
            do {
                byte[] bytes = new byte[1000];
                Arrays.fill(bytes, (byte) 2);
                sum = sumWhilePinned(bytes) + bytes[999];
            } while (sum == 2007 && collector.isAlive());
            return sum;
        });
        show("buffers", () -> {
            ByteBuffer direct = ByteBuffer.allocateDirect(8), tail = buffer(direct, ByteBuffer.allocate(1));
            return Arrays.asList(direct.get(0), tail.put(0, (byte) 9).capacity(), direct.get(2));
        });
    }

    static void failures() {
        for (int how = 0; how < 12; how++) {
            int chosen = how;
            show("failure " + how, () -> how(chosen));
        }
        show("caught", () -> catchAndRethrow(() -> { throw new IllegalStateException("from Java"); }));
        show("absent", () -> { absent(""); return null; });
        show("unregistered", () -> { unregister(); return registered(1); });
        show("recursion", () -> kindOfFailure(() -> recurse(0)));
        show("no library", () -> kindOfFailure(() -> { System.loadLibrary("no-such-library"); return null; }));
    }

    /** From the seventh on, the wording differs between releases. */
    static Object how(int how) {
        return how < 7 ? fail(how) : kindOfFailure(() -> fail(how));
    }

    static void lifetimes() {
        show("kinds of reference", () -> references(new Object()));
        show("many references", Natives::churn);
        show("weak", () -> {
            Object[] holder = {new Object()};
            watch(holder[0]);
            System.gc();
            boolean early = isCollected();
            holder[0] = null;
            System.gc();
            return Arrays.asList(early, isCollected());
        });
    }
}
