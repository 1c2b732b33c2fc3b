/** What main.rs and host.c both call. */
public class Guest {
    static int total = 7;
    int count;
    String name = "a name of some length";

    Guest() {}

    Guest(int count) { this.count = count; }

    static int add(int a, int b) { return a + b; }

    static long add(long a, long b) { return a + b; }

    int next(int value, Object unused) { return value + 1; }

    static Object same(Object value) { return value; }

    static String echo(String text) { return text; }

    static byte[] echo(byte[] bytes) { return bytes; }

    static String[] echo(String[] texts) { return texts; }

    static void fail() { throw new IllegalStateException("as asked"); }

    static native int hostAdd(int a, int b);

    static native String hostEcho(String text);

    static void callHostAdd(int count) { while (count-- > 0) hostAdd(count, count); }

    static void callHostEcho(int count) { while (count-- > 0) hostEcho("hello, host program"); }
}
