// vm: -XX:-OmitStackTraceInFastThrow
package exceptions;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** The messages of NullPointerExceptions whose source has no name, or that arise in hot code. */
public class OddNulls {
    static Object invoke(MethodHandle handle) throws Exception {
        try {
            return handle.invoke();
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    public static void main(String[] args) throws Exception {
        run("new array", "iconst_1, anewarray A, iconst_0, aaload, invokevirtual java/lang/Object.toString:()Ljava/lang/String;", aClass("A"));
        run("dynamic constant", "ldc dynamic nothing:[I" + " java/lang/invoke/ConstantBootstraps.nullConstant:"
                + "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;, monitorenter, aconst_null");
        MethodHandle handle = MethodHandles.constant(Object.class, "constant");
        for (int i = 0; i < 2000; i++) {
            invoke(handle);
        }
        print("hot call on a handle", () -> invoke(null));
    }
}
