package support;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** A child-first loader: it defines the classes that it was given, and leaves the rest to the class path. */
public class Loader extends ClassLoader {
    private final Map<String, byte[]> own = new HashMap<>();

    /** Takes its own copy of each named class. */
    public Loader(String... names) {
        for (String name : names) {
            with(name, bytes(name));
        }
    }

    /** A null class file makes the class absent. */
    public Loader with(String name, byte[] classFile) {
        own.put(name, classFile);
        return this;
    }

    public Class<?> define(String name, byte[] classFile) {
        return defineClass(name, classFile, 0, classFile.length);
    }

    public Object create(String name) throws ReflectiveOperationException {
        var constructor = Class.forName(name, true, this).getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!own.containsKey(name)) {
            return super.loadClass(name, resolve);
        }
        if (own.get(name) == null) {
            throw new ClassNotFoundException(name);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : define(name, own.get(name));
        }
    }

    public static byte[] bytes(String name) {
        try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The class file with one text replaced by another of the same length. */
    public static byte[] edited(String name, String from, String to) {
        String text = new String(bytes(name), StandardCharsets.ISO_8859_1);
        return text.replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }
}
