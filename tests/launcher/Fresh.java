import java.io.File;
import java.nio.file.Path;
import java.text.DateFormat;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.WeekFields;
import java.util.*;

/** Prints what must be each run's own, whatever a start-up image remembers. */
public class Fresh {
    public static void main(String[] args) {
        switch (args[0]) {
            case "state" -> {
                System.out.println(new File("x").getAbsolutePath() + " " + Path.of("x").toAbsolutePath());
                for (String name : List.of("user.dir", "user.home", "java.io.tmpdir", "colour", "sun.java.command")) {
                    System.out.println(System.getProperty(name));
                }
                System.out.println(System.getProperty("java.library.path").split(":")[0] + " "
                        + System.getenv("COLOUR"));
                System.out.println(ZoneId.systemDefault() + " " + String.format("%.1f", 0.5));
            }
            case "random" -> System.out.println(new Random().nextLong() + " " + Math.random() + " "
                    + UUID.randomUUID());
            case "boxes" -> System.out.println(Integer.valueOf(1000) == Integer.valueOf(1000));
            case "legacy-sort" -> {
                System.setProperty("java.util.Arrays.useLegacyMergeSort", "true");
                Arrays.sort(new Object[2], (a, b) -> {
                    System.out.println(Arrays.toString(new Throwable().getStackTrace()).contains("legacyMergeSort"));
                    return 0;
                });
            }
            case "providers" -> {
                System.setProperty("java.locale.providers", args[1]);
                System.out.println(DateFormat.getDateTimeInstance(0, 0, Locale.US).format(new Date(0)));
            }
            case "late-providers" -> {
                var month = DateTimeFormatter.ofPattern("MMM", Locale.US);
                if (args[1].equals("month")) month.format(LocalDate.EPOCH);
                if (args[1].equals("week")) WeekFields.of(Locale.US);
                System.setProperty("java.locale.providers", "SPI");
                System.out.println(DateFormat.getDateInstance(0, Locale.FRANCE).format(new Date(1L << 30)));
            }
            case "early-formatter" -> {
                var formatter = DateTimeFormatter.ofPattern("MMM");
                System.setProperty("java.locale.providers", "COMPAT");
                System.out.println(formatter.format(LocalDate.of(1970, 9, 1)));
            }
            case "zones" -> System.out.println(ZoneId.getAvailableZoneIds().contains(args[1]));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
