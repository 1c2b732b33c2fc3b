import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;

/**
 * Opens an H2 file database that has to hold the rows from 1 to the first argument. With a second argument it then
 * appends rows until it is killed, and prints the number of each once it is committed.
 */
public class Journal {
    static String text(long id) {
        return ("row " + id).repeat((int) (id % 50));
    }

    public static void main(String[] args) throws Exception {
        // By default H2 acknowledges a commit up to half a second before it writes it.
        try (Connection connection = DriverManager.getConnection("jdbc:h2:./journal;WRITE_DELAY=0")) {
            connection.createStatement().execute("CREATE TABLE IF NOT EXISTS entry (id BIGINT PRIMARY KEY, text VARCHAR)");
            ResultSet rows = connection.createStatement().executeQuery("SELECT id, text FROM entry ORDER BY id");
            long last = 0;
            while (rows.next()) {
                if (rows.getLong(1) != ++last || !rows.getString(2).equals(text(last))) {
                    throw new AssertionError("row " + last + " is wrong");
                }
            }
            if (last < Long.parseLong(args[0])) {
                throw new AssertionError("only " + last + " of " + args[0] + " committed rows are there");
            }
            PreparedStatement insert = connection.prepareStatement("INSERT INTO entry VALUES (?, ?)");
            while (args.length > 1) {
                insert.setLong(1, ++last);
                insert.setString(2, text(last));
                insert.executeUpdate();
                System.out.println(last);
            }
        }
    }
}
