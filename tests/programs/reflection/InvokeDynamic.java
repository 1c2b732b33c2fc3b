package reflection;

import static support.Report.*;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

// gc-stress: 5000
/** What javac compiles to invokedynamic: lambdas, method references, string concatenation and records' methods. */
public class InvokeDynamic {
    record Point(int x, double y, String label) {}

    static Supplier<String> constant() {
        return () -> "constant";
    }

    public static void main(String[] args) {
        long wide = 1L << 40;
        char letter = '€';
        float half = 0.5f;
        byte small = -1;
        String nothing = null;
        Supplier<String> capturing = () -> wide + "|" + letter + half + small + nothing + (wide > 0) + '\u0002';
        show("concatenated", capturing.get().replace('\u0002', '#'));
        Object mute = new Object() {
            @Override
            public String toString() {
                return null;
            }
        };
        show("a null from toString", "<" + mute + ">");

        ToLongFunction<Integer> unboxedAndWidened = Math::abs;
        Function<String, StringBuilder> constructor = StringBuilder::new;
        IntFunction<int[]> array = int[]::new;
        Supplier<Integer> bound = "four"::length;
        show("references", unboxedAndWidened.applyAsLong(-3), constructor.apply("ab").reverse(), array.apply(2));
        show("bound", bound.get());
        Class<?> type = constant().getClass();
        show("a lambda's class", constant() == constant(), type.isHidden(), type.isSynthetic(), type.getNestHost());
        Runnable marked = (Runnable & Serializable & Cloneable) () -> {};
        show("markers", marked instanceof Serializable, marked instanceof Cloneable);
        Supplier<StackTraceElement[]> traced = () -> new Throwable().getStackTrace();
        show("its frame is hidden", traced.get().length);

        Point point = new Point(1, Double.NaN, "p");
        show("record", point, point.hashCode(), point.equals(new Point(1, Double.NaN, "p")), point.equals(List.of()));
        show("stream", IntStream.range(0, 10).boxed().collect(Collectors.partitioningBy(n -> n % 3 == 0)));
    }
}
