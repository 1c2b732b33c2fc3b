// vm: -Xmx64m -Xms8m -XX:MaxMetaspaceSize=200m
package library;

import static support.Report.*;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** The platform's management beans. */
public class Management {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static Object garbage;

    public static void main(String[] args) throws Exception {
        memory();
        notifications();
        thresholds();
        counts();
        deadlock();
        long before = THREADS.getCurrentThreadCpuTime();
        everyAttribute();
        show("CPU time", THREADS.getCurrentThreadCpuTime() > before, THREADS.getThreadCpuTime(Long.MAX_VALUE));
        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        show("options", diagnostics.getVMOption("MaxHeapSize").getValue(), diagnostics.getVMOption("UseCompressedOops").getValue());
        var timed = ManagementFactory.getThreadMXBean();
        for (boolean on : new boolean[] {true, false}) {
            timed.setThreadContentionMonitoringEnabled(on);
            Thread.sleep(5);
            var info = timed.getThreadInfo(Thread.currentThread().getId());
            show("contention", Math.min(info.getWaitedTime(), 4), Math.min(info.getBlockedTime(), 0));
        }
        attempt("unknown option", () -> diagnostics.getVMOption("Unknown"));
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    static void memory() {
        long before = collections(), size = new byte[8 << 20].length, peak = 0;
        System.gc();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            peak = Math.max(peak, pool.getCollectionUsage() == null ? 0 : pool.getPeakUsage().getUsed());
        }
        long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        show("memory", collections() > before, peak >= size, used < size);
        show("limits", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit() >> 20,
                ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(pool -> pool.getUsage().getMax() == 200 << 20));
    }

    static void notifications() throws Exception {
        var heard = new CompletableFuture<GarbageCollectionNotificationInfo>();
        NotificationListener listener = (event, unused) -> {
            var info = GarbageCollectionNotificationInfo.from((CompositeData) event.getUserData());
            if (info.getGcAction().equals("end of major GC") && info.getGcCause().equals("System.gc()")) heard.complete(info);
        };
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        for (var collector : collectors) ((NotificationEmitter) collector).addNotificationListener(listener, null, null);
        var threads = (com.sun.management.ThreadMXBean) THREADS;
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100; i++) garbage = new byte[1000];
        System.gc();
        long allocated = threads.getThreadAllocatedBytes(new long[] {Thread.currentThread().getId()})[0] - before;
        show("allocated", allocated > 100_000, allocated < 120_000);
        GcInfo info = heard.get().getGcInfo();
        for (var collector : collectors) ((NotificationEmitter) collector).removeNotificationListener(listener);
        long left = info.getMemoryUsageAfterGc().values().stream().mapToLong(usage -> usage.getUsed()).sum();
        show("notified", info.getId() > 0, info.getDuration() >= 0, left > 0);
    }

    static void thresholds() throws Exception {
        var heard = new LinkedBlockingQueue<String>();
        var memory = (NotificationEmitter) ManagementFactory.getMemoryMXBean();
        memory.addNotificationListener((event, unused) -> heard.add(event.getType()), null, null);
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(it -> it.isUsageThresholdSupported() && it.isCollectionUsageThresholdSupported()).findAny().get();
        pool.setUsageThreshold(16 << 20);
        for (int crossings = 1; crossings <= 2; crossings++) {
            garbage = new byte[16 << 20];
            System.gc();
            show(heard.take(), pool.isUsageThresholdExceeded(), pool.getUsageThresholdCount());
            System.gc();
            garbage = null;
            System.gc();
            while (pool.isUsageThresholdExceeded()) Thread.sleep(5);
        }
        pool.setCollectionUsageThreshold(1);
        System.gc();
        show(heard.take(), pool.isCollectionUsageThresholdExceeded());
        pool.setCollectionUsageThreshold(0);
    }

    static void counts() throws InterruptedException {
        THREADS.resetPeakThreadCount();
        long live = THREADS.getThreadCount(), daemons = THREADS.getDaemonThreadCount(), all = THREADS.getTotalStartedThreadCount();
        Runnable report = () -> show("more threads", THREADS.getThreadCount() - live, THREADS.getDaemonThreadCount() - daemons,
                THREADS.getPeakThreadCount() - live, THREADS.getTotalStartedThreadCount() - all);
        Thread other = start("other", report);
        other.join();
        report.run();
        show("listed", THREADS.getAllThreadIds().length == live, THREADS.getThreadInfo(other.getId()));
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void holdThenEnter(Object monitor, CountDownLatch ready, Runnable next) {
        synchronized (monitor) {
            ready.countDown();
            while (ready.getCount() > 0) Thread.yield();
            next.run();
        }
    }

    /** Two threads wait for each other, on a monitor and on a lock. */
    static void deadlock() throws Exception {
        StringBuilder monitor = new StringBuilder();
        Lock lock = new ReentrantLock();
        CountDownLatch ready = new CountDownLatch(2);
        Thread first = start("first", () -> holdThenEnter(monitor, ready, lock::lock));
        Thread second = start("second", () -> {
            lock.lock();
            ready.countDown();
            while (ready.getCount() > 0) Thread.yield();
            holdThenEnter(monitor, ready, lock::unlock);
        });
        while (first.getState() != Thread.State.WAITING || second.getState() != Thread.State.BLOCKED) Thread.sleep(5);
        show("deadlocked", THREADS.findDeadlockedThreads().length, THREADS.findMonitorDeadlockedThreads());
        for (ThreadInfo info : THREADS.getThreadInfo(new long[] {first.getId(), second.getId()}, true, true)) {
            show(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName());
            for (MonitorInfo held : info.getLockedMonitors()) {
                show("  monitor", held.getClassName(), held.getLockedStackFrame().getMethodName());
            }
            Arrays.stream(info.getLockedSynchronizers()).forEach(held -> show("  lock", held.getClassName()));
        }
        if (Runtime.version().feature() >= 25) dump();
        show("counts", THREADS.getThreadInfo(second.getId()).getBlockedCount() > 0, THREADS.getThreadInfo(Long.MAX_VALUE));
    }

    static void dump() throws Exception {
        Path file = Path.of("threads").toAbsolutePath();
        ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=HotSpotDiagnostic"),
                "dumpThreads", new Object[] {file.toString(), "TEXT_PLAIN"}, new String[] {"java.lang.String", "java.lang.String"});
        String text = Files.readString(file);
        show("dumped", text.contains("\"second\" BLOCKED"), text.contains("waiting to lock <java.lang.StringBuilder"),
                text.contains("locked <java.lang.StringBuilder"), text.contains("wait for <java.util.concurrent.locks.ReentrantLock"));
    }

    /** An attribute may be unsupported, but must not lack its native. */
    static void everyAttribute() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        int read = 0;
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                    read++;
                } catch (RuntimeException failure) {
                    if (!(failure.getCause() instanceof UnsupportedOperationException)) throw failure;
                }
            }
        }
        show("attributes", read > 100);
    }
}
