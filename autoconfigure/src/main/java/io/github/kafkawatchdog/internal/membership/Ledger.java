package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerReport;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.jspecify.annotations.Nullable;

/** Counts the records that were handed out and not committed, and the commits. Bounded by the partitions owned. */
public final class Ledger {

    private static final class Entry {
        long committed;
        long handedOut;
    }

    private final Map<TopicPartition, Entry> entries = new HashMap<>();
    private final Map<CommitFailure, Long> failures = new EnumMap<>(CommitFailure.class);
    private long commits;
    private long lastLatency;

    public static CommitFailure classify(Throwable exception) {
        Throwable cause = exception instanceof RetriableCommitFailedException ? exception.getCause() : exception;
        if (cause instanceof RebalanceInProgressException) {
            return CommitFailure.REBALANCE_IN_PROGRESS;
        } else if (exception instanceof FencedInstanceIdException) {
            return CommitFailure.FENCED;
        } else if (exception instanceof CommitFailedException
                || exception instanceof StaleMemberEpochException
                || exception instanceof UnknownMemberIdException) {
            return CommitFailure.GENERATION_LOST;
        } else if (exception instanceof AuthorizationException || exception instanceof AuthenticationException) {
            return CommitFailure.NOT_AUTHORIZED;
        }
        return exception instanceof RetriableException ? CommitFailure.RETRIABLE : CommitFailure.OTHER;
    }

    public synchronized void handedOut(TopicPartition partition, long from, long to) {
        Entry entry = entries.get(partition);
        if (entry == null) {
            entry = new Entry();
            entry.committed = from;
            entries.put(partition, entry);
        }
        entry.handedOut = to;
    }

    /** Null offsets stand for all positions. */
    public synchronized void committed(@Nullable Map<TopicPartition, OffsetAndMetadata> offsets, long latency) {
        commits++;
        lastLatency = latency;
        if (offsets == null) {
            entries.values().forEach(entry -> entry.committed = entry.handedOut);
            return;
        }
        offsets.forEach((partition, offset) -> {
            Entry entry = entries.get(partition);
            if (entry != null) {
                entry.committed = offset.offset();
            }
        });
    }

    public synchronized void failed(CommitFailure kind) {
        failures.merge(kind, 1L, Long::sum);
    }

    public synchronized void givenUp(Collection<TopicPartition> partitions) {
        partitions.forEach(entries::remove);
    }

    /** Whether records of the partition have been handed out since it was last given up. */
    public synchronized boolean hasHandedOut(TopicPartition partition) {
        return entries.containsKey(partition);
    }

    /** Returns where the records last handed out end, or -1 if there are none. */
    public synchronized long handedOutUpTo(TopicPartition partition) {
        Entry entry = entries.get(partition);
        return entry != null ? entry.handedOut : -1;
    }

    /** Returns where the handed-out records end, for those of the partitions that have some uncommitted. */
    public synchronized Map<TopicPartition, Long> uncommittedEnds(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Long> ends = new HashMap<>();
        for (TopicPartition partition : partitions) {
            Entry entry = entries.get(partition);
            if (entry != null && entry.handedOut > entry.committed) {
                ends.put(partition, entry.handedOut);
            }
        }
        return ends;
    }

    public synchronized long uncommitted() {
        return entries.values().stream()
                .mapToLong(entry -> Math.max(0, entry.handedOut - entry.committed))
                .sum();
    }

    public synchronized ConsumerReport.Commits report() {
        return new ConsumerReport.Commits(commits, Duration.ofNanos(lastLatency), Map.copyOf(failures));
    }
}
