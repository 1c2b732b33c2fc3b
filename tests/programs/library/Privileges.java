package library;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.security.*;
import java.util.PropertyPermission;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** Access control contexts, which the VM reads from the stack, also in hot code. JDK 25 refuses every check. */
// gc-stress: 5000
@SuppressWarnings("removal")
public class Privileges {
    static final Permission READ = new PropertyPermission("java.home", "read");
    static final PrivilegedAction<Object> CHECK = Privileges::check;

    public static Object check() {
        try {
            AccessController.checkPermission(READ);
            return true;
        } catch (SecurityException e) {
            return false;
        }
    }

    public static Object privileged() {
        return AccessController.doPrivileged(CHECK);
    }

    public static Object limited() {
        return AccessController.doPrivileged(CHECK, null, new PropertyPermission("user.home", "read"));
    }

    public static Object inherited() throws Exception {
        FutureTask<Object> task = new FutureTask<>(Privileges::check);
        new Thread(task).start();
        return task.get();
    }

    public static Object context() {
        return AccessController.getContext();
    }

    /** Calls one of the methods above from a class that has no permissions. */
    static Callable<Object> untrusted(String method) throws Exception {
        var loader = loaderOf(running(aClass("Main"), "invokestatic library/Privileges." + method + ":()Ljava/lang/Object;"));
        var run = Class.forName("Main", true, loader).getMethod("run");
        return () -> run.invoke(null);
    }

    static void count(String label, int rounds, Callable<Object> action) throws Exception {
        int allowed = 0;
        for (int i = 0; i < rounds; i++) {
            allowed += (Boolean) action.call() ? 1 : 0;
        }
        System.out.println(label + ": " + allowed + " of " + rounds);
    }

    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() < 25) {
            ProtectionDomain own = Privileges.class.getProtectionDomain();
            Policy.setPolicy(new Policy() {
                @Override
                public boolean implies(ProtectionDomain domain, Permission permission) {
                    return domain == own;
                }
            });
        }
        count("trusted", 1000, Privileges::check);
        count("untrusted caller", 1000, untrusted("check"));
        count("privileged", 1000, untrusted("privileged"));
        count("limited privilege", 1000, untrusted("limited"));
        count("new thread", 1, untrusted("inherited"));
        var context = (AccessControlContext) untrusted("context").call();
        count("given context", 1000, () -> AccessController.doPrivileged(CHECK, context));
    }
}
