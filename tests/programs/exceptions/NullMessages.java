package exceptions;

import static support.Report.*;

import java.util.List;
import java.util.function.Supplier;

/** Helpful NullPointerException messages: each action that can fail, and each way to name what was null. */
public class NullMessages {
    static NullMessages absent;
    static long[][] table = new long[2][];
    NullMessages next;
    double weight;
    int[] indices = {1};

    static String text(StringBuilder builder, int[][] numbers) {
        return null;
    }

    static Object parameter(long skipped, List<String> list) {
        return list.get(0);
    }

    public static void main(String[] args) {
        NullMessages chain = new NullMessages(), ring = new NullMessages();
        chain.next = new NullMessages();
        ring.next = ring;
        attempt("static field", () -> absent.weight);
        attempt("assignment", () -> chain.next.next.weight = 1);
        attempt("element", () -> table[1].length);
        attempt("computed index", () -> table[chain.indices[0]][0] = 2L);
        attempt("unnamed index", () -> table[args.length + 1][0]);
        attempt("long chain", () -> table[ring.next.next.next.next.next.indices[0]][0]);
        attempt("result", () -> text(null, null).substring(1, 2));
        attempt("parameter", () -> parameter(0, null));
        attempt("either branch", () -> (args.length == 0 ? absent : chain).next);
        attempt("cast", () -> ((byte[]) (Object) absent)[0]);
        attempt("unboxing", () -> 1 + (Integer) (Object) absent);
        attempt("throw", () -> { throw null; });
        attempt("monitor", () -> { synchronized (absent) { return 0; } });
        attempt("made by hand", () -> { throw new NullPointerException(); });
        attempt("in a native method", () -> { System.arraycopy(null, 0, table, 0, 0); return 0; });
        attempt("in a hidden frame", () -> ((java.util.function.Function<String, Object>) String::length).apply(null));
        Supplier<Object> hot = () -> chain.next.next;
        attempt("in hot code", () -> {
            for (int i = 0; ; i++) {
                chain.next = i < 50_000 ? chain : null;
                hot.get();
            }
        });
    }
}
