import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads classes from a folder that is not on the class path. */
class PluginLoader extends ClassLoader {
    private final Path folder;

    PluginLoader(String name, Path folder) {
        super(name, Plugin.class.getClassLoader());
        this.folder = folder;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = Files.readAllBytes(folder.resolve(name.replace('.', '/') + ".class"));
            System.out.println("The " + getName() + " loader defines " + name);
            // Here the VM takes over: it parses the bytes, and asks this loader for the supertypes.
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
