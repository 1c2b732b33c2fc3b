package opcodes;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.IntSupplier;

/** What looks constant to hot code, but changes. */
public class HotConstants {
    static final String[] WORDS = {"one"};
    static final List<String[]> SHORT_LIST = List.<String[]>of(WORDS);
    static final List<String[]> LONG_LIST = List.of(WORDS, WORDS, WORDS);
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    /** Its field is made final, which an old class file may still assign. */
    public static class Old implements IntSupplier, Runnable {
        protected static transient volatile int value;

        public int getAsInt() {
            return value;
        }

        public void run() {
            value++;
        }
    }

    static Object newOld() throws Exception {
        byte[] bytes = HotConstants.class.getResourceAsStream("HotConstants$Old.class").readAllBytes();
        int oneFieldWithItsFlags = new String(bytes, StandardCharsets.ISO_8859_1).lastIndexOf("\0\1\0\314");
        bytes[oneFieldWithItsFlags + 3] = 0x18;
        bytes[7] = 52;
        return new ClassLoader() {
            final Class<?> defined = defineClass(null, bytes, 0, bytes.length);
        }.defined.getConstructor().newInstance();
    }

    static void print(String label, IntSupplier hot, Runnable change) {
        for (int round = 0; round < 2; round++, change.run()) {
            int sum = 0;
            for (int i = 0; i < 2000; i++) {
                sum += hot.getAsInt();
            }
            System.out.println(label + " " + sum);
        }
    }

    static int invoke() {
        try {
            return (int) INVOKER.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        print("array in a list", () -> SHORT_LIST.get(0)[0].length() + LONG_LIST.get(1)[0].length(), () -> WORDS[0] = "three");
        print("call site", HotConstants::invoke, () -> SITE.setTarget(MethodHandles.constant(int.class, 2)));
        Object old = newOld();
        print("old final", (IntSupplier) old, (Runnable) old);
    }
}
