package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.support.Words;
import io.github.kafkawatchdog.report.Phase;
import org.jspecify.annotations.Nullable;

/**
 * Why a member is out of its group.
 *
 * @param since the tick at which it left
 */
record Verdict(Cause cause, String evidence, long since) {

    /**
     * A gap that passed its limit.
     *
     * @param deadline the tick at which it did
     * @param keptAlive whether keep-alive had polled for it until then
     */
    record Overrun(long gap, long limit, long deadline, boolean keptAlive, Phase phase) {}

    /** Whichever of the two clocks ran out first is the cause. If neither did, nothing is guessed. */
    static Verdict of(String sign, @Nullable Overrun overrun, Heartbeats heartbeats, long stall, long now) {
        Heartbeats.Silence silence = heartbeats.longSilence(now);
        if (silence != null) {
            long expiry = silence.from() + heartbeats.session();
            if (overrun == null
                    || (expiry - overrun.deadline < 0 && silence.to() - (overrun.deadline - overrun.limit) > 0)) {
                String why = stall >= silence.length() / 2
                        ? "the whole process stood still for " + Words.time(stall)
                        : "the process kept running, so the coordinator was out of reach or a join was left waiting";
                return new Verdict(
                        Cause.SESSION_TIMEOUT,
                        "%s; no heartbeat was answered for %s; %s".formatted(sign, Words.time(silence.length()), why),
                        expiry);
            }
        }
        if (overrun != null) {
            return new Verdict(
                    overrun.keptAlive ? Cause.KEEP_ALIVE_EXPIRED : Cause.POLL_TIMEOUT,
                    "%s; the gap reached %s against %s of %s, in phase %s"
                            .formatted(
                                    sign,
                                    Words.time(overrun.gap),
                                    overrun.keptAlive ? "keep-alive" : "max.poll.interval.ms",
                                    Words.time(overrun.limit),
                                    overrun.phase.label()),
                    overrun.deadline);
        }
        return new Verdict(
                Cause.UNKNOWN,
                "%s; no gap passed its limit, and the last heartbeat was answered %s ago"
                        .formatted(sign, Words.time(heartbeats.silence(now))),
                now);
    }
}
