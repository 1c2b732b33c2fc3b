package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.util.ArrayList;
import java.util.List;
import support.ClassBuilder;
import support.Loader;

/** What resolution asks of a loader, and that optimising a method asks and imposes nothing early. */
public class Requests {
    static void requests(String label, String code) throws Exception {
        List<String> names = new ArrayList<>();
        Loader loader = new Loader() {
            @Override
            public Class<?> loadClass(String name) throws ClassNotFoundException {
                names.add(name);
                return super.loadClass(name);
            }
        };
        run(label, loader.with("Main", running(aClass("Main"), code).build()), "Main");
        System.out.println("  " + names);
    }

    /** Main and Library each have an X of their own. */
    static void withTwoXs(String label, String code) throws Exception {
        ClassBuilder library = aClass("Library").field(PUBLIC | STATIC, "f:[LX;");
        Loader theirs = loaderOf(library, aClass("X")), ours = new Loader() {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return theirs.loadClass(name);
            }
        };
        ours.with("X", aClass("X").build()).with("Main", running(aClass("Main"), "ldc X, pop, ldc Library, pop, " + code).build());
        theirs.loadClass(label.equals("never run") ? "Library" : "X");
        var run = ours.loadClass("Main").getMethod("run");
        for (int i = 0; i < 600; i++) {
            try {
                run.invoke(null);
            } catch (ReflectiveOperationException thrown) {
                if (i == 0) {
                    System.out.println(label + ": " + thrown.getCause().toString().split(",")[0]);
                }
            }
        }
        print(label + ", then the other X", () -> theirs.loadClass("X"));
    }

    public static void main(String[] args) throws Exception {
        requests("universal types", "ldc (Ljava/lang/Integer;[Ljava/lang/invoke/CallSite;)Ljava/lang/Long;");
        requests("after another type", "ldc (Ljava/lang/Integer;Ljava/util/List;)Ljava/lang/Long;");
        requests("polymorphic call", "ldc handle 6 java/lang/System.gc:()V, invokevirtual java/lang/invoke/MethodHandle.invoke:()LGone;");
        withTwoXs("run", "getstatic Library.f:[LX;");
        withTwoXs("never run", "invokestatic Library.gone:()V, getstatic Library.f:[LX;");
    }
}
