package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;
import support.Loader;

/** Loader constraints (JVMS 5.3.4). Main's loader has its own copy of Token, which the classes of the library also use. */
public class Constraints {
    public static class Token {}

    public static class Library {
        public static Token field;

        public static Token make() {
            return null;
        }

        public Token get() {
            return null;
        }

        Token inPackage() {
            return null;
        }
    }

    public interface Source {
        Token get();
    }

    public abstract static class Partial implements Source {}

    static final String PREFIX = "linking/Constraints$", TOKEN = PREFIX + "Token", TYPE = "L" + TOKEN + ";";
    static final String LIBRARY = PREFIX + "Library", SOURCE = PREFIX + "Source", LOAD = "ldc " + TOKEN;

    public static void main(String[] args) {
        new Token();
        ClassBuilder copy = aClass(TOKEN);
        String[] uses = {"getstatic " + LIBRARY + ".field:" + TYPE, "invokestatic " + LIBRARY + ".make:()" + TYPE,
            "aconst_null, invokeinterface !" + SOURCE + ".get:()" + TYPE, "ldc handle 6 " + LIBRARY + ".make:()" + TYPE,
            "ldc handle 2 " + LIBRARY + ".field:" + TYPE};
        for (String use : uses) {
            run("loaded, then " + use.replace(PREFIX, ""), LOAD + ", pop, " + use, copy);
        }
        run("used, then loaded", uses[0] + ", pop, " + LOAD, copy);
        run("used, and never loaded", uses[1], copy);
        run("used, then delegated", uses[1] + ", pop, " + LOAD);

        ClassBuilder[] overriders = {aClass("Heir", LIBRARY), aClass("Heir", OBJECT, SOURCE), aClass("Heir", "Base", SOURCE)};
        ClassBuilder base = aClass("Base");
        for (ClassBuilder overrider : new ClassBuilder[] {overriders[0], overriders[1], base}) {
            overrider.method(PUBLIC, "get:()" + TYPE, "aconst_null", "areturn");
        }
        for (ClassBuilder heir : overriders) {
            run("loaded, then overridden", LOAD + ", pop, make Heir", copy, heir, base);
            run("overridden, then loaded", "make Heir, pop, " + LOAD, copy, heir, base);
        }

        ClassBuilder neighbour = aClass("linking/Heir", LIBRARY).method(0, "inPackage:()" + TYPE, "aconst_null", "areturn");
        run("not overridden across loaders", LOAD + ", pop, make linking/Heir", copy, neighbour);

        for (String parent : new String[] {PREFIX + "Partial", OBJECT}) {
            ClassBuilder narrowed = aClass("Heir", parent, SOURCE).method(PROTECTED, "get:()" + TYPE, "aconst_null", "areturn");
            run("implemented with less access, below " + parent, LOAD + ", pop, make Heir", copy, narrowed);
        }

        Loader loader = loaderOf(running(aClass("Main"), uses[1]));
        run("constrained", loader, "Main");
        print("then defined", () -> loader.define(null, copy.build()));
    }
}
