package io.github.kafkawatchdog.internal.workers.limit;

import io.github.kafkawatchdog.internal.settings.Rate;
import java.time.Duration;

/**
 * One member's part of a group's {@code rate}: the share of it that the member has of the partitions.
 *
 * <p>A token bucket that starts empty and fills only while the member owns partitions, so a rebalance or a restart
 * makes no tokens. It holds 60 ms of the share, or one record if that is more. Not thread-safe; times are nanoseconds.
 */
public final class RateLimit {

    private static final double BATCH_SECONDS = 0.03;

    /** How late the caller may come for its tokens without losing any. */
    private static final double LATE_SECONDS = 0.03;

    /** Covers rounding, so that the tokens are there at the time that {@link #nextAvailableAt} gave. */
    private static final double ROUNDING = 1e-6;

    private static final long LONGEST_WAIT = Duration.ofDays(365).toNanos();

    private Rate rate;
    private double share;
    private double perSecond;
    private double tokens;
    private long filledAt;

    /** Lets nothing through until it has a {@link #share}. */
    public RateLimit(Rate rate) {
        this.rate = rate;
    }

    /**
     * Sets this member's part of all subscribed partitions. Call it before a revocation returns, since the next owner
     * counts the same partitions from its assignment on.
     */
    public void share(int owned, int all, long now) {
        fill(now);
        share = owned > 0 ? (double) owned / Math.max(owned, all) : 0;
        resize();
    }

    /** Changes the group's rate. {@link Rate#NONE} lifts the limit. */
    public void change(Rate rate, long now) {
        fill(now);
        this.rate = rate;
        resize();
    }

    /** Returns how many records may begin now. */
    public int available(long now) {
        if (rate.isNone()) {
            return Integer.MAX_VALUE;
        }
        fill(now);
        return share > 0 ? (int) Math.max(0, tokens + ROUNDING) : 0;
    }

    /** Counts records that begin. More than are available, as in a batch's retry, delay those that follow. */
    public void take(int records, long now) {
        if (!rate.isNone()) {
            fill(now);
            tokens -= records;
        }
    }

    /** Returns when one record may begin: {@code now} if it may already, and a year on if there is no share. */
    public long nextAvailableAt(long now) {
        return nextAvailableAt(1, now);
    }

    /** Returns when this many records may begin, or {@link #batchSize} of them if that is fewer. */
    public long nextAvailableAt(int records, long now) {
        int wanted = Math.min(records, batchSize());
        if (available(now) >= wanted) {
            return now;
        }
        return now
                + (share > 0
                        ? (long) Math.min((double) LONGEST_WAIT, Math.ceil((wanted - tokens) / perSecond * 1e9))
                        : LONGEST_WAIT);
    }

    /** Returns how many records a batch listener should wait for, and get at most. */
    public int batchSize() {
        return rate.isNone() ? Integer.MAX_VALUE : (int) Math.max(1, perSecond * BATCH_SECONDS + ROUNDING);
    }

    private void resize() {
        perSecond = rate.isNone() ? 0 : rate.perSecond() * share;
        tokens = rate.isNone() ? 0 : Math.min(tokens, capacity());
    }

    private void fill(long now) {
        // Threads read the clock before they get the caller's lock, so a time can be older than the last one.
        if (now - filledAt > 0 || perSecond == 0) {
            tokens = Math.min(capacity(), tokens + (now - filledAt) / 1e9 * perSecond);
            filledAt = now;
        }
    }

    private double capacity() {
        return batchSize() + perSecond * LATE_SECONDS;
    }
}
