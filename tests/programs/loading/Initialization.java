package loading;

import static support.Report.*;

// gc-stress: 200
/** What triggers initialisation, in which order it runs, and what a failure leaves behind (JVMS 5.5). */
public class Initialization {
    static int note(String name) {
        System.out.println("  <clinit> of " + name);
        return 1;
    }

    interface Plain { int PLAIN = note("Plain"); }

    interface WithDefault {
        int WITH_DEFAULT = note("WithDefault");

        default void method() {}
    }

    static class Parent { static int inherited = note("Parent"); }

    static class Child extends Parent implements Plain, WithDefault { static int own = note("Child"); }

    static class Ping { static int value = Pong.value + 1; }

    static class Pong { static int value = Ping.value + 10; }

    static class Throws { static int value = 1 / (note("Throws") - 1); }

    static class Heir extends Throws { static int own = note("Heir"); }

    static class ThrowsError {
        static int value = fail();

        static int fail() {
            throw new InternalError("not wrapped");
        }
    }

    public static void main(String[] args) {
        show("no trigger", new Child[1].length, Child.class, new Object() instanceof Child);
        show("an inherited field", Child.inherited);
        show("new", new Child() != null);
        show("an interface's field", Child.PLAIN);
        show("a cycle sees zero", Ping.value, Pong.value);
        try {
            show("unreachable", Throws.value);
        } catch (ExceptionInInitializerError e) {
            show("first use", e, e.getCause());
        }
        attempt("second use", () -> Throws.value);
        attempt("a subclass", () -> Heir.own);
        attempt("an Error", () -> ThrowsError.value);
    }
}
