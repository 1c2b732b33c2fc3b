package linking;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import support.ClassBuilder;

/** Resolving classes, fields and methods (JVMS 5.4.3, 5.4.4) and the linking errors of instructions, with HotSpot's messages. */
public class Resolution {
    static final String M = ".m:()Ljava/lang/Object;", F = "f:Ljava/lang/Object;", PUT = "aconst_null, dup, putstatic ";

    static void classes() {
        ClassBuilder closed = new ClassBuilder(0, "q/A");
        run("absent class", "ldc q/Gone");
        run("absent element", "ldc [[Lq/Gone;");
        run("null is never resolved for", "aconst_null, checkcast q/Gone, dup, instanceof q/Gone, pop");
        run("closed class", "ldc q/A", closed);
        run("closed element", "iconst_1, anewarray [Lq/A;", closed);
        run("unexported class", "ldc jdk/internal/misc/VM");
        run("new abstract", "make q/A", new ClassBuilder(PUBLIC | ABSTRACT, "q/A"));
        run("failed cast", "make A, checkcast [Ljava/lang/String;", aClass("A"));
        run("failed cast within a loader", "make A, checkcast Main", aClass("A"));
    }

    static void fields() {
        run("absent field", "getstatic A." + F, aClass("A"));
        run("absent array field", "getstatic p/A.f:[[Lp/A;", aClass("p/A"));
        run("not static", "getstatic B." + F, aClass("B", "p/A"), aClass("p/A").field(PUBLIC, F));
        run("static", "aconst_null, getfield B." + F, aClass("B", "p/A"), aClass("p/A").field(PUBLIC | STATIC, F));
        for (int flags : new int[] {PRIVATE, PROTECTED, 0}) {
            run("field with flags " + flags, "getstatic p/A." + F, aClass("p/A").field(flags | STATIC, F));
        }
        run("an interface's field first", "getstatic B." + F, aClass("B", "A", "I"), aClass("A").field(PRIVATE, F),
                anInterface("I").field(PUBLIC | STATIC | FINAL, F));
        run("final of another class", PUT + "p/A." + F, aClass("p/A").field(PUBLIC | STATIC | FINAL, F));
        run("final instance field of another class", "aconst_null, dup, dup, putfield p/A." + F, aClass("p/A").field(PUBLIC | FINAL, F));
        run("inherited final", PUT + "B." + F, aClass("B", "p/A"), aClass("p/A").field(PUBLIC | STATIC | FINAL, F));
        for (int version : new int[] {52, 53}) {
            run("own static final, version " + version, aClass("Main").version(version).field(STATIC | FINAL, F), PUT + "Main." + F);
            run("own final, version " + version, aClass("Main").version(version).field(FINAL, F), "aconst_null, make Main, aconst_null, putfield Main." + F);
        }
    }

    /** Code that is hot must still see a final field change, where the class file is old enough to change it. */
    static void reassignment() throws Exception {
        ClassBuilder main = running(aClass("Main").version(52).field(STATIC | FINAL, F), "getstatic Main." + F)
                .method(PUBLIC | STATIC, "set:(Ljava/lang/Object;)V", "aload_0", "putstatic Main." + F, "return");
        Class<?> old = Class.forName("Main", true, loaderOf(main));
        var get = old.getMethod("run");
        var set = old.getMethod("set", Object.class);
        for (int i = 0; i < 1000; i++) {
            get.invoke(null);
            set.invoke(null, i);
        }
        print("reassigned final", () -> get.invoke(null));
    }

