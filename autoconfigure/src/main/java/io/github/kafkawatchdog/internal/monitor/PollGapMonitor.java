package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.client.PollClock;
import io.github.kafkawatchdog.internal.membership.PollLimit;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.ThreadActivity;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One consumer's gap against its limit, allowing for keep-alive, a join in flight, and sleep between polls. */
final class PollGapMonitor {

    /** A rebalance callback shorter than this is not worth a sample of its own. */
    private static final long NOTABLE_CALLBACK = Duration.ofMillis(100).toNanos();

    private static final long BETWEEN_SIGHTINGS = Duration.ofSeconds(1).toNanos();

    /**
     * A gap that has ended.
     *
     * @param work its length without the owner's deliberate sleep
     * @param unpolled how long the client had gone without any poll
     */
    record Ended(long work, long unpolled) {}

    /** What the stack showed of a phase that the thread had entered. */
    private record Sighting(long at, Phase entered, Phase phase) {}

    /**
     * What the watchdog's thread has seen of a poll that is within its timeout.
     *
     * @param waitingAt the last time that the polling thread was known not to be busy
     * @param busy whether it was then found in a deserializer or an interceptor, so that the gap counts from that time
     */
    private record Look(long waitingAt, boolean busy) {}

    final GapWindow window;

    private final ConsumerMonitor monitor;
    private final long interval;
    private final long heartbeat;
    private final long joinLimit;
    private final double warnShare;

    /** The polling thread replaces it at each step, so that a look at an earlier step cannot be recorded. */
    private final AtomicReference<Look> look = new AtomicReference<>(new Look(0, false));

    /** A commit or a callback that the polling thread is in, and otherwise {@code LISTENER}. */
    private volatile Phase entered = Phase.LISTENER;

    private volatile @Nullable Sighting sighting;
    private volatile long last;

    PollGapMonitor(ConsumerMonitor monitor, Plan plan, long now) {
        this.monitor = monitor;
        this.window = new GapWindow(plan.settings().window(), now);
        this.interval = plan.client().interval().toNanos();
        this.heartbeat = plan.client().heartbeat().toNanos();
        this.joinLimit = plan.client().limitWhileJoining().toNanos();
        this.warnShare = (double) plan.settings().warnAt().toNanos() / interval;
    }

    Ended pollBegins(long now) {
        Ended ended = new Ended(current(now), unpolled(now));
        if (monitor.view().gap() != null) {
            completed(ended.work, now);
        }
        look.set(new Look(now, false));
        return ended;
    }

    void pollEnds() {
        look.updateAndGet(it -> new Look(it.waitingAt, it.busy));
    }

    /** Returns the phase to go back to. */
    Phase enter(Phase next) {
        Phase left = entered;
        entered = next;
        return left;
    }

    void callbackEnds(Phase before) {
        long now = monitor.ticker.nanos();
        if (inPoll()) {
            long length = elapsed(now);
            if (length >= NOTABLE_CALLBACK) {
                completed(length, now);
            }
            look.set(new Look(now, false));
        }
        entered = before;
    }

    private void completed(long length, long now) {
        checkOverrun(now);
        last = length;
        window.add(length, now);
        monitor.count(recorder -> recorder.gap(length));
    }

    long last() {
        return last;
    }

    /** The time since the client's clock last restarted. */
    long elapsed(long now) {
        PollClock.Gap gap = monitor.view().gap();
        Look seen = Objects.requireNonNull(look.get());
        return gap == null ? 0 : Math.max(Math.max(0, now - gap.since()), seen.busy ? now - seen.waitingAt : 0);
    }

    private boolean inPoll() {
        PollClock.Gap gap = monitor.view().gap();
        return gap != null && gap.inPoll();
    }

    private Phase entered() {
        Phase phase = entered;
        return phase == Phase.LISTENER && inPoll() ? Phase.POLL : phase;
    }

    /** The gap in progress. Sleep between polls is left out: the container shortens it so that it never evicts. */
    long current(long now) {
        long sleep = entered() == Phase.LISTENER ? monitor.view().sleep(now) : 0;
        return Math.max(0, elapsed(now) - sleep);
    }

    /** The gap at which the consumer loses its membership, as things stand. */
    long limit(long now) {
        KeepAliveStatus polls = monitor.view().keepAlive();
        if (polls == null || inPoll()) {
            return clientLimit();
        }
        long unpolled = unpolled(now);
        long lastPolledAt = elapsed(now) - unpolled;
        if (polls.isAutomatic()) {
            return lastPolledAt + clientLimit();
        }
        // The watchdog cannot poll while the container is blocked inside the client, as in a commit.
        return unpolled > 0.9 * interval ? Math.min(polls.limit(), lastPolledAt + interval) : polls.limit();
    }

    /** The limit that {@code warn-at} is a share of. Automatic keep-alive can end at any time, so it adds nothing. */
    long assuredLimit(long now) {
        return isAutomatic() ? clientLimit() : limit(now);
    }

    /** The limit of an ordinary gap. */
    long usualLimit() {
        KeepAliveStatus polls = monitor.view().keepAlive();
        return polls != null && !polls.isAutomatic() ? polls.limit() : interval;
    }

    /** The gap over its limit. Once past {@code warn-at}, automatic keep-alive holds it between that and 1. */
    double ratio(long now) {
        double ratio = (double) current(now) / assuredLimit(now);
        return isAutomatic() && ratio >= warnShare
                ? Math.max(warnShare, Math.min(ratio, (double) unpolled(now) / clientLimit()))
                : ratio;
    }

