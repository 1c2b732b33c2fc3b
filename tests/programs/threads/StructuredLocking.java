package threads;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;

/** A method must exit exactly the monitors that it enters (JVMS 2.11.10). */
public class StructuredLocking {
    public static final Object A = new Object(), B = new Object();

    static String expand(String code) {
        return code.replaceAll("\\b[AB]\\b", "getstatic threads/StructuredLocking.$0:Ljava/lang/Object;");
    }

    /** Runs `body` as a method of its own, between `before` and `after` in its caller. */
    static void check(String label, int flags, String before, String body, String after) throws Exception {
        ClassBuilder main = aClass("Main").version(49).method(STATIC | flags, "body:()V", expand(body).split(", "));
        runHot(label, main, expand(before + "invokestatic Main.body:()V, " + after + "ldc 'returned"));
        if (Thread.holdsLock(A) || Thread.holdsLock(B)) {
            System.out.println("still locked");
        }
    }

    static void check(String label, int flags, String body) throws Exception {
        check(label, flags, "", body, "");
    }

    public static void main(String[] args) throws Exception {
        check("returns while holding", 0, "A, monitorenter, return");
        check("throws while holding", 0, "A, monitorenter, make java/lang/Error, athrow");
        check("exits what nobody holds", 0, "A, monitorexit, return");
        check("exits its caller's", 0, "A, monitorenter, ", "A, monitorexit, return", "A, monitorexit, ");
        check("enters twice, exits once", 0, "A, monitorenter, A, monitorenter, A, monitorexit, return");
        check("exits in another order", 0, "A, monitorenter, B, monitorenter, A, monitorexit, B, monitorexit, return");
        check("catches at its return", 0, "A, monitorenter, try:, return, end:, pop, A, monitorexit, return, catch try end end any");

        String enter = "A, dup, astore_0, monitorenter, try:, ";
        String exit = "aload_0, monitorexit, end:, return, handler:, aload_0, monitorexit, last:, athrow, catch handler last handler any";
        check("throws in a block", 0, enter + "make java/lang/Error, athrow, " + exit + ", catch try end handler any");
        check("throws past a typed handler", 0, enter + "make java/lang/Error, athrow, " + exit + ", catch try end handler java/lang/Exception");
        check("throws in its handler", 0, enter + "make java/lang/Error, athrow, end:, aconst_null, athrow, catch try end end any");
        check("assigns the block's variable", 0, enter + "B, astore_0, aload_0, monitorexit, end:, return, handler:, athrow, catch try end handler any");

        check("synchronized, exits its own", SYNCHRONIZED, "ldc Main, monitorexit, return");
        check("synchronized, exits its own and throws", SYNCHRONIZED, "ldc Main, monitorexit, make java/lang/Error, athrow");
        check("synchronized, enters its own again", SYNCHRONIZED, "ldc Main, monitorexit, ldc Main, monitorenter, return");
        check("synchronized, holds another", SYNCHRONIZED, "A, monitorenter, return");
    }
}
