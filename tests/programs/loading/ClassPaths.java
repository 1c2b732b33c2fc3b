package loading;

import static support.Report.*;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.zip.*;
import support.ClassBuilder;

/** How a loader searches its folders and jars, which the VM may do with an index of its own. */
public class ClassPaths {
    static final String HERE = Path.of("").toAbsolutePath().toUri().getRawPath();

    static class Open extends URLClassLoader {
        Open(String... paths) throws IOException {
            super(new URL[0], null);
            for (String path : paths) {
                add(path);
            }
        }

        void add(String path) throws IOException {
            addURL(new URL("file:" + HERE + path));
        }

        void find(String... names) {
            for (String name : names) {
                attempt(name, () -> {
                    Class<?> type = loadClass(name);
                    String source = local(type.getProtectionDomain().getCodeSource().getLocation());
                    return source + " " + type.getSuperclass().getName() + " "
                            + type.getPackage().getImplementationVersion();
                });
            }
        }

        void list(String name) {
            attempt(name, () -> local(getResource(name)) + " " + local(Collections.list(getResources(name))));
        }
    }

    static String local(Object urls) {
        return String.valueOf(urls).replace(HERE, "");
    }

    static byte[] content(String file) {
        String name = file.replaceFirst("META-INF/versions/\\d+/", "").replace(".class", "");
        return ClassBuilder.aClass(name, file.contains("versions/11/") ? "java/lang/Thread" : ClassBuilder.OBJECT)
                .build();
    }

    static void jar(String path, String manifest, String... files) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(Path.of(path)))) {
            zip.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
            zip.write(("Manifest-Version: 1.0\n" + manifest).getBytes());
            for (String file : files) {
                zip.putNextEntry(new ZipEntry(file));
                zip.write(content(file));
            }
        }
    }

    static void loose(String file) throws IOException {
        Files.createDirectories(Path.of("a folder", file).getParent());
        Files.write(Path.of("a folder", file), content(file));
    }

    public static void main(String[] args) throws Exception {
        loose("p/Loose.class");
        jar("first.jar", "Class-Path: named.jar first.jar\nImplementation-Version: 1\n", "p/", "p/A.class",
                "p/B.class", "p/Loose.class");
        jar("named.jar", "Implementation-Version: 2\n", "p/B.class", "p/C.class", "q/A.class", "q/B.class",
                "Top.class");
        jar("last.jar", "", "p/C.class", "p/D.class", "p/Late.class");
        jar("sealed.jar", "Sealed: true\n", "s/A.class", "s/B.class", "q/Sealed.class");
        jar("intruder.jar", "", "s/C.class", "s/D.class");
        String[] versioned = {"m/A.class", "META-INF/versions/9/m/A.class", "META-INF/versions/11/m/A.class",
            "META-INF/versions/99/m/A.class", "META-INF/versions/11/m/Only.class",
                    "META-INF/versions/99/m/Future.class"};
        jar("multi.jar", "Multi-Release: true\n", versioned);
        jar("single.jar", "", versioned);
        Files.writeString(Path.of("text.jar"), "not a jar");

        Open loader = new Open("absent.jar", "a%20folder/", "first.jar", "last.jar");
        loader.find("p.A", "p.B", "p.C", "p.D", "p.Loose", "q.A", "q.B", "Top", "p.Absent", "p/A", "p..A", "s.A");
        loose("p/Late.class");
        loader.add("sealed.jar");
        loader.add("intruder.jar");
        loader.find("p.Late", "s.A", "s.B", "s.C", "s.D", "q.Sealed");
        show("one domain",
                loader.loadClass("q.A").getProtectionDomain() == loader.loadClass("q.B").getProtectionDomain());
        List.of("p/B.class", "p/Loose.class", "p", "p/", "absent", "../first.jar").forEach(loader::list);

        for (String jar : List.of("multi.jar", "single.jar")) {
            new Open(jar).find("m.A", "m.Only", "m.Future");
            new Open(jar).list("m/A.class");
        }
        new Open("first.jar", "text.jar", "last.jar").find("p.D", "p.A", "p.Absent");

        Open closed = new Open("last.jar");
        closed.find("p.C");
        closed.close();
        closed.find("p.C", "p.D");

        Open cut = new Open("last.jar");
        cut.find("p.C");
        Files.write(Path.of("last.jar"), new byte[0]);
        failure("cut short", () -> cut.loadClass("p.D"));
    }
}
