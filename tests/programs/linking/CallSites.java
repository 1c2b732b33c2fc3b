package linking;

import static support.Report.*;

import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.*;
import java.util.function.*;
import java.util.stream.Stream;
import support.Loader;

/** Lambdas, concatenation and the methods of records, which the VM may link without the library's help. */
public class CallSites {
    interface Widening {
        double apply(byte b, char c, Integer i, long l, float f);
    }

    interface Named {
        default String name() {
            Supplier<String> own = this::secret;
            Supplier<String> shared = Named::shared;
            return own.get() + shared.get();
        }

        private String secret() { return "secret "; }

        static String shared() { return "shared"; }
    }

    static class Lazy {
        static { show("initialised"); }

        static int one() { return 1; }
    }

    record Noisy(String text) {
        @Override public String toString() { show("toString", text); return text; }
        @Override public boolean equals(Object other) { show("equals", text); return true; }
        @Override public int hashCode() { show("hashCode", text); return 7; }
    }

    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t, List<Integer> é) {}

    record Empty() {}

    record Two(Object first, Object second) {}

    public static class Mismatched {
        public Mismatched() {
            Function<Thread, String> wrong = Mismatched::take;
        }

        static String take(Object any) { return null; }
    }

    static double sum(int b, long c, float i, double l, Object f) { return b + c + i + l + (Float) f; }

    static <T> T same(T value) { return value; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void lambdas(long wide, String text) {
        show("widening", ((Widening) CallSites::sum).apply((byte) 1, 'a', 2, 3, 0.5f));
        show("unboxed result", ((ToLongFunction<Integer>) CallSites::same).applyAsLong(4));
        show("boxed result", ((Function<String, Object>) String::length).apply(text));
        failure("character", () -> ((ToIntFunction<Character>) CallSites::same).applyAsInt('a'));
        show("captured", ((IntFunction<String>) n -> text + wide + n).apply(1));
        show("bound", ((Supplier<String>) text::toUpperCase).get());
        show("constructor", ((Function<String, StringBuilder>) StringBuilder::new).apply(text));
        show("interface", ((ToIntFunction<List<?>>) List::size).applyAsInt(List.of(1)), new Named() {}.name());
        show("of Object", ((Function<Comparable<?>, String>) Comparable::toString).apply(1));
        show("caller", ((Supplier<java.lang.invoke.MethodHandles.Lookup>) java.lang.invoke.MethodHandles::lookup)
                .get().lookupClass().getName().startsWith("linking.CallSites"));
        show("serializable", ((Supplier<String> & Serializable) () -> text).get());
        ((LongConsumer) Math::abs).accept(wide);
        failure("wrong argument", () -> ((Function) (Function<String, Object>) CallSites::same).apply(1));
        failure("null to unbox", () -> ((ToIntFunction<Integer>) Math::abs).applyAsInt(null));
        IntSupplier lazy = Lazy::one;
        show("linked");
        show("called", lazy.getAsInt());

        Supplier<Runnable> stateless = () -> () -> {};
        Supplier<Runnable> capturing = () -> () -> show(text, wide);
        show("shared", stateless.get() == stateless.get(), capturing.get() == capturing.get());
        Class<?> type = capturing.get().getClass();
        show("class", type.getName().replaceAll("(\\$\\d+)?/.*", ""), type.isHidden(), type.isSynthetic(),
                type.getNestHost());
        show("members", Stream.of(type.getDeclaredMethods()).map(Method::getName).toList(),
                Stream.of(type.getDeclaredFields()).map(field -> field.getName() + field.getType()).toList());
        show("domain", type.getProtectionDomain() == CallSites.class.getProtectionDomain());
        show("frames", ((Supplier<String>) () -> new Throwable().getStackTrace()[1].getMethodName()).get());
        byte[] edited =
                Loader.edited(Mismatched.class.getName(), "Object;)Ljava/lang/String;", "Number;)Ljava/lang/String;");
        failure("retyped",
                () -> new Loader().with(Mismatched.class.getName(), edited).create(Mismatched.class.getName()));
    }

    static void concatenation(boolean z, byte b, char c, short s, int i, long j, float f, double d, String none) {
        show("primitives", z + "|" + b + c + s + i + "|" + j + f + d + none);
        show("wide", "→" + i, i + "é" + '→' + c, ("" + (char) (c + 0x2000)).length(), ("é" + c).equals("éc"));
        show("tags", ("\1" + i + "\2").length());
        Object nothing = null;
        show("objects", "" + nothing + List.of(1) + new Noisy(null).text() + new StringBuilder("built"));
        String empty = "";
        show("fresh", empty + empty == "", none + "" == none + "");
    }

    static void records() {
        Function<Double,
                All> all = d -> new All(true, (byte) -1, 'c', (short) 2, 3, 1L << 40, 0.5f, d, null, List.of(1));
        show("all", all.apply(0.0), all.apply(0.0).hashCode());
        show("doubles", all.apply(Double.NaN).equals(all.apply(Double.NaN)), all.apply(0.0).equals(all.apply(-0.0)));
        show("empty", new Empty(), new Empty().hashCode(), new Empty().equals(new Empty()), new Empty().equals(null));
        Two two = new Two(new Noisy("first"), new Noisy(null));
        show("same", two.equals(two), two.equals("other"), two.toString());
        show("order", two.equals(new Two(1, 2)));
        record Local(int x) {}
        show("local", new Local(1));
    }

    public static void main(String[] args) {
        lambdas(1L << 40, "text");
        concatenation(true, (byte) -128, 'c', (short) -2, Integer.MIN_VALUE, Long.MIN_VALUE, 1e10f, -0.0, null);
        records();
    }
}
