package io.github.kafkawatchdog.internal.monitor;

import java.time.Duration;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides when the {@link Backlog} is worth a request to the brokers. A consumer that spends a quarter of its time
 * waiting for records, and whose records are not getting older, is keeping up, and is sampled only while it is paused.
 *
 * <p>Only the thread that polls calls this. Times are in nanoseconds.
 */
public final class BacklogSampling {

    private static final long LONGEST_PERIOD = Duration.ofSeconds(15).toNanos();
    private static final double BUSY = 0.75;

    /** A request can queue behind a fetch that waits for records, so a slow one puts off the next by this factor. */
    private static final int PAUSE_FACTOR = 100;

    private final Backlog backlog;
    private final long window;
    private final long period;

    private long periodBegan;
    private long periodLength;
    private long waited;
    private long longestCall;
    private long lowestAge = Long.MAX_VALUE;
    private long age;
    private long answeredAt;

    public BacklogSampling(Backlog backlog, Duration window, long now) {
        this.backlog = backlog;
        this.window = window.toNanos();
        this.period = Math.min(LONGEST_PERIOD, this.window / 8);
        this.periodLength = period;
        this.periodBegan = now;
        this.answeredAt = now;
    }

    /** The consumer spent this long in a poll, free to take records. */
    public void waited(long time) {
        waited += time;
    }

    public void worked(long time) {
        longestCall = Math.max(longestCall, time);
    }

    /** Takes the age of the records in hand. Only its growth counts, since a producer may set any timestamp. */
    public void recordAge(long recordAge) {
        age = recordAge;
        lowestAge = Math.min(lowestAge, recordAge);
    }

    /** If this returns true, the caller reports {@link #sampled} or {@link #unanswered} next. */
    public boolean isDue(long now, BooleanSupplier paused) {
        long elapsed = now - periodBegan;
        if (elapsed < periodLength) {
            return false;
        }
        boolean busy = (double) (elapsed - waited) >= BUSY * (double) elapsed;
        boolean ageing = lowestAge != Long.MAX_VALUE && age - lowestAge >= window / 4;
        if (busy || ageing || !backlog.isCaughtUp() || paused.getAsBoolean()) {
            return true;
        }
        backlog.forget();
        answeredAt = now;
        beginPeriod(now, 0);
        return false;
    }

    public void sampled(Backlog.Sample sample, Set<TopicPartition> partitions, long took) {
        backlog.sampled(sample, partitions, longestCall);
        if (backlog.isCaughtUp()) {
            lowestAge = Long.MAX_VALUE;
        }
        answeredAt = sample.at();
        beginPeriod(sample.at(), took);
    }

    /** A backlog that has been unknown for a window is no alarm. */
    public void unanswered(long now, long took) {
        if (now - answeredAt >= window + longestCall) {
            backlog.forget();
        }
        beginPeriod(now, took);
    }

    private void beginPeriod(long now, long requestTook) {
        periodBegan = now;
        periodLength = Math.max(period, Math.min(window / 4, PAUSE_FACTOR * requestTook));
        waited = 0;
        longestCall = 0;
    }
}
