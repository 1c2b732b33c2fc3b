package collector;

import static support.Report.*;

import java.util.ArrayList;
import java.util.List;

// vm: -Xmx48m
// gc-stress: 20000
/** Objects keep their contents and identity hashes through much garbage, and through a full heap. */
public class Survival {
    static class Node {
        final long value;
        final int hash = System.identityHashCode(this);
        Node next;

        Node(long value, Node next) {
            this.value = value;
            this.next = next;
        }
    }

    static Object garbage;

    static int fillHeap() {
        List<long[]> hoard = new ArrayList<>();
        while (true) {
            hoard.add(new long[50_000]);
        }
    }

    public static void main(String[] args) {
        String interned = new String(new char[] {'k', 'e', 'p', 't'}).intern();
        Node chain = null;
        for (int i = 0; i < 100_000; i++) {
            chain = new Node(i, chain);
        }
        Node[] table = new Node[1000];
        System.gc();
        // Only old objects point to these young ones.
        for (int i = 0; i < 200_000; i++) {
            garbage = new byte[1000];
            table[i * 7 % 1000] = new Node(i, null);
            table[i * 7 % 1000].next = chain;
            chain.next = new Node(chain.next.value, chain.next.next);
        }
        attempt("a full heap", Survival::fillHeap);
        failure("one huge array", () -> new long[Integer.MAX_VALUE]);

        long sum = 0, changedHashes = 0;
        for (Node node = chain; node != null; node = node.next) {
            sum += node.value;
            changedHashes += node.hash == node.hashCode() ? 0 : 1;
        }
        for (Node node : table) {
            sum += node.next == chain ? node.value : 0;
        }
        show("sum, changed hashes, interned", sum, changedHashes, interned == "kept");
    }
}
