package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.keepalive.KeepAlive;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One consumer's gap against its limit, allowing for keep-alive, a join in flight, and sleep between polls. */
public final class PollGapMonitor {

    /** A rebalance callback shorter than this is not worth a sample of its own. */
    private static final long NOTABLE_CALLBACK = Duration.ofMillis(100).toNanos();

    private static final long BETWEEN_SIGHTINGS = Duration.ofSeconds(1).toNanos();

    /**
     * A gap that has ended.
     *
     * @param work its length without the owner's deliberate sleep
     * @param unpolled how long the client had gone without any poll
     * @param overran whether the member may have lost its partitions over it
     */
    public record Ended(long work, long unpolled, boolean overran) {}

    /** What the stack showed of a phase that the thread had entered. */
    private record Sighting(long at, Phase entered, Phase seen) {}

    public final Gap gap;
    private final ConsumerMonitor watch;
    private final long interval;
    private final long heartbeat;
    private final long joinLimit;
    private final double warnShare;
    private volatile @Nullable KeepAlive keepAlive;
    private volatile @Nullable Thread thread;
    private volatile @Nullable Long workEndedAt;
    private volatile @Nullable Sighting sighting;
    private volatile long lastPollTook;
    private long pollBeganAt;

    public PollGapMonitor(ConsumerMonitor watch, Plan plan, long now) {
        this.watch = watch;
        this.gap = new Gap(plan.settings().window(), now);
        this.interval = plan.client().interval().toNanos();
        this.heartbeat = plan.client().heartbeat().toNanos();
        this.joinLimit = plan.client().limitWhileJoining().toNanos();
        this.warnShare = (double) plan.settings().warnAt().toNanos() / interval;
    }

    public void keepAliveWith(KeepAlive polls) {
        keepAlive = polls;
    }

    public Ended pollBegins(long now, Duration timeout) {
        long unpolled = unpolled(now);
        Ended ended = new Ended(current(now), unpolled, watch.membership.isSubscribed() && unpolled >= clientLimit());
        if (gap.hasBegun()) {
            completed(ended.work, now);
        }
        thread = Thread.currentThread();
        workEndedAt = null;
        pollBeganAt = now;
        gap.pollBegins(now, timeout);
        return ended;
    }

    public void pollEnds(long now) {
        workEndedAt = null;
        lastPollTook = now - pollBeganAt;
        gap.pollEnds(now);
    }

    public Phase callbackBegins() {
        gap.callbackBegins(watch.ticker.nanos());
        return gap.enter(Phase.REBALANCE_CALLBACK);
    }

    public void callbackEnds(Phase before) {
        long now = watch.ticker.nanos();
        if (gap.inPoll() && gap.current(now) >= NOTABLE_CALLBACK) {
            completed(gap.current(now), now);
        }
        gap.callbackEnds(now);
        gap.enter(before);
    }

    private void completed(long length, long now) {
        checkOverrun(now);
        gap.completed(length, now);
        watch.count(recorder -> recorder.gap(length));
    }

    /** The container asks for the assignment when it is done with a batch, so any sleep starts after that. */
    public void workMayHaveEnded() {
        if (watch.owner.idleBetweenPolls() > 0) {
            workEndedAt = watch.ticker.nanos();
        }
    }

    /** The gap in progress. Sleep between polls is left out: the container shortens it so that it never evicts. */
    public long current(long now) {
        Long ended = workEndedAt;
        long sleep = ended != null && gap.phase() == Phase.LISTENER
                ? Math.min(watch.owner.idleBetweenPolls(), now - ended)
                : 0;
        return Math.max(0, gap.current(now) - Math.max(0, sleep));
    }

    public long limit(long now) {
        KeepAlive polls = keepAlive;
        if (polls == null || gap.inPoll()) {
            return clientLimit();
        }
        // The watchdog cannot poll while the container is blocked inside the client, as in a commit.
        long unpolled = unpolled(now);
        return unpolled > 0.9 * interval
                ? Math.min(polls.limit(), gap.current(now) - unpolled + interval)
                : polls.limit();
    }

    /** The limit of an ordinary gap. */
    public long usualLimit() {
        KeepAlive polls = keepAlive;
        return polls != null ? polls.limit() : interval;
    }

    public double warnShare() {
        return warnShare;
    }

    public long warnAt(long limit) {
        return Math.round(warnShare * (double) limit);
    }

    public boolean isKeptAlive() {
        KeepAlive polls = keepAlive;
        return polls != null && polls.isActive() && !gap.inPoll();
    }

    @Nullable
    public Thread thread() {
        return thread;
    }

    /** Tells the membership if the client's poll timer may have run out, and returns whether it surely has. */
    public boolean checkOverrun(long now) {
        long unpolled = unpolled(now);
        if (unpolled < nearMiss() || !watch.membership.isSubscribed()) {
            return false;
        }
        KeepAlive polls = keepAlive;
        boolean givenUp = polls != null && polls.hasGivenUp();
        // The slow call may have returned a moment ago.
        Sighting last = sightingInThisGap(now);
        Phase phase = last != null ? last.seen : gap.phase();
        watch.membership.overran(gap.current(now), unpolled, givenUp ? usualLimit() : interval, givenUp, phase, now);
        return unpolled >= interval;
    }

    /** The client's clock restarts before its last wait for records and before it deserializes them, so it is ahead. */
    private long nearMiss() {
        return interval - Math.min(Math.max(heartbeat, lastPollTook), interval / 10);
    }

    /** The watchdog's thread takes its turn. */
    public void tick(long now) {
        gap.look(now, warnAt(interval) / 4, () -> refine(Phase.POLL) != Phase.POLL);
        if (checkOverrun(now)) {
            watch.membership.stillOverrunning(now);
        }
        // Taking a stack stops the JVM for a moment, so it is done for slow gaps only, and seldom.
        Sighting last = sightingInThisGap(now);
        boolean due = last == null
                || last.entered != gap.phase()
                || now - last.at >= Math.max(interval / 10, BETWEEN_SIGHTINGS);
        if (due && current(now) >= warnAt(limit(now))) {
            Phase entered = gap.phase();
            sighting = new Sighting(now, entered, refine(entered));
        }
    }

    public void checkKeepAlive() {
        KeepAlive polls = keepAlive;
        if (polls != null && watch.membership.isSubscribed()) {
            polls.check(now -> gap.inPoll() ? 0 : gap.current(now), clientLimit());
        }
    }

    /** The phase, which in a slow gap is as exact as the stack can make it. */
    public Phase phase(long now) {
        Sighting last = sightingInThisGap(now);
        Phase entered = gap.phase();
        return last != null && last.entered == entered ? last.seen : entered;
    }

    private @Nullable Sighting sightingInThisGap(long now) {
        Sighting last = sighting;
        return last != null && now - last.at < gap.current(now) ? last : null;
    }

    private Phase refine(Phase phase) {
        Thread polling = thread;
        return polling != null ? new ThreadReport(polling).refine(phase) : phase;
    }

    private long clientLimit() {
        return watch.membership.isJoining() ? joinLimit : interval;
    }

    private long unpolled(long now) {
        KeepAlive polls = keepAlive;
        // In this order: if the container polls in between, the gap that is read second is the new one.
        long sinceKeepAlive = polls != null ? polls.sinceLastPoll(now) : Long.MAX_VALUE;
        return Math.min(sinceKeepAlive, gap.current(now));
    }
}
