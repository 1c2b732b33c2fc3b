package loading;

import static support.ClassBuilder.*;
import static support.Report.*;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.locks.LockSupport;
import support.ClassBuilder;
import support.Loader;
import support.Scenario;

/** What a loader can tell of the VM's work: the requests that it gets, and the packages that it has used up. */
public class Traces {
    record Pair(int number, Object other) {}

    static class Listener extends Loader {
        final List<String> asked = new ArrayList<>();

        Listener(String... names) {
            super(names);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            asked.add(name);
            return super.loadClass(name);
        }
    }

    static class Parallel extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final List<String> asked = new Vector<>();

        Class<?> define(ClassBuilder built) {
            byte[] bytes = built.build();
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (name.equals("java.lang.Number")) {
                asked.add(name);
                LockSupport.parkNanos(100_000_000);
            }
            return super.loadClass(name);
        }
    }

    static void namesWithNul() {
        for (String name : List.of("a\0b", "\0a", "a\0", "a\0.b", "[La\0;")) {
            Listener loader = new Listener();
            failure(name.replace('\0', '0'), () -> Class.forName(name, false, loader));
            show("  requests", loader.asked.size());
        }
    }

    static void recordMethods() throws Exception {
        Listener loader = new Listener("loading.Traces$Pair", "loading.Traces");
        var constructor = loader.loadClass("loading.Traces$Pair").getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        Object pair = constructor.newInstance(1, "a");
        show("record", pair, pair.hashCode(), pair.equals(constructor.newInstance(1, "a")));
        show("  helpers asked for", loader.asked.stream().filter(it -> it.matches(".*(Objects|Integer|Builder)")).toList());
    }

    static void racingToLink() throws Exception {
        Parallel loader = new Parallel();
        Class<?> raced = loader.define(aClass("Raced").method(PRIVATE | STATIC, "f:(Ljava/lang/Long;)V",
                "aload_0", "putstatic Raced.n:Ljava/lang/Number;", "return"));
        Thread rival = new Thread(raced::getFields);
        rival.start();
        raced.getFields();
        rival.join();
        show("two threads link", loader.asked);
    }

    static void moduleAfter(String label, ClassBuilder refused) {
        Loader loader = new Loader();
        failure(label, () -> loader.define(null, refused.build()));
        var module = new ModuleReference(ModuleDescriptor.newModule("m").packages(Set.of("p")).build(), null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        var finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) {
                return Optional.<ModuleReference>of(module).filter(it -> name.equals("m"));
            }

            public Set<ModuleReference> findAll() {
                return Set.of(module);
            }
        };
        var configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("m"));
        Scenario.print("  then a module", () -> ModuleLayer.boot().defineModules(configuration, it -> loader));
    }

    public static void main(String[] args) throws Exception {
        namesWithNul();
        recordMethods();
        racingToLink();
        moduleAfter("absent superclass", aClass("p/A", "Absent"));
        moduleAfter("final superclass", aClass("p/A", "java/lang/String"));
        moduleAfter("inaccessible superclass", aClass("p/A", "java/util/ArrayList$Itr"));
    }
}
