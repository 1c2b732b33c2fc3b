package collector;

import static support.Report.*;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

// vm: -Xmx32m
/** When each kind of reference is cleared and queued. */
public class References {
    static Object held = new Object();

    public static void main(String[] args) throws Exception {
        var queue = new ReferenceQueue<Object>();
        var weak = new WeakReference<>(held, queue);
        var phantom = new PhantomReference<>(held, queue);
        var cleaned = new CountDownLatch(1);
        Cleaner.create().register(held, cleaned::countDown);
        var soft = new SoftReference<>(new byte[1 << 20]);
        var weakToSoft = new WeakReference<>(soft.get());

        System.gc();
        show("while held", weak.get() == held, phantom.refersTo(held), phantom.get(), queue.poll(), cleaned.getCount());
        held = null;
        System.gc();
        show("released", weak.get(), phantom.refersTo(null), cleaned.await(60, TimeUnit.SECONDS));
        Reference<?> first = queue.remove(), second = queue.remove();
        show("queued", first == weak && second == phantom || first == phantom && second == weak, queue.poll());

        show("softly reachable", soft.get() != null, weakToSoft.get() != null);
        failure("out of memory", () -> new byte[64][1 << 20]);
        show("cleared first", soft.get() == null, weakToSoft.get() == null);
    }
}
