package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Formats;

/** The line that says what the watchdog does for one consumer. */
final class PlanSummary {

    private PlanSummary() {}

    static String of(Plan plan) {
        Settings settings = plan.settings();
        return "%s max.poll.interval.ms=%d budget=%s warn-at=%s keep-alive=%s"
                .formatted(
                        dispatch(plan),
                        plan.client().interval().toMillis(),
                        Formats.time(settings.budget()),
                        Formats.time(settings.warnAt()),
                        plan.keepsAlive() ? Formats.time(settings.keepAlive()) : "off");
    }

    private static String dispatch(Plan plan) {
        return switch (plan.dispatch()) {
            case CUT ->
                "Protected: the consumer polls between records, after %s of work."
                        .formatted(Formats.time(plan.cutAfter()));
            case SLICED ->
                "Protected: batches are kept small enough to take about %s (%s)."
                        .formatted(Formats.time(plan.sliceTarget()), plan.why());
            default -> "Only observed, so a slow listener can still be evicted (%s).".formatted(plan.why());
        };
    }
}
