package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;

/** Which method a call runs (JVMS 5.4.5, 5.4.6), and HotSpot's messages when there is none. */
public class Selection {
    static final String M = ".m:()Ljava/lang/Object;";

    static ClassBuilder anAbstractClass(String name, String... supertypes) {
        return new ClassBuilder(PUBLIC | ABSTRACT, name, supertypes);
    }

    /** Calls m on a Main, which extends C, in each way that can name it. */
    static void calls(String label, ClassBuilder... classes) {
        run(label + ", virtual", aClass("Main", "C"), "make Main, invokevirtual C" + M, classes);
        run(label + ", super", aClass("Main", "C"), "make Main, invokespecial C" + M, classes);
        run(label + ", interface", aClass("Main", "C"), "make Main, invokeinterface !I" + M, classes);
    }

    public static void main(String[] args) {
        ClassBuilder declaring = anInterface("I").withM(PUBLIC | ABSTRACT), defaulting = anInterface("I").withM(PUBLIC);
        ClassBuilder ofI = aClass("C", OBJECT, "I"), ofBoth = aClass("C", OBJECT, "I", "J");
        calls("unimplemented", ofI, declaring);
        calls("abstract in the class", anAbstractClass("C", OBJECT, "I").withM(PUBLIC | ABSTRACT), defaulting);
        calls("default", ofI, defaulting);
        calls("more specific default", ofBoth, defaulting, anInterface("J", "I").withM(PUBLIC));
        calls("abstract again", ofBoth, defaulting, anInterface("J", "I").withM(PUBLIC | ABSTRACT));
        calls("one default, one abstract", ofBoth, declaring, anInterface("J").withM(PUBLIC));
        calls("two abstract", ofBoth, declaring, anInterface("J").withM(PUBLIC | ABSTRACT));
        calls("two defaults", ofBoth, defaulting, anInterface("J").withM(PUBLIC));
        calls("superclass before default", aClass("C", "B", "I"), aClass("B").withM(PUBLIC), defaulting);
        for (int flags : new int[] {0, PROTECTED, PRIVATE, PUBLIC | STATIC}) {
            calls("implemented with flags " + flags, aClass("C", OBJECT, "I").withM(flags), declaring);
            // HotSpot lets a private method hide a default method from invokeinterface, which the JVMS does not.
            if (flags != PRIVATE) {
                calls("default under flags " + flags, aClass("C", "B", "I"), aClass("B").withM(flags), defaulting);
            }
        }
        calls("not implementing", aClass("C").withM(PUBLIC), declaring);
        run("implementing only the declaring interface", "make C, invokeinterface !J" + M, ofI, defaulting, anInterface("J", "I"));
        run("a method of Object", "make C, invokeinterface !I.getClass:()Ljava/lang/Class;", ofI, declaring);
        run("a method of Object, not implementing", "make Main, invokeinterface !I.toString:()Ljava/lang/String;", declaring);
        run("a final method of Object, not implementing", "make Main, invokeinterface !I.getClass:()Ljava/lang/Class;", declaring);
        run("a private method, not implementing", anInterface("Main").withM(PRIVATE), "ldc 'text, invokeinterface !Main" + M);
        run("invokespecial in an interface, not implementing", anInterface("Main").withM(PRIVATE), "ldc 'text, invokespecial !Main" + M);
        run("abstract again below", "make C, invokevirtual A" + M, aClass("A").withM(PUBLIC),
                anAbstractClass("B", "A").withM(PUBLIC | ABSTRACT), aClass("C", "B"));
        run("super of an abstract interface method", aClass("Main", OBJECT, "I"), "make Main, invokespecial !I" + M, declaring);
        run("super of conflicting defaults", aClass("Main", OBJECT, "K"), "make Main, invokespecial !K" + M,
                anInterface("K", "I", "J"), defaulting, anInterface("J").withM(PUBLIC));
        run("super starts at the direct superclass", aClass("Main", "B"), "make Main, invokespecial A" + M,
                aClass("A").withM(PUBLIC), aClass("B", "A").withM(PUBLIC));
        for (int flags : new int[] {PRIVATE, PUBLIC | STATIC}) {
            run("super past flags " + flags, aClass("Main", "B"), "make Main, invokespecial A" + M,
                    aClass("A").withM(PUBLIC), aClass("B", "A").withM(flags));
        }
        for (int middle : new int[] {0, PUBLIC, PRIVATE}) {
            for (String place : new String[] {"B", "q/B"}) {
                run("package-private, through " + place + " with flags " + middle, "make r/C, invokevirtual A" + M,
                        aClass("A").withM(0), aClass(place, "A").withM(middle), aClass("r/C", place).withM(PUBLIC));
            }
        }
        for (int version : new int[] {50, 51}) {
            run("past a narrowed method, in version " + version, "make r/C, invokevirtual A" + M,
                    aClass("A").withM(PUBLIC), aClass("B", "A").withM(0), aClass("r/C", "B").version(version).withM(PUBLIC));
            run("past a widened method, in version " + version, "make r/C, invokevirtual A" + M,
                    aClass("A").withM(0), aClass("B", "A").withM(PUBLIC), aClass("r/C", "B").version(version).withM(PUBLIC));
            run("past another package, in version " + version, "make C, invokevirtual A" + M,
                    aClass("A").withM(0), aClass("q/B", "A").withM(0), aClass("C", "q/B").version(version).withM(0));
        }
        run("package-private, back in its package", "make C, invokevirtual A" + M,
                aClass("A").withM(0), aClass("q/B", "A").withM(0), aClass("C", "q/B").withM(0));
    }
}
