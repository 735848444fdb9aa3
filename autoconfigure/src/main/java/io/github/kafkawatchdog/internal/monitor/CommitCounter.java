package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerReport;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/** Counts one consumer's commits and their failures. */
final class CommitCounter {

    private final Map<CommitFailure, Long> failures = new EnumMap<>(CommitFailure.class);
    private long commits;
    private long lastLatency;

    synchronized void committed(long latency) {
        commits++;
        lastLatency = latency;
    }

    synchronized void failed(CommitFailure kind) {
        failures.merge(kind, 1L, Long::sum);
    }

    synchronized ConsumerReport.Commits report() {
        return new ConsumerReport.Commits(commits, Duration.ofNanos(lastLatency), Map.copyOf(failures));
    }
}
