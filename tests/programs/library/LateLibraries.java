// gc-stress: off
package library;

import java.net.InetAddress;
import java.net.ServerSocket;

/** The JDK's libraries are opened when first needed, which must not depend on the permissions of who needs them. */
public class LateLibraries {
    @SuppressWarnings("removal")
    public static void main(String[] args) throws Exception {
        // Later releases have no security manager, or want an option that the latest refuse.
        if (Runtime.version().feature() == 17) System.setSecurityManager(new SecurityManager());
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            System.out.println(server.isBound());
        }
    }
}
