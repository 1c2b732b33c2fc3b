package loading;

import static support.Report.*;

import java.lang.reflect.Field;

/** A static field has its ConstantValue before its class is initialised, which only Unsafe can see. */
public class ConstantValues {
    static class Holder {
        static final long NUMBER = 7;
        static final String TEXT = "text", REPLACED = "original";

        static {
            System.out.println("initialised");
        }
    }

    static Object unsafe(String method, Object... arguments) throws Exception {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        for (var candidate : instance.getType().getMethods()) {
            if (candidate.getName().equals(method) && candidate.getParameterCount() == arguments.length) {
                return candidate.invoke(instance.get(null), arguments);
            }
        }
        throw new NoSuchMethodException(method);
    }

    static Object offset(String field) throws Exception {
        return unsafe("staticFieldOffset", Holder.class.getDeclaredField(field));
    }

    public static void main(String[] args) throws Exception {
        Object base = unsafe("staticFieldBase", Holder.class.getDeclaredField("NUMBER"));
        show("number", unsafe("getLong", base, offset("NUMBER")));
        show("interned", unsafe("getObject", base, offset("TEXT")) == "text");
        unsafe("putObject", base, offset("REPLACED"), "replaced");
        show("after initialisation", Holder.class.getDeclaredField("REPLACED").get(null));
    }
}
