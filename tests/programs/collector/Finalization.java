package collector;

import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

/** An object is finalized only if the constructor of Object has run on it (JLS 12.6.1). */
public class Finalization {
    static final Set<String> FINALIZED = new ConcurrentSkipListSet<>();

    static class Base {
        Base(boolean failsEarly, boolean failsLate) {
            this(check(failsEarly));
            check(failsLate);
        }

        private Base(Void checked) {}

        static Void check(boolean fails) {
            if (fails) {
                throw new IllegalStateException();
            }
            return null;
        }

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            FINALIZED.add(getClass().getSimpleName());
        }
    }

    static class Early extends Base {
        Early() {
            super(true, false);
        }
    }

    static class Late extends Base {
        Late() {
            super(false, true);
        }
    }

    static class Plain {}

    static class Hot extends Plain {
        final boolean isLast;

        Hot(boolean isLast) {
            this.isLast = isLast;
        }

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            if (isLast) {
                FINALIZED.add("Hot");
            }
        }
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) {
        for (Runnable make : new Runnable[] {Early::new, Late::new}) {
            try {
                make.run();
            } catch (IllegalStateException expected) {
                System.out.println("refused");
            }
        }
        for (int i = 1; i <= 2000; i++) {
            new Hot(i == 2000);
        }
        for (int round = 0; round < 3 || FINALIZED.size() < 2 && round < 100; round++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(FINALIZED);
    }
}
