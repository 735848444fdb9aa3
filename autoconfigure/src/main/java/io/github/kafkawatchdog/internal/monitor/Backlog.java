package io.github.kafkawatchdog.internal.monitor;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The backlog over the last window, sampled only while the uncut gap is long. Holds about ten samples. */
public final class Backlog {

    private static final int SAMPLES_A_WINDOW = 8;

    /** A backlog that has not fallen, with its rates in records a second. */
    public record Trend(long from, long to, double in, double out) {}

    private record Sample(long at, long waiting, long handled) {}

    private final long window;
    private final int onePoll;
    private final Deque<Sample> samples = new ArrayDeque<>();
    private volatile boolean slow;
    private long slowAt;
    private long triedAt;

    public Backlog(Duration window, int onePoll) {
        this.window = window.toNanos();
        this.onePoll = onePoll;
    }

    /** The uncut gap starts again with each client poll, so reaching {@code warn-at} is remembered for a window. */
    public synchronized void uncutGapIsLong(long now) {
        if (!slow) {
            triedAt = now - window;
        }
        slow = true;
        slowAt = now;
    }

    public boolean wantsSample(long now) {
        if (!slow) {
            return false;
        }
        synchronized (this) {
            if (now - slowAt > window) {
                forget();
            }
            return slow && now - triedAt >= window / SAMPLES_A_WINDOW;
        }
    }

    /** Takes a sample; null if the broker did not answer. */
    public synchronized void sampled(long now, @Nullable Long waiting, long handled) {
        triedAt = now;
        if (waiting == null) {
            return;
        }
        samples.add(new Sample(now, waiting, handled));
        Sample oldest = samples.remove();
        while (!samples.isEmpty() && now - samples.getFirst().at >= window) {
            oldest = samples.remove();
        }
        samples.addFirst(oldest);
    }

    /** The partitions in question have changed, so earlier samples no longer compare. */
    public synchronized void restart() {
        samples.clear();
    }

    private void forget() {
        slow = false;
        samples.clear();
    }

    public synchronized @Nullable Long waiting(long now) {
        Sample newest = samples.peekLast();
        return newest != null && now - newest.at <= window ? newest.waiting : null;
    }

    /** Returns the trend if the consumer is falling behind. An unknown backlog is no alarm. */
    public synchronized @Nullable Trend fallingBehind(long now) {
        if (waiting(now) == null) {
            return null;
        }
        Sample oldest = samples.getFirst();
        Sample newest = samples.getLast();
        if (newest.at - oldest.at < window || newest.waiting <= onePoll || newest.waiting < oldest.waiting) {
            return null;
        }
        double seconds = (newest.at - oldest.at) / 1e9;
        double out = (newest.handled - oldest.handled) / seconds;
        return new Trend(oldest.waiting, newest.waiting, out + (newest.waiting - oldest.waiting) / seconds, out);
    }
}
