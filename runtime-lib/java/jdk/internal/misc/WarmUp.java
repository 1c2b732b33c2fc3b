package jdk.internal.misc;

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.jar.*;
import java.util.zip.*;
import sun.launcher.LauncherHelper;

/**
 * Runs the library code that programs commonly run, so that the start-up image has it loaded, initialised, translated
 * and resolved. This class has what touches files and loaders, and {@link WarmUpValues} has the rest.
 *
 * <p>Nothing here may look at the environment, the class path or the default time zone, draw a random
 * number, write a file or leave one open. The builder checks for most of that.
 */
public final class WarmUp {
    /** The builder's standard output is discarded. */
    static final PrintStream OUT = System.out;

    private static final Path RELEASE = Path.of(System.getProperty("java.home"), "release");
    private static final Path DISCARD = Path.of("/dev/null");
    /** In a folder that cannot exist. */
    private static final Path ABSENT = RELEASE.resolve("absent");

    private int field;

    private WarmUp() {}

    /** What the launcher is rehearsed on. */
    public static void main(String[] arguments) {
        OUT.println("text");
    }

    /** What the launcher does, and searches in vain through the application loader. */
    public static void launch() throws IOException {
        LauncherHelper.checkAndLoadMain(true, 1, WarmUp.class.getName());
        main(new String[0]);
        Class.forName(ClassLoader.getSystemClassLoader().getUnnamedModule(), "Absent");
        try {
            ClassLoader.getSystemClassLoader().loadClass("absent.Absent");
        } catch (ClassNotFoundException e) {
            // Only the search matters.
        }
    }

    /** Unlike the rest, this may search the class path. */
    public static void services() {
        OUT.println(ClassLoader.getSystemResource("absent.properties"));
        ServiceLoader.load(java.nio.file.spi.FileTypeDetector.class).forEach(OUT::println);
        OUT.println(java.time.zone.ZoneRulesProvider.getAvailableZoneIds().size());
    }