    private boolean isAutomatic() {
        KeepAliveStatus polls = monitor.view().keepAlive();
        return polls != null && polls.isAutomatic();
    }

    /** Returns the gap in progress if it has reached {@code warn-at}, or else the longest of the workers' calls if that has. */
    @Nullable
    SlowCall slowCall(long now) {
        long length = current(now);
        long warnAt = warnAt(assuredLimit(now));
        Thread polling = thread();
        if (length < warnAt || polling == null || !monitor.membership.isSubscribed()) {
            return monitor.work().slowCall(now);
        }
        KeepAliveStatus polls = inPoll() ? null : monitor.view().keepAlive();
        long limit = limit(now);
        return new SlowCall(
                setting(polls, limit, polling),
                length,
                warnAt,
                limit,
                isKeptAlive(),
                polls != null ? polls.limit() : limit,
                phase(now),
                monitor.work().inPollingThreadsHand(),
                polling,
                0);
    }

    private SlowCall.Setting setting(@Nullable KeepAliveStatus polls, long limit, Thread polling) {
        if (polls != null && !polls.isAutomatic()) {
            return limit == polls.limit() ? SlowCall.Setting.KEEP_ALIVE : SlowCall.Setting.INTERVAL;
        } else if (limit < interval) {
            return SlowCall.Setting.SESSION;
        }
        return polls != null && entered() == Phase.LISTENER && ThreadActivity.isMeasurable(polling)
                ? SlowCall.Setting.AUTOMATIC_KEEP_ALIVE
                : SlowCall.Setting.INTERVAL;
    }

    double warnShare() {
        return warnShare;
    }

    long warnAt(long limit) {
        return Math.round(warnShare * (double) limit);
    }

    boolean isKeptAlive() {
        KeepAliveStatus polls = monitor.view().keepAlive();
        return polls != null && polls.isActive() && !inPoll();
    }

    @Nullable
    Thread thread() {
        PollClock.Gap gap = monitor.view().gap();
        return gap != null ? gap.thread() : null;
    }

    /** Tells the membership if the client's poll timer may have run out, and returns whether it surely has. */
    boolean checkOverrun(long now) {
        long unpolled = unpolled(now);
        if (unpolled < nearMiss() || !monitor.membership.isSubscribed()) {
            return false;
        }
        KeepAliveStatus polls = monitor.view().keepAlive();
        boolean givenUp = polls != null && polls.hasGivenUp();
        // The slow call may have returned a moment ago.
        Sighting seen = sightingInThisGap(now);
        Phase phase = seen != null ? seen.phase : entered();
        long limit = polls != null && givenUp ? polls.limit() : interval;
        PollLimit kind = givenUp ? PollLimit.KEEP_ALIVE : PollLimit.INTERVAL;
        if (!givenUp && isAutomatic() && phase == Phase.LISTENER) {
            kind = PollLimit.INTERVAL_WITHOUT_WORK;
        }
        monitor.membership.overran(elapsed(now), unpolled, limit, kind, phase, now);
        return unpolled >= interval;
    }

    /** The client's clock restarts before its last wait for records and before it deserializes them, so it is ahead. */
    private long nearMiss() {
        PollClock.Gap gap = monitor.view().gap();
        return interval - Math.min(Math.max(heartbeat, gap != null ? gap.pollTook() : 0), interval / 10);
    }

    /** Called regularly, on the watchdog's thread. */
    void tick(long now) {
        lookAtALongPoll(now);
        if (checkOverrun(now)) {
            monitor.membership.stillOverrunning(now);
        }
        // Taking a stack stops the JVM for a moment, so it is done for slow gaps only, and seldom.
        Sighting seen = sightingInThisGap(now);
        Phase phase = entered();
        boolean due =
                seen == null || seen.entered != phase || now - seen.at >= Math.max(interval / 10, BETWEEN_SIGHTINGS);
        if (due && current(now) >= warnAt(assuredLimit(now))) {
            sighting = new Sighting(now, phase, refine(phase));
        }
    }

    /** Only a poll timeout that is long beside the interval can hide a slow gap, so most consumers are never looked at. */
    private void lookAtALongPoll(long now) {
        Look seen = Objects.requireNonNull(look.get());
        if (inPoll() && elapsed(now) == 0 && now - seen.waitingAt >= warnAt(interval) / 4) {
            boolean busy = refine(Phase.POLL) != Phase.POLL;
            look.compareAndSet(seen, new Look(busy ? seen.waitingAt : now, busy));
        }
    }

    /** The phase, which in a slow gap is as exact as the stack can make it. */
    Phase phase(long now) {
        Sighting seen = sightingInThisGap(now);
        Phase phase = entered();
        return seen != null && seen.entered == phase ? seen.phase : phase;
    }

    private @Nullable Sighting sightingInThisGap(long now) {
        Sighting seen = sighting;
        return seen != null && now - seen.at < elapsed(now) ? seen : null;
    }

    private Phase refine(Phase phase) {
        Thread polling = thread();
        return polling != null ? new ThreadReport(polling).refine(phase) : phase;
    }

    private long clientLimit() {
        return monitor.view().isJoining() ? joinLimit : interval;
    }

    private long unpolled(long now) {
        KeepAliveStatus polls = monitor.view().keepAlive();
        // In this order: if the container polls in between, the gap that is read second is the new one.
        long sinceKeepAlive = polls != null ? polls.sinceLastPoll(now) : Long.MAX_VALUE;
        return Math.min(sinceKeepAlive, elapsed(now));
    }
}
