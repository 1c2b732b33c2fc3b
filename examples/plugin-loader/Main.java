import java.lang.ref.WeakReference;
import java.nio.file.Path;

/** A class is identified by its name and its loader together, and lives only as long as that loader. */
public class Main {
    public static void main(String[] args) throws Exception {
        Path classes = Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Path folder = classes.resolve("plugins");

        try {
            Class.forName("Counter");
        } catch (ClassNotFoundException e) {
            System.out.println("The class path has no " + e.getMessage());
        }

        Plugin first = load("first", folder);
        Plugin second = load("second", folder);
        System.out.println("The same name: " + first.getClass().getName().equals(second.getClass().getName()));
        System.out.println("The same class: " + (first.getClass() == second.getClass()));

        // Two classes, so two sets of static fields.
        first.run();
        first.run();
        second.run();

        // An object keeps its class alive, and a class its loader. With the last object gone, all three can go.
        WeakReference<Class<?>> firstClass = new WeakReference<>(first.getClass());
        first = null;
        System.gc();
        System.out.println("The first Counter is unloaded: " + (firstClass.get() == null));
    }

    private static Plugin load(String name, Path folder) throws ReflectiveOperationException {
        Class<?> type = Class.forName("Counter", true, new PluginLoader(name, folder));
        // The cast works because each plug-in loader gets Plugin from the parent that they share.
        return (Plugin) type.getConstructor().newInstance();
    }
}
