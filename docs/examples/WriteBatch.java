import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.OffsetDateTime;

/** Writes a batch of points with JDBC: java -cp postgresql.jar WriteBatch.java JDBC_URL. */
final class WriteBatch {
    public static void main(String[] arguments) throws SQLException {
        try (Connection database = DriverManager.getConnection(arguments[0]);
                PreparedStatement insert =
                        database.prepareStatement("INSERT INTO eql.point (ts, tag_id, value) VALUES (?, ?, ?)")) {
            database.setAutoCommit(false);
            for (int n = 1; n <= 1000; n++) {
                insert.setObject(1, OffsetDateTime.now());
                insert.setString(2, "PUMP-" + n + ".TEMP");
                insert.setDouble(3, n / 10.0);
                insert.addBatch();
            }
            insert.executeBatch();
            database.commit();
        }
    }
}
