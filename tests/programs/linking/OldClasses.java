package linking;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import support.ClassBuilder;
import support.Loader;
import support.Scenario;

/** What type inference, the verifier for class files without stack maps, asks the loader for. */
public class OldClasses {
    public static class Root {}

    public static class Middle extends Root {}

    public static class Left extends Middle {}

    public static class Right extends Middle {}

    public static class Merges {
        public static Root run() {
            return Math.random() < 2 ? new Left() : new Right();
        }
    }

    public static class MergesAndNames {
        public static Object run() {
            Object merged = Math.random() < 2 ? new Left() : new Right();
            return merged instanceof Middle;
        }
    }

    public static class Passes {
        static void take(Left first, Right second) {}

        public static void run() {
            take(new Left() {}, new Right() {});
        }
    }

    public static class Fails extends IllegalStateException {
        private static final long serialVersionUID = 1;
    }

    static final String PREFIX = "linking.OldClasses$";

    static void link(String name, String... absent) {
        Set<String> asked = new TreeSet<>();
        Loader loader = new Loader() {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                asked.add(name.replaceAll(".*[.$]", ""));
                return super.loadClass(name, resolve);
            }
        };
        List<String> missing = List.of(absent);
        missing.forEach(it -> loader.with(PREFIX + it, null));
        byte[] bytes = Loader.bytes(PREFIX + name);
        bytes[7] = 49;
        loader.define(PREFIX + name, bytes);
        Scenario.print(name + " without " + missing, () -> Class.forName(PREFIX + name, true, loader) != null);
        System.out.println("  asked for " + asked);
    }

    public static void main(String[] args) {
        link("Merges");
        link("Merges", "Middle");
        link("MergesAndNames");
        link("MergesAndNames", "Middle");
        link("Passes", "Left", "Right");
        link("Fails");
        for (int version : new int[] {45, 49, 50}) {
            ClassBuilder main = ClassBuilder.aClass("Main").version(version).method(0, "<clinit>:()V", "aload_0", "pop", "return");
            Scenario.run("an initialiser has no receiver, whatever its flags, in " + version, main, "aconst_null");
        }
    }
}
