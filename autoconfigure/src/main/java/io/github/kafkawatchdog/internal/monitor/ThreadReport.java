package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.report.Phase;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** Where a consumer's thread is, and who holds the lock that it waits for. Holds class and method names only. */
public final class ThreadReport {

    private static final int MOST_FRAMES = 48;
    private static final int MOST_OWNER_FRAMES = 12;

    private final Thread thread;
    private final List<StackTraceElement> frames;

    public ThreadReport(Thread thread) {
        this.thread = thread;
        this.frames = List.of(thread.getStackTrace());
    }

    /** Tells apart, by the names on the stack, what the watchdog cannot see from outside a call. */
    public Phase refine(Phase phase) {
        if (has(frame -> frame.getClassName().endsWith(".ConsumerInterceptors"))) {
            return Phase.INTERCEPTOR;
        }
        if (phase == Phase.POLL && has(frame -> frame.getMethodName().equals("deserialize"))) {
            return Phase.DESERIALIZER;
        }
        boolean backingOff = has(frame -> frame.getClassName().endsWith(".ListenerUtils")
                || frame.getMethodName().equals("onNextBackOff"));
        return phase == Phase.LISTENER && backingOff ? Phase.BACK_OFF : phase;
    }

    private boolean has(Predicate<StackTraceElement> test) {
        return frames.stream().anyMatch(test);
    }

    @SuppressWarnings("deprecation") // threadId() needs Java 19
    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add("thread \"" + thread.getName() + "\" " + thread.getState());
        frames.stream().limit(MOST_FRAMES).forEach(frame -> lines.add("at " + frame));
        if (frames.size() > MOST_FRAMES) {
            lines.add("... " + (frames.size() - MOST_FRAMES) + " more");
        }
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        // The JDK has no lock information on virtual threads.
        ThreadInfo info = threads.getThreadInfo(thread.getId());
        if (info != null && info.getLockOwnerName() != null) {
            lines.add("waits for " + info.getLockName() + ", held by thread \"" + info.getLockOwnerName() + "\"");
            ThreadInfo owner =
                    info.getLockOwnerId() > 0 ? threads.getThreadInfo(info.getLockOwnerId(), MOST_OWNER_FRAMES) : null;
            if (owner != null) {
                Arrays.stream(owner.getStackTrace()).forEach(frame -> lines.add("at " + frame));
            }
        }
        return List.copyOf(lines);
    }

    @SuppressWarnings("deprecation") // threadId() needs Java 19
    static boolean isDeadlocked(Thread thread) {
        long[] deadlocked = ManagementFactory.getThreadMXBean().findDeadlockedThreads();
        return deadlocked != null && Arrays.stream(deadlocked).anyMatch(id -> id == thread.getId());
    }
}
