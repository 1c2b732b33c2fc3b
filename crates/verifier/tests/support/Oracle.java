import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;

/**
 * Defines and links each class file on standard input, without running any of it, and prints a line for each: the
 * error, its message and the classes that linking asked for. The error is "Undefinable" where supertypes were to blame.
 */
public class Oracle extends ClassLoader {
    private final Set<String> requested = new TreeSet<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        requested.add(name.replace('.', '/'));
        return super.loadClass(name, resolve);
    }

    private String judge(byte[] bytes) {
        Class<?> defined;
        try {
            defined = defineClass(null, bytes, 0, bytes.length);
        } catch (ClassFormatError e) {
            return describe(e);
        } catch (LinkageError | SecurityException e) {
            return "Undefinable\t\t";
        }
        requested.clear();
        try {
            // Looking for a member links the class first.
            MethodHandles.privateLookupIn(defined, MethodHandles.lookup()).findStaticGetter(defined, "no such", int.class);
            throw new AssertionError();
        } catch (NoSuchFieldException linked) {
            return "\t\t" + String.join(";", requested);
        } catch (IllegalAccessException e) {
            return describe(e.getCause());
        } catch (LinkageError e) {
            return describe(e);
        }
    }

    private static String describe(Throwable error) {
        String message = String.valueOf(error.getMessage()).replace('\t', ' ');
        return error.getClass().getSimpleName() + "\t" + message + "\t";
    }

    public static void main(String[] args) throws IOException {
        var in = new DataInputStream(new BufferedInputStream(System.in));
        var out = new PrintStream(new BufferedOutputStream(System.out), false, "UTF-8");
        for (int length; (length = in.readInt()) >= 0; ) {
            out.println(new Oracle().judge(in.readNBytes(length)).replace('\n', '|'));
        }
        out.flush();
    }
}
