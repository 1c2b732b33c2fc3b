/** Shows the effect of an option. The first argument says which. */
public class Probe {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "property" -> System.out.println(System.getProperty(args[1]));
            case "assert" -> {
                assert false : "on";
            }
            case "allocate" -> {
                byte[][] blocks = new byte[Integer.parseInt(args[1]) * 16][1 << 16];
                System.out.println(blocks.length > 0 ? "allocated" : "nothing");
            }
            case "recurse" -> System.out.println(depth(Integer.parseInt(args[1])));
            case "exit" -> System.exit(Integer.parseInt(args[1]));
            case "length" -> System.out.println(args[1].length() + " " + System.getProperty("key").length());
            case "codes" -> System.out.println((args[1] + System.getProperty("key")).chars().boxed().toList());
            case "verbose" -> {
                for (boolean on : new boolean[] {true, false}) {
                    java.lang.management.ManagementFactory.getMemoryMXBean().setVerbose(on);
                    java.lang.management.ManagementFactory.getClassLoadingMXBean().setVerbose(on);
                    Class.forName(on ? "NoMain" : "java.util.zip.Adler32");
                    System.gc();
                }
            }
            case "remote" -> {
                var url = new javax.management.remote.JMXServiceURL("service:jmx:rmi:///jndi/rmi://" + args[1] + "/jmxrmi");
                var beans = javax.management.remote.JMXConnectorFactory.connect(url).getMBeanServerConnection();
                var pid = beans.getAttribute(new javax.management.ObjectName("java.lang:type=Runtime"), "Pid");
                System.out.println(pid.equals(ProcessHandle.current().pid()));
            }
            case "load" -> Class.forName(args[1]);
            case "signal" -> signal(args);
            case "bomb" -> writeBomb(args[1], args[2], Integer.parseInt(args[3]));
            case "read" -> System.out.println(read(args[1], args[2], args[3]));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** Holds a lock that another thread wants, and has the signals sent to this process. */
    static synchronized void signal(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread rival = new Thread(() -> { synchronized (Probe.class) {} }, "rival");
        rival.start();
        while (rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        for (String name : args[1].split(",")) {
            new ProcessBuilder("sh", "-c", "kill -" + name + " $PPID").start().waitFor();
        }
        Thread.sleep(Long.MAX_VALUE);
    }

    /** A small jar with one large entry. */
    static void writeBomb(String path, String name, int mebibytes) throws Exception {
        try (var jar = new java.util.zip.ZipOutputStream(new java.io.FileOutputStream(path))) {
            jar.putNextEntry(new java.util.zip.ZipEntry(name));
            for (int i = 0; i < mebibytes; i++) jar.write(new byte[1 << 20]);
        }
    }

    /** Counts the bytes of a jar's only entry, through one of the JDK's readers. */
    static long read(String reader, String path, String name) throws Exception {
        var jar = java.nio.file.Path.of(path);
        java.io.InputStream in = switch (reader) {
            case "url" -> new java.net.URL("jar:" + jar.toUri() + "!/" + name).openStream();
            case "zipfs" -> java.nio.file.Files.newInputStream(java.nio.file.FileSystems.newFileSystem(jar).getPath(name));
            default -> {
                var stream = new java.util.jar.JarInputStream(new java.io.FileInputStream(path));
                stream.getNextEntry();
                yield stream;
            }
        };
        return in.transferTo(java.io.OutputStream.nullOutputStream());
    }

    static int depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1);
    }
}

class NoMain {}
