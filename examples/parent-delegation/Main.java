/** A loader asks its parent before it looks for a class itself, so all of them agree on what a String is. */
public class Main {
    public static void main(String[] args) {
        // The chain is: child, parent, app (the class path), platform, boot (the VM itself, written as null).
        ClassLoader parent = new TracingLoader("parent", Main.class.getClassLoader());
        ClassLoader child = new TracingLoader("child", parent);

        // The second time, the VM remembers what the child answered, and no loader is asked.
        for (String name : new String[] {"java.util.ArrayList", "java.sql.Date", "Main", "Main", "Absent"}) {
            System.out.println("Class.forName(\"" + name + "\", false, child)");
            try {
                ClassLoader definer = Class.forName(name, false, child).getClassLoader();
                System.out.println("    defined by the " + (definer == null ? "boot" : definer.getName()) + " loader");
            } catch (ClassNotFoundException e) {
                System.out.println("    " + e);
            }
        }
    }
}

/** A loader that has no classes of its own, and says what it is asked. */
class TracingLoader extends ClassLoader {
    TracingLoader(String name, ClassLoader parent) {
        super(name, parent);
    }

    /** Called on the way up the chain. The inherited method does the delegating, in ordinary Java. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        System.out.println("    " + getName() + " is asked, and asks " + getParent().getName());
        return super.loadClass(name, resolve);
    }

    /** Called on the way back down, and only if every loader above has failed. */
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        System.out.println("    " + getName() + " has to look for itself");
        throw new ClassNotFoundException(name);
    }
}
