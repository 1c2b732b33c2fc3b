import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.LocalDate;
import java.util.*;
import java.util.regex.Pattern;

/** Ordinary computation. Each method does work in proportion to its argument, and returns a checksum. */
class Algorithms {
    record Edge(int to, int cost) {}

    record Visit(int node, long distance) implements Comparable<Visit> {
        public int compareTo(Visit other) {
            return Long.compare(distance, other.distance);
        }
    }

    static long shortestPaths(int size) {
        Random random = new Random(1);
        List<List<Edge>> graph = new ArrayList<>();
        for (int node = 0; node < 2000; node++) {
            graph.add(new ArrayList<>());
            for (int edge = 0; edge < 6; edge++) {
                graph.get(node).add(new Edge(random.nextInt(2000), 1 + random.nextInt(99)));
            }
        }
        long sum = 0;
        for (int source = 0; source < size; source++) {
            Map<Integer, Long> settled = new HashMap<>();
            Queue<Visit> queue = new PriorityQueue<>(List.of(new Visit(source % 2000, 0)));
            for (Visit visit; (visit = queue.poll()) != null; ) {
                if (settled.putIfAbsent(visit.node, visit.distance) == null) {
                    sum += visit.distance;
                    for (Edge edge : graph.get(visit.node)) {
                        queue.add(new Visit(edge.to, visit.distance + edge.cost));
                    }
                }
            }
        }
        return sum;
    }

    static long life(int size) {
        Random random = new Random(2);
        boolean[][] cells = new boolean[128][128];
        for (int i = 0; i < 6000; i++) {
            cells[random.nextInt(128)][random.nextInt(128)] = true;
        }
        long alive = 0;
        for (int generation = 0; generation < size; generation++) {
            boolean[][] next = new boolean[128][128];
            for (int y = 0; y < 128; y++) {
                for (int x = 0; x < 128; x++) {
                    int around = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            around += cells[y + dy & 127][x + dx & 127] ? 1 : 0;
                        }
                    }
                    next[y][x] = around == 3 || around == 4 && cells[y][x];
                    alive += next[y][x] ? 1 : 0;
                }
            }
            cells = next;
        }
        return alive;
    }

    static long invoices(int size) {
        Pattern line = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d) +([a-z]+) +(\\d+\\.\\d+)");
        Map<String, BigDecimal> totals = new TreeMap<>();
        for (int i = 0; i < 100 * size; i++) {
            String item = List.of("tea", "flour", "salt").get(i % 3);
            var match = line.matcher(String.format("%s %-8s %d.%02d", LocalDate.ofEpochDay(i), item, i % 977, i % 100));
            if (match.matches()) {
                BigDecimal share = new BigDecimal(match.group(3)).divide(BigDecimal.valueOf(7), MathContext.DECIMAL64);
                totals.merge(LocalDate.parse(match.group(1)).getMonth() + match.group(2), share, BigDecimal::add);
            }
        }
        return totals.toString().hashCode();
    }

    static long bigNumbers(int size) {
        long sum = 0;
        for (int round = 0; round < size; round++) {
            BigInteger product = BigInteger.ONE;
            for (int factor = 2; factor < 1500 + round % 9; factor++) {
                product = product.multiply(BigInteger.valueOf(factor));
            }
            sum += product.toString().hashCode() + product.mod(BigInteger.TWO.pow(521).subtract(BigInteger.ONE)).intValue();
        }
        return sum;
    }

    /** A stack machine, whose time goes to one switch. */
    static long stackMachine(int size) {
        Random random = new Random(3);
        int[] program = random.ints(5000, 0, 10).toArray();
        long[] stack = new long[64];
        int top = 0;
        for (int round = 0; round < 30 * size; round++) {
            for (int opcode : program) {
                long a = stack[top], b = stack[top - 1 & 63];
                switch (opcode) {
                    case 0 -> stack[top = top + 1 & 63] = round;
                    case 1 -> stack[top = top + 1 & 63] = a;
                    case 2 -> stack[top = top - 1 & 63] = a + b;
                    case 3 -> stack[top = top - 1 & 63] = a * b + 1;
                    case 4 -> stack[top] = a ^ a >>> 17;
                    case 5 -> stack[top] = Math.max(a, b);
                    case 6 -> stack[top] = -a;
                    case 7 -> stack[top] = a > b ? 1 : b;
                    case 8 -> stack[top] = a / 3;
                    default -> top = (int) a & 63;
                }
            }
        }
        return Arrays.hashCode(stack);
    }
}
