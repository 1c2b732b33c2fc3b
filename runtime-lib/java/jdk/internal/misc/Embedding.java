package jdk.internal.misc;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;

/** The parts of the Rust API that are shorter in Java. */
final class Embedding {
    private Embedding() {}

    /** A loader for folders and jars, which asks {@code parent} first. */
    static ClassLoader newClassLoader(String[] paths, ClassLoader parent) throws IOException {
        URL[] urls = new URL[paths.length];
        for (int i = 0; i < paths.length; i++) {
            urls[i] = new File(paths[i]).getCanonicalFile().toURI().toURL();
        }
        return new URLClassLoader(urls, parent);
    }

    /** Gives a thread that has attached itself the context class loader that the main thread starts with. */
    static void useSystemLoaderAsContext() {
        Thread.currentThread().setContextClassLoader(ClassLoader.getSystemClassLoader());
    }

    /** What {@link Throwable#printStackTrace()} would print. */
    static String stackTrace(Throwable throwable) {
        StringWriter text = new StringWriter();
        throwable.printStackTrace(new PrintWriter(text));
        return text.toString();
    }
}
