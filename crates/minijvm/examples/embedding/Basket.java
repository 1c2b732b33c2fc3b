import java.util.ArrayList;
import java.util.List;

/** A shopping basket that asks the program around it for prices. */
public class Basket {
    private final List<String> items = new ArrayList<>();

    static native int priceInCents(String item);

    public void add(String item) {
        priceInCents(item);
        items.add(item);
    }

    public int total() {
        return items.stream().mapToInt(Basket::priceInCents).sum();
    }

    public static void main(String[] items) {
        Basket basket = new Basket();
        List.of(items).forEach(basket::add);
        System.out.println("Java: " + basket.total() + " cents");
        System.exit(items.length);
    }
}
