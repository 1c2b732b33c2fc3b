package reflection;

import static support.ClassBuilder.*;
import static support.Scenario.*;

import java.util.Arrays;
import support.ClassBuilder;
import support.Loader;

/** What reflection makes of attributes that javac would not write. */
public class OddAttributes {
    record Point(int x) {}

    static void check(String label, ClassBuilder built) {
        Loader loader = loaderOf(built, aClass("B").with("InnerClasses", 1, "A", "B", "'A", PRIVATE));
        print(label, () -> {
            Class<?> type = loader.loadClass("A");
            return Arrays.asList(Integer.toHexString(type.getModifiers()), type.getEnclosingClass(), type.getSimpleName());
        });
    }

    public static void main(String[] args) throws Exception {
        check("member", aClass("A").with("InnerClasses", 1, "A", "B", "'A", PRIVATE));
        check("in a circle", aClass("A").with("InnerClasses", 3, "A", "B", "'A", PRIVATE, "B", "C", "'B", 0, "C", "B", "'C", 0));
        check("with two rows", aClass("A").with("InnerClasses", 2, "A", "B", "'A", PRIVATE, "A", "C", "'A", 0));
        check("old interface flag", aClass("A").version(49).with("InnerClasses", 1, "A", "B", "'A", INTERFACE));
        check("enclosing method alone", aClass("A").with("EnclosingMethod", "B", 0));
        check("Synthetic attribute", aClass("A").version(48).with("Synthetic"));

        ClassBuilder record = new ClassBuilder(PUBLIC | FINAL, "A", "java/lang/Record").with("Record", 1, "'hashCode", "'I", 0);
        print("inherited accessor", () -> loaderOf(record).loadClass("A").getRecordComponents()[0].getAccessor());
        var constructor = new Loader(Point.class.getName()).with(OddAttributes.class.getName(), null).loadClass(Point.class.getName()).getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        print("record without its enclosing class", () -> constructor.newInstance(1).toString());
    }
}
