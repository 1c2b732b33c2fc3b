package opcodes;

import static support.Report.*;

/** Method selection, argument passing and switches, in loops long enough for a method to become hot. */
public class CallsAndBranches {
    interface Named {
        default int id() { return secret(); }

        private int secret() { return 1; }
    }

    interface Renamed extends Named {
        default int id() { return Named.super.id() + 10; }
    }

    static class A implements Named {}

    static class B extends A implements Renamed {}

    static class C extends B {
        public int id() { return super.id() + 100; }
    }

    static class D extends C {
        public synchronized int id() { return super.id() + 1000; }
    }

    static double mixed(byte a, long b, float c, Object d, double e, char f, int g, long h, boolean i) {
        return i ? a + b * c - e / f + g * h + d.hashCode() : 0;
    }

    static int dense(int key) {
        int result = 0;
        switch (key) {
            case -1: result += 1;
            case 0: result += 2; break;
            case 2: result += 4;
            default: result += 8;
            case 3: result += 16;
        }
        return result;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case 3 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
    }

    public static void main(String[] args) {
        show("arguments", mixed((byte) -1, 2, 1.5f, 7, 130, 'A', 4, 5, true));
        for (int key : new int[] {Integer.MIN_VALUE, -2, -1, 0, 1, 2, 3, 4, Integer.MAX_VALUE}) {
            show("switch on " + key, dense(key), sparse(key));
        }
        // Each call site sees one class for a long time, and then more.
        A[] receivers = {new A(), new B(), new C(), new D()};
        long virtual = 0, throughInterface = 0;
        for (int i = 0; i < 200_000; i++) {
            A receiver = receivers[i < 100_000 ? 0 : i % 4];
            Named named = receiver;
            virtual += receiver.id();
            throughInterface += named.id() * (i & 7);
        }
        show("selected", virtual, throughInterface);
    }
}
