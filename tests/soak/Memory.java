import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Samples the process's peak resident size, which has to stop growing. */
class Memory {
    private final List<Long> peaks = new ArrayList<>();

    void sample(String progress) throws IOException {
        String peak = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:")).findFirst().orElseThrow();
        peaks.add(Long.parseLong(peak.replaceAll("\\D", "")) / 1024);
        System.out.println(progress + ", peak " + peaks.get(peaks.size() - 1) + " MB");
    }

    /** The first half is for warming up. The second may add 5%. */
    void checkFlat() {
        if (peaks.get(peaks.size() - 1) > peaks.get(peaks.size() / 2 - 1) * 1.05) {
            throw new AssertionError("memory grows: " + peaks);
        }
    }
}
