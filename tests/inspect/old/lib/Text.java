package lib;

/** An older release of the library. */
public class Text {
    public static String trim(String text) { return text.trim(); }

    public String pad(String text) { return text + " "; }

    public static String describe(Style style) { return style.name(); }

    public interface Style {
        String apply(String text);

        String name();

        int weight();
    }

    public static class Font {}

    public static class Bold {}
}
