package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Phase;
import org.jspecify.annotations.Nullable;

/**
 * Why a member is out of its group.
 *
 * @param since the tick at which it left
 */
record DepartureCause(Cause cause, String evidence, long since) {

    /**
     * A gap that passed its limit, or nearly.
     *
     * @param deadline the tick at which it did
     * @param passed false while the gap has only come so near that the client, whose clock is ahead, may count it
     * @param phase what the thread was doing then
     */
    record Overrun(long gap, long limit, long deadline, boolean passed, PollLimit kind, Phase phase) {}

    /** Decides which of the two clocks ran out, given a sign that the member is out. If neither did, the cause is unknown. */
    static DepartureCause of(String sign, @Nullable Overrun overrun, Heartbeats heartbeats, long now) {
        heartbeats.read(now);
        Heartbeats.Silence silence = heartbeats.longSilence(now);
        if (silence != null && (overrun == null || isToBlame(silence, overrun, heartbeats))) {
            String why = silence.standstill() >= (silence.expiry() - silence.from()) / 2
                    ? "the whole process stood still for " + Formats.time(silence.standstill())
                    : "the process kept running, so the coordinator was out of reach or the client was held up";
            return new DepartureCause(
                    Cause.SESSION_TIMEOUT,
                    "%s; no heartbeat was answered for %s; %s".formatted(sign, Formats.time(silence.length()), why),
                    silence.expiry());
        }
        if (overrun != null) {
            boolean keptAlive = overrun.kind == PollLimit.KEEP_ALIVE;
            return new DepartureCause(
                    keptAlive ? Cause.KEEP_ALIVE_EXPIRED : Cause.POLL_TIMEOUT,
                    "%s; %sthe time between polls reached %s against %s of %s, in phase %s"
                            .formatted(
                                    sign,
                                    overrun.kind == PollLimit.INTERVAL_WITHOUT_WORK
                                            ? "its thread had shown no work, so the call was not kept alive; "
                                            : "",
                                    Formats.time(overrun.gap),
                                    keptAlive ? "keep-alive" : "max.poll.interval.ms",
                                    Formats.time(overrun.limit),
                                    overrun.phase.label()),
                    overrun.deadline);
        }
        return new DepartureCause(
                Cause.UNKNOWN,
                "%s; no gap passed its limit, and the last heartbeat was answered %s ago"
                        .formatted(sign, Formats.time(heartbeats.silence(now))),
                now);
    }

    /** The evidence, and for a static member that leaves of its own accord, what becomes of its partitions. */
    String evidence(ClientSettings client) {
        boolean ownAccord = cause == Cause.POLL_TIMEOUT || cause == Cause.KEEP_ALIVE_EXPIRED || cause == Cause.GRACEFUL;
        if (!client.staticMember() || !ownAccord) {
            return evidence;
        }
        return "%s; as a static member it sends no leave, so its partitions wait unread until it is back or its session times out (%s)"
                .formatted(
                        evidence,
                        client.isClassic()
                                ? "session.timeout.ms=" + client.session().toMillis()
                                : "the broker's group.consumer.session.timeout.ms");
    }

    /**
     * Heartbeats stop after every poll timeout, so the session is the cause only if it ran out first, or if the long gap
     * had the same origin: the process was frozen throughout, or the thread was waiting for the same missing broker.
     */
    private static boolean isToBlame(Heartbeats.Silence silence, Overrun overrun, Heartbeats heartbeats) {
        long beforeDeadline = overrun.deadline - silence.from();
        long session = silence.expiry() - silence.from();
        boolean frozen = beforeDeadline > 0 && silence.standstill() >= session - heartbeats.pace();
        boolean cutOff = overrun.phase.waitsForBroker() && !heartbeats.isOrdinary(beforeDeadline);
        return beforeDeadline > session || frozen || cutOff;
    }
}
