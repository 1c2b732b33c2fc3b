import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** Eight clients move money between the accounts of an H2 database for some seconds. Every balance must be right. */
public class Bank {
    static final String URL = "jdbc:h2:./bank;LOCK_TIMEOUT=60000";
    static final int CLIENTS = 8;
    static final int ACCOUNTS = 5000;
    static final AtomicLongArray BALANCES = new AtomicLongArray(ACCOUNTS);
    static final AtomicLong TRANSFERS = new AtomicLong();
    static volatile boolean open = true;

    static void serve(Random random) {
        try (Connection connection = DriverManager.getConnection(URL);
                PreparedStatement update = connection.prepareStatement(
                        "UPDATE account SET balance = balance + ?, entries = entries + 1, note = ? WHERE id = ?")) {
            connection.setAutoCommit(false);
            while (open) {
                // Rows are locked in the order of their keys, so that no two transfers deadlock.
                int[] ids = random.ints(0, ACCOUNTS).distinct().limit(2).sorted().toArray();
                int amount = random.nextInt(2001) - 1000;
                for (int id : ids) {
                    update.setInt(1, id == ids[0] ? amount : -amount);
                    update.setString(2, "x".repeat(random.nextInt(200)));
                    update.setInt(3, id);
                    update.executeUpdate();
                }
                // No rollbacks: H2 2.1.214 can lose an update that races with one, on java too.
                connection.commit();
                BALANCES.addAndGet(ids[0], amount);
                BALANCES.addAndGet(ids[1], -amount);
                if (TRANSFERS.incrementAndGet() % 500 == 0) {
                    expect(connection, "SELECT SUM(balance) FROM account", 0);
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static void expect(Connection connection, String query, long value) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query); ResultSet rows = statement.executeQuery()) {
            if (!rows.next() || rows.getLong(1) != value) {
                throw new AssertionError(query + " gives " + rows.getLong(1) + ", not " + value);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        try (Connection connection = DriverManager.getConnection(URL)) {
            connection.createStatement().execute(
                    "CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT, entries BIGINT, note VARCHAR) "
                            + "AS SELECT x, 0, 0, '' FROM SYSTEM_RANGE(0, " + (ACCOUNTS - 1) + ")");
            List<Thread> clients = IntStream.range(0, CLIENTS).mapToObj(seed -> new Thread(() -> serve(new Random(seed)))).toList();
            clients.forEach(Thread::start);
            Memory memory = new Memory();
            for (int tenth = 0; tenth < 10; tenth++) {
                Thread.sleep(Long.parseLong(args[0]) * 100);
                memory.sample(TRANSFERS + " transfers");
            }
            open = false;
            for (Thread client : clients) {
                client.join();
            }
            expect(connection, "SELECT SUM(entries) FROM account", 2 * TRANSFERS.get());
            for (int id = 0; id < ACCOUNTS; id++) {
                expect(connection, "SELECT balance FROM account WHERE id = " + id, BALANCES.get(id));
            }
            System.out.println("every balance is right");
            memory.checkFlat();
        }
    }
}
