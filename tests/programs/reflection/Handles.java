package reflection;

import static java.lang.invoke.MethodType.methodType;
import static support.Report.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.lang.invoke.WrongMethodTypeException;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

// gc-stress: 5000
/** Method handles of each kind, combinators, call sites and variable handles. */
public class Handles {
    long total;

    static double weigh(int a, long b, double c) {
        return a + 10 * b + 100 * c;
    }

    @Override
    public String toString() {
        return "overridden";
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle weigh =
                lookup.findStatic(Handles.class, "weigh", methodType(double.class, int.class, long.class, double.class));
        show("static", (double) weigh.invokeExact(1, 2L, 3.0), weigh.invoke((short) 1, 2, 3f));
        show("bound", MethodHandles.insertArguments(weigh, 1, 5L).invokeWithArguments(1, 2.0));
        try {
            weigh.invokeExact(1, 2, 3);
        } catch (WrongMethodTypeException e) {
            show("inexact", e.getClass());
        }
        Handles object = (Handles) lookup.findConstructor(Handles.class, methodType(void.class)).invokeExact();
        show("virtual", lookup.findVirtual(Object.class, "toString", methodType(String.class)).invoke(object));
        MethodHandle size = lookup.findVirtual(List.class, "size", methodType(int.class));
        show("interface", size.invoke(List.of(1, 2)), size.invoke(new ArrayList<>()));
        failure("absent", () -> lookup.findStatic(Handles.class, "weigh", methodType(void.class)));
        failure("private", () -> lookup.findGetter(String.class, "hash", int.class));

        MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 1));
        MethodHandle invoker = site.dynamicInvoker();
        int sum = 0;
        for (int i = 0; i < 2000; i++) {
            if (i == 1500) {
                site.setTarget(MethodHandles.constant(int.class, 100));
            }
            sum += (int) invoker.invokeExact();
        }
        show("retargeted", sum);

        lookup.findSetter(Handles.class, "total", long.class).invokeExact(object, 5L);
        VarHandle total = lookup.findVarHandle(Handles.class, "total", long.class);
        show("atomic", total.compareAndSet(object, 4L, 0L), total.getAndAdd(object, 1L << 33), object.total);
        VarHandle view = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        show("unaligned", (int) view.get(new byte[] {9, 0, 0, 1, 2}, 1));
    }
}
