import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An everyday class, with an initialiser, interfaces, loops, a switch and handlers for the verifier to work on. */
public class Template implements Comparable<Template>, Serializable {
    private static final Map<String, Integer> RATES = new HashMap<>();

    static {
        RATES.put("Template.standard", 19);
        RATES.put("Template.reduced", 7);
    }

    private final List<Long> entries = new ArrayList<>();
    private final String owner;

    public Template(String owner) {
        if (owner == null || owner.isBlank()) {
            throw new IllegalArgumentException("a Template needs an owner");
        }
        this.owner = owner;
    }

    public synchronized boolean book(String kind, String amount) {
        try {
            long cents = Long.parseLong(amount);
            return entries.add(switch (kind) {
                case "deposit" -> cents;
                case "withdrawal" -> -cents;
                default -> cents * RATES.getOrDefault(kind, 0) / 100;
            });
        } catch (NumberFormatException e) {
            return false;
        }
    }

    public long balance() {
        long sum = 0;
        for (long entry : entries) {
            sum = Math.addExact(sum, entry);
        }
        return sum;
    }

    public void print(Appendable out) throws IOException {
        for (int i = 0; i < entries.size(); i++) {
            out.append(owner + " " + i + ": " + entries.get(i) + "\n");
        }
    }

    @Override
    public int compareTo(Template other) {
        int byBalance = Long.compare(balance(), other.balance());
        return byBalance != 0 ? byBalance : owner.compareTo(other.owner);
    }
}
