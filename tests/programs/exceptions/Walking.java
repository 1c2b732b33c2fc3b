package exceptions;

import static java.lang.StackWalker.Option.*;
import static support.Report.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** Which frames stack walkers, stack traces and caller-sensitive methods see. */
public class Walking {
    static final StackWalker WALKER = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    static <T> T below(int depth, Callable<T> action) throws Exception {
        return depth == 0 ? action.call() : below(depth - 1, action);
    }

    public static class Callee {
        static final List<String> AT_INITIALIZATION = names();

        public static Class<?> caller() {
            return WALKER.getCallerClass();
        }

        public static List<String> names() {
            return WALKER.walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList());
        }
    }

    static class Custom extends Exception {
        private static final long serialVersionUID = 1;

        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static List<String> own(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(it -> it.getModuleName() == null).map(it -> it.getMethodName()).toList();
    }

    public static void main(String[] args) throws Throwable {
        show("initialiser", Callee.AT_INITIALIZATION);
        show("reflection is hidden", Callee.class.getMethod("names").invoke(null), Callee.class.getMethod("caller").invoke(null));
        var handle = MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.methodType(Class.class));
        show("handles are hidden", handle.invoke());
        show("many batches", (Long) below(700, () -> WALKER.walk(frames -> frames.count())));
        show("nested walks", WALKER.<Object>walk(outer -> outer.map(it -> Callee.names().get(0) + " " + it.getMethodName()).toList()));
        var frame = below(1, () -> WALKER.walk(frames -> frames.skip(1).findFirst().get()));
        show("a frame", frame, frame.getDeclaringClass(), frame.getMethodType(), frame.getDescriptor(), frame.getByteCodeIndex());
        Callable<Long> hidden = () -> StackWalker.getInstance(SHOW_HIDDEN_FRAMES).walk(frames -> frames.count());
        show("a lambda's frame on request", hidden.call());
        failure("no caller without the option", () -> StackWalker.getInstance().getCallerClass());
        failure("a stream outlives its walk", () -> below(99, () -> WALKER.walk(frames -> frames).count()));

        show("constructors are left out", own(new Custom().getStackTrace()));
        show("depth is limited", below(1500, () -> new Exception().getStackTrace().length));
        try {
            Class.forName("[Labsent;", false, null);
        } catch (ClassNotFoundException e) {
            show("a native frame", e.getStackTrace()[0], e.getStackTrace()[0].getModuleName());
        }

        CountDownLatch arrived = new CountDownLatch(1), release = new CountDownLatch(1);
        Thread other = new Thread(() -> attempt("released", () -> below(1, () -> {
            arrived.countDown();
            release.await();
            return true;
        })));
        other.start();
        arrived.await();
        show("another thread", own(other.getStackTrace()).stream().filter("below"::equals).count(), own(Thread.getAllStackTraces().get(other)).contains("below"));
        release.countDown();
        other.join();
        show("an ended thread", other.getStackTrace().length);
    }
}
