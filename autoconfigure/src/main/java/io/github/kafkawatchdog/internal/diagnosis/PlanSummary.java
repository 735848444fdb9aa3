package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.ThreadActivity;
import java.time.Duration;

/** The line that says what the watchdog does for one consumer. */
final class PlanSummary {

    private PlanSummary() {}

    static String of(Plan plan) {
        Settings settings = plan.settings();
        return "%s max.poll.interval.ms=%d budget=%s warn-at=%s keep-alive=%s%s"
                .formatted(
                        dispatch(plan),
                        plan.client().interval().toMillis(),
                        Formats.time(settings.budget()),
                        Formats.time(settings.warnAt()),
                        keepAlive(plan),
                        settings.maxDelay() != null ? " max-delay=" + Formats.time(settings.maxDelay()) : "");
    }

    private static String keepAlive(Plan plan) {
        if (!plan.keepsAliveAutomatically()) {
            Duration keepAlive = plan.settings().keepAlive();
            return keepAlive.isZero() ? "off" : Formats.time(keepAlive);
        }
        // A container's consumer is bound on its own thread.
        return !plan.traits().container() || ThreadActivity.isMeasurable(Thread.currentThread())
                ? "automatic (a slow batch stays in its group while its thread works)"
                : "off (a virtual thread cannot show that it works; set keep-alive to keep a slow batch in its group)";
    }

    private static String dispatch(Plan plan) {
        return switch (plan.dispatch()) {
            case CUT ->
                "Protected: the consumer polls between records, after %s of work."
                        .formatted(Formats.time(plan.cutAfter()));
            case SLICED ->
                "Protected: batches are kept small enough to take about %s (%s)."
                        .formatted(Formats.time(plan.sliceTarget()), plan.why());
            case WORKERS ->
                "Protected: the consumer keeps polling while workers call the listener (%s).".formatted(plan.why());
            case OBSERVED -> "Only observed, so a slow listener can still be evicted (%s).".formatted(plan.why());
        };
    }
}
