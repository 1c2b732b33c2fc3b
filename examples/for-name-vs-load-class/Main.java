/** Loading a class and initialising it are separate steps. Class.forName takes both, and loadClass only the first. */
public class Main {
    public static void main(String[] args) throws Exception {
        ClassLoader loader = Main.class.getClassLoader();

        System.out.println("loader.loadClass(\"Noisy\")");
        Class<?> loaded = loader.loadClass("Noisy");

        System.out.println("Class.forName(\"Noisy\", false, loader)");
        Class.forName("Noisy", false, loader);

        System.out.println("Class.forName(\"Noisy\")");
        Class<?> initialised = Class.forName("Noisy");

        System.out.println("Class.forName(\"Noisy\") again");
        Class.forName("Noisy");

        // Each class has one mirror, the Class object, however it was reached.
        System.out.println("The same Class object: " + (loaded == initialised));

        // An array class has no class file. The VM makes it, so only forName, which asks the VM, can find it.
        System.out.println("forName finds " + Class.forName("[LNoisy;").getSimpleName());
        try {
            loader.loadClass("[LNoisy;");
        } catch (ClassNotFoundException e) {
            System.out.println("loadClass throws " + e);
        }
    }
}

class Noisy {
    static {
        System.out.println("    Noisy's static initialiser runs");
    }
}
