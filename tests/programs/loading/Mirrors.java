package loading;

import static support.Report.*;

import java.lang.reflect.Modifier;
import java.util.List;

/** What a Class object says about each kind of type. */
public class Mirrors {
    sealed interface Shape permits Dot {}

    record Dot(int x) implements Shape {}

    private enum Suit { CLUBS }

    public static void main(String[] args) {
        class Local {}
        Class<?> anonymous = new Object() {}.getClass();
        for (Class<?> type : List.of(void.class, int.class, long[][].class, Object.class, Shape.class, Dot.class,
                Suit.class, Suit[].class, Local.class, anonymous)) {
            show(type.getName(), type.getSimpleName(), Modifier.toString(type.getModifiers()), type.getSuperclass(),
                    type.getInterfaces(), type.getComponentType(), type.getDeclaringClass(), type.getNestHost(),
                    type.getClassLoader() == null, type.getModule().getName());
        }
        show("declarations", Shape.class.getPermittedSubclasses(), Dot.class.getRecordComponents(),
                Suit.class.getEnumConstants(), Local.class.getEnclosingMethod());
        show("assignable", Object[].class.isAssignableFrom(int[][].class), Object[].class.isAssignableFrom(int[].class),
                Shape[].class.isAssignableFrom(Dot[].class), Cloneable.class.isInstance(args),
                long.class.isAssignableFrom(int.class), Object.class.isAssignableFrom(Shape.class));
        show("one mirror", new Dot[0].getClass() == Dot.class.arrayType(), Dot.class.getClass() == Class.class);
    }
}
