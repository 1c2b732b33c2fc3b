package collector;

import static support.Report.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import support.Loader;

// vm: -Xss256k -XX:MaxJavaStackTraceDepth=8 -XX:MaxMetaspaceSize=16m
// gc-stress: 20000
/** A full method area and a full stack can be caught, by whatever route they are reached, and the VM goes on. */
public class Exhaustion {
    static final String FILLER = "collector.Filler";
    static MethodHandle handle;

    static int define(int count) throws Exception {
        List<Class<?>> classes = new ArrayList<>();
        byte[] bytes = Loader.bytes(FILLER);
        while (classes.size() < count) {
            classes.add(new Loader().define(FILLER, bytes));
        }
        return classes.size();
    }

    static Object plain() {
        return plain();
    }

    static Object reflective() throws Throwable {
        try {
            return Exhaustion.class.getDeclaredMethod("reflective").invoke(null);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static Object throughHandle() throws Throwable {
        return handle.invokeExact();
    }

    static class Evasive extends ClassLoader {
        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            return Class.forName(name, false, new Evasive());
        }
    }

    static Callable<?> calling(String name) {
        return () -> {
            try {
                return MethodHandles.lookup().findStatic(Exhaustion.class, name, MethodType.methodType(Object.class)).invoke();
            } catch (StackOverflowError e) {
                throw e;
            } catch (Throwable other) {
                return other;
            }
        };
    }

    public static void main(String[] args) throws Exception {
        handle = MethodHandles.lookup().findStatic(Exhaustion.class, "throughHandle", MethodType.methodType(Object.class));
        // What a failure needs is loaded beforehand.
        attempt("a few classes", () -> define(10));
        show("loaded", new InvocationTargetException(null).getCause());
        for (int round = 0; round < 2; round++) {
            attempt("too many classes", () -> define(Integer.MAX_VALUE));
            attempt("a few classes", () -> define(100));
            for (String route : List.of("plain", "reflective", "throughHandle")) {
                failure(route, calling(route));
            }
            failure("loadClass", () -> new Evasive().loadClass("Nowhere"));
            failure("initialisers", () -> new Loader(FILLER).create(FILLER));
        }
    }
}

/** Its initialiser initialises another copy of it. */
class Filler {
    static {
        try {
            Class.forName("collector.Filler", true, new Loader("collector.Filler"));
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }
}
