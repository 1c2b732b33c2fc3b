package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;
import support.Loader;

/** What JVMS 5.3.5 checks when a class is derived, with HotSpot's messages. */
public class Supertypes {
    static void derive(String label, ClassBuilder... classes) {
        print(label, () -> Class.forName(classes[0].name.replace('/', '.'), false, loaderOf(classes)));
    }

    public static void main(String[] args) {
        derive("final", aClass("p/A", "p/B"), new ClassBuilder(PUBLIC | FINAL, "p/B"));
        derive("interface as superclass", aClass("p/A", "p/I"), anInterface("p/I"));
        derive("class as interface", aClass("p/A", OBJECT, "p/B"), aClass("p/B"));
        derive("own superclass", aClass("p/A", "p/A"));
        derive("cycle of classes", aClass("p/A", "p/B"), aClass("p/B", "p/C"), aClass("p/C", "p/A"));
        derive("cycle of interfaces", anInterface("p/I", "p/J"), anInterface("p/J", "p/I"));
        derive("both absent", aClass("p/A", "p/Gone", "p/Lost"));
        derive("closed superclass", aClass("p/A", "q/B"), new ClassBuilder(0, "q/B"));
        derive("closed abstract superclass", aClass("p/A", "q/B"), new ClassBuilder(ABSTRACT, "q/B"));
        derive("closed interface", aClass("p/A", OBJECT, "q/I"), new ClassBuilder(INTERFACE | ABSTRACT, "q/I"));
        derive("closed class of the JDK", aClass("p/A", "java/lang/AbstractStringBuilder"));
        derive("unexported superclass", aClass("p/A", "jdk/internal/loader/URLClassPath"));
        derive("unexported interface", aClass("p/A", OBJECT, "sun/nio/ch/Interruptible"));
        derive("reflection's superclass", aClass("p/A", "jdk/internal/reflect/MethodAccessorImpl"));
        derive("final method", aClass("p/A", "q/B").withM(PUBLIC), aClass("q/B").withM(PUBLIC | FINAL));
        derive("final method of Object", aClass("p/A").method(PUBLIC, "notify:()V", "return"));
        derive("final method of Object in an interface", anInterface("p/I").method(PUBLIC | ABSTRACT, "notify:()V"));
        derive("final method out of reach", aClass("p/A", "q/B").withM(PUBLIC), aClass("q/B").withM(FINAL));
        derive("final method hidden by a static one", aClass("p/A", "p/B").withM(STATIC), aClass("p/B").withM(FINAL));
        derive("final static method", aClass("p/A", "p/B").withM(PUBLIC), aClass("p/B").withM(STATIC | FINAL));

        String permits = "PermittedSubclasses";
        derive("permitted", aClass("p/A", "q/B"), aClass("q/B").listing(permits, "p/A"));
        derive("sealed class", aClass("p/A", "p/B"), aClass("p/B").listing(permits, "p/C"));
        derive("sealed interface", aClass("p/A", OBJECT, "p/I"), anInterface("p/I").listing(permits, "p/C"));
        derive("sealed superinterface", anInterface("p/J", "p/I"), anInterface("p/I").listing(permits, "p/C"));
        derive("permitted but not public", new ClassBuilder(0, "p/A", "q/B"), aClass("q/B").listing(permits, "p/A"));
        derive("not public, in no package", new ClassBuilder(0, "A", "q/B"), aClass("q/B").listing(permits, "A"));
        derive("sealed in another module", aClass("p/A", OBJECT, "java/lang/constant/ConstantDesc"));
        derive("sealed too early to count", aClass("p/A", "p/B"), aClass("p/B").version(59).listing(permits, "p/C"));

        byte[] plain = aClass("p/A").build();
        print("wrong name", () -> new Loader().define("p.B", plain));
        print("prohibited", () -> new Loader().define(null, aClass("java/util/A").build()));
        for (ClassBuilder built : new ClassBuilder[] {aClass("p/A"), new ClassBuilder(ABSTRACT, "p/A"), anInterface("p/A")}) {
            Loader loader = new Loader();
            loader.define(null, built.build());
            print("twice", () -> loader.define(null, plain));
        }
        Loader initiating = new Loader();
        print("after initiating", () -> Class.forName("support.Report", false, initiating));
        print("defined too", () -> initiating.define(null, aClass("support/Report").build()));
    }
}
