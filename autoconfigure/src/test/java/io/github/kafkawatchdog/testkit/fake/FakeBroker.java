package io.github.kafkawatchdog.testkit.fake;

import io.github.kafkawatchdog.testkit.RecordId;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** The logs and the group's offsets, which outlive a {@link FakeClient}. */
public final class FakeBroker {

    public final Map<TopicPartition, Long> committed = new HashMap<>();

    /** The text that came with each committed offset. */
    public final Map<TopicPartition, String> metadata = new HashMap<>();

    /** Every record that a client has returned. Without the watchdog, the application would have had each. */
    public final Set<RecordId> fetched = new LinkedHashSet<>();

    /** Records below this have left the log. */
    public final Map<TopicPartition, Long> logStart = new HashMap<>();

    private final Map<TopicPartition, Long> ends = new HashMap<>();
    private final long firstEnd;
    private final boolean latest;

    public FakeBroker(long end, boolean latest) {
        this.firstEnd = end;
        this.latest = latest;
    }

    public long end(TopicPartition partition) {
        return ends.getOrDefault(partition, firstEnd);
    }

    public void produce(TopicPartition partition, int offsets) {
        ends.put(partition, end(partition) + offsets);
    }

    /** Where a new owner starts. */
    public long startOf(TopicPartition partition) {
        return committed.getOrDefault(partition, reset(partition));
    }

    /** Applies {@code auto.offset.reset} to a position that has left the log. */
    public long inRange(TopicPartition partition, long position) {
        return position >= logStart.getOrDefault(partition, 0L) ? position : reset(partition);
    }

    private long reset(TopicPartition partition) {
        return latest ? end(partition) : logStart.getOrDefault(partition, 0L);
    }
}
