import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.stream.Stream;

/** Runs the workload of that name at that size, or lists the names. */
public class Main {
    public static void main(String[] args) throws Exception {
        Stream<Method> all = Stream.of(Algorithms.class, Services.class).flatMap(it -> Stream.of(it.getDeclaredMethods()));
        all = all.filter(method -> !Modifier.isPrivate(method.getModifiers()));
        if (args.length == 0) {
            all.map(Method::getName).sorted().forEach(System.out::println);
        } else {
            Method workload = all.filter(method -> method.getName().equals(args[0])).findAny().orElseThrow();
            System.out.println(workload.invoke(null, Integer.parseInt(args[1])));
        }
    }
}
