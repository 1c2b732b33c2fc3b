package loading;

import static support.Report.*;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import support.Loader;

// gc-stress: 50
/** Look-ups that are made again and again, which the VM may answer from what it has learnt. */
public class Repeats {
    public static class First {}

    public static class Other {}

    public static void main(String[] args) throws Exception {
        String first = First.class.getName(), other = Other.class.getName();
        ClassLoader[] loaders = {Repeats.class.getClassLoader(), new Loader(first, other)};
        int wrong = 0;
        for (int round = 0; round < 3000; round++) {
            // After a collection, a new name takes the place in memory that another had.
            String name = round % 3 == 0 ? first : new String((round % 7 < 3 ? first : other).toCharArray());
            for (ClassLoader loader : loaders) {
                Class<?> found = Class.forName(name, false, loader);
                wrong += found.getName().equals(name) && found.getClassLoader() == loader ? 0 : 1;
            }
        }
        show("wrong classes", wrong);

        Path folder = Files.createDirectories(Path.of("late", "loading"));
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.getParent().toUri().toURL()}, null)) {
            attempt("absent", () -> loader.loadClass(first));
            attempt("still absent", () -> loader.loadClass(first));
            Files.write(folder.resolve("Repeats$First.class"), Loader.bytes(first));
            attempt("written", () -> loader.loadClass(first));
        }

        // These are in no package, so they are looked for in every module.
        var descriptors = Collections.list(ClassLoader.getSystemResources("module-info.class")).toString();
        show("in modules", descriptors.contains("jrt:/java.base/"), descriptors.contains("jrt:/java.sql/"),
                descriptors.contains("jrt:/jdk.compiler/"));
        show("on the class path", ClassLoader.getSystemResource("loading/Repeats.class").getProtocol());
        show("nowhere", ClassLoader.getSystemResource("META-INF/é.txt"), ClassLoader.getSystemResource("absent"));
    }
}