    /** Unlike the rest, this may start threads. */
    public static void threads() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1, task -> new Thread(task, "warm-up"));
        pool.submit(() -> Thread.currentThread()).get().join(1);
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }

    /** {@code loader} is like the application loader, and has {@code jar} on its class path. */
    public static void run(ClassLoader loader, File jar) throws Throwable {
        if (jar.isFile()) {
            loading(loader, jar);
        }
        for (String name : List.of("java.sql.DriverManager", "java.sql.SQLException")) {
            try {
                Class.forName(name, true, ClassLoader.getPlatformClassLoader());
            } catch (ClassNotFoundException e) {
                // The JDK was linked without that module.
            }
        }
        WarmUpValues.run();
        streams();
        files();
        reflection(loader);
        methodHandles();
    }

    private static void loading(ClassLoader loader, File file) throws Exception {
        String resource = JarFile.MANIFEST_NAME;
        try (JarFile jar = new JarFile(file)) {
            OUT.println(jar.getManifest().getMainAttributes().getValue("Main-Class"));
            try (InputStream in = jar.getInputStream(jar.getEntry(resource))) {
                in.readAllBytes();
            }
        }
        try (ZipInputStream in = new ZipInputStream(new FileInputStream(file))) {
            for (int i = 0; i < 3 && in.getNextEntry() != null; i++) {
                in.transferTo(OutputStream.nullOutputStream());
            }
        }
        try (URLClassLoader urls = new URLClassLoader(new URL[] {file.toURI().toURL()}, null)) {
            for (ClassLoader each : List.of(loader, urls)) {
                try {
                    Class.forName("absent.Absent", true, each);
                } catch (ClassNotFoundException e) {
                    OUT.println(e.getMessage());
                }
                OUT.println(each.getResource("absent.properties"));
                OUT.println(each.getResourceAsStream("absent.properties"));
                OUT.println(Collections.list(each.getResources("META-INF/MANIFEST.MF")));
                ServiceLoader.load(java.nio.file.spi.FileTypeDetector.class, each).forEach(OUT::println);
            }
            URLConnection connection = urls.findResource(resource).openConnection();
            connection.setUseCaches(false);
            try (InputStream in = connection.getInputStream()) {
                new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8)).readLine();
            }
        }
        try (ZipFile zip = new ZipFile(file)) {
            OUT.println(zip.stream().map(ZipEntry::getSize).findFirst() + " " + Collections.list(zip.entries()).size());
        }
        try (InputStream in = RELEASE.toUri().toURL().openStream()) {
            in.read();
        }
        OUT.println(URI.create("https://host:1/a/../b?c=d#e").normalize().resolve("f"));
    }

    private static void streams() throws IOException {
        try (BufferedReader reader = new BufferedReader(new FileReader(RELEASE.toFile()))) {
            OUT.println(reader.readLine() + reader.lines().count());
        }
        try (InputStream in = new BufferedInputStream(new FileInputStream(RELEASE.toString()))) {
            new Properties().load(in);
        }
        try (InputStream in = new FileInputStream(RELEASE.toFile())) {
            OUT.println(new String(in.readAllBytes(), StandardCharsets.UTF_8));
        }
        try (PrintWriter writer = new PrintWriter(new BufferedWriter(new FileWriter(DISCARD.toFile())))) {
            writer.println("é");
            writer.printf("%d%n", 1);
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(bytes))) {
            out.writeInt(1);
            out.writeLong(2);
            out.writeUTF("three");
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
        OUT.println(in.readInt() + in.readLong() + in.readUTF());
        try (Scanner scanner = new Scanner(new ByteArrayInputStream("1 2.5 word\nline\n".getBytes()))) {
            OUT.println(scanner.nextInt() + scanner.next() + scanner.next() + scanner.nextLine()
                    + scanner.hasNextLine());
        }
        new IllegalStateException("outer", new IOException("inner"))
                .printStackTrace(new PrintWriter(new StringWriter()));
        new RuntimeException().printStackTrace();

        File file = RELEASE.toFile();
        OUT.println(file.exists() + file.getCanonicalPath() + file.length() + file.isDirectory() + file.lastModified());
        OUT.println(Arrays.toString(file.getParentFile().listFiles()) + new File(file.getParent(), file.getName()));
        try (RandomAccessFile random = new RandomAccessFile(file, "r")) {
            random.seek(random.length() - 1);
            random.readFully(new byte[1]);
        }
    }

    private static void files() throws IOException {
        Files.writeString(DISCARD, Files.readString(RELEASE) + "é");
        Files.write(DISCARD, Files.readAllLines(RELEASE));
        Files.write(DISCARD, Files.readAllBytes(RELEASE), StandardOpenOption.APPEND);
        try (var lines = Files.lines(RELEASE); Writer writer = Files.newBufferedWriter(DISCARD)) {
            writer.write(lines.findFirst().orElse(""));
        }
        try (FileChannel channel = FileChannel.open(RELEASE)) {
            ByteBuffer buffer = ByteBuffer.allocate(16);
            channel.read(buffer);
            OUT.println(buffer.flip().getInt() + " " + buffer.getLong() + channel.size() + channel.position());
        }
        try (var listed = Files.list(RELEASE.getParent()); var walked = Files.walk(RELEASE.getParent(), 1)) {
            OUT.println(listed.filter(Files::isRegularFile).sorted().count()
                    + walked.filter(Files::isDirectory).count());
        }
        OUT.println(Files.size(RELEASE) + " " + Files.exists(RELEASE) + Files.exists(ABSENT)
                + Files.isReadable(RELEASE));
        OUT.println(Files.readAttributes(RELEASE, BasicFileAttributes.class).lastModifiedTime().toMillis());
        OUT.println(Paths.get("a", "b").toAbsolutePath().normalize().getFileName().resolveSibling("c").startsWith("c"));
        OUT.println(RELEASE.getParent().relativize(RELEASE.toRealPath()));
        try {
            Files.delete(ABSENT);
        } catch (IOException e) {
            OUT.println(e);
        }
    }

    private static void reflection(ClassLoader loader) throws Exception {
        Class<?> type = Class.forName(WarmUp.class.getName());
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        Object instance = constructor.newInstance();
        type.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        Field field = type.getDeclaredField("field");
        field.set(instance, field.get(instance));
        OUT.println(type.getDeclaredField("RELEASE").get(null));
        OUT.println(Arrays.toString(type.getDeclaredMethods()) + type.getSimpleName() + type.getPackage().getName());
        OUT.println(Arrays.toString(ArrayDeque.class.getGenericInterfaces()) + Array.newInstance(type, 1).getClass());
        OUT.println(Enum.valueOf(Thread.State.class, "NEW") + " " + EnumSet.allOf(Thread.State.class));

        InvocationHandler handler = (proxy, method, arguments) -> method.getReturnType() == int.class ? 0 : null;
        Class<?>[] interfaces = {Closeable.class, ObjectInput.class, List.class};
        ObjectInput proxy = (ObjectInput) Proxy.newProxyInstance(loader, interfaces, handler);
        proxy.skipBytes(1);
        proxy.close();
        OUT.println(StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass());
        OUT.println(StackWalker.getInstance().<Object>walk(it -> it.map(frame -> frame.getMethodName()).toList()));
        OUT.println(Thread.currentThread().getStackTrace()[0]);
    }

    private static void methodHandles() throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle concat =
                lookup.findVirtual(String.class, "concat", MethodType.methodType(String.class, String.class));
        OUT.println((String) concat.invokeExact("a", "b") + concat.bindTo("a").invoke("b"));
        OUT.println(concat.invokeWithArguments("a", "b"));
        VarHandle field = lookup.findVarHandle(WarmUp.class, "field", int.class);
        OUT.println(field.compareAndSet(new WarmUp(), 0, 1));
        int captured = concat.hashCode();
        OUT.println(((Supplier<String> & Serializable) () -> Integer.toString(captured)).get());
    }
}
