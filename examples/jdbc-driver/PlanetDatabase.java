import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;

/** The database behind the driver. JDBC's interfaces have hundreds of methods, so a proxy answers the few in use. */
class PlanetDatabase {
    private static final List<Map<String, Object>> PLANETS = List.of(
            Map.of("name", "Venus", "moons", 0),
            Map.of("name", "Earth", "moons", 1),
            Map.of("name", "Mars", "moons", 2));

    private int row;

    static Connection connection() {
        return new PlanetDatabase().as(Connection.class);
    }

    private <T> T as(Class<T> type) {
        InvocationHandler handler = (proxy, method, args) -> switch (method.getName()) {
            case "createStatement" -> as(Statement.class);
            case "executeQuery" -> execute((String) args[0]);
            case "next" -> ++row < PLANETS.size();
            case "getString", "getInt" -> PLANETS.get(row).get(args[0]);
            case "close" -> null;
            default -> throw new SQLFeatureNotSupportedException(method.getName());
        };
        return type.cast(Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, handler));
    }

    private ResultSet execute(String sql) throws SQLException {
        if (!sql.equalsIgnoreCase("SELECT * FROM planets")) {
            throw new SQLException("This database knows only SELECT * FROM planets");
        }
        row = -1;
        return as(ResultSet.class);
    }
}
