package loading;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import support.Loader;

/** A security manager is asked about a package once for each class and domain, and never about a domain's own. */
@SuppressWarnings("removal")
public class PackageChecks extends SecurityManager {
    static final List<String> ASKED = new ArrayList<>();

    @Override
    public void checkPermission(Permission permission) {}

    @Override
    public void checkPackageAccess(String name) {
        if (name.equals("own") || name.equals("java.util.zip")) {
            ASKED.add(name);
        }
    }

    public static void main(String[] args) {
        String forName = "ldc 'java.util.zip.CRC32, invokestatic java/lang/Class.forName:(Ljava/lang/String;)Ljava/lang/Class;";
        try {
            System.setSecurityManager(new PackageChecks());
        } catch (UnsupportedOperationException e) {
            // Later releases than 17 refuse to install one.
        }
        String verified = "make Verified, pop, ldc 'verified", reflected = "ldc Reflected, invokevirtual java/lang/Class.getFields:()[Ljava/lang/reflect/Field;, pop, ldc 'reflected";
        for (String code : new String[] {"ldc own/A", forName, "ldc (Ljava/util/zip/CRC32;)V", verified, reflected}) {
            Loader loader = loaderOf(running(aClass("Main"), code), aClass("own/A"), aClass("Reflected").field(PUBLIC, "f:Ljava/util/zip/CRC32;"),
                    aClass("Verified").method(PUBLIC, "m:()Ljava/util/zip/Checksum;", "aload_0", "areturn"));
            run("found", loader, "Main");
            System.out.println("asked: " + ASKED);
            ASKED.clear();
        }
    }
}
