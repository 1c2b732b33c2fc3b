package reflection;

import static support.Report.*;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** Core reflection: metadata, calls with their conversions, fields, arrays and proxies. */
public class Members {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value();

        long[] sizes() default {1, 2};
    }

    private short level = 3;

    @Tag("method")
    <T extends Number> double scale(@Tag("parameter") long factor, List<? super T> unused) throws ArithmeticException {
        return level / factor;
    }

    public static void main(String[] args) throws Exception {
        Members target = Members.class.getConstructor().newInstance();
        Method scale = Members.class.getDeclaredMethod("scale", long.class, List.class);
        Tag tag = scale.getAnnotation(Tag.class);
        show("declared", scale.toGenericString());
        show("annotated", tag.value(), tag.sizes(), ((Tag) scale.getParameterAnnotations()[0][0]).value());

        // Often enough that JDK 17 generates an accessor class.
        double sum = 0;
        for (int i = 0; i < 40; i++) {
            sum += (Double) scale.invoke(target, (byte) 1, null);
        }
        show("widened", sum);
        failure("narrowed", () -> scale.invoke(target, 1.0, null));
        failure("too few", () -> scale.invoke(target));
        failure("no receiver", () -> scale.invoke(null, 1L, null));
        try {
            scale.invoke(target, 0L, null);
        } catch (InvocationTargetException e) {
            show("wrapped", e.getCause());
        }

        Field level = Members.class.getDeclaredField("level");
        level.setByte(target, (byte) -9);
        show("field", level, level.get(target), level.getDouble(target));
        failure("private", () -> String.class.getDeclaredField("hash").get(""));
        failure("abstract", () -> Number.class.getConstructor().newInstance());

        long[][] grid = (long[][]) Array.newInstance(long.class, 2, 2);
        Array.set(grid[1], 0, 'a');
        show("array", grid, Array.getLength(grid), Array.getDouble(grid[1], 0));

        var proxy = (LongUnaryOperator) Proxy.newProxyInstance(null, new Class<?>[] {LongUnaryOperator.class},
                (self, method, arguments) -> method.getName().length() + (long) arguments[0]);
        show("proxy", proxy.applyAsLong(1L << 40), Proxy.isProxyClass(proxy.getClass()));
    }
}
