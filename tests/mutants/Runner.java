import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/**
 * Defines each class file in the file args[0], calls all its methods, and prints a line of their outcomes. The other
 * classes of the package samples come from the folder args[1].
 */
public class Runner extends ClassLoader {
    private static final String ENDLESS = "endless";
    private static final int FUEL = 40;
    /** Enough calls for a method to be translated again, with inlining. */
    private static final int HOT = 300;
    private static Path samples;
    private static ExecutorService worker = Executors.newSingleThreadExecutor();
    private static volatile CompletableFuture<String> outcome;
    private static int fuel;

    /** Random programs call this wherever a jump can land. They may catch anything, so the only way out is to stay here. */
    public static void burn() throws InterruptedException {
        if (fuel-- == 0) {
            outcome.complete(ENDLESS);
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = Files.readAllBytes(samples.resolve(name.replace('.', '/') + ".class"));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException | InvalidPathException e) {
            throw new ClassNotFoundException(name);
        }
    }

    private static Object[] arguments(Executable member, Object receiver, int size) {
        return Arrays.stream(member.getParameterTypes()).map(type -> argument(type, receiver, size)).toArray();
    }

    private static Object argument(Class<?> type, Object receiver, int size) {
        if (type.isArray()) {
            return Array.newInstance(type.componentType(), size);
        }
        Object[] candidates = {receiver, size == 0, (byte) size, (char) size, (short) size, size, 7L * size, 0.5f, 2.5, "many",
            new StringReader("text"), new ArrayList<>(List.of("a", "b", "c"))};
        Class<?> boxed = java.lang.invoke.MethodType.methodType(type).wrap().returnType();
        return Arrays.stream(candidates).filter(boxed::isInstance).findFirst().orElse(null);
    }

    private static String describe(Object result) {
        boolean isPlain = result == null || result instanceof Boolean
                || result instanceof Number && result.getClass().getClassLoader() == null;
        return isPlain ? String.valueOf(result) : result.getClass().isHidden() ? "lambda" : result.getClass().getName();
    }

    private String exercise(byte[] bytes) throws ReflectiveOperationException {
        Class<?> mutant = defineClass(null, bytes, 0, bytes.length);
        List<Executable> members = new ArrayList<>(List.of(mutant.getDeclaredConstructors()));
        members.addAll(List.of(mutant.getDeclaredMethods()));
        members.sort(Comparator.comparing((Executable it) -> it instanceof Method).thenComparing(Executable::toString));
        // Random programs may have no constructor.
        Field theUnsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Object unsafe = theUnsafe.get(null);
        Object receiver = mutant.getName().equals("T") ? unsafe.getClass().getMethod("allocateInstance", Class.class).invoke(unsafe, mutant) : null;
        StringJoiner line = new StringJoiner(" ", "ran ", "");
        for (Executable member : members) {
            member.setAccessible(true);
            Object[] small = arguments(member, receiver, 0), larger = arguments(member, receiver, 2);
            for (int round = 0; round < (member instanceof Method ? HOT : 2); round++) {
                Object[] arguments = round == 0 ? small : larger;
                Object result;
                fuel = FUEL;
                try {
                    result = member instanceof Method method ? method.invoke(receiver, arguments)
                            : (receiver = ((Constructor<?>) member).newInstance(arguments));
                } catch (InvocationTargetException e) {
                    result = e.getCause();
                } catch (ReflectiveOperationException | RuntimeException e) {
                    line.add("uncalled");
                    break;
                }
                if (round < 2 || round == HOT - 1) {
                    line.add(describe(result));
                }
                if (round > 0 && result instanceof Error) {
                    break;
                }
            }
        }
        return line.toString();
    }

    /** Hashes of identity differ between VMs. They are the long numbers that also differ between two runs on one. */
    private static String withoutHashes(byte[] bytes) throws ReflectiveOperationException {
        String line = new Runner().exercise(bytes);
        if (!line.matches("(?s).*[0-9]{5}.*")) {
            return line;
        }
        String[] words = line.split(" "), again = new Runner().exercise(bytes).split(" ");
        Arrays.setAll(words, i -> i < again.length && words[i].equals(again[i]) ? words[i] : "hash");
        return String.join(" ", words);
    }

    public static void main(String[] args) throws Exception {
        samples = Path.of(args[1]);
        var in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(Path.of(args[0]))));
        while (in.available() > 0) {
            byte[] bytes = in.readNBytes(in.readInt());
            CompletableFuture<String> own = outcome = new CompletableFuture<>();
            worker.execute(() -> {
                try {
                    own.complete(withoutHashes(bytes));
                } catch (Throwable refusal) {
                    own.complete("refused " + refusal.getClass().getSimpleName());
                }
            });
            String line = outcome.completeOnTimeout(ENDLESS, 10, TimeUnit.SECONDS).get();
            worker = line == ENDLESS ? Executors.newSingleThreadExecutor() : worker;
            System.out.println(line.replaceAll("[^ -~]", "?"));
        }
        System.exit(0);
    }
}
