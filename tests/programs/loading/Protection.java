package loading;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.security.AccessController;
import java.security.PrivilegedAction;

/** What a security manager is asked while classes are found. Later releases than 17 refuse to install one. */
@SuppressWarnings("removal")
public class Protection {
    static String home() {
        return System.getProperty("java.home");
    }

    public static void main(String[] args) {
        ClassLoader naming = loaderOf(running(aClass("Main"), "ldc sun/misc/Unsafe")), extending = loaderOf(aClass("Main", OBJECT, "sun/misc/SignalHandler"));
        try {
            System.setSecurityManager(new SecurityManager());
        } catch (UnsupportedOperationException e) {
            // The lines below then show what is allowed.
        }
        print("forName of a restricted package", () -> Class.forName("sun.misc.Unsafe"));
        print("forName of its array", () -> Class.forName("[Lsun.misc.Unsafe;"));
        print("forName of another", () -> Class.forName("java.util.BitSet"));
        print("the boot loader by name", () -> Class.forName("java.util.BitSet", false, null));
        run("resolution", naming, "Main");
        print("as a supertype", () -> Class.forName("Main", false, extending).getName().isEmpty());
        print("a property", () -> home().isEmpty());
        print("without the privilege to give", () -> AccessController.doPrivileged((PrivilegedAction<String>) Protection::home).isEmpty());
        print("the library's own privilege", () -> java.time.ZoneId.of("Europe/Paris"));
    }
}