    static void methods() {
        ClassBuilder instance = aClass("p/A").withM(PUBLIC), shared = aClass("p/A").withM(PUBLIC | STATIC), heir = aClass("B", "p/A");
        ClassBuilder face = anInterface("p/I").withM(PUBLIC), sharedFace = anInterface("p/I").withM(PUBLIC | STATIC);
        run("absent method", "aconst_null, iconst_1, invokestatic p/A.gone:([Lp/A;I)[I", instance);
        run("absent interface method", "aconst_null, invokeinterface !p/I.gone:()[I", face);
        run("absent method of an array", "aconst_null, invokevirtual [I.gone:()[I");
        run("constructors are not inherited", "new B, dup, iconst_1, invokespecial B.<init>:(I)V", aClass("B", "java/util/ArrayList"));
        run("invokestatic of an instance method", "invokestatic B" + M, heir, instance);
        run("invokestatic of a default method", "invokestatic !p/I" + M, face);
        run("invokevirtual of a static method", "make B, invokevirtual B" + M, heir, shared);
        run("invokespecial of a static method", aClass("Main", "B"), "make Main, invokespecial B" + M, heir, shared);
        run("invokeinterface of a static method", "aconst_null, invokeinterface !p/I" + M, sharedFace);
        run("static methods of interfaces are not inherited", "invokestatic C" + M, aClass("C", OBJECT, "p/I"), sharedFace);
        run("invokevirtual of an interface", "aconst_null, invokevirtual p/I" + M, face);
        run("invokeinterface of a class", "aconst_null, invokeinterface !p/A" + M, instance);
        run("invokestatic with a class's tag", "invokestatic p/I" + M, sharedFace);
        run("invokestatic with an interface's tag", "invokestatic !p/A" + M, shared);
        run("invokespecial with a class's tag", aClass("Main", OBJECT, "p/I"), "make Main, invokespecial p/I" + M, face);
        run("invokespecial with an interface's tag", aClass("Main", "p/A"), "make Main, invokespecial !p/A" + M, instance);
        run("a protected method of Object through an interface", "aconst_null, invokeinterface !p/I.clone:()Ljava/lang/Object;", face);
        for (int flags : new int[] {PRIVATE, PROTECTED, 0, PROTECTED | ABSTRACT}) {
            run("method with flags " + flags, "aconst_null, invokevirtual B" + M, heir, new ClassBuilder(PUBLIC | ABSTRACT, "p/A").withM(flags));
        }
        run("private method of an interface", "aconst_null, invokeinterface !p/I" + M, anInterface("p/I").withM(PRIVATE));
        run("protected through a sibling", aClass("Main", "p/A"), "make B, invokevirtual B" + M, heir, aClass("p/A").withM(PROTECTED));
        run("protected static through a sibling", aClass("Main", "p/A"), "invokestatic B" + M, heir, aClass("p/A").withM(PROTECTED | STATIC));
        run("unbound native", "invokestatic p/A" + M, aClass("p/A").withM(PUBLIC | STATIC | NATIVE));
        run("resolution comes before the null check", "aconst_null, invokevirtual p/A.gone:()[I", instance);
    }

    static void nests() {
        String call = "invokestatic A" + M;
        run("nestmate", aClass("Main").listing("NestHost", "A"), call, secret("A").listing("NestMembers", "Main"));
        run("unlisted member", aClass("Main").listing("NestHost", "A"), call, secret("A"));
        run("absent host", aClass("Main").listing("NestHost", "Gone"), call, secret("A").listing("NestHost", "Gone"));
        run("host in another package", aClass("Main").listing("NestHost", "p/A"), "invokestatic p/A" + M, secret("p/A").listing("NestMembers", "Main"));
        run("array as host", aClass("Main").listing("NestHost", "[LA;"), call, secret("A"));
        run("field of an unlisted member", "getstatic A." + F, aClass("A").field(PRIVATE | STATIC, F).listing("NestHost", "Main"));
        run("too old for nests", aClass("Main").version(54).listing("NestHost", "A"), call, secret("A").listing("NestMembers", "Main"));
    }

    static ClassBuilder secret(String name) {
        return aClass(name).withM(PRIVATE | STATIC);
    }

    public static void main(String[] args) throws Exception {
        classes();
        fields();
        reassignment();
        methods();
        nests();
    }
}
