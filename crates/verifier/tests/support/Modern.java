package samples;

import java.util.*;
import java.util.function.*;

/** Seeds for mutation that need Java 17. */
public class Modern {
    public sealed interface Tree permits Leaf, Branch {
        default int depth() {
            return helper() + of().hashCode();
        }

        private int helper() {
            return 1;
        }

        static Tree of() {
            return new Leaf<>("", 0);
        }
    }

    public record Leaf<T>(@Samples.Note T value, long weight) implements Tree {}

    public record Branch(List<Tree> children) implements Tree {
        public int depth() {
            return Tree.super.depth();
        }
    }

    static Supplier<Object> lambdas(String text, int count) {
        Function<String, StringBuilder> make = StringBuilder::new;
        ToIntFunction<List<?>> size = List::size;
        return () -> make.apply(text + count).append(size.applyAsInt(List.of()));
    }

    static Object loopBeforeConstructor(int count) {
        return new StringBuilder(switch (count) {
            case 0 -> 0;
            default -> {
                while (count > 10) {
                    count /= 2;
                }
                yield count;
            }
        });
    }
}
