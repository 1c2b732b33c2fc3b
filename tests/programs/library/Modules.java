package library;

import static support.Report.*;

import java.lang.module.ModuleFinder;
import java.nio.file.spi.FileSystemProvider;

// vm: --add-opens java.base/java.util=ALL-UNNAMED
/** The boot layer: which loader has which module, strong encapsulation, services and resources. */
public class Modules {
    public static void main(String[] args) throws Exception {
        Module base = Object.class.getModule(), sql = java.sql.Driver.class.getModule();
        Module own = Modules.class.getModule();
        show("modules", base, sql, own.isNamed(), int[].class.getModule(), sql.getLayer() == ModuleLayer.boot());
        show("loaders", base.getClassLoader(), sql.getClassLoader().getName(), own.getClassLoader().getName());
        show("reads", sql.canRead(base), base.canRead(sql), own.canRead(sql));
        show("exports", base.isExported("java.lang"), base.isExported("jdk.internal.misc", own));
        show("opened", java.util.ArrayList.class.getDeclaredField("size").trySetAccessible());
        show("closed", String.class.getDeclaredField("hash").trySetAccessible());
        Class<?> internal = Class.forName("jdk.internal.misc.VM");
        failure("found, but not exported", () -> internal.getMethod("isBooted").invoke(null));
        show("services", FileSystemProvider.installedProviders().stream().map(p -> p.getScheme()).sorted().toList());
        show("resource", Object.class.getResource("Object.class"));
        show("finder", ModuleFinder.ofSystem().find("java.sql").isPresent());
        try (var in = sql.getResourceAsStream("java/sql/Driver.class")) {
            show("magic", java.util.HexFormat.of().formatHex(in.readNBytes(4)));
        }
    }
}
