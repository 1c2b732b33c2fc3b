import java.util.HashMap;
import java.util.Map;

/**
 * Builds a live heap of a given size, then replaces its parts at random until it has been renewed three times over,
 * making twice as much short-lived garbage on the way. Sizes are as HotSpot lays the objects out.
 *
 * <p>Usage: {@code LiveHeap trees|map MEGABYTES}
 */
public class LiveHeap {
    static final int RENEWALS = 3;

    record Tree(Tree left, Tree right, int depth) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null, 0) : new Tree(of(depth - 1), of(depth - 1), depth);
        }

        long count() {
            return left == null ? 1 : 1 + left.count() + right.count();
        }
    }

    record Row(int key, byte[] payload) {}

    static long seed = 1;
    static Object garbage;

    static int random(int bound) {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return (int) (seed >>> 33) % bound;
    }

    /** Small objects that lie near those they refer to: each tree has 255 nodes of 24 bytes. */
    static long trees(long bytes) {
        Tree[] forest = new Tree[(int) (bytes / (255 * 24))];
        for (int step = 0; step < forest.length * (1 + RENEWALS); step++) {
            forest[step < forest.length ? step : random(forest.length)] = Tree.of(7);
            garbage = Tree.of(8);
        }
        long nodes = 0;
        for (Tree tree : forest) {
            nodes += tree.count();
        }
        return nodes;
    }

    /** References scattered over the whole heap, many from old objects to young: an entry takes about 200 bytes. */
    static long map(long bytes) {
        int entries = (int) (bytes / 200);
        Map<Integer, Row> map = new HashMap<>();
        for (int step = 0; step < entries * (1 + RENEWALS); step++) {
            int key = (step < entries ? step : random(entries)) * 0x9E3779B1;
            map.put(key, new Row(key, new byte[random(200)]));
            garbage = new byte[384];
        }
        long payload = 0;
        for (Row row : map.values()) {
            payload += row.payload().length;
        }
        return payload;
    }

    public static void main(String[] args) {
        long bytes = Long.parseLong(args[1]) << 20;
        System.out.println("checksum " + (args[0].equals("trees") ? trees(bytes) : map(bytes)));
    }
}
