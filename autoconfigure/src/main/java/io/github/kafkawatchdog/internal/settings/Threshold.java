package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.internal.support.Formats;
import java.time.Duration;

/** A length of time, given outright or as a share of the interval. */
public sealed interface Threshold {

    Duration of(Duration interval);

    record Share(double share) implements Threshold {
        @Override
        public Duration of(Duration interval) {
            return Duration.ofNanos(Math.round(interval.toNanos() * share));
        }

        @Override
        public String toString() {
            return Math.round(share * 1000) / 10.0 + "%";
        }
    }

    record Fixed(Duration duration) implements Threshold {
        @Override
        public Duration of(Duration interval) {
            return duration;
        }

        @Override
        public String toString() {
            return Formats.time(duration);
        }
    }
}
