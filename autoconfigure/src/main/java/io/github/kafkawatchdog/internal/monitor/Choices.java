package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import org.jspecify.annotations.Nullable;

/**
 * What an operator has chosen for one listener, over its settings. Null means no choice.
 *
 * @param rate may be {@link Rate#NONE}
 * @param pausedSince the tick at which the listener was paused, until it is resumed
 */
public record Choices(
        @Nullable Boolean observe,
        @Nullable WorkerCount workers,
        @Nullable Rate rate,
        @Nullable Long pausedSince) {

    public static final Choices NONE = new Choices(null, null, null, null);

    public Choices withObserve(boolean chosen) {
        return new Choices(chosen, workers, rate, pausedSince);
    }

    public Choices withWorkers(WorkerCount chosen) {
        return new Choices(observe, chosen, rate, pausedSince);
    }

    public Choices withRate(Rate chosen) {
        return new Choices(observe, workers, chosen, pausedSince);
    }

    public Choices paused(long now) {
        return pausedSince != null ? this : new Choices(observe, workers, rate, now);
    }

    public Choices resumed() {
        return new Choices(observe, workers, rate, null);
    }
}
