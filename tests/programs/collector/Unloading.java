package collector;

import static support.Report.*;

import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;
import support.Loader;

// vm: -XX:MaxMetaspaceSize=32m
/** A loader lives while any of its classes or objects does, and its memory is reused afterwards. */
public class Unloading {
    static final String GUEST = "collector.Guest";
    static Object held;

    static WeakReference<Object> hold(int what) throws Exception {
        Loader loader = new Loader(GUEST);
        Object guest = loader.create(GUEST);
        held = new Object[] {guest, guest.getClass(), guest.getClass().arrayType(), loader}[what];
        return new WeakReference<>(loader);
    }

    static WeakReference<Object> hidden() throws Exception {
        return new WeakReference<>(MethodHandles.lookup().defineHiddenClass(Loader.bytes(GUEST), true).lookupClass());
    }

    static boolean collected(WeakReference<Object> reference) {
        System.gc();
        return reference.get() == null;
    }

    public static void main(String[] args) throws Exception {
        String[] holders = {"an object", "its class", "an array class", "the loader"};
        for (int i = 0; i < holders.length; i++) {
            WeakReference<Object> loader = hold(i);
            boolean early = collected(loader);
            held = null;
            show("collected with and without " + holders[i], early, collected(loader));
        }
        show("a hidden class goes before its loader", collected(hidden()));

        // One call site meets many short-lived classes, each of which must start with fresh statics.
        byte[] bytes = Loader.bytes(GUEST);
        int sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += ((IntSupplier) new Loader().with(GUEST, bytes).create(GUEST)).getAsInt();
            if (i % 100 == 0) {
                System.gc();
            }
        }
        show("first calls", sum);
    }
}

class Guest implements IntSupplier {
    static final Object SELF = new Guest();
    static int calls;

    @Override
    public int getAsInt() {
        return ++calls;
    }
}
