package checked;

import java.util.ServiceLoader;
import java.util.function.UnaryOperator;
import lib.Text;

/** With the old library first on the class path, each of these has a fault of its own. */
public class Main {
    static { System.out.println("the check ran the program"); }

    public interface Report { void print(); }

    public static class Wrapping implements Report {
        @Override
        public void print() { Text.wrap("by a service"); }
    }

    static class NeverMade implements Report {
        @Override
        public void print() { Text.width++; }
    }

    static class Plain implements Text.Style {
        @Override
        public String apply(String text) { return text; }
    }

    static class Derived extends Text.Base {}

    static class Fonts {
        static Text.Font heading() { return new Text.Bold(); }
    }

    static class Logs {
        static final boolean IS_THERE = isThere("lib.Text$Log");

        static boolean isThere(String name) {
            return Logs.class.getResource("/" + name.replace('.', '/') + ".class") != null;
        }
    }

    static void colour() {
        Text.Colours.enable();
    }

    static void neverCalled() {
        Fonts.heading();
    }

    static void start() {
        UnaryOperator<String> pad = Text::pad;
        new Derived();
    }

    public static void main(String[] args) {
        start();
        if (Logs.IS_THERE) {
            new Text.Log();
        }
        new Plain().apply(Text.describe(new Plain()));
        try {
            colour();
        } catch (NoClassDefFoundError optional) {
            System.out.println("no colours");
        }
        for (Report report : ServiceLoader.load(Report.class)) {
            report.print();
        }
    }
}
