package leaks;

import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Each loader is named after what holds it. */
public class Leaks {
    static class Cache {
        static final Map<Integer, Object> entries = new HashMap<>();
    }

    record Link(Object next) {}

    static Object chain, longWay, soft, weak;

    static Object plugin(String name) throws Exception {
        var loader = new URLClassLoader(name, new URL[] {Path.of("plugin.jar").toUri().toURL()}, null);
        return loader.loadClass("plugin.Plugin").getConstructor().newInstance();
    }

    static Object linked(int links, Object end) {
        return links == 0 ? end : new Link(linked(links - 1, end));
    }

    static void leak() throws Exception {
        Cache.entries.put(3, plugin("cache"));
        ((URLClassLoader) Cache.entries.get(3).getClass().getClassLoader()).close();
        longWay = linked(10, Cache.entries.get(3));
        chain = linked(50, plugin("chain").getClass());
        soft = new SoftReference<>(plugin("soft"));
        weak = new WeakReference<>(plugin("weak"));
        plugin("nothing");
        Thread.currentThread().setContextClassLoader(plugin("context").getClass().getClassLoader());
    }

    public static void main(String[] args) throws Exception {
        leak();
        Object variable = plugin("variable");
        System.exit(0);
        System.out.println(variable);
    }
}
