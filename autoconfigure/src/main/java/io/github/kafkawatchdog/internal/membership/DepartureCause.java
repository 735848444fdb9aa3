package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.event.Cause;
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
     * A gap that passed its limit.
     *
     * @param deadline the tick at which it did
     * @param keptAlive whether keep-alive had polled for it until then
     * @param phase what the thread was doing then
     */
    record Overrun(long gap, long limit, long deadline, boolean keptAlive, Phase phase) {}

    /** Weighs the two clocks, given a sign that the member is out. If neither ran out, nothing is guessed. */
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
            return new DepartureCause(
                    overrun.keptAlive ? Cause.KEEP_ALIVE_EXPIRED : Cause.POLL_TIMEOUT,
                    "%s; the gap reached %s against %s of %s, in phase %s"
                            .formatted(
                                    sign,
                                    Formats.time(overrun.gap),
                                    overrun.keptAlive ? "keep-alive" : "max.poll.interval.ms",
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

    /**
     * Silence follows every poll timeout, so it is the cause only if its clock ran out first, or if the long gap was
     * just its echo: the process was frozen throughout, or the thread was waiting for the same missing broker.
     */
    private static boolean isToBlame(Heartbeats.Silence silence, Overrun overrun, Heartbeats heartbeats) {
        long beforeDeadline = overrun.deadline - silence.from();
        long session = silence.expiry() - silence.from();
        boolean frozen = beforeDeadline > 0 && silence.standstill() >= session - heartbeats.pace();
        boolean cutOff = overrun.phase.waitsForBroker() && !heartbeats.isOrdinary(beforeDeadline);
        return beforeDeadline > session || frozen || cutOff;
    }
}
