package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.support.ThreadActivity;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Times the gap between polls. The polling thread writes; any thread may read. Times are in nanoseconds.
 *
 * <p>The client restarts its own clock when {@code poll()} begins and again while it waits there. So inside a poll, only a
 * rebalance callback and the time past the timeout count. That time goes to a deserializer or an interceptor.
 */
public final class PollClock {

    /** A timeout this long is as good as none, and still safe to add to a tick. */
    private static final Duration FOR_EVER = Duration.ofDays(365L * 50);

    /**
     * The gap in progress.
     *
     * @param since its start, which is in the future while a poll waits within its timeout
     * @param pollTook how long the last poll to end took
     */
    public record Gap(Thread thread, long since, long pollTook, boolean inPoll) {}

    private final Owner owner;
    private final Ticker ticker;
    private volatile @Nullable Gap current;
    private volatile @Nullable Long sleepingSince;
    private volatile boolean measurable;
    private long threadId = -1;
    private long pollBeganAt;
    private long pollTook;
    private long waitingUntil;

    public PollClock(Owner owner, Ticker ticker) {
        this.owner = owner;
        this.ticker = ticker;
    }

    public void pollBegins(long now, Duration timeout) {
        pollBeganAt = now;
        waitingUntil = now + (timeout.compareTo(FOR_EVER) < 0 ? timeout : FOR_EVER).toNanos();
        restart(waitingUntil, true);
    }

    public void callbackBegins() {
        long now = ticker.nanos();
        Gap gap = current;
        if (gap != null && gap.inPoll() && now - gap.since() < 0) {
            restart(now, true);
        }
    }

    /** The client goes back to waiting. */
    public void callbackEnded() {
        long now = ticker.nanos();
        Gap gap = current;
        if (gap != null && gap.inPoll()) {
            waitingUntil = now - waitingUntil > 0 ? now : waitingUntil;
            restart(waitingUntil, true);
        }
    }

    public void pollEnds(long now) {
        if (Thread.currentThread().getId() != threadId) {
            threadId = Thread.currentThread().getId();
            measurable = ThreadActivity.isMeasurable(Thread.currentThread());
        }
        sleepingSince = null;
        pollTook = now - pollBeganAt;
        restart(now - waitingUntil > 0 ? waitingUntil : now, false);
    }

    private void restart(long since, boolean inPoll) {
        current = new Gap(Thread.currentThread(), since, pollTook, inPoll);
    }

    /** A container asks for the assignment when it is done with a batch, so any sleep starts after that. */
    public void workMayHaveEnded() {
        if (owner.idleBetweenPolls() > 0) {
            sleepingSince = ticker.nanos();
        }
    }

    /** Returns null before the first poll. */
    public @Nullable Gap current() {
        return current;
    }

    /** The gap in which the application works. Null inside a poll, and before the first. */
    public @Nullable Gap call() {
        Gap gap = current;
        return gap != null && !gap.inPoll() ? gap : null;
    }

    /** Whether the thread that polled last can show that it works. */
    public boolean hasMeasurableThread() {
        return measurable;
    }

    /** The time since the application's last poll; zero inside one. */
    public long gap(long now) {
        Gap gap = call();
        return gap != null ? Math.max(0, now - gap.since()) : 0;
    }

    /** The part of the gap that the owner has slept on purpose. */
    public long sleep(long now) {
        Long since = sleepingSince;
        return since != null && call() != null ? Math.max(0, Math.min(owner.idleBetweenPolls(), now - since)) : 0;
    }
}
