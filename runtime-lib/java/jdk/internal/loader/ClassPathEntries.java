package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLStreamHandler;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import sun.net.util.URLUtil;
import sun.net.www.ParseUtil;

/**
 * Walks a {@link URLClassPath}'s URLs in its order, for the VM's index of them. The VM reads the files; whatever has to
 * do with URLs is here.
 */
final class ClassPathEntries {
    /** What {@link #next} returns for a URL that only the library can search. */
    private static final String FOREIGN = "";

    private final URLClassPath path;
    private final URLStreamHandler jarHandler;
    private URL[] given = {};
    private int taken;
    /** From {@code Class-Path} attributes. They come before the rest of those given. */
    private final ArrayDeque<URL> named = new ArrayDeque<>();
    private final Set<String> seen = new HashSet<>();
    private final ArrayList<Entry> entries = new ArrayList<>();

    private static final class Entry {
        URL url;
        byte[] manifestBytes;
        Manifest manifest;
    }

    ClassPathEntries(URLClassPath path, URLStreamHandler jarHandler) {
        this.path = path;
        this.jarHandler = jarHandler;
    }

    /** The release whose classes a multi-release jar supplies, or 0. */
    static int release() {
        boolean disabled = "false".equals(System.getProperty("jdk.util.jar.enableMultiRelease"));
        return disabled ? 0 : JarFile.runtimeVersion().feature();
    }

    /** The file of the next entry, ending in a slash if it is a folder. Null if there is no more for now. */
    synchronized String next() {
        URL url;
        do {
            if (named.isEmpty() && taken == given.length && taken == (given = path.getURLs()).length) {
                return null;
            }
            url = named.isEmpty() ? given[taken++] : named.pop();
        } while (!seen.add(URLUtil.urlNoFragString(url)));
        Entry entry = new Entry();
        entry.url = url;
        entries.add(entry);

        String host = url.getHost();
        String file = url.getFile();
        boolean isPlain = "file".equals(url.getProtocol()) && (host == null || host.isEmpty())
                && url.getRef() == null && url.getQuery() == null && file.startsWith("/");
        try {
            return isPlain ? ParseUtil.decode(file) : FOREIGN;
        } catch (IllegalArgumentException e) {
            return FOREIGN;
        }
    }

    /** Notes the manifest of the jar that was just opened. False if only the library can follow its class path. */
    synchronized boolean opened(byte[] manifest, String classPath) {
        Entry entry = entries.get(entries.size() - 1);
        entry.manifestBytes = manifest;
        if (classPath == null) {
            return true;
        }
        ArrayDeque<URL> reversed = new ArrayDeque<>();
        try {
            for (StringTokenizer names = new StringTokenizer(classPath); names.hasMoreTokens(); ) {
                @SuppressWarnings("deprecation")
                URL url = new URL(entry.url, names.nextToken());
                if (!"file".equals(url.getProtocol())) {
                    return false;
                }
                reversed.push(url);
            }
        } catch (MalformedURLException e) {
            return false;
        }
        while (!reversed.isEmpty()) {
            named.push(reversed.pop());
        }
        return true;
    }

    synchronized String location(int index) {
        return entries.get(index).url.toString();
    }

    /** The URL of a file in an entry. Its name needs no escapes. */
    @SuppressWarnings("deprecation")
    URL url(int index, String name) {
        URL url;
        synchronized (this) {
            url = entries.get(index).url;
        }
        try {
            boolean isFolder = url.getFile().endsWith("/");
            return new URL(isFolder ? url : new URL("jar", "", -1, url.toString().concat("!/"), jarHandler), name);
        } catch (MalformedURLException e) {
            return null;
        }
    }

    /** A class file for a loader to define. Null if its jar's manifest is malformed. */
    synchronized Resource resource(int index, byte[] bytes) {
        Entry entry = entries.get(index);
        if (entry.manifest == null && entry.manifestBytes != null) {
            try {
                entry.manifest = new Manifest(new ByteArrayInputStream(entry.manifestBytes));
            } catch (IOException e) {
                return null;
            }
        }
        return new ClassFile(entry, bytes);
    }

    /** The loaders ask only for the bytes, the code source and the manifest. */
    private static final class ClassFile extends Resource {
        private final Entry entry;
        private final byte[] bytes;

        ClassFile(Entry entry, byte[] bytes) {
            this.entry = entry;
            this.bytes = bytes;
        }

        @Override public byte[] getBytes() { return bytes; }
        @Override public java.nio.ByteBuffer getByteBuffer() { return null; }
        @Override public URL getCodeSourceURL() { return entry.url; }
        @Override public Manifest getManifest() { return entry.manifest; }
        @Override public InputStream getInputStream() { return new ByteArrayInputStream(bytes); }
        @Override public int getContentLength() { return bytes.length; }
        @Override public String getName() { throw new UnsupportedOperationException(); }
        @Override public URL getURL() { throw new UnsupportedOperationException(); }
    }
}
