package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Sends what the workers have finished to the group. Used on the pump's thread only. */
final class PumpCommits<K, V> {

    private static final long PERIOD = Duration.ofMillis(100).toNanos();
    private static final long AFTER_FAILURE = Duration.ofMillis(500).toNanos();

    /** Below this, the metadata's header alone would not fit. */
    private static final int MIN_METADATA_BITS = 256;

    private final PumpClient<K, V> client;
    private final SharedScheduler<K, V> shared;
    private final WorkersHost host;
    private final Ticker ticker;

    /** The partitions of the one asynchronous commit that has no answer yet. */
    private Set<TopicPartition> inFlight = Set.of();

    /** When the first commit was sent that the group has not answered since. */
    private @Nullable Long unansweredSince;

    private long dueAt;
    private @Nullable KafkaException denied;

    PumpCommits(PumpClient<K, V> client, SharedScheduler<K, V> shared, WorkersHost host, Ticker ticker) {
        this.client = client;
        this.shared = shared;
        this.host = host;
        this.ticker = ticker;
        this.dueAt = ticker.nanos();
    }

    boolean isInFlight() {
        return !inFlight.isEmpty();
    }

    /** How long the group has been out of reach, as far as commits show. */
    long unansweredFor(long now) {
        return unansweredSince != null ? now - unansweredSince : 0;
    }

    /** Commits without waiting for the answer, ten times a second at most. */
    void commitIfDue() {
        KafkaException refusal = denied;
        if (refusal != null) {
            // The container stops or retries, as it would if its own commit had thrown this.
            denied = null;
            throw refusal;
        }
        if (isInFlight() || ticker.nanos() - dueAt < 0) {
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = changes();
        if (offsets.isEmpty()) {
            unansweredSince = null;
            return;
        }
        unansweredSince = unansweredSince != null ? unansweredSince : (Long) ticker.nanos();
        inFlight = Set.copyOf(offsets.keySet());
        dueAt = ticker.nanos() + PERIOD;
        try {
            send(offsets, (answered, failure) -> {
                inFlight = Set.of();
                unansweredSince = failure instanceof RetriableException ? unansweredSince : null;
                host.committed(offsets, failure);
            });
        } catch (RuntimeException e) {
            inFlight = Set.of();
            throw e;
        }
    }

    /** Commits and waits. A failure costs repeats at worst, so it is logged, and the rebalance or stop goes on. */
    void commitNow() {
        Map<TopicPartition, OffsetAndMetadata> offsets = changes();
        if (offsets.isEmpty()) {
            return;
        }
        try {
            client.callIgnoringWakeups(it -> {
                it.commitSync(offsets);
                return null;
            });
        } catch (KafkaException e) {
            if (failed(offsets, e)) {
                commitNow();
            } else if (!(e instanceof RebalanceInProgressException)) {
                // That one is tried again when the rebalance is over.
                WatchdogLog.warn(host.name(), "A commit of the workers' failed, so records may be repeated: " + e);
            }
        }
    }

    /**
     * Takes a commit made on the container's own thread, as by a rebalance listener. Its offsets count only for a partition
     * that has delivered nothing yet. For the others they could pass an unfinished record, so what has finished goes instead.
     */
    @SuppressWarnings("unchecked")
    void commitForContainer(boolean sync, Object[] args) {
        Map<TopicPartition, OffsetAndMetadata> offsets = changes();
        if (args.length > 0 && args[0] instanceof Map<?, ?> given) {
            shared.update(scheduler -> ((Map<TopicPartition, OffsetAndMetadata>) given).forEach((id, offset) -> {
                PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
                if (partition != null && !partition.fetched) {
                    offsets.put(id, offset);
                }
            }));
        }
        Object last = args.length > 0 ? args[args.length - 1] : null;
        if (!sync) {
            send(offsets, last instanceof OffsetCommitCallback callback ? callback : (answered, failure) -> {});
            return;
        }
        try {
            client.call(it -> {
                if (last instanceof Duration timeout) {
                    it.commitSync(offsets, timeout);
                } else {
                    it.commitSync(offsets);
                }
                return null;
            });
        } catch (RuntimeException e) {
            failed(offsets, e);
            throw e;
        }
    }

    private void send(Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback then) {
        OffsetCommitCallback callback = (answered, failure) -> {
            if (failure != null) {
                failed(offsets, failure);
            }
            if (failure instanceof AuthorizationException || failure instanceof AuthenticationException) {
                denied = (KafkaException) failure;
            }
            then.onComplete(answered, failure);
        };
        try {
            client.callIgnoringWakeups(it -> {
                it.commitAsync(offsets, callback);
                return null;
            });
        } catch (RuntimeException e) {
            failed(offsets, e);
            throw e;
        }
    }

    /** Includes the commit in flight, since that may yet fail. */
    private Map<TopicPartition, OffsetAndMetadata> changes() {
        return shared.read(scheduler -> {
            Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                OffsetAndMetadata offset = partition.offsets.hasChanged() || inFlight.contains(partition.id)
                        ? partition.offsets.toCommit(scheduler.buffer.metadataBits)
                        : null;
                if (offset != null) {
                    offsets.put(partition.id, offset);
                }
            }
            return offsets;
        });
    }

    /** Has these partitions committed again. Returns true if that is worth doing at once, with less metadata. */
    private boolean failed(Map<TopicPartition, OffsetAndMetadata> offsets, Exception failure) {
        boolean shrunk = shared.read(scheduler -> {
            RecordBuffer<K, V> buffer = scheduler.buffer;
            buffer.partitions().stream()
                    .filter(partition -> offsets.containsKey(partition.id))
                    .forEach(partition -> partition.offsets.commitFailed());
            if (!(failure instanceof OffsetMetadataTooLarge) || buffer.metadataBits == 0) {
                return false;
            }
            buffer.metadataBits = buffer.metadataBits / 2 >= MIN_METADATA_BITS ? buffer.metadataBits / 2 : 0;
            return true;
        });
        if (shrunk) {
            WatchdogLog.warn(
                    host.name(),
                    "The broker refused a commit's metadata as too large, so less will be kept, and a restart may repeat"
                            + " records. Leave offset.metadata.max.bytes at 4096 or more.");
        }
        dueAt = ticker.nanos() + (shrunk ? 0 : AFTER_FAILURE);
        return shrunk;
    }
}
