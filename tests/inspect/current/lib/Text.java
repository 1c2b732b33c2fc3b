package lib;

/** The library as the programs were compiled against it. */
public class Text {
    public static int width = 80;

    public static String wrap(String text) { return text; }

    public static String trim(String text) { return text.strip(); }

    public static String pad(String text) { return text + " "; }

    public static String describe(Style style) { return style.toString(); }

    public interface Style { String apply(String text); }

    public static class Font {}

    public static class Bold extends Font {}

    public static class Base {}

    public static class Log {}

    public static class Colours {
        public static void enable() {}
    }
}
