package reflection;

import static support.Scenario.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Reflective calls look the same whichever accessor makes them: in refusals, callers, results and stack traces. */
public class Invocation {
    public Invocation(int number) {
        throw new IllegalStateException();
    }

    public static boolean isPositive(long number, String text) {
        return 1 / number > 0;
    }

    static Object trace(java.util.concurrent.Callable<?> call) throws Exception {
        try {
            return call.call();
        } catch (InvocationTargetException e) {
            var frames = Arrays.stream(e.getCause().getStackTrace()).filter(it -> it.getClassName().startsWith("jdk."));
            return frames.map(it -> it.getClassName() + "." + it.getMethodName()).toList();
        }
    }

    public static void main(String[] args) throws Exception {
        Method method = Invocation.class.getMethod("isPositive", long.class, String.class);
        var constructor = Invocation.class.getConstructor(int.class);
        for (Object[] arguments : new Object[][] {{'a', null}, {1.0, ""}, {1, 1}, {null, ""}, {1}, null}) {
            print("method", () -> method.invoke(null, arguments));
        }
        print("constructor", () -> constructor.newInstance());
        print("constructor", () -> constructor.newInstance(1L));
        print("receiver", () -> String.class.getMethod("length").invoke(1));
        print("a shared wrapper", () -> method.invoke(null, 1, "") == Boolean.TRUE);
        print("trace", () -> trace(() -> method.invoke(null, 0, "")));
        print("trace", () -> trace(() -> constructor.newInstance(0)));

        Method lookup = MethodHandles.class.getMethod("lookup");
        print("caller", () -> Class.class.getMethod("forName", String.class).invoke(null, "reflection.Invocation"));
        print("caller", () -> lookup.invoke(null));
        print("caller", () -> Method.class.getMethod("invoke", Object.class, Object[].class).invoke(lookup, null, null));
    }
}
