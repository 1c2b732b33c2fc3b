package loading;

import static support.ClassBuilder.*;
import static support.Report.*;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

/** Each thread has locked one class of a circle of supertypes. All get an error, and none waits for ever. */
public class CircularRace {
    static class Ring extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final int size;
        final CountDownLatch allLocked;

        Ring(int size) {
            this.size = size;
            allLocked = new CountDownLatch(size);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            allLocked.countDown();
            try {
                allLocked.await();
            } catch (InterruptedException e) {
                throw new ClassNotFoundException(name, e);
            }
            byte[] bytes = aClass(name, "C".repeat(name.length() % size + 1)).build();
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) {
        for (List<String> names : List.of(List.of("C", "CC"), List.of("C", "CC", "CCC"))) {
            Ring ring = new Ring(names.size());
            var loads = names.stream().map(name -> new FutureTask<>(() -> {
                try {
                    return Class.forName(name, false, ring);
                } catch (LinkageError error) {
                    return error.getClass();
                }
            })).toList();
            loads.forEach(load -> new Thread(load).start());
            loads.forEach(load -> attempt("one of " + names.size(), load::get));
        }
    }
}
