package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;
import support.Loader;

/** Linking and selecting through method handles, lambdas and reflection, where classes no longer fit together. */
public class HandleErrors {
    static final String M = ".m:()Ljava/lang/Object;";
    static final String INVOKE = ", invokevirtual java/lang/invoke/MethodHandle.invoke:(Ljava/lang/Object;)Ljava/lang/Object;";

    static String lambda(String type, String target) {
        return "invokedynamic m:()L" + type + "; java/lang/invoke/LambdaMetafactory.metafactory:(Ljava/lang/invoke/MethodHandles$Lookup;"
                + "Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;"
                + "Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite; ()Ljava/lang/Object; handle=6=" + target + M + " ()Ljava/lang/Object;";
    }

    public static void main(String[] args) throws Exception {
        ClassBuilder face = anInterface("I").withM(PUBLIC | ABSTRACT), bare = aClass("A", OBJECT, "I"), hiding = aClass("B", "A").withM(0);
        runHot("not public, through a class", aClass("Main"), "make B, invokevirtual A" + M, face, bare, hiding);
        run("the same, then through the interface", "make B, invokevirtual A" + M + ", pop, make B, invokeinterface !I" + M, face, bare, hiding);
        run("not public, virtual handle", "ldc handle 5 A" + M + ", make B" + INVOKE, face, bare, hiding);
        run("not public, interface handle", "ldc handle 9 !I" + M + ", make B" + INVOKE, face, bare, hiding);
        run("abstract, virtual handle", "ldc handle 5 A" + M + ", make A" + INVOKE, face, bare);
        run("abstract, interface handle", "ldc handle 9 !I" + M + ", make A" + INVOKE, face, bare);
        run("abstract, special handle", aClass("Main", "A"), "ldc handle 7 A" + M, face, bare);
        run("indirect superinterface", aClass("Main", "A"), "ldc handle 7 !I" + M, anInterface("I").withM(PUBLIC), bare);
        Loader loader = loaderOf(aClass("A").withM(PUBLIC | ABSTRACT), aClass("B", "A"));
        print("abstract, reflection", () -> loader.loadClass("A").getMethod("m").invoke(loader.create("B")));

        ClassBuilder unverifiable = aClass("A").withM(PUBLIC | STATIC).field(PUBLIC | STATIC, "f:I").method(0, "bad:()V", "iconst_1", "athrow");
        for (String code : new String[] {"ldc handle 6 A" + M, "ldc handle 2 A.f:I", lambda("I", "A")}) {
            run("unverifiable target", code, face, unverifiable);
        }
        run("lambda for an inaccessible declarer", lambda("I", "q/B"), face, new ClassBuilder(0, "q/A").withM(PUBLIC | STATIC), aClass("q/B", "q/A"));
        run("lambda for a sealed interface", lambda("S", "A"), anInterface("S").listing("PermittedSubclasses", "X"), aClass("A").withM(PUBLIC | STATIC));
        run("two closed interfaces", "ldc A", aClass("A", OBJECT, "q/I", "q/J"), new ClassBuilder(INTERFACE | ABSTRACT, "q/I"), new ClassBuilder(INTERFACE | ABSTRACT, "q/J"));
    }
}
