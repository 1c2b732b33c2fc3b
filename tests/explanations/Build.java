import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;
import javax.tools.*;

/**
 * Makes the jars and folders that each scenario file describes, in a folder of that file's name.
 *
 * <pre>
 * === NAME [DEPENDENCY...]     a jar or a folder, compiled against earlier ones
 * --- PATH                     a file in it, with the lines that follow; sources are compiled and left out
 * --- PATH from OTHER          a copy of an earlier file
 * --- PATH byte OFFSET VALUE   changes a byte of a compiled class
 * </pre>
 */
public class Build {
    static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, null);

    public static void main(String[] args) throws IOException {
        for (Path scenario : Files.newDirectoryStream(Path.of(args[0]), "*.txt")) {
            Path root = Path.of(scenario.getFileName().toString().replace(".txt", ""));
            String[] units = ("\n" + Files.readString(scenario)).split("\n\\$ ")[0].split("\n=== ");
            for (int i = 1; i < units.length; i++) {
                build(root, units[i].split("\n--- "));
            }
        }
    }

    static void build(Path root, String[] parts) throws IOException {
        String[] head = parts[0].strip().split(" ");
        Path target = root.resolve(head[0]);
        boolean isJar = head[0].endsWith(".jar");
        Path folder = Files.createDirectories(isJar ? Path.of("unpacked").resolve(target) : target);
        List<JavaFileObject> sources = new ArrayList<>();
        List<String[]> others = new ArrayList<>();
        for (int i = 1; i < parts.length; i++) {
            String[] file = (parts[i] + "\n").split("\n", 2);
            if (file[0].endsWith(".java")) {
                sources.add(new SimpleJavaFileObject(URI.create("text:/" + file[0]), JavaFileObject.Kind.SOURCE) {
                    @Override public CharSequence getCharContent(boolean lenient) { return file[1]; }
                });
            } else {
                others.add(file);
            }
        }
        compile(sources, Arrays.stream(head).skip(1).map(root::resolve).toList(), folder);
        for (String[] file : others) {
            String[] words = file[0].split(" ");
            Path path = folder.resolve(words[0]);
            byte[] bytes = words.length == 1 ? file[1].getBytes() : Files.readAllBytes(words.length == 3 ? root.resolve(words[2]) : path);
            if (words.length == 4) {
                bytes[Integer.parseInt(words[2])] = (byte) Integer.parseInt(words[3]);
            }
            Files.createDirectories(path.getParent());
            Files.write(path, bytes);
        }
        if (isJar) {
            pack(folder, target);
        }
    }

    /** A module is compiled against modules, and anything else against a class path. */
    static void compile(List<JavaFileObject> sources, List<Path> dependencies, Path folder) throws IOException {
        boolean isModule = sources.stream().anyMatch(it -> it.getName().endsWith("module-info.java"));
        var output = new ForwardingJavaFileManager<>(FILES) {
            @Override public boolean contains(Location location, FileObject file) { return true; }
        };
        FILES.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(folder));
        FILES.setLocationFromPaths(StandardLocation.CLASS_PATH, isModule ? List.of() : dependencies);
        FILES.setLocationFromPaths(StandardLocation.MODULE_PATH, isModule ? dependencies : List.of());
        var options = List.of("-source", "17", "-target", "17", "-proc:none", "-nowarn", "-Xlint:-options", "-XDstringConcat=inline");
        if (!sources.isEmpty() && !JAVAC.getTask(null, output, null, options, null, sources).call()) {
            throw new IOException("cannot compile " + folder);
        }
    }

    static void pack(Path folder, Path jar) throws IOException {
        Files.createDirectories(jar.getParent());
        try (var out = new ZipOutputStream(Files.newOutputStream(jar)); var files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                out.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
                Files.copy(file, out);
            }
        }
    }
}
