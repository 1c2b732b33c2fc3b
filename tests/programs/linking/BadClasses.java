package linking;

import static support.Report.*;

import java.util.Arrays;
import support.Loader;

/** Class files that are malformed, unverifiable, or at odds with their supertypes or with another loader. */
public class BadClasses {
    public static class Open {}

    public static final class Shut {}

    public interface Face {}

    public static class Heir extends Open {
        static Open widen(Heir heir) {
            return heir;
        }
    }

    public static class Shared {
        public static Open make() {
            return new Open();
        }
    }

    public static class Sharer {
        @Override
        public String toString() {
            return String.valueOf(new Open().equals(Shared.make()));
        }
    }

    static final String PREFIX = "linking.BadClasses$", HEIR = PREFIX + "Heir";

    static Class<?> link(byte[] heir) throws ClassNotFoundException {
        return Class.forName(HEIR, true, new Loader().with(HEIR, heir));
    }

    static byte[] withByte(int index, int value) {
        byte[] bytes = Loader.bytes(HEIR);
        bytes[index] = (byte) value;
        return bytes;
    }

    public static void main(String[] args) {
        byte[] good = Loader.bytes(HEIR);
        attempt("intact", () -> link(good));
        attempt("magic", () -> link(withByte(0, 0)));
        failure("version", () -> link(withByte(7, 99)));
        attempt("truncated", () -> link(Arrays.copyOf(good, good.length - 1)));
        attempt("padded", () -> link(Arrays.copyOf(good, good.length + 1)));
        for (String parent : new String[] {"Shut", "Face", "Heir", "Gone"}) {
            failure("extends " + parent, () -> link(Loader.edited(HEIR, "$Open", "$" + parent)));
        }
        failure("returns the wrong class", () -> link(Loader.edited(HEIR, "$Open;", "$Shut;")));
        // aload_0, areturn becomes iconst_1, areturn.
        failure("an int as a reference", () -> link(Loader.edited(HEIR, "\u002a\u00b0", "\u0004\u00b0")));
        failure("loader constraint",
                () -> new Loader(PREFIX + "Sharer", PREFIX + "Open").create(PREFIX + "Sharer").toString());
    }
}
