import java.nio.charset.StandardCharsets;
import java.util.function.IntSupplier;

/** Defines, runs and drops one class in each of 500,000 loaders, under a new name each time, and allocates little else. */
public class Loaders {
    static final int COUNT = 500_000;

    public static class Plugin0000000 implements IntSupplier {
        /** Resolving this puts a loader constraint on the plug-in's loader. */
        @Override
        public int getAsInt() {
            return one(null);
        }
    }

    public static int one(Loaders unused) {
        return 1;
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Loaders.class.getResourceAsStream("Loaders$Plugin0000000.class").readAllBytes();
        int digits = new String(bytes, StandardCharsets.ISO_8859_1).indexOf("$Plugin") + "$Plugin".length();
        Memory memory = new Memory();
        for (int done = 0; done < COUNT; ) {
            System.arraycopy(Integer.toString(1_000_000 + done).getBytes(), 0, bytes, digits, 7);
            done += ((IntSupplier) new Loader().define(bytes).getConstructor().newInstance()).getAsInt();
            if (done % (COUNT / 10) == 0) {
                memory.sample(done + " loaders");
            }
        }
        memory.checkFlat();
    }
}
