package loading;

import static java.lang.invoke.MethodHandles.Lookup.ClassOption.*;
import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.ref.WeakReference;
import support.ClassBuilder;

/** Classes that a Lookup defines: ordinary, hidden, in a nest, and with data. */
public class Hidden {
    static final Lookup LOOKUP = MethodHandles.lookup();
    static final String NAME = "loading/Made", SECRET = "invokestatic loading/Hidden.secret:()Ljava/lang/String;";

    private static String secret() {
        return "secret";
    }

    static Class<?> hide(ClassBuilder built, Lookup.ClassOption... options) throws IllegalAccessException {
        return LOOKUP.defineHiddenClass(built.build(), false, options).lookupClass();
    }

    static Object call(String code, Lookup.ClassOption... options) throws ReflectiveOperationException {
        return hide(running(aClass(NAME), code), options).getMethod("run").invoke(null);
    }

    public static void main(String[] args) throws Exception {
        Class<?> hidden = hide(aClass(NAME));
        print("names", () -> hidden.getName() + " " + hidden.getCanonicalName());
        print("array", () -> hidden.arrayType().getName());
        print("not found", () -> Class.forName(hidden.getName()));
        print("itself", () -> call("ldc " + NAME));
        print("not its array", () -> call("ldc [L" + NAME + ";"));
        print("not in a descriptor", () -> call("ldc ()L" + NAME + ";"));
        ClassBuilder confused = aClass(NAME).method(PUBLIC, "self:()L" + NAME + ";", "aload_0", "areturn");
        print("not the class of its name", () -> hide(confused));
        print("nestmate", () -> call(SECRET, NESTMATE));
        print("stranger", () -> call(SECRET));
        print("hosts", () -> hide(aClass(NAME), NESTMATE).getNestHost() + " " + (hidden.getNestHost() == hidden));
        print("a declared host is ignored", () -> hide(aClass(NAME).listing("NestHost", "loading/Hidden")).getNestHost());
        print("linked at once", () -> hide(running(aClass(NAME), "iconst_1")));
        Lookup withData = LOOKUP.defineHiddenClassWithClassData(aClass(NAME).build(), "data", true);
        print("data", () -> MethodHandles.classData(withData, "_", String.class));

        WeakReference<Class<?>> weak = new WeakReference<>(hide(aClass(NAME))), strong = new WeakReference<>(hide(aClass(NAME), STRONG));
        System.gc();
        print("unloaded", () -> (weak.get() == null) + " " + (strong.get() == null));

        print("ordinary", () -> LOOKUP.defineClass(aClass(NAME).build()) == Class.forName("loading.Made"));
        print("nor once that exists", () -> hide(confused));
        print("ordinary again", () -> LOOKUP.defineClass(aClass(NAME).build()));
    }
}
