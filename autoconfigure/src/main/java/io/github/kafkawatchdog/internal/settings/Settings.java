package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The watchdog's settings for one consumer.
 *
 * @param keepAlive zero unless {@code keep-alive} is set to a duration
 * @param automaticKeepAlive whether {@code keep-alive} is not set at all, so that a slice is kept alive while it works
 * @param order null unless it is set, since the default depends on the listener
 * @param rate null for no limit, never {@link Rate#NONE}
 */
public record Settings(
        boolean observe,
        Duration budget,
        Duration warnAt,
        Duration window,
        Duration keepAlive,
        boolean automaticKeepAlive,
        Condition worstStatus,
        WorkerCount workerCount,
        int maxWorkers,
        @Nullable Order order,
        @Nullable Rate rate,
        @Nullable Duration outage,
        @Nullable Duration maxDelay) {

    /** Returns the most calls at once: the fixed number, or {@code max-workers} under {@code auto}. */
    public int workers() {
        return autoWorkers() ? maxWorkers : workerCount.fixed();
    }

    public boolean autoWorkers() {
        return workerCount.isAuto();
    }

    public Order orderOr(Order unlessSet) {
        return order != null ? order : unlessSet;
    }

    /** Whether these settings ask for the workers' engine, which also carries a rate or an outage for one worker. */
    public boolean needsWorkers() {
        return asksForManyCalls() || rate != null || outage != null;
    }

    /** Returns the start-up warning for a listener that needs workers and cannot have them, for this reason. */
    public String workersRefused(String why) {
        List<String> refused = new ArrayList<>();
        List<String> effects = new ArrayList<>();
        if (asksForManyCalls()) {
            refused.add("workers=" + workerCount);
            effects.add("stays on one thread");
        }
        if (rate != null) {
            refused.add("rate=" + rate);
            effects.add("gets records at any rate");
        }
        if (outage != null) {
            refused.add("outage=" + Formats.time(outage));
            effects.add("leaves failures in an outage to its error handler");
        }
        return "%s %s refused, and the listener %s: %s."
                .formatted(list(refused), refused.size() == 1 ? "is" : "are", list(effects), why);
    }

    public Settings withoutKeepAlive() {
        return new Settings(
                observe,
                budget,
                warnAt,
                window,
                Duration.ZERO,
                false,
                worstStatus,
                workerCount,
                maxWorkers,
                order,
                rate,
                outage,
                maxDelay);
    }

    private boolean asksForManyCalls() {
        return !workerCount.equals(WorkerCount.ONE);
    }

    private static String list(List<String> items) {
        int last = items.size() - 1;
        return last < 1
                ? String.join("", items)
                : String.join(", ", items.subList(0, last)) + " and " + items.get(last);
    }
}
