package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One block of {@code kafka.watchdog} settings. Null means not set here; a zero duration means off. */
public record SettingsBlock(
        @Nullable Boolean enabled,
        @Nullable Boolean observe,
        @Nullable Threshold budget,
        @Nullable Threshold warnAt,
        @Nullable Duration window,
        @Nullable Duration keepAlive,
        @Nullable Condition worstStatus,
        @Nullable WorkerCount workers,
        @Nullable Integer maxWorkers,
        @Nullable Order order,
        @Nullable Rate rate,
        @Nullable Duration outage,
        @Nullable Duration maxDelay) {

    public static final SettingsBlock NONE =
            new SettingsBlock(null, null, null, null, null, null, null, null, null, null, null, null, null);

    private static final Threshold DEFAULT_BUDGET = new Threshold.Share(0.4);
    private static final Threshold DEFAULT_WARN_AT = new Threshold.Share(0.6);
    private static final int DEFAULT_MAX_WORKERS = 256;
    private static final Duration ANY_INTERVAL = Duration.ofMinutes(5);

    /** Returns these settings, with the blanks filled from {@code base}. */
    public SettingsBlock over(SettingsBlock base) {
        return new SettingsBlock(
                enabled != null ? enabled : base.enabled,
                observe != null ? observe : base.observe,
                budget != null ? budget : base.budget,
                warnAt != null ? warnAt : base.warnAt,
                window != null ? window : base.window,
                keepAlive != null ? keepAlive : base.keepAlive,
                worstStatus != null ? worstStatus : base.worstStatus,
                workers != null ? workers : base.workers,
                maxWorkers != null ? maxWorkers : base.maxWorkers,
                order != null ? order : base.order,
                rate != null ? rate : base.rate,
                outage != null ? outage : base.outage,
                maxDelay != null ? maxDelay : base.maxDelay);
    }

    public SettingsBlock withObserve(boolean observing) {
        return new SettingsBlock(null, observing, null, null, null, null, null, null, null, null, null, null, null)
                .over(this);
    }

    public SettingsBlock withEnabled(boolean on) {
        return new SettingsBlock(on, null, null, null, null, null, null, null, null, null, null, null, null).over(this);
    }

    /** Turns off all that only workers can do. */
    public SettingsBlock withoutWorkers() {
        return new SettingsBlock(
                        null,
                        null,
                        null,
                        null,
                        null,
                        null,
                        null,
                        WorkerCount.ONE,
                        null,
                        null,
                        Rate.NONE,
                        Duration.ZERO,
                        null)
                .over(this);
    }

    /** Whether these settings resolve to some that {@linkplain Settings#needsWorkers need workers}. */
    boolean needsWorkers() {
        return resolve(ANY_INTERVAL, new ArrayList<>()).needsWorkers();
    }

    public boolean isEnabled() {
        return enabled == null || enabled;
    }

    public Threshold budgetOrDefault() {
        return budget != null ? budget : DEFAULT_BUDGET;
    }

    public Threshold warnAtOrDefault() {
        return warnAt != null ? warnAt : DEFAULT_WARN_AT;
    }

    /** Resolves against one consumer's interval, adding to {@code warnings} whatever does not fit it. */
    public Settings resolve(Duration interval, List<String> warnings) {
        Duration resolvedBudget = budgetOrDefault().of(interval);
        Duration resolvedWarnAt = warnAtOrDefault().of(interval);
        if (resolvedBudget.compareTo(resolvedWarnAt) > 0 || resolvedWarnAt.compareTo(interval) >= 0) {
            warnings.add(
                    "budget=%s and warn-at=%s do not fit max.poll.interval.ms=%d, so this consumer uses 40%% and 60%%. Keep budget <= warn-at < the interval, or use shares."
                            .formatted(budgetOrDefault(), warnAtOrDefault(), interval.toMillis()));
            resolvedBudget = DEFAULT_BUDGET.of(interval);
            resolvedWarnAt = DEFAULT_WARN_AT.of(interval);
        }
        Duration resolvedKeepAlive = keepAlive != null ? keepAlive : Duration.ZERO;
        if (!resolvedKeepAlive.isZero() && resolvedKeepAlive.compareTo(interval) <= 0) {
            warnings.add("keep-alive=%s is no longer than max.poll.interval.ms=%d, so it is off for this consumer."
                    .formatted(Formats.time(resolvedKeepAlive), interval.toMillis()));
            resolvedKeepAlive = Duration.ZERO;
        }
        boolean observing = Boolean.TRUE.equals(observe);
        Condition worstByMode = observing ? Condition.DEGRADED : Condition.DOWN;
        return new Settings(
                observing,
                resolvedBudget,
                resolvedWarnAt,
                window != null ? window : interval.multipliedBy(2),
                resolvedKeepAlive,
                keepAlive == null,
                worstStatus != null ? worstStatus : worstByMode,
                workers != null ? workers : WorkerCount.ONE,
                maxWorkers != null ? maxWorkers : DEFAULT_MAX_WORKERS,
                order,
                rate == null || rate.isNone() ? null : rate,
                unlessOff(outage),
                unlessOff(maxDelay));
    }

    private static @Nullable Duration unlessOff(@Nullable Duration duration) {
        return duration == null || duration.isZero() ? null : duration;
    }
}
