// gc-stress: off
// vm: -Xmx24m
package linking;

import static support.ClassBuilder.*;
import static support.Report.show;
import static support.Scenario.*;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import support.Loader;

/** What is kept of a failure to resolve or to initialise, and that it keeps no caller loaded. */
public class RememberedErrors {
    static class OwnError extends LinkageError {}

    static class Greedy {
        static {
            while (HOARD.add(new long[100])) {}
        }
    }

    static final List<Object> HOARD = new ArrayList<>(100_000);
    static Method failing;

    public static Object callFailing() {
        try {
            return failing.invoke(null);
        } catch (ReflectiveOperationException thrown) {
            return thrown.getCause();
        }
    }

    /** Has a class of a new loader be the first to call `run` in Main. */
    static WeakReference<Loader> failBelowPlugin(Loader library) throws Exception {
        failing = library.loadClass("Main").getMethod("run");
        Loader plugin = loaderOf(running(aClass("Plugin"), "invokestatic linking/RememberedErrors.callFailing:()Ljava/lang/Object;"));
        plugin.loadClass("Plugin").getMethod("run").invoke(null);
        return new WeakReference<>(plugin);
    }

    static void check(String label, Loader library) throws Exception {
        WeakReference<Loader> plugin = failBelowPlugin(library);
        System.gc();
        Throwable again = (Throwable) callFailing();
        show(label, again, again.getCause(), again.getCause().getStackTrace()[0].getMethodName(), "unloaded: " + plugin.refersTo(null));
    }

    public static void main(String[] args) throws Exception {
        check("resolution", loaderOf(running(aClass("Main"), "ldc Gone")));
        check("initialisation", loaderOf(running(aClass("Main"), "make A"), aClass("A").method(STATIC, "<clinit>:()V", "make java/lang/Error", "athrow")));

        Loader throwing = new Loader() {
            @Override
            protected Class<?> findClass(String name) {
                throw name.equals("Own") ? new OwnError() : new LinkageError();
            }
        };
        run("error of the loader's own class", throwing.with("Main", running(aClass("Main"), "ldc Own").build()), "Main");
        run("error without a message", throwing.with("Other", running(aClass("Other"), "ldc Gone").build()), "Other");

        Class<?> greedy = Greedy.class;
        try {
            new Greedy();
        } catch (OutOfMemoryError expected) {
            HOARD.clear();
        }
        try {
            Class.forName(greedy.getName());
        } catch (NoClassDefFoundError thrown) {
            // Earlier releases of HotSpot give the cause only if they find room for it.
            show("full heap", thrown, Runtime.version().feature() < 25 || thrown.getCause() != null);
        }
    }
}
