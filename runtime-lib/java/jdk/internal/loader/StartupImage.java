package jdk.internal.loader;

import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Field;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.misc.TerminatingThreadLocal;
import jdk.internal.misc.Unsafe;
import jdk.internal.misc.WarmUp;
import jdk.internal.ref.CleanerFactory;

/**
 * Readies the class library to be saved in the start-up image, and gives it each later run's own state.
 *
 * <p>A property that differs between runs has a placeholder for its value while the image is built. The library keeps
 * that one {@code String} in several places, so a run rewrites the string itself, before anything else can look at it.
 */
final class StartupImage {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    /** A private field, found while building so that resuming needs no reflection. */
    private record Slot(Object holder, long offset) {
        static Slot of(Object holder, String className, String name) {
            try {
                Field field = Class.forName(className).getDeclaredField(name);
                return holder == null
                        ? new Slot(UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field))
                        : new Slot(holder, UNSAFE.objectFieldOffset(field));
            } catch (ReflectiveOperationException e) {
                throw new InternalError(e);
            }
        }

        Object get() {
            return UNSAFE.getReference(holder, offset);
        }

        void set(Object value) {
            UNSAFE.putReference(holder, offset, value);
        }

        void setBoolean(boolean value) {
            UNSAFE.putBoolean(holder, offset, value);
        }
    }

    private static final long VALUE = UNSAFE.objectFieldOffset(String.class, "value");
    private static final long CODER = UNSAFE.objectFieldOffset(String.class, "coder");
    private static final long HASH = UNSAFE.objectFieldOffset(String.class, "hash");

    private static final String FILE_SYSTEM = "sun.nio.fs.UnixFileSystem";
    private static final Slot DIRECTORY = Slot.of(FileSystems.getDefault(), FILE_SYSTEM, "defaultDirectory");
    private static final Slot LIBRARY_PATHS =
            Slot.of(null, "jdk.internal.loader.NativeLibraries$LibraryPaths", "USER_PATHS");
    private static final Slot DIRECT_MEMORY = Slot.of(null, "jdk.internal.misc.VM", "directMemory");
    private static final Slot[] APPENDS = {
        Slot.of(FileDescriptor.in, "java.io.FileDescriptor", "append"),
        Slot.of(FileDescriptor.out, "java.io.FileDescriptor", "append"),
        Slot.of(FileDescriptor.err, "java.io.FileDescriptor", "append"),
    };

    private static final BuiltinClassLoader APP_LOADER = (BuiltinClassLoader) ClassLoaders.appClassLoader();
    private static final String JAVA_HOME = System.getProperty("java.home");
    /** The one jar that every JDK has. */
    private static final String JAR = JAVA_HOME.concat("/lib/jrt-fs.jar");
    private static final Properties PROPERTIES = System.getProperties();
    @SuppressWarnings("unchecked")
    private static final Map<String, String> SAVED_PROPERTIES =
            (Map<String, String>) Slot.of(null, "jdk.internal.misc.VM", "savedProps").get();
    private static final boolean LIMITS_DIRECT_MEMORY =
            !List.of("", "-1").contains(SAVED_PROPERTIES.getOrDefault("sun.nio.MaxDirectMemorySize", ""));
    private static final Map<String, String> PLACEHOLDERS = new HashMap<>();

    /** The main thread, then the library's own. */
    private static Thread[] threads;

    /** What the boot wrote to standard error, which each run has to say again. */
    private static byte[] warnings;

    private StartupImage() {}

    /** Runs what programs commonly run. {@code patched} names the properties that have placeholders. */
    static void warmUp(String[] patched, byte[] bootWarnings) throws Throwable {
        warnings = bootWarnings;
        for (String name : patched) {
            PLACEHOLDERS.put(name, PROPERTIES.getProperty(name));
        }
        Slot.of(FileSystems.getDefault(), FILE_SYSTEM, "needToResolveAgainstDefaultDirectory").setBoolean(false);
        // These search the class path, but keep nothing of the answer, or else are left to initialise in each run.
        APP_LOADER.setClassPath(new URLClassPath(JAVA_HOME, false));
        WarmUp.services();
        // Anything else that searched it would remember the answer. It is made to throw instead.
        APP_LOADER.setClassPath((URLClassPath) UNSAFE.allocateInstance(URLClassPath.class));

        URLClassPath path = new URLClassPath(JAR, false);
        WarmUp.run(newLoader(path), new File(JAR));
        path.closeLoaders();
        CleanerFactory.cleaner();
        // The reference handler begins with this, and in a resumed VM it may begin when the heap is full.
        UNSAFE.ensureClassInitialized(jdk.internal.ref.Cleaner.class);
    }

    /** Undoes what the warm-up and the rehearsal would leave for a run to see. */
    static void tidy() {
        // Native buffers are cached by thread.
        TerminatingThreadLocal.threadTerminated();
        UNSAFE.putReference(Thread.currentThread(), UNSAFE.objectFieldOffset(Thread.class, "threadLocals"), null);
        if (Runtime.version().feature() >= 25) {
            Object holder = Slot.of(Thread.currentThread(), "java.lang.Thread", "holder").get();
            Slot.of(holder, "java.lang.Thread$FieldHolder", "terminatingThreadLocals").set(null);
        }
        // A run may choose another handler for jars.
        ((Map<?, ?>) Slot.of(null, "java.net.URL", "handlers").get()).remove("jar");
        // These numbers show in the names of classes.
        String proxies = "java.lang.reflect.Proxy$ProxyBuilder";
        ((AtomicLong) Slot.of(null, proxies, "nextUniqueNumber").get()).set(0);
        ((AtomicInteger) Slot.of(null, proxies, "counter").get()).set(0);
    }

    private static BuiltinClassLoader newLoader(URLClassPath path) {
        return new BuiltinClassLoader("warm-up", (BuiltinClassLoader) APP_LOADER.getParent(), path);
    }

    /** Does what every run does. A loader like the application's defines the classes, which must not stay. */
    static void rehearseLaunch() throws IOException {
        rehearse(JAVA_HOME);
        WarmUp.launch();
        URLClassPath path = new URLClassPath(JAR, false);
        BuiltinClassLoader loader = newLoader(path);
        URL url = path.getURLs()[0];
        loader.defineOrCheckPackage("loose", null, url);
        loader.findClass(null, "jdk.internal.jimage.ImageHeader");
        path.closeLoaders();
    }

    /** Does what the common cleaner's thread would. */
    static void runCleaners() {
        Object cleaner = Slot.of(CleanerFactory.cleaner(), "java.lang.ref.Cleaner", "impl").get();
        ReferenceQueue<?> queue = (ReferenceQueue<?>) Slot.of(cleaner, "jdk.internal.ref.CleanerImpl", "queue").get();
        for (Object reference; (reference = queue.poll()) != null; ) {
            ((Cleaner.Cleanable) reference).clean();
        }
    }

    /** The last code to run before the image is saved. */
    static void freeze(Thread[] allThreads) {
        threads = allThreads;
        Slot.of(null, "java.nio.Bits", "MEMORY_LIMIT_SET").setBoolean(false);
        rehearse("/");
    }

    /** Resumes with one value for all the placeholders, and so for all that is made from them. */
    private static void rehearse(String folder) {
        String[] properties = new String[2 * PLACEHOLDERS.size() + 2];
        Arrays.fill(properties, folder);
        int i = 0;
        properties[i] = "sun.java.command";
        for (String name : PLACEHOLDERS.keySet()) {
            properties[i += 2] = name;
        }
        resume(properties, 0);
        PROPERTIES.remove(properties[0]);
        SAVED_PROPERTIES.remove(properties[0]);
    }

    /**
     * Takes on this run's properties, as names and values in turn. {@code appending} has a bit for each standard stream
     * that was opened to append. Returns the main thread's group.
     */
    static ThreadGroup resume(String[] properties, int appending) {
        for (int i = 0; i < properties.length; i += 2) {
            String name = properties[i];
            String value = properties[i + 1];
            String placeholder = PLACEHOLDERS.get(name);
            if (placeholder != null) {
                UNSAFE.putReference(placeholder, VALUE, UNSAFE.getReference(value, VALUE));
                UNSAFE.putByte(placeholder, CODER, UNSAFE.getByte(value, CODER));
                UNSAFE.putInt(placeholder, HASH, 0);
            } else {
                PROPERTIES.put(name, value);
                SAVED_PROPERTIES.put(name, value);
            }
        }
        DIRECTORY.set(PLACEHOLDERS.get("user.dir").getBytes(StandardCharsets.UTF_8));
        LIBRARY_PATHS.set(ClassLoaderHelper.parsePath(PLACEHOLDERS.get("java.library.path")));
        APP_LOADER.setClassPath(new URLClassPath(PLACEHOLDERS.get("java.class.path"), false));
        if (!LIMITS_DIRECT_MEMORY) {
            UNSAFE.putLong(DIRECT_MEMORY.holder, DIRECT_MEMORY.offset, Runtime.getRuntime().maxMemory());
        }
        for (int stream = 0; stream < APPENDS.length; stream++) {
            APPENDS[stream].setBoolean((appending >> stream & 1) != 0);
        }
        if (warnings.length > 0) {
            System.err.write(warnings, 0, warnings.length);
        }
        return Thread.currentThread().getThreadGroup();
    }
}
