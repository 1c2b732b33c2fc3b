import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;

/** The same steps as in jdbc-driver, with a real database. Add -verbose:class to watch its classes arrive. */
public class Main {
    public static void main(String[] args) throws Exception {
        Class.forName("org.h2.Driver");

        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
                Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE moons (name VARCHAR PRIMARY KEY, planet VARCHAR)");
            sql.execute("INSERT INTO moons VALUES ('Moon', 'Earth'), ('Phobos', 'Mars'), ('Deimos', 'Mars')");

            ResultSet rows = sql.executeQuery("SELECT planet, COUNT(*) FROM moons GROUP BY planet ORDER BY planet");
            while (rows.next()) {
                System.out.println(rows.getString(1) + ", moons: " + rows.getInt(2));
            }
        }
    }
}
