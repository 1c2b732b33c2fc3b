import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.Path;
import java.util.*;
import java.util.function.Function;

/** Calls through the foreign linker, with what JDK 21 and 25 have in common. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofConfined();
    static SymbolLookup symbols;

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(symbols.find(name).orElseThrow(), type, options);
    }

    static MemorySegment up(FunctionDescriptor type, Arena arena, Function<Object[], Object> body) throws Exception {
        var apply = MethodHandles.lookup().findVirtual(Function.class, "apply", MethodType.genericMethodType(1));
        var target = apply.bindTo(body).asCollector(Object[].class, type.argumentLayouts().size());
        return LINKER.upcallStub(target.asType(type.toMethodType()), type, arena);
    }

    static MemorySegment bytes(byte[] bytes) {
        return ARENA.allocate(bytes.length + 1, 8).copyFrom(MemorySegment.ofArray(bytes));
    }

    static Object shown(Object value) {
        return value instanceof MemorySegment segment ? HexFormat.of().formatHex(segment.toArray(JAVA_BYTE)) : value;
    }

    static void relay(String name, MemoryLayout layout, Object value) throws Throwable {
        var type = FunctionDescriptor.of(layout, JAVA_INT, layout, JAVA_DOUBLE);
        var seen = new LinkedHashSet<Object>();
        var back = up(type, ARENA, it -> {
            seen.add(List.of(it[0], shown(it[1]), it[2]));
            return it[1];
        });
        var relay = down("relay_" + name, type.insertArgumentLayouts(0, ADDRESS));
        if (layout instanceof GroupLayout) relay = relay.bindTo(ARENA);
        // Often enough for the calls to be optimised.
        for (int i = 0; i < 600; i++) seen.add(shown(relay.invoke(back, 1, value, 2.5)));
        System.out.println(name + " " + seen);
    }

    static void relayStructure(String name, MemoryLayout... members) throws Throwable {
        byte[] bytes = new byte[(int) structLayout(members).byteSize()];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) (i + 1);
        relay(name, structLayout(members), bytes(bytes).asSlice(0, bytes.length));
    }

    static void manyArguments() throws Throwable {
        var layouts = new MemoryLayout[20];
        Arrays.setAll(layouts, i -> i % 2 == 0 ? JAVA_INT : JAVA_FLOAT);
        var type = FunctionDescriptor.ofVoid(layouts);
        var seen = new ArrayList<Object>();
        var back = up(type, ARENA, it -> seen.addAll(List.of(it)));
        down("count_up", FunctionDescriptor.ofVoid(ADDRESS)).invoke(back);
        LINKER.downcallHandle(back, type).invokeWithArguments(seen.toArray());
        System.out.println(seen);
    }

    static void library() throws Throwable {
        var text = ARENA.allocate(32);
        var type = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_DOUBLE, JAVA_INT);
        var print = down("sprintf", type, Linker.Option.firstVariadicArg(2));
        int length = (int) print.invoke(text, bytes("%.2f %d".getBytes()), 0.5, -7);
        System.out.println(new String(text.toArray(JAVA_BYTE), 0, length));

        var state = ARENA.allocate(Linker.Option.captureStateLayout());
        var close = down("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
        System.out.println(close.invoke(state, -1) + " errno " + state.get(JAVA_INT, 0));

        boolean allowsHeap = Runtime.version().feature() > 21;
        var critical = (Linker.Option) (allowsHeap ? Linker.Option.class.getMethod("critical", boolean.class).invoke(null, true)
                                                   : Linker.Option.class.getMethod("isTrivial").invoke(null));
        var target = allowsHeap ? MemorySegment.ofArray(new byte[4]) : ARENA.allocate(4);
        var copy = down("memcpy", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG), critical);
        copy.invoke(target.asSlice(1), bytes(new byte[] {1, 2}), 2L);
        System.out.println(shown(target));
    }

    static void foreignThread() throws Throwable {
        var thread = new Thread[1];
        var back = up(FunctionDescriptor.of(ADDRESS, ADDRESS), ARENA, it -> {
            thread[0] = Thread.currentThread();
            System.gc();
            return it[0];
        });
        var start = down("on_new_thread", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS));
        var result = (MemorySegment) start.invoke(back, MemorySegment.ofAddress(42));
        System.out.println(result.address() + " daemon " + thread[0].isDaemon() + " alive " + thread[0].isAlive());
    }

    static void manyStubs() throws Throwable {
        var type = FunctionDescriptor.of(JAVA_INT);
        int sum = 0;
        for (int round = 0; round < 2; round++) {
            try (var arena = Arena.ofConfined()) {
                var stubs = new ArrayList<MemorySegment>();
                while (stubs.size() < 300) {
                    int number = stubs.size();
                    stubs.add(up(type, arena, it -> number));
                }
                for (var stub : stubs) sum += (int) LINKER.downcallHandle(type).invokeExact(stub);
            }
        }
        System.out.println(sum);
    }

    public static void main(String[] args) throws Throwable {
        symbols = SymbolLookup.libraryLookup(Path.of(args[0]), ARENA).or(LINKER.defaultLookup());
        relay("bool", JAVA_BOOLEAN, true);
        relay("byte", JAVA_BYTE, (byte) -3);
        relay("short", JAVA_SHORT, (short) -300);
        relay("char", JAVA_CHAR, 'x');
        relay("int", JAVA_INT, Integer.MIN_VALUE);
        relay("long", JAVA_LONG, Long.MIN_VALUE + 1);
        relay("float", JAVA_FLOAT, -1.5f);
        relay("double", JAVA_DOUBLE, 1e300);
        relayStructure("longs", JAVA_LONG, JAVA_LONG);
        relayStructure("doubles", JAVA_DOUBLE, JAVA_DOUBLE);
        relayStructure("long_double", JAVA_LONG, JAVA_DOUBLE);
        relayStructure("double_long", JAVA_DOUBLE, JAVA_LONG);
        relayStructure("floats", JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT);
        relayStructure("bytes", JAVA_BYTE, JAVA_BYTE, JAVA_BYTE);
        relayStructure("large", JAVA_LONG, JAVA_LONG, JAVA_LONG);
        manyArguments();
        library();
        foreignThread();
        manyStubs();
    }
}
