import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** Makes a large report: 20,000 classes on two threads, failures, and names that are markup. */
public class Many {
    static final String MARKUP = "<img src=x onerror=alert(1)><!--<script>";

    static class Slow {
        static int answer = 42;

        static {
            try {
                Thread.sleep(500);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Broken {
        static int value = Integer.parseInt("</script>" + MARKUP);
    }

    /** Defines copies of {@link Template00000} under names of the same length. */
    static class Copier extends URLClassLoader {
        Copier(String name) throws Exception {
            super(name, new URL[] {Path.of(MARKUP + ".jar").toUri().toURL()}, null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = TEMPLATE.replace("Template00000", name.replace('.', '/')).getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static String TEMPLATE;
    static ClassLoader first, second;

    static void copy(ClassLoader loader, int from, int to) {
        try {
            for (int number = from; number < to; number++) {
                Class.forName("made.Cop" + number, true, loader);
            }
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream template = Many.class.getResourceAsStream("Template00000.class")) {
            TEMPLATE = new String(template.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        first = new Copier("first");
        second = new Copier(MARKUP);
        Thread worker = new Thread(() -> copy(second, 19_999, 30_000), MARKUP);
        worker.start();
        copy(first, 10_000, 20_000);
        worker.join();
        Class.forName("<img src=x y>", true, first);
        System.out.println(Slow.answer);
        try {
            Class.forName("optional.Absent");
        } catch (ClassNotFoundException expected) {
            Broken.value++;
        }
    }
}

class Template00000 {
    static int number = 7;
}
