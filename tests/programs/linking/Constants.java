package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.lang.invoke.*;
import java.util.Arrays;
import support.ClassBuilder;

/** Method handles, method types, dynamic constants and call sites in the constant pool (JVMS 5.4.3.5, 5.4.3.6). */
public class Constants {
    static final String M = ".m:()Ljava/lang/Object;", F = "f:Ljava/lang/Object;", LOOKUP = "Ljava/lang/invoke/MethodHandles$Lookup;";
    static final String BOOTSTRAP = " linking/Constants.bootstrap:(" + LOOKUP + "Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;";
    static int calls;

    /** The name says what to do. */
    public static Object bootstrap(MethodHandles.Lookup lookup, String name, Object type, Object... arguments) throws Exception {
        String result = "call " + ++calls + " with " + Arrays.deepToString(arguments);
        return switch (name) {
            case "exception" -> throw new Exception(result);
            case "error" -> throw new InternalError(result);
            case "linkage" -> throw new NoSuchFieldError(result).initCause(new Exception("cause")) instanceof Error it ? it : null;
            case "nothing" -> null;
            case "number" -> 7;
            case "site" -> new ConstantCallSite(MethodHandles.constant(Object.class, result));
            default -> result;
        };
    }

    public static void main(String[] args) {
        ClassBuilder instance = aClass("A").withM(PUBLIC).field(PUBLIC, F), face = anInterface("I").withM(PUBLIC);
        run("type", "ldc (I[LA;)V", instance);
        run("type with an absent class", "ldc (LGone;)V");
        run("type with a closed class", "ldc ()Lq/A;", new ClassBuilder(0, "q/A"));
        for (int kind = 1; kind <= 4; kind++) {
            run("field handle " + kind, "ldc handle " + kind + " A." + F, instance);
        }
        for (int kind = 5; kind <= 7; kind++) {
            run("method handle " + kind, "ldc handle " + kind + " A" + M, instance);
        }
        run("constructor handle", "ldc handle 8 A.<init>:()V", instance);
        run("interface handle", "ldc handle 9 !I" + M, face);
        run("interface handle to a class", "ldc handle 9 !A" + M, instance);
        run("virtual handle to an interface", "ldc handle 5 I" + M, face);
        run("static handle with the wrong tag", "ldc handle 6 I" + M, anInterface("I").withM(PUBLIC | STATIC));
        run("handle to an absent method", "ldc handle 5 A.gone:()V", instance);
        run("handle to an absent field", "ldc handle 1 A.gone:I", instance);
        run("handle to a private method", "ldc handle 5 A" + M, aClass("A").withM(PRIVATE));
        run("handle to a final field", "ldc handle 3 A." + F, aClass("A").field(PUBLIC | FINAL, F));

        for (String name : new String[] {"text", "nothing", "number", "exception", "error", "linkage"}) {
            run("constant " + name, "ldc dynamic " + name + ":Ljava/lang/String;" + BOOTSTRAP + " 'x [I ()V");
        }
        for (String type : new String[] {"I", "F", "Z"}) {
            run("constant of type " + type, "ldc dynamic number:" + type + BOOTSTRAP + ", invokestatic java/lang/String.valueOf:(" + type + ")Ljava/lang/String;");
        }
        run("constant with an absent argument", "ldc dynamic text:[I" + BOOTSTRAP + " Gone");
        run("constant with an absent type and bootstrap method", "ldc dynamic text:LGone; Lost.bootstrap:()V");
        String call = ":()Ljava/lang/Object;" + BOOTSTRAP;
        for (String name : new String[] {"site", "nothing", "text", "exception", "error", "linkage"}) {
            run("call site " + name, "invokedynamic " + name + call + " 'x");
        }
        run("one array as argument", "invokedynamic site" + call + " [I");
        run("call site of another type", "invokedynamic site:()[I" + BOOTSTRAP);
        run("bootstrap method absent", "invokedynamic site:()[I linking/Constants.gone:()V");
    }
}
