package opcodes;

import static support.ClassBuilder.*;
import static support.Report.*;
import static support.Scenario.*;

import java.util.stream.IntStream;

// vm: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
/** Methods of the library that have a short cut, and their neighbours that have none. */
public class HotLibraryCalls {
    static final String UNSAFE = "jdk/internal/misc/Unsafe";

    public static void main(String[] args) throws Exception {
        String getUnsafe = "invokestatic " + UNSAFE + ".getUnsafe:()L" + UNSAFE + ";";
        runHot("a static method of Unsafe", aClass("Main"), getUnsafe + ", invokevirtual java/lang/Object.getClass:()Ljava/lang/Class;");
        show("powers that are roots", IntStream.range(0, 2000).allMatch(n -> Math.pow(1.0 / n, 0.5) == Math.sqrt(1.0 / n)));
        show("powers that are not", Math.pow(-0.0, 0.5), Math.pow(Double.NEGATIVE_INFINITY, 0.5), Math.pow(-1, 0.5));
    }
}
