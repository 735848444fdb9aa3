package io.github.kafkawatchdog.internal.support;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Tells a thread that works from one that hangs, by whether its CPU time moves. A loop of slow calls runs a little
 * between them; a thread that hangs in a socket read, a sleep, a lock or a future does not. For one caller.
 */
public final class ThreadActivity {

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private long threadId = -1;
    private long cpuTime;
    private boolean wasBlocked;

    /** False for a virtual thread, which has no CPU time. */
    public static boolean isMeasurable(Thread thread) {
        return cpuTime(thread) >= 0;
    }

    /** Returns whether the thread has run since the last call. The first call for a thread says no. */
    public boolean hasRun(Thread thread) {
        long time = cpuTime(thread);
        boolean blocked = thread.getState() == Thread.State.BLOCKED;
        // A thread that waits for a monitor wakes by itself now and then.
        boolean ran = thread.getId() == threadId && time > cpuTime && !(blocked && wasBlocked);
        threadId = thread.getId();
        cpuTime = time;
        wasBlocked = blocked;
        return ran;
    }

    private static long cpuTime(Thread thread) {
        return THREADS.isThreadCpuTimeSupported() ? THREADS.getThreadCpuTime(thread.getId()) : -1;
    }
}
