package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.support.CompactOffsets;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Notices when the client resets a partition's offset past records that were never handled.
 *
 * <p>The client says so only in its log. A jump in the offsets alone proves nothing, since compaction and transactions
 * leave holes too. It was a reset if the partition's log now starts after the offset that was due next. Holds one
 * offset for each assigned partition, and the last 24 skips. The polling thread writes; any thread may read the skips.
 */
public final class OffsetResets {

    private static final int MOST_SKIPS = 24;

    /** The offsets {@code from} one {@code to} another, both included, were skipped. */
    public record Skip(TopicPartition partition, long from, long to) {}

    /**
     * The skips since there was last a window without any.
     *
     * @param count how many there were, which may be more than are listed
     * @param at the tick of the last one
     */
    public record Skips(List<Skip> latest, int count, long at) {}

    private final ClientMetrics metrics;
    private final long window;
    private final CompactOffsets due = new CompactOffsets();
    private Set<TopicPartition> unasked = new HashSet<>();
    private volatile @Nullable Skips skips;
    private long idleCheckAt;

    OffsetResets(ClientMetrics metrics, Duration window, long now) {
        this.metrics = metrics;
        this.window = window.toNanos();
        this.idleCheckAt = now;
    }

    /** The consumer will start these partitions at their committed offsets, unless it seeks first. */
    void assigned(Collection<TopicPartition> partitions) {
        partitions.stream().filter(it -> due.get(it) == CompactOffsets.NONE).forEach(unasked::add);
    }

    void askForCommitted(ClientQueries client, Duration timeout) {
        if (!unasked.isEmpty()) {
            client.committed(Set.copyOf(unasked), timeout).forEach(due::put);
            unasked = new HashSet<>(); // clear() would keep the table
        }
    }

    /** The records before this offset were delivered. */
    void delivered(TopicPartition partition, long next) {
        due.put(partition, next);
    }

    void sought(TopicPartition partition, long offset) {
        forget(List.of(partition));
        // A seek to 0 means "from the beginning", wherever that is by now.
        if (offset > 0) {
            due.put(partition, offset);
        }
    }

    void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(due::remove);
        partitions.forEach(unasked::remove);
    }

    /** The client's metrics, as of this same poll, tell where each log starts, so this takes no request. */
    void fetched(ConsumerRecords<?, ?> fetched, Ticker ticker) {
        for (TopicPartition partition : fetched.partitions()) {
            List<? extends ConsumerRecord<?, ?>> records = fetched.records(partition);
            if (!records.isEmpty() && hasJumped(partition, records.get(0).offset())) {
                Long lead = metrics.recordsLead(partition);
                if (lead != null) {
                    long position = records.get(records.size() - 1).offset() + 1;
                    judge(partition, records.get(0).offset(), position - lead, ticker.nanos());
                }
            }
        }
    }

    /** A reset to the end of a quiet partition brings no record to notice it by, so an idle consumer checks too. */
    void idle(ClientQueries client, Duration timeout, long now) {
        if (now - idleCheckAt < window / 8) {
            return;
        }
        idleCheckAt = now;
        Map<TopicPartition, Long> jumped = client.positions(due.partitions());
        jumped.entrySet().removeIf(it -> !hasJumped(it.getKey(), it.getValue()));
        if (!jumped.isEmpty()) {
            Map<TopicPartition, Long> logStarts = client.logStarts(jumped.keySet(), timeout);
            jumped.forEach((partition, position) -> {
                Long logStart = logStarts.get(partition);
                if (logStart != null) {
                    judge(partition, position, logStart, now);
                }
            });
        }
    }

    /** A jump over one offset does not count: that is a transaction's marker, which retention removes in time too. */
    private boolean hasJumped(TopicPartition partition, long next) {
        long expected = due.get(partition);
        return expected != CompactOffsets.NONE && next > expected + 1;
    }

    private void judge(TopicPartition partition, long next, long logStart, long now) {
        long expected = due.get(partition);
        due.put(partition, next);
        if (logStart <= expected) {
            return;
        }
        Skips before = recent(now);
        List<Skip> latest = new ArrayList<>(before != null ? before.latest : List.of());
        if (latest.size() == MOST_SKIPS) {
            latest.remove(0);
        }
        latest.add(new Skip(partition, expected, next - 1));
        skips = new Skips(List.copyOf(latest), before != null ? before.count + 1 : 1, now);
    }

    /** Returns the skips, if the last was within a window. */
    @Nullable
    Skips recent(long now) {
        Skips last = skips;
        return last != null && now - last.at < window ? last : null;
    }
}
