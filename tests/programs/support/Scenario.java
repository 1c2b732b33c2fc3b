package support;

import static support.ClassBuilder.*;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Runs code among classes from {@link ClassBuilder}, and prints the result or the whole chain of errors. */
public class Scenario {
    public static Loader loaderOf(ClassBuilder... classes) {
        Loader loader = new Loader();
        for (ClassBuilder built : classes) {
            loader.with(built.name.replace('/', '.'), built.build());
        }
        return loader;
    }

    /** Adds the static method `run`, with instructions between commas, which returns what they leave on the stack. */
    public static ClassBuilder running(ClassBuilder main, String code) {
        return main.method(PUBLIC | STATIC, "run:()Ljava/lang/Object;", (code + ", areturn").split(", "));
    }

    public static void run(String label, String code, ClassBuilder... others) {
        run(label, aClass("Main"), code, others);
    }

    public static void run(String label, ClassBuilder main, String code, ClassBuilder... others) {
        run(label, loaderOf(others).with(main.name.replace('/', '.'), running(main, code).build()), main.name.replace('/', '.'));
    }

    /** Runs twice, since a failure to resolve must repeat itself. */
    public static void run(String label, ClassLoader loader, String main) {
        Callable<?> action = () -> Class.forName(main, true, loader).getMethod("run").invoke(null);
        String first = outcome(action), second = outcome(action);
        System.out.println(label + ": " + first + (second.equals(first) ? "" : "; then " + second));
    }

    /** Runs the code until it is optimised, and prints its different outcomes. */
    public static void runHot(String label, ClassBuilder main, String code, ClassBuilder... others) throws Exception {
        Method run = loaderOf(others).with(main.name, running(main, code).build()).loadClass(main.name).getMethod("run");
        System.out.println(label + ": " + Stream.generate(() -> outcome(() -> run.invoke(null))).limit(600).distinct().toList());
    }

    public static void print(String label, Callable<?> action) {
        System.out.println(label + ": " + outcome(action));
    }

    private static String outcome(Callable<?> action) {
        String text = "";
        try {
            text = String.valueOf(action.call());
        } catch (Throwable thrown) {
            for (Throwable it = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown; it != null; it = it.getCause()) {
                text += (text.isEmpty() ? "" : " <- ") + it.getClass().getSimpleName() + ": " + String.valueOf(it.getMessage()).split("\n")[0];
            }
        }
        return text.replaceAll("([@/+])(0x)?[0-9a-f]{4,}\\b", "$1id").replaceAll("Lambda\\$\\d+", "Lambda");
    }
}
