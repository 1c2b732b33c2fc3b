package exceptions;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;

/** The error from a catch type that cannot be resolved counts as thrown at the start of that handler. */
public class CatchTypes {
    public static void main(String[] args) throws Exception {
        String code = "try:, make java/lang/Error, athrow, first:, ldc 'first, areturn, second:, ldc 'second, areturn, catch try first first q/Closed";
        for (String second : new String[] {"try first second any", "first second second any", "try second second java/lang/LinkageError"}) {
            ClassBuilder main = aClass("Main").version(49).method(STATIC, "body:()Ljava/lang/Object;", (code + ", catch " + second).split(", "));
            runHot(second, main, "invokestatic Main.body:()Ljava/lang/Object;", new ClassBuilder(0, "q/Closed", "java/lang/Exception"));
        }
    }
}
