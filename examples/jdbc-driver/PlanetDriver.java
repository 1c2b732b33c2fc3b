import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Properties;
import java.util.logging.Logger;

/** A JDBC driver for a database with one table. Real drivers announce themselves in just this way. */
public class PlanetDriver implements Driver {
    // javac turns this block into the method <clinit>, which the VM runs once, when it initialises the class.
    static {
        System.out.println("   PlanetDriver's static initialiser registers the driver");
        try {
            DriverManager.registerDriver(new PlanetDriver());
        } catch (SQLException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** DriverManager offers a URL to each registered driver in turn. Null means "not mine". */
    @Override
    public Connection connect(String url, Properties info) {
        return acceptsURL(url) ? PlanetDatabase.connection() : null;
    }

    @Override
    public boolean acceptsURL(String url) {
        return url.startsWith("jdbc:planets:");
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
        return new DriverPropertyInfo[0];
    }

    @Override
    public int getMajorVersion() {
        return 1;
    }

    @Override
    public int getMinorVersion() {
        return 0;
    }

    @Override
    public boolean jdbcCompliant() {
        return false;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException();
    }
}
