package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's measurements at one moment, in nanoseconds.
 *
 * @param gap the gap in progress
 * @param lastGapSlow whether the gap before it reached {@code warnAt}
 * @param p99 the P99 over the window, if it has reached {@code warn-at}; otherwise zero
 * @param limit the gap at which membership is lost
 * @param warnAt the gap at which health degrades
 * @param inGroup false under manual assignment, where no gap is a risk
 * @param unreachable how long the coordinator has not answered, if that is too long
 * @param death why the consumer is dead, if it is
 */
public record ConsumerSnapshot(
        long gap,
        boolean lastGapSlow,
        long p99,
        long limit,
        long warnAt,
        boolean keptAlive,
        boolean inGroup,
        Phase phase,
        long recordCost,
        Backlog.@Nullable Trend fallingBehind,
        @Nullable String stall,
        @Nullable Duration unreachable,
        @Nullable Finding death) {

    /** Returns what is wrong, the worst first. */
    public List<Finding> findings() {
        if (death != null) {
            return List.of(death);
        }
        List<Finding> findings = new ArrayList<>(0);
        if (inGroup && gap >= limit) {
            // A restart frees a hung thread, but does not bring a broker back.
            findings.add(new Finding(Problem.PAST_LIMIT, gapDetail(gap), !phase.waitsForBroker()));
        } else if (inGroup && gap >= warnAt) {
            findings.add(new Finding(Problem.SLOW_GAP, gapDetail(gap), false));
        }
        if (inGroup && p99 > 0) {
            String detail = "p99=%s warn-at=%s limit=%s"
                    .formatted(Formats.time(p99), Formats.time(warnAt), Formats.time(limit));
            findings.add(new Finding(Problem.SLOW_P99, detail, false));
        }
        if (fallingBehind != null) {
            findings.add(new Finding(Problem.FALLING_BEHIND, trendDetail(fallingBehind), false));
        }
        if (stall != null) {
            findings.add(new Finding(Problem.STALLED, stall, false));
        }
        if (unreachable != null) {
            findings.add(new Finding(
                    Problem.UNREACHABLE, "the coordinator has not answered for " + Formats.time(unreachable), false));
        }
        return findings;
    }

    private String gapDetail(long length) {
        return "gap=%s warn-at=%s limit=%s time-left=%s%s"
                .formatted(
                        Formats.time(length),
                        Formats.time(warnAt),
                        Formats.time(limit),
                        Formats.time(Math.max(0, limit - length)),
                        keptAlive ? " kept-alive=true" : "");
    }

    private String trendDetail(Backlog.Trend trend) {
        return String.format(
                Locale.ROOT,
                "backlog=%d (was %d a window ago) record-cost=%s in=%.1f/s out=%.1f/s",
                trend.to(),
                trend.from(),
                Formats.time(recordCost),
                trend.in(),
                trend.out());
    }
}
