import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Why JDBC programs begin with Class.forName: it initialises the driver's class, and that registers the driver. */
public class Main {
    // Only a string: nothing in this class refers to the driver itself.
    private static final String DRIVER = "PlanetDriver";
    private static final String URL = "jdbc:planets:";

    public static void main(String[] args) throws Exception {
        System.out.println("1. Nothing has been loaded");
        query();

        System.out.println("2. loadClass loads the driver's class, but runs none of its code");
        Main.class.getClassLoader().loadClass(DRIVER);
        query();

        System.out.println("3. Class.forName initialises it too");
        Class.forName(DRIVER);
        query();
    }

    private static void query() {
        try (Connection connection = DriverManager.getConnection(URL);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT * FROM planets")) {
            while (rows.next()) {
                System.out.println("   " + rows.getString("name") + ", moons: " + rows.getInt("moons"));
            }
        } catch (SQLException e) {
            System.out.println("   " + e.getMessage());
        }
    }
}
