package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The time since the client's clock last restarted.
 *
 * <p>The client restarts that clock when {@code poll()} begins and again while it waits there. So inside a poll, only
 * the time past its timeout counts, unless the thread is known to be busy: in a rebalance callback, or seen by the
 * watchdog's thread in a deserializer or an interceptor.
 */
public final class Gap {

    /** A timeout this long is as good as none, and still safe to add to a tick. */
    private static final Duration FOR_EVER = Duration.ofDays(365L * 50);

    /**
     * Where the gap in progress started.
     *
     * @param origin its start, which is in the future while a poll is within its timeout
     * @param waitingAt inside a poll, the last time that the thread was known not to be busy
     * @param pollDeadline when that poll's timeout runs out
     */
    private record Mark(long origin, boolean inPoll, long waitingAt, long pollDeadline) {}

    private final GapWindow window;
    private final AtomicReference<@Nullable Mark> mark = new AtomicReference<>();
    private volatile Phase phase = Phase.LISTENER;
    private volatile long last;

    public Gap(Duration window, long now) {
        this.window = new GapWindow(window, now);
    }

    /** Whether the consumer has polled yet. There is no gap before the first poll. */
    public boolean hasBegun() {
        return mark.get() != null;
    }

    public long current(long now) {
        Mark current = mark.get();
        return current == null ? 0 : Math.max(0, now - current.origin);
    }

    public long last() {
        return last;
    }

    public GapWindow window() {
        return window;
    }

    public Phase phase() {
        return phase;
    }

    public boolean inPoll() {
        Mark current = mark.get();
        return current != null && current.inPoll;
    }

    /** Returns the phase that was left. */
    public Phase enter(Phase next) {
        Phase left = phase;
        phase = next;
        return left;
    }

    /** Takes a finished gap into the window. */
    public void completed(long gap, long now) {
        last = gap;
        window.add(gap, now);
    }

    public void pollBegins(long now, Duration timeout) {
        long deadline = now + (timeout.compareTo(FOR_EVER) < 0 ? timeout : FOR_EVER).toNanos();
        mark.set(new Mark(deadline, true, now, deadline));
        phase = Phase.POLL;
    }

    public void pollEnds(long now) {
        Mark inPoll = mark.get();
        long origin = inPoll != null && inPoll.origin - now < 0 ? inPoll.origin : now;
        mark.set(new Mark(origin, false, now, now));
        phase = Phase.LISTENER;
    }

    public void callbackBegins(long now) {
        Mark current = mark.get();
        if (current != null && current.inPoll && now - current.origin < 0) {
            mark.set(new Mark(now, true, now, current.pollDeadline));
        }
    }

    /** The client goes back to waiting, which restarts its clock. */
    public void callbackEnds(long now) {
        Mark current = mark.get();
        if (current != null && current.inPoll) {
            mark.set(waiting(current, now));
        }
    }

    /**
     * Looks at a thread that has been in one poll for {@code every} since the last look. That takes a poll timeout
     * that is long beside the interval, so most consumers are never looked at.
     */
    public void look(long now, long every, BooleanSupplier busy) {
        Mark seen = mark.get();
        if (seen == null || !seen.inPoll || now - seen.origin >= 0 || now - seen.waitingAt < every) {
            return;
        }
        Mark next = busy.getAsBoolean()
                ? new Mark(seen.waitingAt, true, seen.waitingAt, seen.pollDeadline)
                : waiting(seen, now);
        mark.compareAndSet(seen, next);
    }

    private static Mark waiting(Mark mark, long now) {
        return new Mark(mark.pollDeadline - now > 0 ? mark.pollDeadline : now, true, now, mark.pollDeadline);
    }
}
