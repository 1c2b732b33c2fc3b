package loading;

import static support.Report.*;

// gc-stress: 200
/** Which names forName and loadClass accept, and which of them initialise. */
public class ForName {
    static class Lazy {
        static {
            System.out.println("Lazy is initialised");
        }
    }

    public static void main(String[] args) throws Exception {
        ClassLoader app = ForName.class.getClassLoader();
        String lazy = "loading.ForName$Lazy";
        show("loadClass", app.loadClass(lazy));
        show("without initialising", Class.forName(lazy, false, app));
        show("in a module", Class.forName(app.getUnnamedModule(), lazy));
        show("as an element", Class.forName("[[L" + lazy + ";"));
        show("forName", Class.forName(lazy) == Lazy.class, Class.forName(lazy) == app.loadClass(lazy));

        for (String name : new String[] {"", "int", "[I", "[V", "[", "[Labsent.Thing;", "[Ljava.lang.String",
                "java/lang/String", "java.lang.string", "Ljava.lang.String;", "loading.Ünknown"}) {
            attempt("forName " + name, () -> Class.forName(name));
        }
        show("255 dimensions", Class.forName("[".repeat(255) + "J").getName().length());
        failure("256 dimensions", () -> Class.forName("[".repeat(256) + "J"));
        failure("null", () -> Class.forName(null));
        attempt("loadClass of an array", () -> app.loadClass("[I"));
        attempt("the boot loader and the class path", () -> Class.forName(lazy, false, null));
    }
}
