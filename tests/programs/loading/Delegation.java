package loading;

import static support.Report.*;

import support.Loader;

// gc-stress: 200
/** When the VM calls loadClass, what it remembers, and what it does with a wrong answer. */
public class Delegation {
    static class Base {}

    static class Derived extends Base {
        @Override
        public String toString() {
            return new java.util.BitSet().toString();
        }
    }

    static class Traced extends Loader {
        Traced(String... names) {
            super(names);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            show("asked for", name, Thread.holdsLock(this));
            return switch (name) {
                case "Null" -> null;
                case "Other" -> String.class;
                case "Throws" -> throw new IllegalStateException("from loadClass");
                default -> super.loadClass(name);
            };
        }

        boolean initiated(String name) {
            return findLoadedClass(name) != null;
        }
    }

    public static void main(String[] args) throws Exception {
        String base = "loading.Delegation$Base", derived = "loading.Delegation$Derived";
        Traced loader = new Traced(base, derived);
        Object object = loader.create(derived);
        show("a copy", object.getClass() == Derived.class, object instanceof Base);
        show("resolved at first use, and once", object.toString(), object.toString());

        loader.loadClass("java.util.Stack");
        show("after loadClass", loader.initiated("java.util.Stack"));
        Class.forName("java.util.Stack", false, loader);
        show("after forName", loader.initiated("java.util.Stack"));
        Class.forName("[Ljava.util.Stack;", false, loader);

        for (String name : new String[] {"Null", "Other", "Throws", "Absent", "Absent"}) {
            attempt(name, () -> Class.forName(name, false, loader));
        }
        failure("defined twice", () -> loader.define(base, Loader.bytes(base)));
        failure("under another name", () -> loader.define("Wrong", Loader.bytes(base)));
        attempt("in java.lang", () -> loader.define("java.lang.Mine", Loader.bytes(base)));
    }
}
