package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.support.ThreadActivity;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Times the application's work between two polls, for dispatch and keep-alive. The polling thread writes; any thread
 * may read. Times are in nanoseconds.
 */
public final class PollClock {

    /** A timeout this long is as good as none, and still safe to add to a tick. */
    private static final Duration FOR_EVER = Duration.ofDays(365L * 50);

    /**
     * The work that follows one poll.
     *
     * @param pollTook how long that poll took
     */
    public record Call(Thread thread, long since, long pollTook) {}

    private final Owner owner;
    private final Ticker ticker;
    private volatile @Nullable Call call;
    private volatile @Nullable Long sleepingSince;
    private volatile boolean measurable;
    private long threadId = -1;

    private long pollBeganAt;
    private long waitingUntil;

    public PollClock(Owner owner, Ticker ticker) {
        this.owner = owner;
        this.ticker = ticker;
    }

    public void pollBegins(long now, Duration timeout) {

        call = null;
        pollBeganAt = now;
        waitingUntil = now + (timeout.compareTo(FOR_EVER) < 0 ? timeout : FOR_EVER).toNanos();
    }

    /** The client restarts its own clock when it goes back to waiting. */
    public void callbackEnded() {
        long now = ticker.nanos();
        waitingUntil = now - waitingUntil > 0 ? now : waitingUntil;
    }

    /** Time past the poll's timeout went to a deserializer or an interceptor, and the client counts it. */
    public void pollEnds(long now) {
        if (Thread.currentThread().getId() != threadId) {
            threadId = Thread.currentThread().getId();
            measurable = ThreadActivity.isMeasurable(Thread.currentThread());
        }
        sleepingSince = null;
        call = new Call(Thread.currentThread(), now - waitingUntil > 0 ? waitingUntil : now, now - pollBeganAt);
    }

    /** A container asks for the assignment when it is done with a batch, so any sleep starts after that. */
    public void workMayHaveEnded() {
        if (owner.idleBetweenPolls() > 0) {
            sleepingSince = ticker.nanos();
        }
    }

    /** Returns null inside a poll, and before the first. */
    public @Nullable Call call() {
        return call;
    }

    /** Whether the thread that polled last can show that it works. */
    public boolean hasMeasurableThread() {
        return measurable;
    }

    /** The time since the application's last poll; zero inside one. */
    public long gap(long now) {
        Call current = call;
        return current != null ? Math.max(0, now - current.since) : 0;
    }

    /** The part of the gap that the owner has slept on purpose. */
    public long sleep(long now) {
        Long since = sleepingSince;
        return since != null && call != null ? Math.max(0, Math.min(owner.idleBetweenPolls(), now - since)) : 0;
    }
}
