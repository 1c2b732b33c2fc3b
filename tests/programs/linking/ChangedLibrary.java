package linking;

import static support.Report.*;

import java.util.function.IntFunction;
import support.Loader;

/** A client compiled against Library1 meets Library2. Each use fails only when it is reached, and again after that. */
public class ChangedLibrary {
    public static void main(String[] args) throws Exception {
        Loader loader = new Loader("linking.Client", "linking.Extension")
                .with("linking.Library1", Loader.edited("linking.Library2", "Library2", "Library1"))
                .with("linking.Removed", null);
        IntFunction<?> client = (IntFunction<?>) loader.create("linking.Client");
        String[] uses = {"unchanged", "method removed", "field removed", "now static", "now an instance field",
            "now private", "now final", "now abstract", "class now abstract", "class removed", "native"};
        for (int i = 0; i < 2 * uses.length; i++) {
            int use = i / 2;
            failure(uses[use], () -> client.apply(use));
        }
    }
}

class Library1 {
    static int removedField, becomesInstance, becomesFinal;

    static int unchanged() { return 1; }

    static int removedMethod() { return 1; }

    static int becomesPrivate() { return 1; }

    int becomesStatic() { return 1; }

    int becomesAbstract() { return 1; }
}

abstract class Library2 {
    static final int becomesFinal = 2;
    int becomesInstance;

    static int unchanged() { return 2; }

    private static int becomesPrivate() { return 2; }

    static int becomesStatic() { return 2; }

    abstract int becomesAbstract();
}

class Extension extends Library1 {}

class Removed {}

class Client implements IntFunction<Object> {
    static native int unbound();

    @Override
    public Object apply(int use) {
        return switch (use) {
            case 0 -> Library1.unchanged();
            case 1 -> Library1.removedMethod();
            case 2 -> Library1.removedField;
            case 3 -> new Extension().becomesStatic();
            case 4 -> Library1.becomesInstance;
            case 5 -> Library1.becomesPrivate();
            case 6 -> Library1.becomesFinal = 3;
            case 7 -> new Extension().becomesAbstract();
            case 8 -> new Library1();
            case 9 -> new Removed();
            default -> unbound();
        };
    }
}
