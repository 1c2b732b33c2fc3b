package shop;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Asks for a class in each way that there is, and ends as its argument says. */
public class Shop {
    interface Taxed {}

    static class Table implements Taxed {
        static int rows = 1;
    }

    static class Prices extends Table {
        static int base = 3;
    }

    static class Item {}

    static class Book extends Item {}

    static class Shelf {
        static Item first() { return new Book(); }
    }

    static class Lazy {}

    static class Broken {
        static int value = Integer.parseInt("many");
    }

    static class Exits {
        static { System.exit(3); }
    }

    static int total() {
        return Prices.base;
    }

    public static void main(String[] args) throws Exception {
        total();
        Class.forName("lib.Text");
        Class.forName("shop.Shop$Shelf");
        Shop.class.getClassLoader().loadClass("shop.Shop$Lazy");
        for (String name : new String[] {"shop.Absent", "shop.Absent\u001b[2J\"<!--<script>"}) {
            try {
                Shop.class.getClassLoader().loadClass(name);
            } catch (ClassNotFoundException expected) {
                System.out.println("absent");
            }
        }
        try {
            Broken.value++;
        } catch (ExceptionInInitializerError expected) {
            System.out.println("broken");
        }
        Thread worker = new Thread(Shop::usePlugin, "worker");
        worker.start();
        worker.join();
        System.gc();
        switch (args.length > 0 ? args[0] : "") {
            case "exit" -> new Exits();
            case "throw" -> throw new IllegalStateException();
            case "interrupt" -> {
                new ProcessBuilder("sh", "-c", "kill -INT $PPID").start();
                Thread.sleep(60_000);
            }
            default -> {}
        }
    }

    static void usePlugin() {
        try (var loader = new URLClassLoader("plugins", new URL[] {Path.of("plugin.jar").toUri().toURL()}, Shop.class.getClassLoader())) {
            Class.forName("plugin.Plugin", true, loader);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
