package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.support.Formats;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.jspecify.annotations.Nullable;

/** Notices a consumer that polls and gets nowhere. Bounded by the number of partitions that it owns. */
public final class Progress {

    private static final int ATTEMPTS = 3;

    private record Streak(String what, long since, long lastAt, int count) {
        Streak again(String now, long at) {
            return new Streak(now, since, at, count + 1);
        }
    }

    private final long patience;
    private final Map<TopicPartition, Long> pausedSince = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Streak> retries = new ConcurrentHashMap<>();
    private volatile @Nullable Streak failures;

    /** Takes how long a consumer may get nowhere before it counts as stalled. */
    public Progress(Duration patience) {
        this.patience = patience.toNanos();
    }

    public void pollReturned() {
        if (failures != null) {
            failures = null;
        }
    }

    /** Keeps the exception's class only: its message may quote a record. */
    public void pollThrew(RuntimeException exception, long now) {
        String what = exception.getClass().getName();
        if (exception instanceof RecordDeserializationException bad) {
            what += " at " + bad.topicPartition() + "@" + bad.offset();
        }
        Streak before = failures;
        failures = before == null ? new Streak(what, now, now, 1) : before.again(what, now);
    }

    /** The record that was in hand is to come again. */
    public void retried(TopicPartition partition, long offset, long now) {
        String what = partition + "@" + offset;
        retries.compute(
                partition,
                (key, before) -> before != null && before.what.equals(what)
                        ? before.again(what, now)
                        : new Streak(what, now, now, 1));
    }

    /** Records of the partition went through with no seek. */
    public void advanced(TopicPartition partition) {
        retries.remove(partition);
    }

    public void paused(Collection<TopicPartition> partitions, long now) {
        partitions.forEach(partition -> pausedSince.putIfAbsent(partition, now));
    }

    public void resumed(Collection<TopicPartition> partitions) {
        partitions.forEach(pausedSince::remove);
    }

    public boolean hasPauses() {
        return !pausedSince.isEmpty();
    }

    /** Under {@code group.protocol=consumer}, a partition can be paused after its revocation, and go unresumed. */
    public void stillPaused(Collection<TopicPartition> partitions) {
        pausedSince.keySet().retainAll(partitions);
    }

    public void givenUp(Collection<TopicPartition> partitions) {
        resumed(partitions);
        partitions.forEach(retries::remove);
    }

    /** Restarts the clock of each pause that someone asked for, so that only the time after a resume counts. */
    public void excuse(Predicate<TopicPartition> pauseRequested, long now) {
        pausedSince.replaceAll((partition, since) -> pauseRequested.test(partition) ? now : since);
    }

    /** Returns why the consumer is stalled, if it is. */
    public @Nullable String stall(long now) {
        Streak failing = failures;
        if (failing != null && isLong(failing)) {
            return "poll() has thrown %d times in a row for %s, last %s"
                    .formatted(failing.count, Formats.time(now - failing.since), failing.what);
        }
        for (Streak retry : retries.values()) {
            if (isLong(retry) && now - retry.lastAt < patience) {
                return "%s has come back %d times in %s"
                        .formatted(retry.what, retry.count, Formats.time(now - retry.since));
            }
        }
        List<TopicPartition> paused = pausedSince.entrySet().stream()
                .filter(entry -> now - entry.getValue() >= patience)
                .map(Map.Entry::getKey)
                .toList();
        return paused.isEmpty()
                ? null
                : "%s paused for over %s though the container was not asked to pause: acks are outstanding, a retry never ends, or a resume was missed"
                        .formatted(Formats.partitions(Formats.sorted(paused)), Formats.time(patience));
    }

    private boolean isLong(Streak streak) {
        return streak.count >= ATTEMPTS && streak.lastAt - streak.since >= patience;
    }
}
