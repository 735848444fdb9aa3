package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.client.PollClock;
import io.github.kafkawatchdog.internal.settings.Plan;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Says when to poll for a slice that has turned slow, where {@code keep-alive} is not set.
 *
 * <p>The first poll comes as late as is safe, since a rebalance that it answers can cost a call that would have finished
 * in time. After that each poll needs a new sign that the call's thread works, so a call that hangs leaves its group
 * about one interval later. The timer thread calls {@link #isDue}; the polling thread only reads. Times are in
 * nanoseconds.
 */
public final class WorkingCallRule {

    /** A spin or an endless retry looks like work. */
    private static final int MOST_INTERVALS = 10;

    private static final long LEAST_LEAD = Duration.ofMillis(300).toNanos();
    private static final long MOST_LEAD = Duration.ofSeconds(5).toNanos();

    /** A classic client restarts its clock each time that a fetch is answered, by default twice a second. */
    private static final long FETCH_WAIT = Duration.ofMillis(500).toNanos();

    private static final long LONGEST_FOLLOW_UP = Duration.ofSeconds(1).toNanos();

    private final Supplier<PollClock.@Nullable Gap> calls;
    private final BooleanSupplier joining;
    private final Predicate<Thread> hasRun;
    private final Plan plan;
    private final long interval;
    private final long longestRecord;

    private PollClock.@Nullable Gap watched;
    private volatile long workedAt;

    /**
     * Takes the functions through which it sees the consumer.
     *
     * @param calls gives the call in progress, or null if there is none to keep alive
     * @param hasRun tells whether a thread has run since it was last asked about
     */
    public WorkingCallRule(
            Plan plan, Supplier<PollClock.@Nullable Gap> calls, BooleanSupplier joining, Predicate<Thread> hasRun) {
        this.calls = calls;
        this.joining = joining;
        this.hasRun = hasRun;
        this.plan = plan;
        this.interval = plan.client().interval().toNanos();
        this.longestRecord = interval - plan.settings().budget().toNanos();
    }

    /** When the client leaves at the latest: one interval after the last poll. No transaction outlives its timeout. */
    Duration limit() {
        Duration interval = plan.client().interval();
        Duration longest = interval.multipliedBy(MOST_INTERVALS);
        Duration transaction = plan.traits().transactionTimeout();
        return (transaction != null && transaction.compareTo(longest) < 0 ? transaction : longest).plus(interval);
    }

    /**
     * Looks at the thread, and returns whether to poll now.
     *
     * @param silence how long no heartbeat has been answered during this call
     * @param sinceLastPoll as {@link KeepAlive#sinceLastPoll} gives it
     */
    @SuppressWarnings("ReferenceEquality")
    boolean isDue(long now, long silence, long clientLimit, long sinceLastPoll, boolean midJoin) {
        PollClock.Gap call = calls.get();
        if (call == null) {
            return false;
        }
        long length = now - call.since();
        if (call != watched) {
            workedAt = call.since();
        }
        // Most calls end long before anything is decided, and their threads are never looked at.
        if (length >= Math.min(interval / 8, (interval - longestRecord) / 2)) {
            boolean ran = hasRun.test(call.thread());
            workedAt = ran && call == watched ? now : workedAt;
            watched = call;
        }
        if (sinceLastPoll != Long.MAX_VALUE) {
            return isWanted(now, sinceLastPoll, midJoin);
        }
        // A cooperative member can have a join in flight that nothing shows but the pause in its heartbeats.
        long whileJoining = plan.client().limitWhileJoining().toNanos();
        boolean late = length >= clientLimit - lead(clientLimit, call) || silence >= whileJoining - whileJoining / 5;
        return late && length < interval && now - workedAt <= longestRecord;
    }

    /** Whether to poll again. A member that has left is not brought back while the call runs. */
    boolean isWanted(long now, long sinceLastPoll, boolean midJoin) {
        if (sinceLastPoll == Long.MAX_VALUE) {
            return true;
        }
        long idle = now - workedAt;
        // A rebalance takes several polls, and a join that one of them began must be seen through.
        boolean followsWork = idle < sinceLastPoll || idle < Math.min(LONGEST_FOLLOW_UP, interval / 20);
        return sinceLastPoll < interval && (followsWork || ((midJoin || joining.getAsBoolean()) && idle < interval));
    }

    /**
     * How long before the limit to begin. The client's clock started inside the last poll, so it is ahead of ours. Under
     * {@code group.protocol=consumer} the broker times a revocation from the heartbeat that announced it. No slice goes
     * out while one that is older than a cut is unanswered.
     */
    private long lead(long limit, PollClock.Gap call) {
        long margin = Math.max(LEAST_LEAD, Math.min(MOST_LEAD, limit / 10));
        long ahead = plan.client().isClassic()
                ? Math.min(call.pollTook(), Math.max(FETCH_WAIT, limit / 20))
                : plan.cutAfter();
        return Math.max(margin, ahead + margin / 2);
    }
}
